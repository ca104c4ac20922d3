#include "data/formats/grid/netcdf.h"

#include <inttypes.h>

#include "data/formats/grid/hdf5.h"
#include "data/formats/grid/netcdf_types.h"
#include "data/formats/grid/strings.h"
#include "data/formats/grid/variables.h"
#include "data/io/source_use.h"

enum { MOST_HEADER_BYTES = 100 * 1000 * 1000, LEAST_PEEK = 4096 };

typedef struct {
    sr_chunks chunks;
    sr_source *source;
    uint64_t begin, file_end;
} stored_variable;

static bool fail_cut(uint64_t size, uint64_t end, sr_error *error) {
    return SR_FAIL(error, "the file is cut short, at byte %" PRIu64 " of %" PRIu64 "; fetch or write it again", size,
                   end);
}

static void close_variable(void *handle) {
    sr_source_end_read(((stored_variable *)handle)->source, true);
}

/* Variables take turns within a record, and coordinates may be wanted at any time, so a stream is spooled. */
static void *open_variable(sr_array *array, sr_error *error) {
    stored_variable *self = array->own;
    sr_source *source = self->source;
    sr_source_begin_read(source, array->is_planned, false);
    array->is_planned = false;
    bool is_open = sr_source_is_random(source) ? sr_source_resume(source, error) : sr_source_map(source, error) != NULL;
    if (is_open && (source->size >= self->file_end || fail_cut(source->size, self->file_end, error)))
        return self;
    close_variable(self);
    return NULL;
}

static bool fetch(void *handle, const uint64_t *place, sr_raw_chunk *raw, sr_error *error) {
    const stored_variable *self = handle;
    return sr_fetch_flat(self->source, self->begin, place, raw, error);
}

static const sr_chunks_kind kind = {.open = open_variable, .fetch = fetch, .close = close_variable};

typedef struct {
    size_t name; /* where it starts in `names` */
    uint64_t length;
} dimension;

typedef struct {
    sr_array *array;
    bool in_records;
    uint64_t begin, bytes; /* the latter of one record, if it is in them */
} variable;

typedef struct {
    sr_variables variables;
    sr_error *error;
    const uint8_t *head;
    size_t size, at;
    int count_size, offset_size;
    uint64_t records; /* SR_UNKNOWN if the writer could not go back to say */
    sr_bytes names;
    SR_VECTOR(dimension) dimensions;
    SR_VECTOR(variable) list;
    sr_attributes attributes;
} parser;

static bool damaged(const parser *self, const char *what) {
    return SR_FAIL(self->error, "%s: byte %zu: the NetCDF header is damaged (%s); fetch or write it again",
                   self->variables.source->name, self->at, what);
}

/* The next bytes, which are good until the next call, and their padding to a multiple of 4. */
static const uint8_t *take(parser *self, uint64_t size) {
    sr_source *source = self->variables.source;
    if (size > MOST_HEADER_BYTES - self->at) {
        sr_error_set(self->error, SR_BAD_INPUT,
                     "%s: byte %zu: the NetCDF header is damaged, or past the limit of 100 MB", source->name, self->at);
        return NULL;
    }
    size_t start = self->at, end = start + sr_round_up(size, 4);
    if (end > self->size &&
        !(self->head = sr_source_peek(source, sr_max(LEAST_PEEK, end + start), &self->size, self->error)))
        return NULL;
    if (end > self->size) {
        sr_error_set(self->error, SR_BAD_INPUT,
                     "%s: the NetCDF header is cut short, at byte %zu; fetch or write it again", source->name,
                     self->size);
        return NULL;
    }
    self->at = end;
    return self->head + start;
}

static uint64_t big(const uint8_t *bytes, uint32_t size) {
    uint64_t value = 0;
    for (uint32_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool take_number(parser *self, int size, uint64_t *number) {
    const uint8_t *bytes = take(self, (uint64_t)size);
    *number = bytes ? big(bytes, (uint32_t)size) : 0;
    return bytes != NULL;
}

static bool take_count(parser *self, uint64_t *count) {
    return take_number(self, self->count_size, count) && (*count >> 63 == 0 || damaged(self, "a negative count"));
}

/* Appends it to `names`, terminated. */
static bool take_name(parser *self, size_t *name) {
    uint64_t length;
    const uint8_t *text = take_count(self, &length) ? take(self, length) : NULL;
    *name = self->names.size;
    return text && sr_bytes_append(&self->names, text, length, self->error) &&
           sr_bytes_append(&self->names, "", 1, self->error);
}

static bool take_type(parser *self, sr_dtype *dtype) {
    uint64_t type;
    if (!take_number(self, 4, &type))
        return false;
    if (type == 0 || type >= SR_NC_TYPES)
        return damaged(self, "an unknown type");
    *dtype = sr_netcdf_dtype((uint32_t)type);
    return true;
}

static bool take_list(parser *self, uint64_t wanted_tag, bool (*take_item)(parser *self)) {
    uint64_t tag, count;
    if (!take_number(self, 4, &tag) || !take_count(self, &count))
        return false;
    if (tag != wanted_tag && (tag || count))
        return damaged(self, "a list has the wrong tag");
    for (; count; count--)
        if (!take_item(self))
            return false;
    return true;
}

static bool take_dimension(parser *self) {
    dimension own;
    return take_name(self, &own.name) && take_count(self, &own.length) && SR_PUSH(&self->dimensions, own, self->error);
}

static bool keep_attribute(sr_attribute *attribute, sr_dtype dtype, const uint8_t *values, uint64_t count,
                           sr_error *error) {
    uint32_t size = sr_dtype_size(dtype);
    free(attribute->text);
    *attribute = (sr_attribute){true, sr_is_float(dtype), .count = dtype ? count : 0};
    for (size_t i = 0; i < sr_min(attribute->count, SR_MOST_FILLS); i++) {
        uint64_t bits = big(values + i * size, size);
        attribute->numbers[i] = sr_load(dtype, &bits, 0);
    }
    if (dtype)
        return true;
    attribute->text = sr_new(count + 1, 1, error);
    return attribute->text && memcpy(attribute->text, values, count);
}

static bool take_attribute(parser *self) {
    size_t name;
    sr_dtype dtype;
    uint64_t count;
    if (!take_name(self, &name) || !take_type(self, &dtype) || !take_count(self, &count))
        return false;
    const uint8_t *values = take(self, sr_times(count, sr_dtype_size(dtype)));
    self->names.size = name;
    for (int key = 0; values && key < SR_ATTRIBUTES; key++)
        if (sr_attribute_table[key].holder == SR_OF_ARRAY &&
            strcmp(self->names.data + name, sr_attribute_table[key].name) == 0)
            return keep_attribute(&self->attributes.at[key], dtype, values, count, self->error);
    return values != NULL;
}

/* The record axis stays empty until the count of records is settled. */
static bool take_axes(parser *self, sr_shape *shape, size_t *names) {
    uint64_t rank, number;
    if (!take_count(self, &rank))
        return false;
    if (rank > SR_MOST_AXES)
        return SR_FAIL(self->error, "%s: byte %zu: a variable is past the limit of %d axes",
                       self->variables.source->name, self->at, SR_MOST_AXES);
    shape->rank = (int)rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!take_count(self, &number))
            return false;
        if (number >= self->dimensions.count || (axis && self->dimensions.at[number].length == 0))
            return damaged(self, "a variable has a wrong dimension");
        shape->length[axis] = self->dimensions.at[number].length;
        names[axis] = self->dimensions.at[number].name;
    }
    return true;
}

static bool add_array(parser *self, variable *own, size_t name, const sr_shape *shape, const size_t *axes,
                      sr_dtype dtype) {
    sr_variables *variables = &self->variables;
    if (!(own->array = sr_variables_add(variables, self->names.data + name, shape, self->error)))
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!sr_variables_name_axis(variables, own->array, axis, self->names.data + axes[axis], self->error))
            return false;
    if (shape->rank)
        own->array->axes[0].is_unlimited = shape->length[0] == 0;
    if (!dtype)
        sr_mark_strings(own->array);
    if (!sr_variables_chunk(variables, own->array, &kind, sizeof(stored_variable),
                            sr_decoding_of(dtype ? dtype : SR_U8, true), self->error))
        return false;
    return sr_variables_describe(variables, own->array, &self->attributes, self->error);
}

/* The stated size is passed over: it is redundant, and cannot tell 4 GiB or more. */
static bool take_variable(parser *self) {
    size_t name, axes[SR_MOST_AXES];
    sr_shape shape = {0};
    sr_dtype dtype;
    uint64_t stated_size;
    variable own = {0};
    sr_attributes_free(&self->attributes);
    if (!take_name(self, &name) || !take_axes(self, &shape, axes) ||
        !take_list(self, SR_NC_ATTRIBUTES, take_attribute) || !take_type(self, &dtype) ||
        !take_number(self, self->count_size, &stated_size) || !take_number(self, self->offset_size, &own.begin) ||
        !add_array(self, &own, name, &shape, axes, dtype))
        return false;
    own.in_records = shape.rank && shape.length[0] == 0;
    own.bytes = sr_shape_product(&shape, own.in_records ? ~1U : ~0U) * sr_dtype_size(dtype);
    return SR_PUSH(&self->list, own, self->error);
}

static bool take_header(parser *self) {
    const uint8_t *magic = take(self, 4);
    if (!magic)
        return false;
    self->count_size = magic[3] == 5 ? 8 : 4;
    self->offset_size = magic[3] == 1 ? 4 : 8;
    if (!take_number(self, self->count_size, &self->records))
        return false;
    if (self->count_size == 4 && self->records == UINT32_MAX)
        self->records = SR_UNKNOWN;
    return take_list(self, SR_NC_DIMENSIONS, take_dimension) && take_list(self, SR_NC_ATTRIBUTES, take_attribute) &&
           sr_variables_describe(&self->variables, NULL, &self->attributes, self->error) &&
           take_list(self, SR_NC_VARIABLES, take_variable);
}

static uint64_t plus(uint64_t a, uint64_t b) {
    return sr_min(a, UINT64_MAX - b) + b;
}

/* A lone variable's records are not padded. */
static uint64_t record_size(const parser *self, uint64_t *begin) {
    uint64_t padded = 0, bare = 0, count = 0;
    *begin = UINT64_MAX;
    for (const variable *own = self->list.at; own != self->list.at + self->list.count; own++) {
        if (!own->in_records)
            continue;
        padded = plus(padded, sr_round_up(bare = own->bytes, 4));
        *begin = sr_min(*begin, own->begin);
        count++;
    }
    return count == 1 ? bare : padded;
}

static uint64_t end_of(const parser *self, const variable *own, uint64_t record) {
    if (own->in_records && self->records == 0)
        return 0;
    return plus(plus(own->begin, own->bytes), own->in_records ? sr_times(self->records - 1, record) : 0);
}

/* Variables must not overlap the header or each other, which shows most damage to their places. */
static bool check_places(const parser *self, uint64_t record, uint64_t *file_end) {
    const sr_source *source = self->variables.source;
    uint64_t free_from = self->at;
    *file_end = 0;
    for (int in_records = 0; in_records < 2; in_records++)
        for (const variable *own = self->list.at; own != self->list.at + self->list.count; own++) {
            uint64_t end = end_of(self, own, record);
            if (own->in_records != in_records || end == 0)
                continue;
            if (own->begin < free_from || end >> 63 || sr_times(own->bytes, in_records ? self->records : 1) >> 60)
                return SR_FAIL(self->error, "%s: its place in the file is impossible; fetch or write the file again",
                               own->array->title);
            if (end > source->size && !fail_cut(source->size, end, self->error))
                return SR_FAIL_IN(self->error, "%s", own->array->title);
            free_from = own->begin + own->bytes;
            *file_end = sr_max(*file_end, end);
        }
    return true;
}

static bool place_variables(parser *self) {
    sr_source *source = self->variables.source;
    uint64_t begin, record = record_size(self, &begin), file_end;
    if ((source->once || (self->records == SR_UNKNOWN && source->size == SR_UNKNOWN)) &&
        !sr_source_map(source, self->error))
        return false;
    if (self->records == SR_UNKNOWN)
        self->records = source->size > begin ? sr_divide_up(source->size - begin, record) : 0;
    if (!check_places(self, record, &file_end))
        return false;
    for (const variable *own = self->list.at; own != self->list.at + self->list.count; own++) {
        stored_variable *stored = own->array->own;
        if (own->in_records)
            own->array->shape.length[0] = self->records;
        stored->chunks.shape = own->array->shape;
        stored->chunks.extent[0] = own->array->shape.length[0];
        sr_chunks_set_flat(&stored->chunks, &own->array->shape, sr_dtype_size(stored->chunks.decoding.stored),
                           own->in_records ? record : 0);
        own->array->source = stored->source = source;
        stored->begin = own->begin;
        stored->file_end = file_end;
    }
    return true;
}

static bool has_magic(const uint8_t *head, size_t size) {
    return size >= 4 && memcmp(head, "CDF", 3) == 0 && (head[3] == 1 || head[3] == 2 || head[3] == 5);
}

/* Raw data may start with those four bytes, so the tag of the first list must be right too. */
bool sr_is_netcdf(const uint8_t *head, size_t size) {
    if (!has_magic(head, size))
        return false;
    size_t at = head[3] == 5 ? 12 : 8;
    return size < at + 4 || big(head + at, 4) == 0 || big(head + at, 4) == SR_NC_DIMENSIONS;
}

bool sr_netcdf_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, 4, &got, error);
    if (!head)
        return false;
    if (!has_magic(head, got))
        return sr_hdf5_list(store, source, request, error);
    parser self = {.variables = sr_variables_of(store, source, request), .error = error};
    self.variables.traits.has_default_fills = true;
    bool listed = SR_RESERVE(&self.list, 0, error) && take_header(&self) && place_variables(&self) &&
                  sr_variables_link(&self.variables, error);
    sr_variables_free(&self.variables);
    sr_attributes_free(&self.attributes);
    sr_bytes_free(&self.names);
    SR_FREE(&self.dimensions);
    SR_FREE(&self.list);
    return listed;
}
