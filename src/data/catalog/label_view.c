#include "data/catalog/label_view.h"

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/formats/text/value.h"

static const uint32_t NO_LABEL = UINT32_MAX;

/* What a label gave. */
typedef struct {
    uint64_t element;
    uint32_t label;
    bool is_known;
} outcome;

enum { REMEMBERED = SR_TUNED(4096, 4) };

typedef struct {
    sr_reader reader;
    sr_reader *labels;
    outcome outcomes[REMEMBERED]; /* of the latest label with each remainder */
} view_reader;

/* A null passes no test, and stays missing among labels. */
static bool convert_label(const sr_array *array, uint32_t label, outcome *own, sr_error *error) {
    const sr_array *base = array->base;
    size_t length;
    *own = (outcome){label, label, true};
    if (base->has_missing && label == base->missing_bits) {
        own->element = array->labels ? array->missing_bits : array->dtype == SR_BOOL ? 0 : sr_bits(SR_NAN);
        return true;
    }
    const char *text = sr_string_at(base->labels, label, &length);
    return ((const sr_label_view *)array->own)->convert(array, length ? text : "", length, &own->element, error);
}

SR_INLINE bool convert_labels(view_reader *self, const uint32_t *labels, uint64_t count, char *to, uint32_t size,
                              sr_error *error) {
    for (uint64_t i = 0; i < count; i++) {
        outcome *own = &self->outcomes[labels[i] % REMEMBERED];
        if ((!own->is_known || own->label != labels[i]) && !convert_label(self->reader.array, labels[i], own, error))
            return false;
        memcpy(to + i * size, &own->element, size);
    }
    return true;
}

static bool read_view(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    const uint32_t size = sr_dtype_size(reader->array->dtype);
    uint32_t labels[SR_LABEL_PIECE];
    uint64_t more = SR_LABEL_PIECE;
    for (*got = 0; *got < count && more == SR_LABEL_PIECE; *got += more) {
        if (!sr_reader_read(self->labels, labels, sr_min(count - *got, SR_LABEL_PIECE), &more, error))
            return false;
        SR_UNROLL
        for (uint32_t constant = 1; constant <= 8; constant *= 2)
            if (size == constant && !convert_labels(self, labels, more, (char *)to + *got * size, constant, error))
                return false;
    }
    return true;
}

static bool finish_view(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((view_reader *)reader)->labels, error);
}

static void close_view(sr_reader *reader) {
    sr_reader_close(((view_reader *)reader)->labels);
}

static sr_reader *open_view(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_view, .finish = finish_view, .close = close_view};
    view_reader *self = sr_new(1, sizeof *self, error);
    selection.as_stored = false;
    if (!self || !(self->labels = sr_reader_open(array->base, selection, error))) {
        free(self);
        return NULL;
    }
    self->reader = (sr_reader){.kind = &kind, .array = array, .selection = selection};
    return &self->reader;
}

sr_array *sr_view_labels(sr_store *store, sr_array *text, sr_dtype dtype, sr_label_view view, sr_error *error) {
    sr_array *array = sr_store_new_like(store, text, error);
    if (!array || !(array->own = sr_new(1, sizeof view, error)))
        return NULL;
    *(sr_label_view *)array->own = view;
    array->free_own = free;
    array->dtype = dtype;
    array->labels = NULL;
    array->has_missing = array->missing_is_null = false;
    array->shape = text->shape;
    array->base = text;
    array->open_reader = open_view;
    return array;
}

static bool as_number(const sr_array *array, const char *text, size_t length, uint64_t *element, sr_error *error) {
    static const char nan[] = "nan";
    sr_field field = {.text = text, .end = text + length};
    bool is_missing = sr_means_missing(((const sr_label_view *)array->own)->missing, field);
    bool is_long = length > 15 && array->dtype == SR_F64 && sr_long_number_facts(text, field.end) == SR_ROUNDED;
    return (!is_long &&
            sr_element_parse(is_missing ? nan : text, is_missing ? nan + 3 : field.end, array->dtype, element)) ||
           SR_FAIL(error, "%s: '%s' is no number that %s holds; --select the other columns, or pass another --dtype",
                   array->title, sr_field_excerpt(field).text, sr_dtype_name(array->dtype));
}

sr_array *sr_labels_as_numbers(sr_store *store, sr_array *text, sr_dtype dtype, const char *missing, sr_error *error) {
    return sr_view_labels(store, text, dtype, (sr_label_view){as_number, .missing = missing}, error);
}

bool sr_list_has(const char *list, const char *text, size_t length) {
    for (sr_field entry = {0}; sr_next_missing(list, &entry);)
        if (sr_field_size(entry) == length && memcmp(entry.text, text, length) == 0)
            return true;
    return false;
}

static bool unless_missing(const sr_array *array, const char *text, size_t length, uint64_t *element, sr_error *error) {
    (void)error;
    if (sr_list_has(((const sr_label_view *)array->own)->missing, text, length) ||
        (array->is_codes && sr_means_missing(NULL, (sr_field){.text = text, .end = text + length})))
        *element = NO_LABEL;
    return true;
}

sr_array *sr_labels_less_missing(sr_store *store, sr_array *text, const char *missing, sr_error *error) {
    sr_array *array = sr_view_labels(store, text, SR_U32, (sr_label_view){unless_missing, .missing = missing}, error);
    if (array) {
        array->labels = text->labels;
        array->has_missing = true;
        array->missing_bits = NO_LABEL;
    }
    return array;
}
