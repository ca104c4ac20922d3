#include "formats/text/value.h"

#include "exact/round.h"

enum { LONGEST_RESPELT = 1200 }; /* every double, written out in full, is shorter */

bool sr_has_thousands(sr_field field, char mark) {
    const char *first = field.text + (field.text < field.end && (*field.text == '-' || *field.text == '+'));
    const char *at = first;
    while (at < field.end && sr_is_digit(*at))
        at++;
    if (at == first || at - first > 3 || *first == '0')
        return false;
    const char *groups = at;
    while (field.end - at >= 4 && *at == mark && sr_is_digit(at[1]) && sr_is_digit(at[2]) && sr_is_digit(at[3]))
        at += 4;
    if (at == groups)
        return false;
    if (at < field.end && *at == (mark == ',' ? '.' : ','))
        for (at++; at < field.end && sr_is_digit(*at);)
            at++;
    return at == field.end;
}

static bool is_missing(sr_field field) {
    static const char *const words[] = {"NA", "N/A", "n/a", "#N/A", "null", "Null", "NULL"};
    size_t size = (size_t)(field.end - field.text);
    for (size_t i = 0; size <= 4 && i < sizeof words / sizeof *words; i++)
        if (words[i][0] == *field.text && strlen(words[i]) == size && memcmp(words[i], field.text, size) == 0)
            return true;
    return false;
}

/* In bytes. The minus sign of print, U+2212, has three. */
static size_t sign_size(sr_field field) {
    if (field.end - field.text > 3 && memcmp(field.text, "\xe2\x88\x92", 3) == 0)
        return 3;
    return *field.text == '-' || *field.text == '+';
}

static bool starts_like_number(sr_field field) {
    const char *at = field.text + sign_size(field);
    at += at < field.end && (*at == '.' || *at == ',');
    return at < field.end && sr_is_digit(*at);
}

static bool read_number(const char *text, const char *end, sr_dtype dtype, sr_text_value *value) {
    double x;
    if (sr_parse_double(text, end, &x) != end || end[-1] == ')') /* nan(...) is a word */
        return false;
    value->kind = isnan(x) ? SR_FIELD_NAN : SR_FIELD_NUMBER;
    value->fits = sr_element_parse(text, end, dtype, &value->element);
    return true;
}

/* With a point for a comma, an e for Fortran's D, and a plain minus. */
static bool read_respelt(sr_field field, sr_dtype dtype, sr_text_value *value) {
    char copy[LONGEST_RESPELT];
    size_t size = (size_t)(field.end - field.text);
    if (size > sizeof copy)
        return false;
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)(field.text[i] == ',' ? '.' : (field.text[i] | 0x20) == 'd' ? 'e' : field.text[i]);
    char *start = copy;
    if (sign_size(field) == 3)
        *(start += 2) = '-';
    return read_number(start, copy + size, dtype, value);
}

static bool holds(sr_field field, char c) {
    return memchr(field.text, c, (size_t)(field.end - field.text)) != NULL;
}

static void read_unusual(sr_field field, sr_dtype dtype, bool decimal_comma, sr_text_value *value) {
    if (field.text == field.end || is_missing(field)) {
        static const char nan_text[] = "nan";
        read_number(nan_text, nan_text + strlen(nan_text), dtype, value);
        value->kind = field.text == field.end ? SR_FIELD_EMPTY : SR_FIELD_MISSING;
    } else if (!starts_like_number(field)) {
        if (!read_number(field.text, field.end, dtype, value))
            value->kind = SR_FIELD_WORD;
    } else if (read_number(field.text, field.end, dtype, value) || read_respelt(field, dtype, value)) {
        if (!decimal_comma && holds(field, ','))
            *value = (sr_text_value){.kind = SR_FIELD_COMMAS};
    } else {
        bool marked = holds(field, ',') && (sr_has_thousands(field, ',') || sr_has_thousands(field, '.'));
        value->kind = marked ? SR_FIELD_COMMAS : SR_FIELD_ODD;
    }
}

sr_text_value sr_field_value(sr_field field, sr_dtype dtype, bool decimal_comma) {
    while (field.text < field.end && sr_is_blank(*field.text))
        field.text++;
    while (field.text < field.end && sr_is_blank(field.end[-1]))
        field.end--;
    sr_text_value value = {.kind = SR_FIELD_NUMBER, .fits = true};
    const char *start = field.text + (*field.text == '+' && sr_is_digit(field.text[1]));
    if (sr_read_plain(start, dtype, &value.element, &value.whole) != field.end) {
        value = (sr_text_value){0};
        read_unusual(field, dtype, decimal_comma, &value);
    }
    if (decimal_comma && value.kind == SR_FIELD_NUMBER && !value.whole) {
        value.mark = holds(field, ',') ? SR_MARK_COMMA : holds(field, '.') ? SR_MARK_POINT : SR_MARK_NONE;
        value.doubtful = sr_has_thousands(field, value.mark == SR_MARK_COMMA ? ',' : '.');
    }
    return value;
}

bool sr_value_misfit(sr_excerpt excerpt, sr_field_kind kind, sr_dtype dtype, const char *advice, sr_error *error) {
    if (kind & SR_FIELDS_ABSENT)
        return SR_FAIL(error, "a value is missing, and %s has no NaN; fill it in, or read the text as floats",
                       sr_dtype_name(dtype));
    if (kind == SR_FIELD_NUMBER)
        return SR_FAIL(error, "'%s' is not a whole number that %s can hold", excerpt.text, sr_dtype_name(dtype));
    if (kind == SR_FIELD_COMMAS)
        return SR_FAIL(error,
                       "'%s' has a thousands separator or a decimal comma; save numbers without the first, and the "
                       "second only beside semicolons (--separator ';')",
                       excerpt.text);
    return SR_FAIL(error, "'%s' is not a number; %s", excerpt.text, advice);
}
