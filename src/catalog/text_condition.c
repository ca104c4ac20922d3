#include "catalog/text_condition.h"

#include "array/reader.h"
#include "base/tuning.h"
#include "catalog/condition.h"

/* What an array of text is read as: 1 or 0 for a test of text, and f64 for a column of keys that is compared with a
 * number. */
typedef struct {
    sr_condition condition;
    const char *missing;
} text_test;

typedef struct {
    sr_reader reader;
    sr_reader *labels;
} test_reader;

static bool is_listed(const char *list, const char *text, size_t length) {
    for (const char *word = list; word; word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL)
        if (strcspn(word, ",") == length && (!length || memcmp(word, text, length) == 0))
            return true;
    return false;
}

static bool passes(const text_test *test, const char *text, size_t length) {
    const char *value = test->condition.value;
    bool equal = strlen(value) == length && (!length || memcmp(value, text, length) == 0);
    return equal == (test->condition.comparison == SR_EQUAL) && !is_listed(test->missing, text, length);
}

/* Its commas may be decimal marks or group thousands, which only a column of numbers has rules for. */
static bool has_marked_digits(const char *text, size_t length) {
    size_t marked = 0;
    while (marked < length && text[marked] && strchr("0123456789+-.,", text[marked]))
        marked++;
    return marked == length && length > 1 && memchr(text, ',', length);
}

/* A word equals no number. */
static bool value_of(const sr_array *array, const char *text, size_t length, double *value, sr_error *error) {
    const text_test *test = array->own;
    if (sr_read_number(text, length, value))
        return true;
    if (is_listed(",NA,N/A,n/a,#N/A,#NV,null,Null,NULL", text, length) || is_listed(test->missing, text, length)) {
        *value = NAN;
        return true;
    }
    if (has_marked_digits(text, length))
        return SR_FAIL(error,
                       "%s: --where: keys stay text, so '%.*s' is no number; compare with a key as it is written",
                       array->title, (int)sr_min(length, 40), text);
    sr_read_number(test->condition.value, strlen(test->condition.value), value);
    *value = *value == 0;
    return !sr_condition_orders(&test->condition) ||
           SR_FAIL(error, "%s: --where: '%.*s' is no number, and text takes only == and !=", array->title,
                   (int)sr_min(length, 40), text);
}

static bool read_tests(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    const sr_array *array = reader->array;
    uint32_t numbers[SR_LABEL_PIECE];
    uint64_t more = SR_LABEL_PIECE;
    for (*got = 0; *got < count && more == SR_LABEL_PIECE; *got += more) {
        if (!sr_reader_read(((test_reader *)reader)->labels, numbers, sr_min(count - *got, SR_LABEL_PIECE), &more,
                            error))
            return false;
        for (uint64_t i = 0; i < more; i++) {
            size_t length;
            const char *text = sr_string_at(array->base->labels, numbers[i], &length);
            if (array->dtype == SR_BOOL)
                ((uint8_t *)to)[*got + i] = passes(array->own, text, length);
            else if (!value_of(array, text, length, (double *)to + *got + i, error))
                return false;
        }
    }
    return true;
}

static bool finish_tests(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((test_reader *)reader)->labels, error);
}

static void close_tests(sr_reader *reader) {
    sr_reader_close(((test_reader *)reader)->labels);
}

static sr_reader *open_tests(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_tests, .finish = finish_tests, .close = close_tests};
    test_reader *self = sr_new(1, sizeof *self, error);
    selection.as_stored = false;
    if (!self || !(self->labels = sr_reader_open(array->base, selection, error))) {
        free(self);
        return NULL;
    }
    self->reader = (sr_reader){.kind = &kind, .array = array, .selection = selection};
    return &self->reader;
}

static bool test_text(sr_store *store, sr_condition *condition, const char *missing, sr_error *error) {
    sr_array *text = condition->array, *array = sr_store_new_like(store, text, error);
    bool as_numbers = text->is_parsed && sr_spells_number(condition->value) &&
                      (sr_condition_orders(condition) || !sr_is_long_integer(condition->value));
    if (!as_numbers && sr_condition_orders(condition))
        return SR_FAIL(error, "%s: it is text, for which --where takes only == and !=", text->title);
    if (!array || !(array->own = sr_new(1, sizeof(text_test), error)))
        return false;
    *(text_test *)array->own = (text_test){*condition, condition->heeds_missing ? missing : NULL};
    array->free_own = free;
    array->dtype = as_numbers ? SR_F64 : SR_BOOL;
    array->labels = NULL;
    array->shape = text->shape;
    array->base = text;
    array->open_reader = open_tests;
    if (!as_numbers)
        *condition = (sr_condition){.comparison = SR_UNEQUAL, .value = "0"};
    condition->array = array;
    return true;
}

bool sr_condition_bind(sr_store *store, sr_condition *condition, const char *missing, sr_error *error) {
    if (condition->array && condition->array->labels)
        return test_text(store, condition, missing, error);
    return !condition->array || sr_spells_number(condition->value) ||
           SR_FAIL(error, "%s: it holds numbers, but --where compares it with '%s', which is none",
                   condition->array->title, condition->value);
}
