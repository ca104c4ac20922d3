#include "data/catalog/text_condition.h"

#include <strings.h>

#include "core/exact/round.h"
#include "data/catalog/condition.h"
#include "data/catalog/label_view.h"
#include "data/formats/text/value.h"

static bool is_value(const sr_condition *condition, const char *text, size_t length) {
    return strlen(condition->value) == length && memcmp(condition->value, text, length) == 0;
}

/* Among codes, what means NaN passes no test, as it does among numbers. */
static bool passes(const sr_array *array, const char *text, size_t length, uint64_t *element, sr_error *error) {
    const sr_label_view *view = array->own;
    bool equal = is_value(&view->condition, text, length);
    (void)error;
    *element = equal == (view->condition.comparison == SR_EQUAL) && !sr_list_has(view->missing, text, length) &&
               (equal || !array->is_codes || !sr_means_missing(NULL, (sr_field){.text = text, .end = text + length}));
    return true;
}

/* Its commas may be decimal marks or group thousands, which only a column of numbers has rules for. */
static bool has_marked_digits(const char *text, size_t length) {
    size_t marked = 0;
    while (marked < length && text[marked] && strchr("0123456789+-.,", text[marked]))
        marked++;
    return marked == length && length > 1 && memchr(text, ',', length);
}

/* Of a key that is compared with a number. A word equals no number, and one with leading zeros only its own text. */
static bool value_of(const sr_array *array, const char *text, size_t length, uint64_t *element, sr_error *error) {
    const sr_label_view *view = array->own;
    const sr_condition *condition = &view->condition;
    bool orders = sr_condition_orders(condition);
    bool is_other_code = !orders && !sr_condition_is_bare(condition) && !array->spells_integers && length > 1 &&
                         *text == '0' && sr_is_digit(text[1]) && !is_value(condition, text, length);
    bool may_group = array->is_codes && sr_has_thousands((sr_field){.text = text, .end = text + length}, '.');
    double value = NAN;
    if ((!is_other_code && !may_group && sr_read_number(text, length, &value)) ||
        sr_means_missing(view->missing, (sr_field){.text = text, .end = text + length})) {
        *element = sr_bits(value);
        return true;
    }
    if (may_group || has_marked_digits(text, length))
        return SR_FAIL(error,
                       "%s: --where: keys stay text, so '%.*s' is no number; compare with a key as it is written",
                       array->title, (int)sr_min(length, 40), text);
    if (sr_condition_is_bare(condition))
        return SR_FAIL(error, "%s: --where: '%.*s' is no number; compare text with == or !=, as in ':NAME==true'",
                       array->title, (int)sr_min(length, 40), text);
    sr_read_number(condition->value, strlen(condition->value), &value);
    *element = sr_bits(value == 0);
    return !orders || SR_FAIL(error, "%s: --where: '%.*s' is no number, and text takes only == and !=", array->title,
                              (int)sr_min(length, 40), text);
}

/* The code that is `value` after one or more zeros, or NULL. */
static const char *find_padded(const sr_string_table *codes, const char *value, size_t *length) {
    size_t digits = strlen(value);
    for (uint32_t number = 0; number < codes->count; number++) {
        const char *code = sr_string_at(codes, number, length);
        size_t zeros = 0;
        while (zeros + digits < *length && code[zeros] == '0')
            zeros++;
        if (zeros && zeros + digits == *length && memcmp(code + zeros, value, digits) == 0)
            return code;
    }
    return NULL;
}

/* Whoever writes 9 where the codes have only 09 means that one, but whoever writes 042 knows of the zeros. */
static bool check_presence(const sr_array *codes, const char *value, sr_error *error) {
    uint32_t number;
    sr_string_query query = {value, (uint32_t)strlen(value), .number = &number};
    if (!sr_string_table_find_all(codes->labels, &query, 1))
        return true;
    size_t length;
    const char *padded = *value != '0' || !value[1] ? find_padded(codes->labels, value, &length) : NULL;
    if (padded)
        return SR_FAIL(error,
                       "%s: --where compares these codes as text, and none is written '%s'; write '%.*s' if that is "
                       "meant, or use >= and <= to compare them as numbers",
                       codes->title, value, (int)sr_min(length, 40), padded);
    sr_say(SR_NOTICE, "%s: --where compares these codes as text, and none is written '%s'", codes->title, value);
    return true;
}

static bool test_text(sr_store *store, sr_condition *condition, const char *missing, sr_error *error) {
    sr_array *text = condition->array;
    bool orders = sr_condition_orders(condition), spells_number = sr_spells_number(condition->value);
    bool as_numbers =
        sr_condition_is_bare(condition) || ((text->is_parsed || text->spells_integers) && spells_number &&
                                            (orders || (!text->is_codes && !sr_is_long_integer(condition->value))));
    if (!as_numbers && orders)
        return SR_FAIL(error, "%s: it is text, for which --where takes only == and !=", text->title);
    if (!as_numbers && spells_number && text->is_codes &&
        (!sr_array_find_length(text, error) || !check_presence(text, condition->value, error)))
        return false;
    sr_label_view view = {as_numbers ? value_of : passes, condition->heeds_missing ? missing : NULL, *condition};
    if (!as_numbers)
        *condition = (sr_condition){.comparison = SR_UNEQUAL, .value = "0"};
    return (condition->array = sr_view_labels(store, text, as_numbers ? SR_F64 : SR_BOOL, view, error)) != NULL;
}

static const char *truth_as_number(const char *value) {
    return strcasecmp(value, "true") == 0 ? "1" : strcasecmp(value, "false") == 0 ? "0" : value;
}

bool sr_condition_bind(sr_store *store, sr_condition *condition, const char *missing, sr_error *error) {
    if (condition->array && condition->array->labels)
        return test_text(store, condition, missing, error);
    if (condition->array && sr_array_own_dtype(condition->array) == SR_BOOL)
        condition->value = truth_as_number(condition->value);
    return !condition->array || sr_spells_number(condition->value) ||
           SR_FAIL(error, "%s: it holds numbers, but --where compares it with '%s', which is none",
                   condition->array->title, condition->value);
}
