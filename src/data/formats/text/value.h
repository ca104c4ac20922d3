/* What a field of text holds, and its value. */
#ifndef SR_DATA_FORMATS_TEXT_VALUE_H
#define SR_DATA_FORMATS_TEXT_VALUE_H

#include "base/decimal.h"
#include "core/types/decimals.h"
#include "data/formats/text/fields.h"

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

    /* What a number shows of the decimal mark. */
    SR_POINT = 256,         /* 1.5, 0.125 or 1,234.5: it is the point */
    SR_POINT_DOUBT = 512,   /* 1.125, which was read as a fraction, but could as well have thousands */
    SR_POINT_LIKELY = 1024, /* 1,234,567 */
    SR_POINT_TO_COMMA = 3,  /* a shift */
    SR_COMMA = SR_POINT << SR_POINT_TO_COMMA,
    SR_COMMA_DOUBT = SR_POINT_DOUBT << SR_POINT_TO_COMMA,
    SR_COMMA_LIKELY = SR_POINT_LIKELY << SR_POINT_TO_COMMA,

    SR_WHOLE = 1 << 14,   /* it has neither a fraction nor an exponent */
    SR_ROUNDED = 1 << 15, /* and 64 bits would hold it, but the f64 that it was read as does not */
    SR_CODE = 1 << 16,    /* it is digits that a number does not keep: leading zeros, or more than 64 bits */
    SR_PERCENT = 1 << 17, /* it is SR_FIELD_ODD for that sign alone */

    /* Where two numbers below 64 start: that of a currency, and the width of a whole number. See sr_number_fact. */
    SR_CURRENCY_AT = 18,
    SR_WIDTH_AT = 30,
    SR_PLACES_AT = 44, /* a bit for each count of places, of a decimal that shows more than it was read with */
};

typedef uint64_t sr_facts;

/* A number as six bits and their complement, so that the union of two different ones has a bit in both halves. */
static inline sr_facts sr_number_fact(uint64_t number, int at) {
    return (number | (number ^ 63) << 6) << at;
}

static inline bool sr_numbers_differ(sr_facts facts, int at) {
    return (facts >> at & facts >> (at + 6) & 63) != 0;
}

#define SR_CURRENCIES ((sr_facts)0xfff << SR_CURRENCY_AT)
#define SR_WIDTHS ((sr_facts)0xfff << SR_WIDTH_AT)

/* Whether two of the fields may be different codes, and yet one number. */
static inline bool sr_codes_may_clash(sr_facts facts) {
    return facts & SR_CODE && sr_numbers_differ(facts, SR_WIDTH_AT);
}

/* The most places that decimals of these facts have shown, or `least`. */
static inline uint8_t sr_most_places(sr_facts facts, uint8_t least) {
    return (uint8_t)sr_max(least, (uint64_t)sr_bit_length(facts >> SR_PLACES_AT >> 1));
}

/* What fields are read as: an sr_dtype, or SR_DECIMALS and their places. */
typedef unsigned sr_text_type;
enum { SR_DECIMALS = SR_DTYPES };

static inline sr_dtype sr_text_type_dtype(sr_text_type type) {
    return type < SR_DECIMALS ? (sr_dtype)type : SR_I64;
}

static inline uint8_t sr_text_type_places(sr_text_type type) {
    return (uint8_t)(type < SR_DECIMALS ? 0 : type - SR_DECIMALS);
}

typedef struct {
    unsigned kind;
    sr_facts facts;   /* all of them */
    uint64_t element; /* unless it is SR_FIELDS_UNREAD or a misfit */
    uint64_t whole;   /* the size of a field of digits alone, capped at SR_PAST_EXACT; 0 for any other */
} sr_text_value;

/* The first whole number that f64 cannot hold. */
#define SR_PAST_EXACT (((uint64_t)1 << 53) + 1)

/* How plain numbers are read. */
typedef struct {
    bool point, comma; /* as a decimal mark */
    bool tells_marks;  /* the facts about them are wanted, and SR_WHOLE */
    bool tells_codes;  /* SR_CODE and the width are */
} sr_marks;

/* The usual way, and the fastest. */
#define SR_POINTS_ONLY ((sr_marks){.point = true})

/* A comma that separates fields is never a mark outside quotes. */
static inline sr_marks sr_marks_of(const sr_cursor *cursor) {
    char decimal = cursor->notation.decimal;
    return (sr_marks){decimal != ',', decimal != '.' && cursor->separator != ',', .tells_marks = decimal != '.'};
}

sr_text_value sr_field_value(const sr_cursor *cursor, sr_field field, sr_text_type type);
/* SR_ROUNDED, SR_CODE or neither, for a whole number that is read as f64. */
sr_facts sr_long_number_facts(const char *text, const char *end);
/* Whether it is an amount of 1 to 3 digits, then groups of `mark` and 3 digits, then perhaps a fraction after the other
 * mark. */
bool sr_has_thousands(sr_field field, char mark);

/* Steps through the list of --missing, which may be NULL. `entry` starts zeroed. */
bool sr_next_missing(const char *list, sr_field *entry);
/* Whether it is empty, a spelling of NaN, or a word of that list. It needs no padding. */
bool sr_means_missing(const char *list, sr_field field);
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
static inline sr_facts sr_mark_fact(const char *first, const char *mark, int64_t places) {
    sr_facts fact = places == 3 && mark > first && mark - first <= 3 && *first != '0' ? SR_POINT_DOUBT : SR_POINT;
    return *mark == ',' ? fact << SR_POINT_TO_COMMA : fact;
}

/* Of a whole number, with any minus. */
static inline sr_facts sr_code_facts(const char *text, const char *end) {
    return sr_number_fact(sr_min((uint64_t)(end - text), 63), SR_WIDTH_AT) |
           (*text == '0' && end - text > 1 ? SR_CODE : 0);
}

/* Multiplies by 10^power, if that is whole and a decimal can hold the product. */
static inline bool sr_shift_digits(uint64_t *digits, int64_t power) {
    if (power < 0 || power > SR_DECIMAL_DIGITS || *digits >= sr_ten_to(SR_DECIMAL_DIGITS - (int)power))
        return false;
    *digits *= sr_ten_to((int)power);
    return true;
}

/* Reads a number that starts with a digit, after any minus, and fits `type`. Gives where it stops, or NULL if there is
 * no such number. */
static inline __attribute__((always_inline)) const char *sr_read_plain(const char *text, sr_text_type type,
                                                                       sr_marks marks, sr_text_value *value) {
    bool negative = *text == '-';
    uint64_t digits = 0, exponent = 0;
    const char *first = text + negative, *point = sr_read_digits(first, &digits);
    if (point == first)
        return NULL;
    bool marked = (marks.point && *point == '.') || (marks.comma && *point == ',');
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
    if (marks.tells_marks)
        value->facts |= marked ? sr_mark_fact(first, point, places) : at == point ? SR_WHOLE : 0;
    if (marks.tells_codes && at == point)
        value->facts |= sr_code_facts(text, at);
    if (SR_RARELY(!few || digits >> 53) && type == SR_F64 && at == point)
        value->facts |= few && digits <= INT64_MAX ? (digits >> __builtin_ctzll(digits) >> 53 ? SR_ROUNDED : 0)
                                                   : sr_long_number_facts(text, at);
    value->whole = at > point ? 0 : few ? sr_min(digits, SR_PAST_EXACT) : SR_PAST_EXACT;
    double size;
    uint64_t element;
    if (type == SR_F64 && few && sr_scale_decimal(digits, power, &size))
        value->element = sr_bits(size) | (uint64_t)negative << 63;
    else if (few && (type == SR_I64 ? at == point && digits <= INT64_MAX
                                    : type >= SR_DECIMALS && sr_shift_digits(&digits, power + type - SR_DECIMALS)))
        value->element = negative ? -digits : digits;
    else if (type == SR_U64 && few && at == point && !negative)
        value->element = digits;
    else if (type < SR_DECIMALS && sr_element_parse(text, at, (sr_dtype)type, &element))
        value->element = element;
    else
        return NULL;
    return at;
}

#endif
