/* What a field of text holds, and its value. */
#ifndef SR_FORMATS_TEXT_VALUE_H
#define SR_FORMATS_TEXT_VALUE_H

#include "array/dtype.h"
#include "base/decimal.h"
#include "formats/text/rules.h"

/* Facts about a field. They are bits, so that a set of them describes a row or a column. */
enum {
    /* Each field is of one kind. */
    SR_FIELD_EMPTY = 1,
    SR_FIELD_MISSING = 2, /* NA and its like */
    SR_FIELD_NAN = 4,
    SR_FIELD_NUMBER = 8,
    SR_FIELD_COMMAS = 16, /* a number but for its marks: a decimal comma where none is taken, or thousands */
    SR_FIELD_ODD = 32,    /* any other word that starts like a number */
    SR_FIELD_WORD = 64,
    SR_FIELDS_ABSENT = SR_FIELD_EMPTY | SR_FIELD_MISSING | SR_FIELD_NAN,
    SR_FIELDS_NUMERIC = SR_FIELD_NUMBER | SR_FIELD_COMMAS,
    SR_FIELDS_TEXT = SR_FIELD_ODD | SR_FIELD_WORD,
    SR_FIELDS_UNREAD = SR_FIELDS_TEXT | SR_FIELD_COMMAS,

    SR_FIELD_MISFIT = 128, /* it has a value, which the dtype cannot hold */

    /* A number's decimal mark, where it can be a comma. */
    SR_POINT = 256,           /* 1.5 */
    SR_POINT_THREE = 512,     /* 0.125: before just three digits */
    SR_POINT_GROUPING = 1024, /* 1.125: and it could as well group thousands */
    SR_POINTS = SR_POINT | SR_POINT_THREE | SR_POINT_GROUPING,
    SR_POINT_TO_COMMA = 3, /* a shift */
    SR_COMMA = SR_POINT << SR_POINT_TO_COMMA,
    SR_COMMA_THREE = SR_POINT_THREE << SR_POINT_TO_COMMA,
    SR_COMMA_GROUPING = SR_POINT_GROUPING << SR_POINT_TO_COMMA,
    SR_COMMAS = SR_POINTS << SR_POINT_TO_COMMA,
};

typedef struct {
    unsigned kind;
    unsigned facts;   /* all of them */
    uint64_t element; /* unless it is SR_FIELDS_UNREAD or a misfit */
    uint64_t whole;   /* the size of a field of digits alone, capped at SR_PAST_EXACT; 0 for any other */
} sr_text_value;

/* The first whole number that f64 cannot hold. */
#define SR_PAST_EXACT (((uint64_t)1 << 53) + 1)

/* The decimal marks that are read: the same one twice, or both. */
typedef struct {
    char first, second;
} sr_marks;

static inline sr_marks sr_marks_of(const sr_cursor *cursor) {
    const char *given = cursor->options->decimal;
    bool either = cursor->separator == ';' || cursor->separator == '\t';
    return given ? (sr_marks){*given, *given} : (sr_marks){'.', either ? ',' : '.'};
}

sr_text_value sr_field_value(const sr_cursor *cursor, sr_field field, sr_dtype dtype);
/* Whether it is 1 to 3 digits, then groups of `mark` and 3 digits, then perhaps a fraction after the other mark. */
bool sr_has_thousands(sr_field field, char mark);
/* The rule for a field of these facts that has no element, which completes its evidence. */
sr_text_rule sr_misfit_rule(const sr_cursor *cursor, unsigned facts, sr_dtype dtype, sr_evidence *evidence);

/* Steps through the list of --missing, which may be NULL. `entry` starts zeroed. */
bool sr_next_missing(const char *list, sr_field *entry);
bool sr_is_number(sr_field entry);
bool sr_starts_like_number(sr_field field);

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

/* The fact about a number's decimal mark, which is `places` digits before the last, if nothing follows those. */
static inline unsigned sr_mark_fact(const char *first, const char *mark, int64_t places) {
    unsigned fact = places != 3                                          ? SR_POINT
                    : mark > first && mark - first <= 3 && *first != '0' ? SR_POINT_GROUPING
                                                                         : SR_POINT_THREE;
    return *mark == ',' ? fact << SR_POINT_TO_COMMA : fact;
}

/* Reads a number that starts with a digit, after any minus, and fits `dtype`. Gives where it stops, or NULL if there is
 * no such number. */
static inline __attribute__((always_inline)) const char *sr_read_plain(const char *text, sr_dtype dtype, sr_marks marks,
                                                                       sr_text_value *value) {
    bool negative = *text == '-';
    uint64_t digits = 0, exponent = 0;
    const char *first = text + negative, *point = sr_read_digits(first, &digits);
    if (point == first)
        return NULL;
    bool marked = *point == marks.first || *point == marks.second;
    const char *at = marked ? sr_read_digits(point + 1, &digits) : point;
    int64_t places = at - point - marked, power = -places;
    bool few = point - first + places <= 19; /* so `digits` has not wrapped */
    if ((*at | 0x20) == 'e') {
        bool down = at[1] == '-';
        const char *start = at + 1 + (down || at[1] == '+');
        at = sr_read_digits(start, &exponent);
        if (at == start || at - start > 8)
            return NULL;
        power += down ? -(int64_t)exponent : (int64_t)exponent;
        places = 0;
    }
    value->facts = value->kind = SR_FIELD_NUMBER;
    if ((marks.first == ',' || marks.second == ',') && marked)
        value->facts |= sr_mark_fact(first, point, places);
    value->whole = at > point ? 0 : few ? sr_min(digits, SR_PAST_EXACT) : SR_PAST_EXACT;
    double size;
    uint64_t element;
    if (dtype == SR_F64 && few && sr_scale_decimal(digits, power, &size))
        value->element = sr_bits(size) | (uint64_t)negative << 63;
    else if (dtype == SR_I64 && few && at == point && digits <= INT64_MAX)
        value->element = negative ? -digits : digits;
    else if (sr_element_parse(text, at, dtype, &element))
        value->element = element;
    else
        return NULL;
    return at;
}

#endif
