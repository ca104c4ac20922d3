#include "query/filters.h"

bool sr_item_is_filtered(const sr_request *request, const sr_item *item) {
    const sr_array *y = item->operand[SR_WITH];
    return item->condition_count || item->array->has_missing || (y && y->has_missing) ||
           (request->missing && (y || strchr(request->missing, ',')));
}

bool sr_catalog_is_filtered(const sr_request *request, const sr_catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        if (sr_item_is_filtered(request, &catalog->items[i]))
            return true;
    return false;
}

static sr_number number_of_bits(sr_dtype dtype, uint64_t bits) {
    union {
        uint64_t bits;
        uint32_t word;
        uint16_t half;
        double f64;
        float f32;
    } any = {bits};
    return sr_load(dtype, &any, 0);
}

static bool parse_number(const char *text, const char *end, sr_dtype dtype, sr_number *number) {
    uint64_t bits;
    if (!sr_element_parse(text, end, dtype, &bits))
        return false;
    *number = number_of_bits(dtype, bits);
    return true;
}

static bool parse_element(const char *text, const char *end, const sr_array *array, sr_number *number) {
    uint64_t bits;
    if (!array->is_decimal)
        return parse_number(text, end, sr_array_own_dtype(array), number);
    if (!sr_decimal_parse(text, end, array->places, &bits))
        return false;
    *number = number_of_bits(SR_I64, bits);
    return true;
}

/* The entry of a list after the one that starts at `text`, or NULL. */
static const char *next_entry(const char *text) {
    text = strchr(text, ',');
    return text ? text + 1 : NULL;
}

bool sr_missing_check(const sr_missing_lists *lists, const sr_array *array, sr_error *error) {
    sr_number value;
    for (const char *text = lists->text; text && !array->is_parsed; text = next_entry(text))
        if (!parse_number(text, strchrnul(text, ','), SR_F64, &value))
            return SR_FAIL(error, "--missing: '%.*s' is not a number", (int)strcspn(text, ","), text);
    return true;
}

static bool can_hold(const sr_array *array, const char *text, const char *end, sr_number wide, sr_number *value) {
    return parse_element(text, end, array, value) && (!sr_is_finite(wide.high) || sr_is_finite(value->high));
}

static bool may_occur_in(const sr_array *array, const char *text, const char *end, sr_number wide) {
    sr_number value;
    return array && (array->labels || can_hold(array, text, end, wide, &value));
}

static bool may_occur(const sr_item *item, const char *text, const char *end, sr_number wide) {
    bool may = may_occur_in(item->array, text, end, wide) || may_occur_in(item->operand[SR_WITH], text, end, wide) ||
               (item->weights_heed_missing && may_occur_in(item->weights, text, end, wide));
    for (size_t i = 0; i < item->condition_count; i++)
        may |= item->conditions[i].heeds_missing && may_occur_in(item->conditions[i].array, text, end, wide);
    return may;
}

static const char *type_of(const sr_array *array) {
    return array->is_decimal ? sr_decimal_name(array->places) : sr_dtype_name(sr_array_own_dtype(array));
}

bool sr_missing_check_use(const char *list, const sr_catalog *catalog, sr_error *error) {
    for (const char *text = list; text && catalog->count; text = next_entry(text)) {
        const char *end = strchrnul(text, ',');
        sr_number wide;
        bool is_used = !parse_number(text, end, SR_F64, &wide) || isnan(wide.high);
        for (size_t i = 0; !is_used && i < catalog->count; i++)
            is_used = may_occur(&catalog->items[i], text, end, wide);
        if (!is_used)
            return SR_FAIL(error,
                           "--missing: no selected array can hold %.*s (%s is %s); give the value as it is stored",
                           (int)(end - text), text, catalog->items->array->title, type_of(catalog->items->array));
    }
    return true;
}

static bool read_list(sr_missing_lists *lists, const sr_array *array, size_t type, sr_error *error) {
    for (const char *text = lists->text; text; text = next_entry(text)) {
        const char *end = strchrnul(text, ',');
        sr_number wide, value;
        if (!parse_number(text, end, SR_F64, &wide))
            continue;
        if (!can_hold(array, text, end, wide, &value))
            sr_say(SR_NOTICE, "--missing: %s cannot hold %.*s, so no such element is left out", type_of(array),
                   (int)(end - text), text);
        else if (!isnan(value.high) && !SR_PUSH(&lists->in[type].values, value, error))
            return false;
    }
    lists->in[type].read = true;
    return true;
}

bool sr_missing_of(sr_missing *missing, const sr_array *array, sr_missing_lists *lists, sr_error *error) {
    sr_dtype dtype = sr_array_own_dtype(array);
    *missing = (sr_missing){.own = array->has_missing ? number_of_bits(array->dtype, array->missing_bits)
                                                      : sr_number_of(SR_NAN)};
    missing->own_nans = array->has_missing && isnan(missing->own.high);
    if (!lists || !sr_array_has_numbers(array))
        return true;
    size_t type = array->is_decimal ? SR_DTYPES + (size_t)array->places : dtype;
    if (!lists->in[type].read && !read_list(lists, array, type, error))
        return false;
    missing->listed = lists->in[type].values.at;
    missing->listed_count = (uint32_t)lists->in[type].values.count;
    return true;
}

void sr_missing_lists_free(sr_missing_lists *lists) {
    for (size_t type = 0; type < sizeof lists->in / sizeof *lists->in; type++)
        SR_FREE(&lists->in[type].values);
}

/* A number that stands to every integer as the text times 10^shift does, which is under 2^65 in size: its whole part,
 * and a half for any fraction. */
static sr_number stand_in(const char *text, int shift) {
    const char *first = text + strspn(text, "+-"), *last = first + strcspn(first, "eE");
    const long most = 1L << 30, exponent = *last ? strtol(last + 1, NULL, 10) : 0;
    long places = (long)strcspn(first, ".eE") + shift + (exponent > most ? most : exponent < -most ? -most : exponent);
    sr_u128 whole = 0;
    bool has_fraction = false;
    for (const char *next = first; next < last; next++) {
        if (*next != '.' && places-- > 0)
            whole = whole * 10 + (unsigned)(*next - '0');
        else
            has_fraction |= *next > '0';
    }
    for (; places > 0 && whole; places--)
        whole *= 10;
    double sign = *text == '-' ? -1 : 1, lower = (double)(uint32_t)whole + (has_fraction ? 0.5 : 0);
    sr_number number;
    number.high = sr_two_sum(sign * (double)(uint64_t)(whole >> 32) * 0x1p32, sign * lower, &number.low);
    return number;
}

sr_number sr_among_integers(const char *text, double nearest, int places) {
    double units = nearest * (double)sr_ten_to(places);
    return fabs(units) < 0x1p65 ? stand_in(text, places) : sr_number_of(units);
}

bool sr_set_condition(sr_broadcast *test, const sr_array *values, const sr_condition *condition, sr_error *error) {
    static const uint32_t accepts[] = {
        [SR_EQUAL] = SR_SAME,    [SR_UNEQUAL] = SR_BELOW | SR_ABOVE, [SR_LESS] = SR_BELOW,
        [SR_GREATER] = SR_ABOVE, [SR_AT_MOST] = SR_BELOW | SR_SAME,  [SR_AT_LEAST] = SR_ABOVE | SR_SAME};
    const char *text = condition->value, *end = text + strlen(text);
    sr_number rounded;
    test->accepts = accepts[condition->comparison];
    test->is_absolute = condition->is_absolute;
    if (!parse_number(text, end, SR_F64, &test->value))
        return SR_FAIL(error, "--where: '%s' is not a number", text);
    if (isnan(test->value.high)) {
        test->value = sr_number_of(0);
        test->accepts = condition->comparison == SR_UNEQUAL ? SR_BELOW | SR_SAME | SR_ABOVE : 0;
    } else if (sr_is_integer(sr_array_own_dtype(values))) {
        test->value = sr_among_integers(text, test->value.high, values->places);
    } else if (parse_number(text, end, sr_array_own_dtype(values), &rounded) && !isnan(rounded.high)) {
        test->value = rounded; /* past the range of a dtype with no infinity, the value stays as it is */
    }
    return true;
}
