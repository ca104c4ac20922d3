#include "query/output/thresholds.h"

#include <ctype.h>

#include "data/catalog/condition.h"
#include "query/output/digits.h"

enum { WORDS = 3, MOST_DIGITS = 60 /* of a number under 2^191 */ };

static const sr_i192 largest = {{UINT64_MAX, UINT64_MAX, INT64_MAX}};

/* Past 2^190, which no result reaches, it stays at the largest. */
static void append_digit(sr_i192 *size, int digit) {
    sr_u128 carry = (sr_u128)digit;
    if (size->word[WORDS - 1] >> 59) {
        *size = largest;
        return;
    }
    for (int i = 0; i < WORDS; i++, carry >>= 64)
        size->word[i] = (uint64_t)(carry += (sr_u128)size->word[i] * 10);
}

/* The size of a threshold, in the units that a column's integers count. */
typedef struct {
    sr_i192 whole;
    bool has_fraction, is_negative;
} exact_size;

static exact_size read_exactly(const sr_threshold *threshold, int shift) {
    exact_size size = {.is_negative = signbit(threshold->real)};
    if (isinf(threshold->real)) {
        size.whole = largest;
        return size;
    }
    const char *text = threshold->value;
    const char *first = text + strspn(text, "+-"), *end = first + strspn(first, "0123456789.");
    const int64_t far = (int64_t)1 << 40, written = tolower(*end) == 'e' ? strtoll(end + 1, NULL, 10) : 0;
    int64_t places = (int64_t)strspn(first, "0123456789") + shift +
                     (written > far    ? far
                      : written < -far ? -far
                                       : written);
    for (const char *at = first; at < end; at++) {
        if (*at != '.' && places-- > 0)
            append_digit(&size.whole, *at - '0');
        else
            size.has_fraction |= *at > '0';
    }
    for (int64_t zeros = 0; zeros < places && zeros < MOST_DIGITS; zeros++)
        append_digit(&size.whole, 0);
    return size;
}

bool sr_thresholds_add(sr_thresholds *self, const char *text, sr_error *error) {
    sr_threshold own = {.text = text + strspn(text, " ")};
    sr_condition condition;
    const char *sign = sr_find_sign(own.text, &condition);
    own.op_length = (int)strcspn(own.text, " <>=!");
    if (!sign || !own.op_length || own.text + own.op_length + strspn(own.text + own.op_length, " ") != sign)
        return SR_FAIL(error, "--fail-if '%s': write an op, one of == != < <= > >=, and a number, as in 'max>5'", text);
    const char *value = condition.value;
    size_t length = strcspn(value, " ");
    if (value[length + strspn(value + length, " ")] || !sr_read_number(value, length, &own.real) || isnan(own.real))
        return SR_FAIL(error, "--fail-if '%s': the value '%s' is not a number%s", text, value,
                       strncasecmp(value, "nan", 3) == 0 ? "; a result that is nan fails any test" : "");
    own.comparison = condition.comparison;
    own.value = value;
    return SR_PUSH(&self->list, own, error);
}

/* -1 if it has none. */
static int column_for(const sr_threshold *own, const sr_table *table) {
    for (int k = 0; k < table->columns; k++)
        if (strncmp(table->column[k].heading, own->text, (size_t)own->op_length) == 0 &&
            !table->column[k].heading[own->op_length])
            return k;
    return -1;
}

bool sr_thresholds_check_ops(const sr_thresholds *self, const sr_table *table, sr_error *error) {
    for (size_t i = 0; i < self->list.count; i++) {
        const sr_threshold *own = &self->list.at[i];
        if (column_for(own, table) < 0)
            return SR_FAIL(error, "--fail-if '%s': %.*s is not among this command's ops", own->text, own->op_length,
                           own->text);
    }
    return true;
}

static sr_i192 negated(sr_i192 x) {
    sr_u128 carry = 1;
    for (int i = 0; i < WORDS; i++, carry >>= 64)
        x.word[i] = (uint64_t)(carry += ~x.word[i]);
    return x;
}

/* The sign of x less the threshold. */
static int side_of_integer(const exact_size *own, sr_i192 x) {
    int sign = own->is_negative ? -1 : 1;
    sr_i192 whole = sign < 0 ? negated(own->whole) : own->whole;
    if (x.word[WORDS - 1] != whole.word[WORDS - 1])
        return (int64_t)x.word[WORDS - 1] < (int64_t)whole.word[WORDS - 1] ? -1 : 1;
    for (int i = WORDS - 2; i >= 0; i--)
        if (x.word[i] != whole.word[i])
            return x.word[i] < whole.word[i] ? -1 : 1;
    return own->has_fraction ? -sign : 0;
}

static bool holds(sr_comparison comparison, int side) {
    static const bool table[][3] = {[SR_EQUAL] = {0, 1, 0},   [SR_UNEQUAL] = {1, 0, 1}, [SR_LESS] = {1, 0, 0},
                                    [SR_AT_MOST] = {1, 1, 0}, [SR_GREATER] = {0, 0, 1}, [SR_AT_LEAST] = {0, 1, 1}};
    return table[comparison][side + 1];
}

static bool fails(const sr_threshold *own, const exact_size *size, sr_dtype type, const void *values, uint64_t at) {
    if (type == SR_I192) {
        sr_i192 x = ((const sr_i192 *)values)[at];
        return x.word[WORDS - 1] == SR_I192_NAN || holds(own->comparison, side_of_integer(size, x));
    }
    sr_number x = sr_load(type, values, at);
    if (sr_is_integer(type))
        return holds(own->comparison, side_of_integer(size, sr_i192_of(sr_number_to_integer(x))));
    return isnan(x.high) || holds(own->comparison, (x.high > own->real) - (x.high < own->real));
}

bool sr_thresholds_fail(sr_thresholds *self, const sr_table *table, const sr_block *block) {
    for (size_t i = 0; i < self->list.count; i++) {
        const sr_threshold *own = &self->list.at[i];
        int k = column_for(own, table);
        exact_size size = read_exactly(own, k < 0 ? 0 : table->column[k].places);
        for (uint64_t at = 0; k >= 0 && at < block->cells; at++) {
            if (!fails(own, &size, table->column[k].type, block->column[k], at))
                continue;
            char value[SR_NUMBER_TEXT];
            *sr_put_result(value, &table->column[k], block->column[k], at, SR_DECIMAL) = '\0';
            sr_say(SR_NOTICE, "%s: --fail-if '%s': it is %s", table->name, own->text, value);
            return self->have_failed = true;
        }
    }
    return false;
}

typedef struct {
    sr_sink sink, *next;
    sr_thresholds *thresholds;
    sr_table table;
    bool has_failed; /* that table */
} tester;

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    tester *self = (tester *)sink;
    self->table = *table;
    self->has_failed = false;
    return sr_thresholds_check_ops(self->thresholds, table, error) && self->next->begin(self->next, table, error);
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    tester *self = (tester *)sink;
    self->has_failed = self->has_failed || sr_thresholds_fail(self->thresholds, &self->table, block);
    return self->next->write(self->next, block, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    sr_sink *next = ((tester *)sink)->next;
    return next->end(next, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    sr_sink *next = ((tester *)sink)->next;
    return next->finish(next, error);
}

static void close_tester(sr_sink *sink) {
    sr_sink *next = ((tester *)sink)->next;
    next->close(next);
    free(sink);
}

sr_sink *sr_testing_thresholds(sr_sink *next, sr_thresholds *thresholds, sr_error *error) {
    tester *self = sr_new(1, sizeof *self, error);
    if (!self) {
        next->close(next);
        return NULL;
    }
    *self = (tester){{begin, write_block, end, finish, close_tester}, next, .thresholds = thresholds};
    return &self->sink;
}
