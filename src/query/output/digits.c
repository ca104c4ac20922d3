#include "query/output/digits.h"

#include <stdio.h>

#include "base/decimal.h"

/* Fills the bytes before `end`, and gives the first. */
static char *digits_before(char *end, uint64_t count) {
    do
        *--end = (char)('0' + count % 10);
    while (count /= 10);
    return end;
}

char *sr_put_count(char *to, uint64_t count) {
    char room[20], *end = room + sizeof room;
    const char *first = digits_before(end, count);
    return mempcpy(to, first, (size_t)(end - first));
}

static char *put_magnitude(char *to, sr_i192 x) {
    char room[SR_NUMBER_TEXT], *end = room + sizeof room, *first = end;
    while (x.word[1] | x.word[2]) {
        sr_u128 rest = 0;
        for (int i = 2; i >= 0; i--) {
            rest = rest << 64 | x.word[i];
            x.word[i] = (uint64_t)(rest / 10);
            rest %= 10;
        }
        *--first = (char)('0' + (int)rest);
    }
    first = digits_before(first, x.word[0]);
    return mempcpy(to, first, (size_t)(end - first));
}

static char *put_integer(char *to, sr_i192 x) {
    if (x.word[2] >> 63) {
        *to++ = '-';
        bool carry = true;
        for (int i = 0; i < 3; i++) {
            x.word[i] = ~x.word[i] + carry;
            carry = carry && x.word[i] == 0;
        }
    }
    return put_magnitude(to, x);
}

static char *put_float(char *to, double value, sr_notation notation) {
    bool finite = sr_is_finite(value), quoted = notation == SR_JSON_NUMBER && !finite;
    if (notation == SR_HEXADECIMAL && finite)
        return to + snprintf(to, SR_NUMBER_TEXT, "%a", value);
    if (quoted)
        *to++ = '"';
    to += sr_print_double(to, value);
    if (quoted)
        *to++ = '"';
    return to;
}

char *sr_put_number(char *to, sr_dtype type, const void *column, uint64_t at, sr_notation notation) {
    if (type == SR_I192) {
        sr_i192 wide = ((const sr_i192 *)column)[at];
        return wide.word[2] == SR_I192_NAN ? put_float(to, SR_NAN, notation) : put_integer(to, wide);
    }
    sr_number value = sr_load(type, column, at);
    return sr_is_float(type) ? put_float(to, value.high, notation)
                             : put_integer(to, sr_i192_of(sr_number_to_integer(value)));
}

/* Turns the digits from `first` to `end` into a decimal. */
static char *insert_point(char *first, char *end, size_t places) {
    size_t digits = (size_t)(end - first), zeros = places + 1 - sr_min(digits, places + 1);
    memmove(first + zeros, first, digits);
    memset(first, '0', zeros);
    char *point = end + zeros - places;
    memmove(point + 1, point, places);
    *point = '.';
    return point + 1 + places;
}

char *sr_put_result(char *to, const sr_column *column, const void *values, uint64_t at, sr_notation notation) {
    char *end = sr_put_number(to, column->type, values, at, notation);
    bool is_number = end[-1] >= '0' && end[-1] <= '9';
    return column->places && is_number ? insert_point(to + (*to == '-'), end, column->places) : end;
}
