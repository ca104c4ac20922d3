#include "data/catalog/condition.h"

#include <unistd.h>

#include "base/decimal.h"
#include "data/array/date_text.h"
#include "data/array/time_parts.h"

/* Of a bare SRC, which tests numbers even where they look like codes. */
static const char bare_value[] = "0";

bool sr_read_number(const char *text, size_t length, double *number) {
    return length && sr_parse_double(text, text + length, number) == text + length;
}

bool sr_spells_number(const char *text) {
    double number;
    return sr_read_number(text, strlen(text), &number);
}

const char *sr_find_sign(const char *text, sr_condition *condition) {
    static const struct {
        const char *sign;
        sr_comparison comparison;
    } signs[] = {{"==", SR_EQUAL},    {"!=", SR_UNEQUAL}, {"<=", SR_AT_MOST},
                 {">=", SR_AT_LEAST}, {"<", SR_LESS},     {">", SR_GREATER}};
    for (const char *at = text; *at; at++)
        for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
            size_t length = strlen(signs[i].sign);
            if (strncmp(at, signs[i].sign, length) == 0) {
                condition->comparison = signs[i].comparison;
                condition->value = at + length + strspn(at + length, " ");
                return at;
            }
        }
    return NULL;
}

bool sr_condition_is_bare(const sr_condition *condition) {
    return condition->value == bare_value;
}

bool sr_condition_orders(const sr_condition *condition) {
    return condition->comparison != SR_EQUAL && condition->comparison != SR_UNEQUAL;
}

/* Blanks after a number are dropped; those of a text are part of it. */
static bool trim_number(sr_catalog *catalog, sr_condition *condition, sr_error *error) {
    size_t length = strcspn(condition->value, " ");
    double number;
    if (condition->value[length + strspn(condition->value + length, " ")] ||
        !sr_read_number(condition->value, length, &number))
        return true;
    condition->value = sr_catalog_text(catalog, sr_format(error, "%.*s", (int)length, condition->value), error);
    return condition->value != NULL;
}

static bool is_quoted(const char *value, size_t *length) {
    for (*length = strlen(value); *length && value[*length - 1] == ' ';)
        --*length;
    return *length >= 2 && strchr("'\"", *value) && strchr(value + 1, *value) == value + *length - 1;
}

/* A text that only looks so can be put in quotes. */
static bool joins_conditions(const char *value) {
    static const char *const joints[] = {"||", " & ", " | ", " and ", " or "};
    sr_condition second;
    for (size_t i = 0; i < sizeof joints / sizeof *joints; i++) {
        const char *joint = strcasestr(value, joints[i]);
        if (joint && sr_find_sign(joint, &second))
            return true;
    }
    return strstr(value, "&&") != NULL;
}

static bool read_value(sr_catalog *catalog, sr_condition *condition, const char *text, sr_error *error) {
    size_t length;
    if (is_quoted(condition->value, &length)) {
        condition->value =
            sr_catalog_text(catalog, sr_format(error, "%.*s", (int)length - 2, condition->value + 1), error);
        return condition->value != NULL;
    }
    if (joins_conditions(condition->value))
        return SR_FAIL(error,
                       "--where '%s': conditions are not joined with && or the like; give --where once for each, and "
                       "all must hold",
                       text);
    return trim_number(catalog, condition, error);
}

static bool refuse_value(const sr_condition *condition, const char *text, bool has_source, sr_error *error) {
    sr_condition second;
    const char *advice =
        has_source ? ", and text takes only == and !=" : "; a condition on text names its column, as in ':NAME==VALUE'";
    if (*condition->value && strchr("<>=", *condition->value))
        advice = "; the signs are == != < <= > >=";
    else if (sr_find_sign(condition->value, &second))
        advice = "; give --where once for each condition";
    else if (has_source && sr_looks_like_date(condition->value, strlen(condition->value)))
        advice = ", and a date is written as 2020-03-01 or 2020-03-01T12:00:00";
    return SR_FAIL(error, "--where '%s': the value '%s' is not a number%s", text, condition->value, advice);
}

bool sr_is_long_integer(const char *value) {
    const char *digits = value + (*value == '-');
    return !digits[strspn(digits, "0123456789")] && strtod(digits, NULL) >= 0x1p53;
}

sr_column_use sr_condition_use(const sr_condition *condition) {
    if (!sr_spells_number(condition->value))
        return SR_COLUMN_KEYS;
    if (!sr_is_long_integer(condition->value))
        return sr_condition_orders(condition) || sr_condition_is_bare(condition) ? SR_COLUMN_FLOATS : SR_COLUMN_MATCHED;
    if (fabs(strtod(condition->value, NULL)) < 0x1p63)
        return SR_COLUMN_INTEGERS;
    return sr_condition_orders(condition) ? SR_COLUMN_FLOATS : SR_COLUMN_KEYS;
}

bool sr_condition_parse(sr_catalog *catalog, sr_condition *condition, const char **source, const char *text,
                        sr_error *error) {
    *condition = (sr_condition){.comparison = SR_UNEQUAL, .value = bare_value};
    *source = text;
    const char *end = access(text, F_OK) == 0 ? NULL : sr_find_sign(text, condition);
    if (!end)
        return true;
    while (end > text && end[-1] == ' ')
        end--;
    if (!read_value(catalog, condition, text, error))
        return false;
    condition->is_absolute = end == text + 3 && strncmp(text, "abs", 3) == 0 && access("abs", F_OK) != 0;
    end = condition->is_absolute ? text : end;
    *source = NULL;
    if (end > text && !(*source = sr_catalog_text(catalog, sr_format(error, "%.*s", (int)(end - text), text), error)))
        return false;
    bool may_be_word = *source && (!sr_condition_orders(condition) || sr_date_precision(condition->value) ||
                                   sr_time_part_in(*source) == SR_SEASON);
    return may_be_word || sr_spells_number(condition->value) || refuse_value(condition, text, end > text, error);
}
