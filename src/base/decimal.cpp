// The host's only C++: the standard library's conversions are exact and several times as fast as strtod and printf.
#include "base/decimal.h"

#include <array>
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

constexpr std::array<uint64_t, SR_MOST_PLACES + 1> powers_of_five() {
    std::array<uint64_t, SR_MOST_PLACES + 1> powers{1};
    for (size_t i = 1; i < powers.size(); i++)
        powers[i] = 5 * powers[i - 1];
    return powers;
}

// Of those powers with their top bit set: just under 2^127 over each.
constexpr std::array<uint64_t, SR_MOST_PLACES + 1> reciprocals_of_five() {
    std::array<uint64_t, SR_MOST_PLACES + 1> all = powers_of_five();
    for (uint64_t &power : all)
        power = static_cast<uint64_t>((~__uint128_t{0} >> 1) / (power << __builtin_clzll(power)));
    return all;
}

} // namespace

// With both top bits set, the quotient has 62 or 63 bits. Any remainder goes into its last, so converting it is the
// only rounding; the power of two is exact. A product with the reciprocal is under twice the quotient by less than 2,
// so it rounds alike unless it is that near a multiple of 512.
double sr_divide_by_tens(uint64_t digits, int places) {
    static constexpr auto fives = powers_of_five(), reciprocals = reciprocals_of_five();
    uint64_t divisor = fives[static_cast<size_t>(places)];
    int up = __builtin_clzll(digits), down = __builtin_clzll(divisor);
    __uint128_t dividend = digits << up;
    uint64_t twice = static_cast<uint64_t>(dividend * reciprocals[static_cast<size_t>(places)] >> 64);
    uint64_t quotient = twice >> 1 | 1;
    if ((twice + 2) % 512 <= 2) {
        dividend <<= 62;
        divisor <<= down;
        quotient = static_cast<uint64_t>(dividend / divisor);
        quotient |= quotient * divisor != static_cast<uint64_t>(dividend);
    }
    uint64_t scale_bits = static_cast<uint64_t>(1023 + down - up - 62 - places) << 52;
    double scale;
    std::memcpy(&scale, &scale_bits, sizeof scale);
    return static_cast<double>(static_cast<int64_t>(quotient)) * scale;
}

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
