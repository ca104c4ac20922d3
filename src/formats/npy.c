/* The header is a Python dict. Its `descr` may come before its shape, and is a tree for a structured dtype, so that is
 * first read into a list of fields. */
#include "formats/npy.h"

#include "formats/header_tokens.h"

enum { MOST_HEADER = 1 << 20, MOST_NESTING = 32, MOST_NAME = 1024 };

typedef struct {
    size_t name;     /* its place in the header's `names` */
    uint64_t offset; /* within its parent */
    uint64_t size;   /* of one element */
    sr_shape shape;  /* of a subarray */
    size_t end;      /* its own fields follow it, up to this one */
    bool is_record, is_padding, big_endian;
    sr_dtype dtype;
    uint32_t text_unit;
} field;

typedef struct {
    sr_scan scan;
    bool latin1, fortran, is_pickled;
    sr_shape shape;
    sr_bytes word, names;
    SR_VECTOR(field) fields; /* the first field is the whole dtype */
    sr_store *store;
    sr_source *source;
    const char *file;
} header;

static field *field_at(const header *self, size_t index) {
    return self->fields.at + index;
}

static size_t field_count(const header *self) {
    return self->fields.count;
}

static bool take_word(header *self) {
    if (!sr_scan_take(&self->scan, "u"))
        sr_scan_take(&self->scan, "b");
    return sr_scan_string(&self->scan, self->latin1, &self->word);
}

/* Such as "<f4", "|S8" or "<M8[ns]". */
static bool read_code(header *self, field *own) {
    const char *code = self->word.data;
    own->big_endian = *code == '>';
    code += *code && strchr("<>|=", *code);
    own->dtype = strcmp(code, "?") == 0 ? SR_BOOL : sr_dtype_of_code(code);
    own->text_unit = *code == 'U' ? 4 : *code == 'S' || *code == 'a';
    own->is_padding = *code == 'V';
    self->is_pickled |= *code == 'O';
    if (own->dtype || *code == 'O') {
        own->size = sr_dtype_size(own->dtype);
        return true;
    }
    sr_scan digits = {code + (*code != '\0'), code + strlen(code), NULL};
    bool is_long =
        strcmp(code, "f12") == 0 || strcmp(code, "f16") == 0 || strcmp(code, "c24") == 0 || strcmp(code, "c32") == 0;
    if (!sr_scan_number(&digits, &own->size) || !(is_long || strchr("SaUVMm", *code)) ||
        !(sr_scan_ended(&digits) || sr_scan_sees(&digits, '[')))
        return SR_FAIL(self->scan.error, "the .npy header has the unknown dtype '%.40s'", self->word.data);
    own->size = sr_times(own->size, *code == 'U' ? 4 : 1);
    return true;
}

static bool take_descr(header *self, size_t index, int depth);

/* A name, or (title, name). */
static bool take_name(header *self) {
    sr_scan *scan = &self->scan;
    if (!sr_scan_take(scan, "("))
        return take_word(self);
    return take_word(self) && sr_scan_take(scan, ",") && take_word(self) && sr_scan_take(scan, ")");
}

static bool take_subarray(header *self, sr_shape *shape) {
    sr_scan *scan = &self->scan;
    if (!sr_scan_take(scan, ",") || sr_scan_sees(scan, ')'))
        return true;
    shape->rank = 1;
    return sr_scan_take(scan, "(") ? sr_scan_lengths(scan, ")", shape) : sr_scan_number(scan, &shape->length[0]);
}

/* (name, descr) or (name, descr, shape), at the end of its parent so far. */
static bool take_field(header *self, size_t parent, int depth) {
    sr_scan *scan = &self->scan;
    size_t index = field_count(self);
    field fresh = {.name = self->names.size, .offset = field_at(self, parent)->size};
    if (!sr_scan_take(scan, "(") || !take_name(self) || !sr_scan_take(scan, ",") ||
        !sr_bytes_append(&self->names, self->word.data, self->word.size, scan->error) ||
        !SR_PUSH(&self->fields, fresh, scan->error) || !take_descr(self, index, depth + 1))
        return false;
    field *own = field_at(self, index);
    if (!take_subarray(self, &own->shape) || !sr_scan_take(scan, ")"))
        return false;
    own->is_padding &= self->names.data[own->name] == '\0';
    uint64_t bytes = sr_times(own->size, sr_shape_elements(&own->shape));
    if (bytes >> 63 || (own->offset + bytes) >> 63)
        return SR_FAIL(scan->error, "a record is past the limit of 2^63 bytes");
    field_at(self, parent)->size += bytes;
    return true;
}

static bool take_descr(header *self, size_t index, int depth) {
    sr_scan *scan = &self->scan;
    if (depth > MOST_NESTING)
        return SR_FAIL(scan->error, "the dtype is nested more than %d deep", MOST_NESTING);
    bool is_record = field_at(self, index)->is_record = sr_scan_take(scan, "[");
    if (!is_record && !(take_word(self) && read_code(self, field_at(self, index))))
        return false;
    while (is_record && !sr_scan_take(scan, "]"))
        if (!take_field(self, index, depth) || (!sr_scan_take(scan, ",") && !sr_scan_sees(scan, ']')))
            return false;
    field_at(self, index)->end = field_count(self);
    return true;
}

static bool take_entry(header *self, unsigned *seen) {
    sr_scan *scan = &self->scan;
    if (!take_word(self) || !sr_scan_take(scan, ":"))
        return false;
    const char *key = self->word.data;
    unsigned bit = strcmp(key, "shape") == 0           ? 1
                   : strcmp(key, "fortran_order") == 0 ? 2
                   : strcmp(key, "descr") == 0         ? 4
                                                       : 0;
    if (!bit || *seen & bit)
        return false;
    *seen |= bit;
    if (bit == 1)
        return sr_scan_take(scan, "(") && sr_scan_lengths(scan, ")", &self->shape);
    if (bit == 2)
        return (self->fortran = sr_scan_take(scan, "True")) || sr_scan_take(scan, "False");
    return SR_PUSH(&self->fields, (field){0}, scan->error) && take_descr(self, 0, 0);
}

static bool take_dict(header *self) {
    sr_scan *scan = &self->scan;
    unsigned seen = 0;
    sr_error_set(scan->error, SR_BAD_INPUT, "the .npy header is damaged; fetch or write the file again");
    if (!sr_scan_take(scan, "{"))
        return false;
    while (!sr_scan_take(scan, "}"))
        if (!take_entry(self, &seen) || (!sr_scan_take(scan, ",") && !sr_scan_sees(scan, '}')))
            return false;
    return seen == 7 && sr_scan_ended(scan);
}

static sr_array *add_array(header *self, const field *own, const char *name, uint64_t offset) {
    sr_array *array = sr_store_new_array(self->store, self->source, self->file, name, self->scan.error);
    if (!array)
        return NULL;
    array->shape = self->shape;
    array->fortran = self->fortran;
    array->offset = offset;
    array->dtype = own->dtype;
    array->big_endian = own->big_endian;
    if (own->text_unit && own->size <= INT32_MAX) {
        array->text_unit = own->text_unit;
        array->text_bytes = (uint32_t)own->size;
    }
    return array;
}

static bool add_fields(header *self, size_t parent, const char *prefix, const sr_strided *outer, uint64_t offset);

/* A subarray's axes follow those of what holds it. */
static bool add_field(header *self, size_t index, const char *name, sr_strided view, uint64_t offset) {
    const field *own = field_at(self, index);
    sr_error *error = self->scan.error;
    if (strlen(name) > MOST_NAME)
        return SR_FAIL(error, "%s: the name of a field is longer than %d bytes", self->source->name, MOST_NAME);
    if (view.shape.rank + own->shape.rank > SR_MOST_AXES)
        return SR_FAIL(error, "%s:%s: it has more than %d axes, which is the limit", self->file, name, SR_MOST_AXES);
    sr_strided inner = sr_strided_dense(&own->shape, 1, false);
    for (int axis = 0; axis < own->shape.rank; axis++) {
        view.shape.length[view.shape.rank] = own->shape.length[axis];
        view.stride[view.shape.rank++] = inner.stride[axis] * own->size;
    }
    if (own->is_record)
        return add_fields(self, index, name, &view, offset);
    sr_array *array = add_array(self, own, name, offset);
    view.element_size = (uint32_t)own->size;
    return array && sr_array_set_view(array, &view, error);
}

static bool add_fields(header *self, size_t parent, const char *prefix, const sr_strided *outer, uint64_t offset) {
    bool added = true;
    for (size_t i = parent + 1; added && i < field_at(self, parent)->end; i = field_at(self, i)->end) {
        const field *own = field_at(self, i);
        if (own->is_padding)
            continue;
        char *name = sr_format(self->scan.error, "%s%s%s", prefix ? prefix : "", prefix ? "." : "",
                               self->names.data + own->name);
        added = name && add_field(self, i, name, *outer, offset + own->offset);
        free(name);
    }
    return added;
}

static bool add_arrays(header *self, const char *member, uint64_t offset) {
    const field *whole = field_at(self, 0);
    if (self->is_pickled)
        return add_array(self, &(field){0}, member, offset) != NULL;
    uint64_t bytes = sr_times(whole->size, sr_shape_elements(&self->shape));
    if (bytes >> 63)
        return SR_FAIL(self->scan.error, "%s: shape %s is past the limit of 2^63 bytes", self->source->name,
                       sr_shape_spell(&self->shape).text);
    self->source->promised = offset + bytes;
    if (!whole->is_record) {
        sr_array *array = add_array(self, whole, member, offset);
        if (array)
            array->ends_source = true;
        return array != NULL;
    }
    sr_strided view = sr_strided_dense(&self->shape, 1, self->fortran);
    for (int axis = 0; axis < view.shape.rank; axis++)
        view.stride[axis] *= whole->size;
    return add_fields(self, 0, member, &view, offset);
}

bool sr_is_npy(const uint8_t *head, size_t size) {
    return size >= 6 && memcmp(head, "\x93NUMPY", 6) == 0;
}

static bool find_dict(header *self, uint64_t *data_start) {
    sr_error *error = self->scan.error;
    const char *name = self->source->name;
    size_t got;
    const uint8_t *head = sr_source_peek(self->source, 12, &got, error);
    if (!head)
        return false;
    if (got < 12 || !sr_is_npy(head, got) || head[6] < 1 || head[6] > 3 || head[7] != 0)
        return SR_FAIL(error, "%s: this is not a whole .npy file of version 1, 2 or 3", name);
    uint64_t start = head[6] == 1 ? 10 : 12, length = sr_little(head + 8, (int)start - 8);
    if (length > MOST_HEADER)
        return SR_FAIL(error, "%s: the .npy header is past the limit of 1 MiB", name);
    self->latin1 = head[6] < 3;
    *data_start = start + length;
    if (!(head = sr_source_peek(self->source, *data_start, &got, error)))
        return false;
    if (got < *data_start)
        return SR_FAIL(error, "%s: it is cut short in its .npy header; fetch or write it again", name);
    self->scan.next = (const char *)head + start;
    self->scan.end = (const char *)head + got;
    return true;
}

bool sr_npy_list(sr_store *store, sr_source *source, const char *file, const char *member, sr_error *error) {
    header self = {.scan = {.error = error}, .store = store, .source = source, .file = file};
    uint64_t data_start = 0;
    bool listed = find_dict(&self, &data_start) && (take_dict(&self) || SR_FAIL_IN(error, "%s", source->name)) &&
                  add_arrays(&self, member, data_start);
    sr_bytes_free(&self.word);
    sr_bytes_free(&self.names);
    SR_FREE(&self.fields);
    return listed;
}
