#include "data/catalog/kinds.h"

/* A tensor that cannot be read, but whose axes are known, is packed floats. Of any other, nothing is known. */
static bool is_described(const sr_array *array) {
    return !array->unreadable || (array->is_tensor && array->shape.rank > 0);
}

static bool holds_numbers(const sr_array *array) {
    return array->unreadable || (array->dtype && !array->labels);
}

static bool holds_floats(const sr_array *array) {
    return array->unreadable || sr_is_float(array->dtype);
}

static bool holds_integers(const sr_array *array) {
    return sr_is_integer(array->dtype) && !array->labels;
}

typedef struct {
    const char *word;
    bool (*fits)(const sr_array *array);
} kind;

static const kind *kind_called(const char *word) {
    static const kind table[] = {{"floats", holds_floats}, {"integers", holds_integers}, {"numbers", holds_numbers}};
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        if (strcmp(word, table[i].word) == 0)
            return &table[i];
    return NULL;
}

/* Of a word such as "2d"; otherwise -1. */
static int rank_called(const char *word) {
    size_t digits = strspn(word, "0123456789");
    return digits >= 1 && digits <= 2 && strcmp(word + digits, "d") == 0 ? (int)strtol(word, NULL, 10) : -1;
}

bool sr_check_kinds(const sr_choices *choices, sr_error *error) {
    for (size_t i = 0; i < choices->kind_count; i++)
        if (!kind_called(choices->kinds[i]) && rank_called(choices->kinds[i]) < 0)
            return SR_FAIL(error, "--only: '%s' is none of floats, integers, numbers, or a rank such as 2d%s",
                           choices->kinds[i], strchr(choices->kinds[i], ',') ? "; give --only once for each" : "");
    return true;
}

bool sr_only_keeps(const sr_choices *choices, const sr_array *array) {
    for (size_t i = 0; is_described(array) && i < choices->kind_count; i++) {
        const kind *wanted = kind_called(choices->kinds[i]);
        if (wanted ? !wanted->fits(array) : array->shape.rank != rank_called(choices->kinds[i]))
            return false;
    }
    return true;
}
