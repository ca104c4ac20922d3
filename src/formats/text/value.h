/* What a field of text holds, and its value. */
#ifndef SR_FORMATS_TEXT_VALUE_H
#define SR_FORMATS_TEXT_VALUE_H

#include "array/dtype.h"
#include "base/decimal.h"
#include "formats/text/fields.h"

/* Bits, so that a set of them describes a row or a column. */
typedef enum {
    SR_FIELD_EMPTY = 1,
    SR_FIELD_MISSING = 2, /* NA and its like */
    SR_FIELD_NAN = 4,
    SR_FIELD_NUMBER = 8,
    SR_FIELD_COMMAS = 16, /* a number with a decimal comma where none is taken, or with thousands marked */
    SR_FIELD_ODD = 32,    /* any other word that starts like a number */
    SR_FIELD_WORD = 64,
    SR_FIELDS_ABSENT = SR_FIELD_EMPTY | SR_FIELD_MISSING | SR_FIELD_NAN,
    SR_FIELDS_NUMERIC = SR_FIELD_NUMBER | SR_FIELD_COMMAS,
    SR_FIELDS_TEXT = SR_FIELD_ODD | SR_FIELD_WORD
} sr_field_kind;

typedef enum { SR_MARK_NONE, SR_MARK_POINT, SR_MARK_COMMA, SR_MARKS } sr_mark;

typedef struct {
    sr_field_kind kind;
    bool fits; /* `element` holds it */
    uint64_t element;
    uint64_t whole; /* the size of a field of digits alone, capped at SR_PAST_EXACT; 0 for any other */
    /* Only where decimal commas are taken: its mark, and whether that could as well be one of thousands. */
    sr_mark mark;
    bool doubtful;
} sr_text_value;

/* The first whole number that f64 cannot hold. */
#define SR_PAST_EXACT (((uint64_t)1 << 53) + 1)

sr_text_value sr_field_value(sr_field field, sr_dtype dtype, bool decimal_comma);
/* Whether it is 1 to 3 digits, then groups of `mark` and 3 digits, then perhaps a fraction after the other mark. */
bool sr_has_thousands(sr_field field, char mark);
/* Sets the error for a field that does not fit, with no place. */
bool sr_value_misfit(sr_excerpt excerpt, sr_field_kind kind, sr_dtype dtype, const char *advice, sr_error *error);

static inline bool sr_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool sr_is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Appends the digits at `at` to *number, modulo 2^64, up to eight at a time. */
static inline const char *sr_read_digits(const char *at, uint64_t *number) {
    static const uint32_t scale[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (;;) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word ^= 0x3030303030303030U;
        uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
        unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        if (count == 0)
            return at;
        word <<= 64 - 8 * count;
        word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ffU;
        word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffffU;
        *number = *number * scale[count] + ((word * ((uint64_t)10000 << 32 | 1)) >> 32);
        if (others)
            return at + count;
        at += 8;
    }
}

/* Reads a number that starts with a digit, after any minus, and fits `dtype`. Gives where it stops, or NULL if there is
 * no such number. `whole` is as in sr_text_value. */
static inline __attribute__((always_inline)) const char *sr_read_plain(const char *text, sr_dtype dtype,
                                                                       uint64_t *element, uint64_t *whole) {
    bool negative = *text == '-';
    uint64_t digits = 0, exponent = 0;
    const char *first = text + negative, *point = sr_read_digits(first, &digits);
    if (point == first)
        return NULL;
    const char *at = *point == '.' ? sr_read_digits(point + 1, &digits) : point;
    int64_t places = at - point - (at > point), power = -places;
    bool few = point - first + places <= 19; /* so `digits` has not wrapped */
    if ((*at | 0x20) == 'e') {
        bool down = at[1] == '-';
        const char *start = at + 1 + (down || at[1] == '+');
        at = sr_read_digits(start, &exponent);
        if (at == start || at - start > 8)
            return NULL;
        power += down ? -(int64_t)exponent : (int64_t)exponent;
    }
    *whole = at > point ? 0 : few ? sr_min(digits, SR_PAST_EXACT) : SR_PAST_EXACT;
    double size;
    if (dtype == SR_F64 && few && sr_scale_decimal(digits, power, &size))
        *element = sr_bits(size) | (uint64_t)negative << 63;
    else if (dtype == SR_I64 && few && at == point && digits <= INT64_MAX)
        *element = negative ? -digits : digits;
    else if (!sr_element_parse(text, at, dtype, element))
        return NULL;
    return at;
}

#endif
