// The host's only C++: the standard library's conversions are exact and several times as fast as strtod and printf.
#include "base/decimal.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace {

// For a number that is out of range: whether its first nonzero digit stands above the units.
bool is_huge(const char *text, const char *end) {
    long long place = 0, exponent = 0;
    bool fraction = false, started = false;
    for (; text < end && (*text | 0x20) != 'e'; text++) {
        fraction |= *text == '.';
        started |= *text >= '1' && *text <= '9';
        place += !fraction && started ? 1 : fraction && !started ? -1 : 0;
    }
    bool negative = end - text > 1 && text[1] == '-';
    for (; text < end; text++)
        if (*text >= '0' && *text <= '9' && exponent < 1000000000000LL)
            exponent = exponent * 10 + (*text - '0');
    return place + (negative ? -exponent : exponent) > 0;
}

template <class Float>
const char *parse(const char *text, const char *end, Float *value) {
    const char *start = end - text > 1 && text[0] == '+' && text[1] != '-' ? text + 1 : text;
    std::from_chars_result result = std::from_chars(start, end, *value);
    if (result.ec == std::errc::result_out_of_range) {
        Float size = is_huge(start, result.ptr) ? std::numeric_limits<Float>::infinity() : 0;
        *value = *start == '-' ? -size : size;
    }
    return result.ec == std::errc::invalid_argument ? text : result.ptr;
}

} // namespace

const char *sr_parse_double(const char *text, const char *end, double *value) {
    return parse(text, end, value);
}

const char *sr_parse_float(const char *text, const char *end, float *value) {
    return parse(text, end, value);
}

// Below 10^16 every whole double needs all of its digits, so the fixed form is the shortest digits too.
size_t sr_print_double(char *text, double value) {
    double size = std::fabs(value);
    bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
    std::chars_format format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
    return static_cast<size_t>(
        std::to_chars(text, text + SR_DOUBLE_TEXT, std::isnan(value) ? size : value, format).ptr - text);
}
