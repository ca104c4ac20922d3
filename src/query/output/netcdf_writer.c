#include "query/output/netcdf_writer.h"

#include <ctype.h>
#include <inttypes.h>

#include "data/formats/grid/netcdf_types.h"
#include "query/output/escape.h"

enum { MOST_NAME_BYTES = 256 };

/* An empty dimension can only be the unlimited one, so an empty variable lies in the records, of which there are none.
 */
struct sr_netcdf_place {
    size_t at; /* of the field for it, in `variables` */
    uint64_t offset;
    bool in_records;
    uint64_t size;
};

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
    return SR_PUSH(&writer->lengths, length, error);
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

static void put_text_attribute(pen *self, const char *name, const char *text) {
    if (!text)
        return;
    put_text(self, name, strlen(name));
    put_number(self, SR_NC_CHAR, 4);
    put_text(self, text, strlen(text));
}

static void put_attributes(pen *self, const sr_netcdf_variable *variable) {
    const char *encoding = variable->dtype ? NULL : "utf-8";
    put_list(self, SR_NC_ATTRIBUTES,
             (uint64_t)variable->has_fill + !!variable->units + !!variable->calendar + !!variable->coordinates +
                 !!encoding);
    if (variable->has_fill) {
        put_text(self, "_FillValue", strlen("_FillValue"));
        put_number(self, sr_netcdf_type(variable->dtype), 4);
        put_number(self, 1, 8);
        put_number(self, variable->fill, sr_dtype_size(variable->dtype));
    }
    put_text_attribute(self, "units", variable->units);
    put_text_attribute(self, "calendar", variable->calendar);
    put_text_attribute(self, "coordinates", variable->coordinates);
    put_text_attribute(self, "_Encoding", encoding);
}

static bool spool_bytes(void *spool, const void *data, size_t size, sr_error *error) {
    return sr_spool_write(spool, data, size, error);
}

static bool take_values(sr_netcdf_writer *writer, sr_spool *values, sr_error *error) {
    static const char zeros[4];
    bool taken = true;
    if (writer->values.size == 0) {
        sr_spool_free(&writer->values);
        writer->values = *values;
        *values = (sr_spool){0};
    } else {
        taken = sr_spool_pour(values, spool_bytes, &writer->values, error);
        sr_spool_free(values);
    }
    return taken && sr_spool_write(&writer->values, zeros, -writer->values.size % 4, error);
}

bool sr_netcdf_add(sr_netcdf_writer *writer, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error) {
    uint32_t number;
    if (!number_name(writer, &writer->variable_names, variable->name, &number, error))
        return false;
    if (number < writer->places.count)
        return SR_FAIL(error, "%s: the name of %s clashes with another variable's; use --select, or write npz",
                       sr_file_name(writer->file), variable->name);
    struct sr_netcdf_place place = {.offset = writer->values.size, .size = sr_dtype_size(variable->dtype)};
    pen self = {&writer->variables, error, true};
    put_name(&self, &writer->variable_names, number);
    put_number(&self, (uint64_t)variable->rank, 8);
    for (int axis = 0; axis < variable->rank; axis++) {
        uint64_t length = writer->lengths.at[variable->dimensions[axis]];
        if (length == 0 && axis)
            return refuse_empty(writer, error);
        place.in_records |= length == 0;
        place.size *= sr_max(1, length);
        put_number(&self, variable->dimensions[axis], 8);
    }
    put_attributes(&self, variable);
    put_number(&self, variable->dtype ? sr_netcdf_type(variable->dtype) : SR_NC_CHAR, 4);
    put_number(&self, place.size = sr_round_up(place.size, 4), 8);
    place.at = writer->variables.size;
    put_number(&self, 0, 8);
    return self.is_sound && SR_PUSH(&writer->places, place, error) && take_values(writer, values, error);
}

static bool write_bytes(void *file, const void *data, size_t size, sr_error *error) {
    return size == 0 || sr_file_write(file, data, size, error);
}

static void settle_places(sr_netcdf_writer *writer, uint64_t header_size) {
    uint64_t in_records = writer->values.size;
    for (size_t i = 0; i < writer->places.count; i++) {
        const struct sr_netcdf_place *place = &writer->places.at[i];
        uint64_t begin = __builtin_bswap64(header_size + (place->in_records ? in_records : place->offset));
        in_records += place->in_records ? place->size : 0;
        memcpy(writer->variables.data + place->at, &begin, sizeof begin);
    }
}

bool sr_netcdf_finish(sr_netcdf_writer *writer, sr_error *error) {
    sr_bytes head = {0};
    pen self = {&head, error, true};
    put_bytes(&self, "CDF\5", 4);
    put_number(&self, 0, 8);
    put_list(&self, SR_NC_DIMENSIONS, writer->lengths.count);
    for (uint32_t i = 0; i < writer->lengths.count; i++) {
        put_name(&self, &writer->dimension_names, i);
        put_number(&self, writer->lengths.at[i], 8);
    }
    put_list(&self, SR_NC_ATTRIBUTES, 0);
    put_list(&self, SR_NC_VARIABLES, writer->places.count);
    settle_places(writer, head.size + writer->variables.size);
    bool written = self.is_sound && write_bytes(writer->file, head.data, head.size, error) &&
                   write_bytes(writer->file, writer->variables.data, writer->variables.size, error) &&
                   sr_spool_pour(&writer->values, write_bytes, writer->file, error);
    sr_bytes_free(&head);
    return written && sr_file_commit(writer->file, error);
}

void sr_netcdf_free(sr_netcdf_writer *writer) {
    sr_file_close(writer->file);
    sr_string_table_free(&writer->dimension_names);
    sr_string_table_free(&writer->variable_names);
    SR_FREE(&writer->lengths);
    sr_bytes_free(&writer->variables);
    SR_FREE(&writer->places);
    sr_spool_free(&writer->values);
}
