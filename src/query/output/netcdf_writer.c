#include "query/output/netcdf_writer.h"

#include <ctype.h>
#include <inttypes.h>

#include "data/array/chunk_values.h"
#include "data/formats/grid/netcdf_types.h"
#include "query/output/escape.h"

enum { MOST_NAME_BYTES = 256 };

/* A variable whose first dimension is the unlimited one lies in the records, a slice in each. An empty dimension can
 * only be that one. */
struct sr_netcdf_place {
    size_t at;             /* of the fields for its size and place, in `variables` */
    uint64_t offset, size; /* in `values` */
    uint32_t first;        /* its first dimension, plus 1 */
    uint64_t slice;        /* the bytes of one index of that */
};

void sr_netcdf_add_note(sr_netcdf_variable *variable, sr_note note) {
    int place = 0;
    while (place < variable->note_count && strcmp(variable->notes[place].name, note.name) != 0)
        place++;
    if (place == SR_MOST_NETCDF_NOTES)
        return;
    variable->notes[place] = note;
    variable->note_count += place == variable->note_count;
}

sr_dtype sr_netcdf_widened(sr_dtype dtype) {
    return sr_netcdf_type(dtype) ? dtype : dtype == SR_BOOL ? SR_U8 : SR_F32;
}

bool sr_netcdf_spool(sr_spool *spool, sr_dtype dtype, const void *values, uint64_t count, sr_error *error) {
    enum { PIECE = 1024 };
    uint64_t elements[PIECE];
    uint32_t size = sr_dtype_size(sr_netcdf_widened(dtype));
    bool widens = size != sr_dtype_size(dtype);
    for (uint64_t first = 0, part; first < count; first += part) {
        part = sr_min(PIECE, count - first);
        for (uint64_t i = 0; i < part; i++) {
            uint64_t bits = widens ? sr_float_bits((float)sr_load(dtype, values, first + i).high)
                                   : sr_bits_at(values, size, first + i);
            bits = sr_as_stored(bits, size, true);
            memcpy((char *)elements + i * size, &bits, sizeof bits);
        }
        if (!sr_spool_write(spool, elements, part * size, error))
            return false;
    }
    return true;
}

char *sr_netcdf_name(const char *name, sr_error *error) {
    char *own = sr_format(error, "%s", *name ? name : "_");
    const char *end = own ? own + strlen(own) : NULL;
    for (const char *next = own; next != end;) {
        char *start = own + (next - own);
        uint32_t character = sr_next_character(&next, end);
        bool is_wide = next - start > 1, is_inner = start > own && !(character == ' ' && next == end);
        bool is_plain = character >= ' ' && character < 0x7f && character != '/';
        if (!is_wide && !(is_plain && (is_inner || isalnum((int)character))))
            *start = '_';
    }
    return own;
}

static bool number_name(const sr_netcdf_writer *writer, sr_string_table *names, const char *name, uint32_t *number,
                        sr_error *error) {
    char *own = sr_netcdf_name(name, error);
    bool numbered = own && sr_string_table_intern(names, own, strlen(own), number, error);
    free(own);
    return numbered && (strlen(name) <= MOST_NAME_BYTES ||
                        SR_FAIL(error, "%s: the name %s is past NetCDF's limit of %d bytes; write npz",
                                sr_file_name(writer->file), name, MOST_NAME_BYTES));
}

static bool refuse_empty(const sr_netcdf_writer *writer, sr_error *error) {
    return SR_FAIL(error, "%s: NetCDF holds only one empty axis, and only as the first of a result; write npz",
                   sr_file_name(writer->file));
}

bool sr_netcdf_dimension(sr_netcdf_writer *writer, const char *name, uint64_t length, uint32_t *number,
                         sr_error *error) {
    if (!number_name(writer, &writer->dimension_names, name, number, error))
        return false;
    if (*number < writer->lengths.count)
        return writer->lengths.at[*number] == length ||
               SR_FAIL(error,
                       "%s: axes called %s clash, with lengths %" PRIu64 " and %" PRIu64 "; use --select, or write npz",
                       sr_file_name(writer->file), name, writer->lengths.at[*number], length);
    for (size_t i = 0; length == 0 && i < writer->lengths.count; i++)
        if (writer->lengths.at[i] == 0)
            return refuse_empty(writer, error);
    return SR_PUSH(&writer->lengths, length, error) && SR_PUSH(&writer->stands_later, false, error);
}

static bool find_name(const sr_string_table *names, const char *name, uint32_t *number) {
    sr_error ignored;
    char *own = sr_netcdf_name(name, &ignored);
    sr_string_query query = {own, own ? (uint32_t)strlen(own) : 0, .number = number};
    bool found = own && names->count && !sr_string_table_find_all(names, &query, 1);
    free(own);
    return found;
}

bool sr_netcdf_dimension_clashes(const sr_netcdf_writer *writer, const char *name, uint64_t length) {
    uint32_t number;
    return find_name(&writer->dimension_names, name, &number) && writer->lengths.at[number] != length;
}

bool sr_netcdf_has_variable(const sr_netcdf_writer *writer, const char *name) {
    uint32_t number;
    return find_name(&writer->variable_names, name, &number);
}

/* Appends to a header. A failure stays until the end. */
typedef struct {
    sr_bytes *bytes;
    sr_error *error;
    bool is_sound;
} pen;

static void put_bytes(pen *self, const void *data, size_t size) {
    static const char zeros[4];
    self->is_sound = self->is_sound && sr_bytes_append(self->bytes, data, size, self->error) &&
                     sr_bytes_append(self->bytes, zeros, -size % 4, self->error);
}

static void put_number(pen *self, uint64_t number, size_t size) {
    uint64_t big = __builtin_bswap64(number);
    put_bytes(self, (char *)&big + sizeof big - size, size);
}

static void put_text(pen *self, const char *text, size_t length) {
    put_number(self, length, 8);
    put_bytes(self, text, length);
}

static void put_name(pen *self, const sr_string_table *names, uint32_t number) {
    size_t length;
    const char *name = sr_string_at(names, number, &length);
    put_text(self, name, length);
}

static void put_list(pen *self, uint32_t tag, uint64_t count) {
    put_number(self, count ? tag : 0, 4);
    put_number(self, count, 8);
}

static void put_note(pen *self, sr_note note) {
    put_text(self, note.name, strlen(note.name));
    put_number(self, note.text ? SR_NC_CHAR : sr_netcdf_type(SR_F64), 4);
    if (note.text) {
        put_text(self, note.text, strlen(note.text));
        return;
    }
    put_number(self, note.count, 8);
    for (size_t i = 0; i < note.count; i++)
        put_number(self, sr_bits(note.numbers[i]), 8);
}

static void put_attributes(pen *self, const sr_netcdf_variable *variable) {
    put_list(self, SR_NC_ATTRIBUTES, (uint64_t)variable->has_fill + (uint64_t)variable->note_count + !variable->dtype);
    if (variable->has_fill) {
        put_text(self, "_FillValue", strlen("_FillValue"));
        put_number(self, sr_netcdf_type(variable->dtype), 4);
        put_number(self, 1, 8);
        put_number(self, variable->fill, sr_dtype_size(variable->dtype));
    }
    for (int i = 0; i < variable->note_count; i++)
        put_note(self, variable->notes[i]);
    if (!variable->dtype)
        put_note(self, (sr_note){"_Encoding", .text = "utf-8"});
}

static bool spool_bytes(void *spool, const void *data, size_t size, sr_error *error) {
    return sr_spool_write(spool, data, size, error);
}

static bool take_values(sr_netcdf_writer *writer, sr_spool *values, sr_error *error) {
    bool taken = true;
    if (writer->values.size == 0) {
        sr_spool_free(&writer->values);
        writer->values = *values;
        *values = (sr_spool){0};
    } else {
        taken = sr_spool_pour(values, spool_bytes, &writer->values, error);
        sr_spool_free(values);
    }
    return taken;
}

bool sr_netcdf_add(sr_netcdf_writer *writer, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error) {
    uint32_t number;
    if (!number_name(writer, &writer->variable_names, variable->name, &number, error))
        return false;
    if (number < writer->places.count)
        return SR_FAIL(error, "%s: the name of %s clashes with another variable's; use --select, or write npz",
                       sr_file_name(writer->file), variable->name);
    struct sr_netcdf_place place = {.offset = writer->values.size,
                                    .size = values->size,
                                    .first = variable->rank ? variable->dimensions[0] + 1 : 0,
                                    .slice = sr_dtype_size(variable->dtype)};
    pen self = {&writer->variables, error, true};
    put_name(&self, &writer->variable_names, number);
    put_number(&self, (uint64_t)variable->rank, 8);
    for (int axis = 0; axis < variable->rank; axis++) {
        uint64_t length = writer->lengths.at[variable->dimensions[axis]];
        if (length == 0 && axis)
            return refuse_empty(writer, error);
        place.slice *= axis ? length : 1;
        writer->stands_later.at[variable->dimensions[axis]] |= axis > 0;
        put_number(&self, variable->dimensions[axis], 8);
    }
    put_attributes(&self, variable);
    put_number(&self, variable->dtype ? sr_netcdf_type(variable->dtype) : SR_NC_CHAR, 4);
    place.at = writer->variables.size;
    put_number(&self, 0, 8);
    put_number(&self, 0, 8);
    return self.is_sound && SR_PUSH(&writer->places, place, error) && take_values(writer, values, error);
}

static bool write_bytes(void *file, const void *data, size_t size, sr_error *error) {
    return size == 0 || sr_file_write(file, data, size, error);
}

static void settle_growing(sr_netcdf_writer *writer) {
    if (writer->growing && writer->stands_later.at[writer->growing - 1])
        writer->growing = 0;
    for (uint32_t i = 0; i < writer->lengths.count; i++)
        writer->growing = writer->lengths.at[i] ? writer->growing : i + 1;
}

static bool is_in_records(const sr_netcdf_writer *writer, const struct sr_netcdf_place *place) {
    return writer->growing && place->first == writer->growing;
}

/* The records come after the other variables. Gives how many variables they have. */
static size_t settle_places(sr_netcdf_writer *writer, uint64_t begin) {
    size_t recorded = 0;
    for (int in_records = 0; in_records < 2; in_records++)
        for (size_t i = 0; i < writer->places.count; i++) {
            const struct sr_netcdf_place *place = &writer->places.at[i];
            if (is_in_records(writer, place) != in_records)
                continue;
            uint64_t size = sr_round_up(in_records ? place->slice : place->size, 4);
            const uint64_t fields[] = {__builtin_bswap64(size), __builtin_bswap64(begin)};
            memcpy(writer->variables.data + place->at, fields, sizeof fields);
            begin += size;
            recorded += (size_t)in_records;
        }
    return recorded;
}

/* Pages are given back as they are passed, so that the spool does not count as memory. */
static bool write_stretch(sr_netcdf_writer *writer, const char *values, uint64_t first, uint64_t size, bool pads,
                          sr_error *error) {
    enum { PIECE = 1 << 22 };
    static const char zeros[4];
    for (uint64_t end = first + size, part; first < end; first += part) {
        part = sr_min(end - first, PIECE - first % PIECE);
        if (!sr_file_write(writer->file, values + first, part, error))
            return false;
        if ((first + part) % PIECE == 0)
            sr_spool_evict(&writer->values, first + part - PIECE, first + part);
    }
    return write_bytes(writer->file, zeros, pads ? -size % 4 : 0, error);
}

/* The records of a lone variable are not padded. */
static bool write_values(sr_netcdf_writer *writer, uint64_t records, size_t recorded, sr_error *error) {
    const struct sr_netcdf_place *first = writer->places.at, *end = first + writer->places.count;
    const char *values = sr_spool_map(&writer->values, error);
    bool written = values != NULL;
    for (const struct sr_netcdf_place *place = first; written && place < end; place++)
        written =
            is_in_records(writer, place) || write_stretch(writer, values, place->offset, place->size, true, error);
    for (uint64_t record = 0; written && record < records; record++)
        for (const struct sr_netcdf_place *place = first; written && place < end; place++)
            written =
                !is_in_records(writer, place) ||
                write_stretch(writer, values, place->offset + record * place->slice, place->slice, recorded > 1, error);
    return written;
}

bool sr_netcdf_finish(sr_netcdf_writer *writer, sr_error *error) {
    settle_growing(writer);
    uint64_t records = writer->growing ? writer->lengths.at[writer->growing - 1] : 0;
    sr_bytes head = {0};
    pen self = {&head, error, true};
    put_bytes(&self, "CDF\5", 4);
    put_number(&self, records, 8);
    put_list(&self, SR_NC_DIMENSIONS, writer->lengths.count);
    for (uint32_t i = 0; i < writer->lengths.count; i++) {
        put_name(&self, &writer->dimension_names, i);
        put_number(&self, i + 1 == writer->growing ? 0 : writer->lengths.at[i], 8);
    }
    put_list(&self, SR_NC_ATTRIBUTES, 0);
    put_list(&self, SR_NC_VARIABLES, writer->places.count);
    size_t recorded = settle_places(writer, head.size + writer->variables.size);
    bool written = self.is_sound && write_bytes(writer->file, head.data, head.size, error) &&
                   write_bytes(writer->file, writer->variables.data, writer->variables.size, error) &&
                   write_values(writer, records, recorded, error);
    sr_bytes_free(&head);
    return written && sr_file_commit(writer->file, error);
}

void sr_netcdf_free(sr_netcdf_writer *writer) {
    sr_file_close(writer->file);
    sr_string_table_free(&writer->dimension_names);
    sr_string_table_free(&writer->variable_names);
    SR_FREE(&writer->lengths);
    SR_FREE(&writer->stands_later);
    sr_bytes_free(&writer->variables);
    SR_FREE(&writer->places);
    sr_spool_free(&writer->values);
}
