/* Decimal text to one element of a dtype. */
#include <stdio.h>

#include "base/decimal.h"
#include "core/exact/round.h"
#include "core/types/decimals.h"

/* What follows an e, capped far past any text's length. */
static bool parse_exponent(const char *text, const char *end, int64_t *exponent) {
    const char *first = text + (text < end && (*text == '-' || *text == '+')), *next = first;
    for (*exponent = 0; next < end && *next >= '0' && *next <= '9'; next++)
        *exponent = *exponent >> 40 ? *exponent : *exponent * 10 + (*next - '0');
    *exponent = first > text && *text == '-' ? -*exponent : *exponent;
    return next > first && next == end;
}

/* Any number whose exact value, times 10^shift, is whole, such as 12, 12.0 or 1.2e1. It stops short of 2^68, which no
 * dtype holds. */
static bool parse_integer(const char *text, const char *end, int shift, sr_i128 *value) {
    const char *first = text + (text < end && (*text == '-' || *text == '+')), *last = first, *point = NULL;
    for (; last < end && ((*last >= '0' && *last <= '9') || (*last == '.' && !point)); last++)
        point = *last == '.' ? last : point;
    int64_t exponent = 0;
    if (last - first == (point != NULL) ||
        (last < end && ((*last | 0x20) != 'e' || !parse_exponent(last + 1, end, &exponent))))
        return false;
    sr_i128 size = 0;
    int64_t places =
        (point ? point : last) - first + exponent + shift; /* the digits still to come above the fraction */
    for (const char *next = first; next < last; next++) {
        if (next == point)
            continue;
        if (places > 0 ? size >> 64 != 0 : *next != '0')
            return false;
        size = places-- > 0 ? size * 10 + (*next - '0') : size;
    }
    for (; places > 0 && size && size >> 64 == 0; places--)
        size *= 10;
    *value = *text == '-' ? -size : size;
    return true;
}

/* The next digit of a number's significand, or 0 once there are no more. */
static int next_digit(const char **text, const char *end) {
    *text += *text < end && **text == '.';
    return *text < end && (**text | 0x20) != 'e' ? *(*text)++ - '0' : 0;
}

/* Whether the text is greater (1) or less (-1) in size than the double nearest to it. That is a tie of a narrow format,
 * and so has under EXACT_DIGITS digits. The two are so close that their digits line up, unless the text is just under
 * a power of ten. */
static int side_of(const char *text, const char *end, double nearest) {
    enum { EXACT_DIGITS = 128 };
    char spelt[EXACT_DIGITS + 16];
    const char *own = spelt, *own_end = spelt + snprintf(spelt, sizeof spelt, "%.*e", EXACT_DIGITS, fabs(nearest));
    while (*text < '1' || *text > '9')
        text++;
    if (*text == '9' && *own == '1')
        return -1;
    for (size_t left = sr_max(EXACT_DIGITS, (size_t)(end - text)); left > 0; left--) {
        int difference = next_digit(&text, end) - next_digit(&own, own_end);
        if (difference)
            return difference > 0 ? 1 : -1;
    }
    return 0;
}

typedef struct {
    uint8_t overflow, nan; /* the code after the largest number's, and that of NaN */
    double past_largest;   /* the value that the former would have as a number */
} f8_format;

static const f8_format f8_formats[SR_DTYPES] = {
    [SR_F8E4M3] = {0x7f, 0x7f, 480},       [SR_F8E5M2] = {0x7c, 0x7f, 65536},   [SR_F8E4M3FNUZ] = {0x80, 0x80, 256},
    [SR_F8E5M2FNUZ] = {0x80, 0x80, 65536}, [SR_F8E8M0] = {0xff, 0xff, 0x1p128},
};

static double f8_value(uint8_t code, sr_dtype dtype) {
    uint64_t element = code;
    return code < f8_formats[dtype].overflow ? sr_load(dtype, &element, 0).high : f8_formats[dtype].past_largest;
}

/* The codes of a sign rise with their values, so the nearest is found by walking up to the first midpoint above. */
static uint64_t nearest_f8(double x, sr_dtype dtype) {
    const f8_format *format = &f8_formats[dtype];
    if (isnan(x) || (dtype == SR_F8E8M0 && x <= 0))
        return format->nan;
    uint8_t code = 0;
    for (; code < format->overflow; code++) {
        double middle = (f8_value(code, dtype) + f8_value(code + 1, dtype)) / 2;
        if (fabs(x) < middle || (fabs(x) == middle && code % 2 == 0))
            break;
    }
    bool has_sign = code || format->nan != 0x80;
    return code | (signbit(x) && has_sign ? 0x80U : 0);
}

static uint64_t nearest_narrow(double x, sr_dtype dtype) {
    if (sr_dtype_size(dtype) == 1)
        return nearest_f8(x, dtype);
    return isnan(x) ? sr_nan_bits(dtype) : sr_narrow(x, dtype);
}

/* Rounding the text's nearest double again is right unless that is a tie, which has few bits and whose neighbours
 * round apart. Then the digits decide. */
static uint64_t round_once(const char *text, const char *end, double nearest, sr_dtype dtype) {
    uint64_t bits = sr_bits(nearest);
    bool is_tie = bits << 32 == 0 && isnormal(nearest) &&
                  nearest_narrow(sr_double(bits - 1), dtype) != nearest_narrow(sr_double(bits + 1), dtype);
    return nearest_narrow(sr_double(bits + (uint64_t)(is_tie ? side_of(text, end, nearest) : 0)), dtype);
}

bool sr_element_parse(const char *text, const char *end, sr_dtype dtype, uint64_t *element) {
    if (sr_is_integer(dtype)) {
        sr_i128 value, span = (sr_i128)1 << (dtype == SR_BOOL ? 1 : 8 * sr_dtype_size(dtype));
        if (!parse_integer(text, end, 0, &value))
            return false;
        *element = (uint64_t)value;
        return sr_is_unsigned(dtype) ? value >= 0 && value < span : value >= -span / 2 && value < span / 2;
    }
    double x = 0;
    float narrow = 0;
    if (text == end || (dtype == SR_F32 ? sr_parse_float(text, end, &narrow) : sr_parse_double(text, end, &x)) != end)
        return false;
    if (dtype == SR_F64 || dtype == SR_F32)
        *element = dtype == SR_F64 ? sr_bits(x) : sr_float_bits(narrow);
    else
        *element = round_once(text, end, x, dtype);
    return true;
}

int sr_places_shown(const char *text, const char *end) {
    const char *last = text;
    while (last < end && (*last | 0x20) != 'e')
        last++;
    const char *point = memchr(text, '.', (size_t)(last - text));
    int64_t exponent = 0;
    if (last < end && !parse_exponent(last + 1, end, &exponent))
        return 0;
    int64_t places = (point ? last - point - 1 : 0) - exponent;
    return places < 0 ? 0 : places > SR_DECIMAL_DIGITS ? SR_DECIMAL_DIGITS + 1 : (int)places;
}

bool sr_decimal_parse(const char *text, const char *end, int places, uint64_t *element) {
    sr_i128 value, limit = sr_ten_to(SR_DECIMAL_DIGITS);
    if (!parse_integer(text, end, places, &value))
        return false;
    *element = (uint64_t)value;
    return value > -limit && value < limit;
}

const char *sr_decimal_name(int places) {
    static const char *const by_places[SR_DECIMAL_DIGITS + 1] = {
        "decimal0",  "decimal1",  "decimal2",  "decimal3",  "decimal4",  "decimal5",  "decimal6",
        "decimal7",  "decimal8",  "decimal9",  "decimal10", "decimal11", "decimal12", "decimal13",
        "decimal14", "decimal15", "decimal16", "decimal17", "decimal18"};
    return by_places[places];
}

int sr_decimal_named(const char *name) {
    int places = SR_DECIMAL_DIGITS;
    while (places >= 0 && strcmp(name, sr_decimal_name(places)) != 0)
        places--;
    return places;
}
