/* The header is a Python dict. Its `descr` may come before its shape, and is a tree for a structured dtype, so that is
 * first read into a list of fields. */
#include "data/formats/npy.h"

#include <stdio.h>

#include "data/formats/derived.h"
#include "data/formats/header_tokens.h"
#include "data/formats/npy_code.h"

enum { MOST_HEADER = 1 << 20, MOST_NESTING = 32, MOST_NAME = 1024, MOST_CODE = 48 };

typedef struct {
    size_t name;     /* its place in the header's `names` */
    uint64_t offset; /* within its parent */
    uint64_t size;   /* of one element */
    sr_shape shape;  /* of a subarray */
    size_t end;      /* its own fields follow it, up to this one */
    bool is_record;
    sr_npy_code code; /* if it is none */
} field;

typedef struct {
    sr_tokens scan;
    bool latin1, fortran, is_pickled;
    sr_shape shape;
    sr_bytes word, names;
    SR_VECTOR(field) fields; /* the first field is the whole dtype */
    sr_store *store;
    sr_source *source;
    const char *file;
    const sr_storage *opaque;
} header;

static field *field_at(const header *self, size_t index) {
    return self->fields.at + index;
}

static size_t field_count(const header *self) {
    return self->fields.count;
}

static bool take_word(header *self) {
    if (!sr_tokens_take(&self->scan, "u"))
        sr_tokens_take(&self->scan, "b");
    return sr_tokens_string(&self->scan, self->latin1, &self->word);
}

static bool set_code(header *self, field *own, const char *text) {
    if (!sr_npy_code_parse(text, &own->code))
        return SR_FAIL(self->scan.error, "the .npy header has the unknown dtype '%.40s'", text);
    own->size = own->code.size;
    self->is_pickled |= own->code.class == SR_NPY_OBJECT;
    return true;
}

/* Makes a field a subarray of what it was. */
static bool nest(header *self, field *own, sr_shape outer) {
    if (outer.rank + own->shape.rank > SR_MOST_AXES)
        return SR_FAIL(self->scan.error, "an array has more than %d axes, which is the limit", SR_MOST_AXES);
    for (int axis = 0; axis < own->shape.rank; axis++)
        outer.length[outer.rank++] = own->shape.length[axis];
    own->shape = outer;
    return true;
}

/* A tuple or list of lengths, or one alone. */
static bool take_shape(sr_tokens *scan, sr_shape *shape) {
    const char *close = sr_tokens_take(scan, "(") ? ")" : sr_tokens_take(scan, "[") ? "]" : NULL;
    shape->rank = 1;
    return close ? sr_tokens_lengths(scan, close, shape) : sr_tokens_number(scan, &shape->length[0]);
}

/* It lies at the end of its parent so far. */
static bool begin_field(header *self, size_t parent, const char *name) {
    field fresh = {.name = self->names.size, .offset = field_at(self, parent)->size};
    return sr_bytes_append(&self->names, name, strlen(name) + 1, self->scan.error) &&
           SR_PUSH(&self->fields, fresh, self->scan.error);
}

static bool end_field(header *self, size_t parent, size_t index) {
    field *own = field_at(self, index);
    uint64_t bytes = sr_times(own->size, sr_shape_elements(&own->shape));
    if (bytes >> 63 || (own->offset + bytes) >> 63)
        return SR_FAIL(self->scan.error, "a record is past the limit of 2^63 bytes");
    own->end = field_count(self);
    field_at(self, parent)->size += bytes;
    return true;
}

/* A code with perhaps a shape before it, as in "(2,3)<f4" or ">3i2", up to a comma. */
static bool take_shaped_code(header *self, sr_tokens *text, field *own) {
    char code[MOST_CODE];
    bool has_order = !sr_tokens_ended(text) && strchr("<>|=", *text->next);
    const char *order = text->next;
    text->next += has_order;
    bool has_shape = !sr_tokens_ended(text) && strchr("(0123456789", *text->next);
    if ((has_shape && !take_shape(text, &own->shape)) || sr_tokens_ended(text))
        return false;
    size_t length = strcspn(text->next, ", ");
    bool needs_order = has_order && *text->next != *order;
    snprintf(code, sizeof code, "%.*s%.*s", needs_order, order, (int)length, text->next);
    text->next += length;
    return set_code(self, own, code);
}

/* The last word: one code, or several with commas between, which are the fields f0, f1 and so on. */
static bool read_codes(header *self, size_t index) {
    sr_tokens text = {self->word.data, self->word.data + self->word.size - 1, self->scan.error}, first = text;
    field lone = *field_at(self, index);
    if (!take_shaped_code(self, &first, &lone))
        return false;
    if (sr_tokens_ended(&first)) {
        *field_at(self, index) = lone;
        return true;
    }
    field_at(self, index)->is_record = true;
    for (size_t own = field_count(self); !sr_tokens_ended(&text); own++) {
        char name[MOST_CODE];
        snprintf(name, sizeof name, "f%zu", own - index - 1);
        if (!begin_field(self, index, name) || !take_shaped_code(self, &text, field_at(self, own)) ||
            !end_field(self, index, own) || !(sr_tokens_take(&text, ",") || sr_tokens_ended(&text)))
            return false;
    }
    return true;
}

static bool take_descr(header *self, size_t index, int depth);

/* A descr, perhaps a shape, and the `close` of the tuple that holds them. */
static bool take_shaped_descr(header *self, size_t index, const char *close, int depth) {
    sr_tokens *scan = &self->scan;
    sr_shape shape;
    if (!take_descr(self, index, depth + 1))
        return false;
    if (sr_tokens_take(scan, ",") && !sr_tokens_sees(scan, *close)) {
        if (!take_shape(scan, &shape) || !nest(self, field_at(self, index), shape))
            return false;
        sr_tokens_take(scan, ",");
    }
    return sr_tokens_take(scan, close);
}

/* A title may be any object; these are those that are no containers. */
static bool take_title(header *self) {
    sr_tokens *scan = &self->scan;
    if (take_word(self))
        return true;
    const char *comma = memchr(scan->next, ',', (size_t)(scan->end - scan->next));
    scan->next = comma ? comma : scan->end;
    return comma != NULL;
}

/* A name, or (title, name). */
static bool take_name(header *self) {
    sr_tokens *scan = &self->scan;
    if (!sr_tokens_take(scan, "("))
        return take_word(self);
    return take_title(self) && sr_tokens_take(scan, ",") && take_word(self) && sr_tokens_take(scan, ")");
}

/* (name, descr) or (name, descr, shape). */
static bool take_field(header *self, size_t parent, int depth) {
    sr_tokens *scan = &self->scan;
    size_t index = field_count(self);
    const char *close = sr_tokens_take(scan, "(") ? ")" : sr_tokens_take(scan, "[") ? "]" : NULL;
    if (!close || !take_name(self) || !sr_tokens_take(scan, ",") || !begin_field(self, parent, self->word.data))
        return false;
    return take_shaped_descr(self, index, close, depth) && end_field(self, parent, index);
}

/* A string, a list of fields, or (descr, shape). */
static bool take_descr(header *self, size_t index, int depth) {
    sr_tokens *scan = &self->scan;
    if (depth > MOST_NESTING)
        return SR_FAIL(scan->error, "the dtype is nested more than %d deep", MOST_NESTING);
    if (sr_tokens_take(scan, "("))
        return take_shaped_descr(self, index, ")", depth);
    if (!sr_tokens_take(scan, "["))
        return take_word(self) && read_codes(self, index);
    field_at(self, index)->is_record = true;
    while (!sr_tokens_take(scan, "]"))
        if (!take_field(self, index, depth) || (!sr_tokens_take(scan, ",") && !sr_tokens_sees(scan, ']')))
            return false;
    return true;
}

static bool take_entry(header *self, unsigned *seen) {
    sr_tokens *scan = &self->scan;
    if (!take_word(self) || !sr_tokens_take(scan, ":"))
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
        return sr_tokens_take(scan, "(") && sr_tokens_lengths(scan, ")", &self->shape);
    if (bit == 2)
        return (self->fortran = sr_tokens_take(scan, "True")) || sr_tokens_take(scan, "False");
    return SR_PUSH(&self->fields, (field){0}, scan->error) && take_descr(self, 0, 0);
}

static bool take_dict(header *self) {
    sr_tokens *scan = &self->scan;
    unsigned seen = 0;
    sr_error_set(scan->error, SR_BAD_INPUT, "the .npy header is damaged; fetch or write the file again");
    if (!sr_tokens_take(scan, "{"))
        return false;
    while (!sr_tokens_take(scan, "}"))
        if (!take_entry(self, &seen) || (!sr_tokens_take(scan, ",") && !sr_tokens_sees(scan, '}')))
            return false;
    if (seen != 7 || !sr_tokens_ended(scan))
        return false;
    field_at(self, 0)->end = field_count(self);
    return true;
}

/* Opaque elements of 1 or 2 bytes are most likely floats of ml_dtypes; longer ones are not taken for numbers. */
static bool name_opaque(const header *self, const sr_npy_code *code, sr_array *array) {
    const sr_storage *given = self->opaque;
    if (given->dtype && sr_dtype_size(given->dtype) == code->size) {
        array->dtype = given->dtype;
        array->big_endian = (code->endian ? code->endian : given->endian) == SR_BIG;
        return true;
    }
    if (code->size != 1 && code->size != 2)
        return true;
    return sr_mark_unreadable(
        array, sr_format(self->scan.error, "its dtype is %s; give a --dtype of that size, such as %s",
                         code->size == 1 ? "an opaque byte" : "2 opaque bytes", code->size == 1 ? "f8e4m3" : "bf16"));
}

/* NaT is the lowest integer. */
static bool describe_times(const sr_npy_code *code, sr_array *array, sr_error *error) {
    array->has_missing = true;
    array->missing_bits = (uint64_t)INT64_MIN;
    array->first_word = sr_format(error, "it holds dates or times; save them with astype('int64') or astype(str)");
    return array->first_word && (array->units = sr_format(error, "%s", code->time_units));
}

static bool set_type(const header *self, const sr_npy_code *code, sr_array *array) {
    array->dtype = code->dtype;
    array->big_endian = code->endian == SR_BIG;
    if ((code->class == SR_NPY_BYTES || code->class == SR_NPY_UNICODE) && code->size <= INT32_MAX) {
        array->text_unit = code->class == SR_NPY_UNICODE ? 4 : 1;
        array->text_bytes = (uint32_t)code->size;
    }
    if (code->class == SR_NPY_TIME)
        return describe_times(code, array, self->scan.error);
    if (code->class == SR_NPY_LONG_DOUBLE)
        return sr_mark_unreadable(array, sr_format(self->scan.error, "it holds long doubles; save them as float64"));
    return code->class != SR_NPY_OPAQUE || name_opaque(self, code, array);
}

static sr_array *add_array(header *self, const field *own, const char *name, uint64_t offset) {
    sr_array *array = sr_store_new_array(self->store, self->source, self->file, name, self->scan.error);
    if (!array)
        return NULL;
    array->shape = self->shape;
    array->fortran = self->fortran;
    array->offset = offset;
    return set_type(self, &own->code, array) ? array : NULL;
}

static bool add_fields(header *self, size_t parent, const char *prefix, const sr_strided *outer, uint64_t offset);

/* A subarray's axes follow those of what holds it. */
static bool add_field(header *self, size_t index, const char *name, sr_strided view, uint64_t offset) {
    const field *own = field_at(self, index);
    sr_error *error = self->scan.error;
    if (name && strlen(name) > MOST_NAME)
        return SR_FAIL(error, "%s: the name of a field is longer than %d bytes", self->source->name, MOST_NAME);
    if (view.shape.rank + own->shape.rank > SR_MOST_AXES)
        return SR_FAIL(error, "%s: a field has more than %d axes, which is the limit", self->source->name,
                       SR_MOST_AXES);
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
        bool is_padding = own->code.class == SR_NPY_OPAQUE && self->names.data[own->name] == '\0';
        if (is_padding)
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
    if (self->is_pickled) {
        sr_array *objects = add_array(self, &(field){0}, member, offset);
        const char *why = "it holds pickled objects; save a dict with numpy.savez, and strings with astype(str)";
        return objects && sr_mark_unreadable(objects, sr_format(self->scan.error, "%s", why));
    }
    uint64_t size = sr_times(whole->size, sr_shape_elements(&whole->shape));
    uint64_t bytes = sr_times(size, sr_shape_elements(&self->shape));
    if (bytes >> 63)
        return SR_FAIL(self->scan.error, "%s: shape %s is past the limit of 2^63 bytes", self->source->name,
                       sr_shape_spell(&self->shape).text);
    self->source->promised = offset + bytes;
    if (!whole->is_record && whole->shape.rank == 0) {
        sr_array *array = add_array(self, whole, member, offset);
        if (array)
            array->ends_source = true;
        return array != NULL;
    }
    sr_strided view = sr_strided_dense(&self->shape, 1, self->fortran);
    for (int axis = 0; axis < view.shape.rank; axis++)
        view.stride[axis] *= size;
    return add_field(self, 0, member, view, offset);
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

bool sr_npy_list(sr_store *store, sr_source *source, const char *file, const char *member, const sr_storage *opaque,
                 sr_error *error) {
    header self = {.scan = {.error = error}, .store = store, .source = source, .file = file, .opaque = opaque};
    uint64_t data_start = 0;
    bool listed = find_dict(&self, &data_start) && (take_dict(&self) || SR_FAIL_IN(error, "%s", source->name)) &&
                  add_arrays(&self, member, data_start);
    sr_bytes_free(&self.word);
    sr_bytes_free(&self.names);
    SR_FREE(&self.fields);
    return listed;
}
