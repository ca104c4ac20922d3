#include "data/array/times.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/decimal.h"
#include "core/exact/round.h"

/* whole + fraction / 2^128, so that `whole` is its floor. */
typedef struct {
    sr_i128 whole;
    sr_u128 fraction;
} fixed;

static fixed negated(fixed x) {
    return (fixed){-x.whole - (x.fraction != 0), -x.fraction};
}

static bool to_fixed(sr_number value, fixed *x) {
    if (!(fabs(value.high) < 0x1p126))
        return false;
    double size = fabs(value.high);
    sr_i128 whole = (sr_i128)size;
    double fraction = (size - (double)whole) * 0x1p128;
    *x = (fixed){whole, (sr_u128)fraction};
    bool is_exact = (double)x->fraction == fraction;
    *x = value.high < 0 ? negated(*x) : *x;
    x->whole += (int64_t)value.low;
    return is_exact;
}

/* The upper half of the product. */
static sr_u128 multiply_high(sr_u128 a, sr_u128 b) {
    sr_u128 a0 = (uint64_t)a, a1 = a >> 64, b0 = (uint64_t)b, b1 = b >> 64;
    sr_u128 first = a1 * b0 + (a0 * b0 >> 64), second = a0 * b1 + (uint64_t)first;
    return a1 * b1 + (first >> 64) + (second >> 64);
}

/* x * step + shift, for a positive step. */
static bool scale(fixed *x, sr_i128 step, sr_i128 shift) {
    sr_i128 limit = ((sr_i128)1 << 126) / step;
    if (x->whole > limit || x->whole < -limit)
        return false;
    x->whole = x->whole * step + (sr_i128)multiply_high(x->fraction, (sr_u128)step) + shift;
    x->fraction *= (sr_u128)step;
    return true;
}

/* Long division, which stops at the first 64 bits of the quotient. */
static void divide(fixed x, sr_i128 divisor, sr_converted_time *quotient) {
    quotient->whole = x.whole / divisor;
    quotient->is_whole = !x.fraction && quotient->whole * divisor == x.whole;
    if (quotient->is_whole) {
        quotient->f64 = (double)quotient->whole;
        quotient->f32 = (float)quotient->whole;
        return;
    }
    bool is_negative = x.whole < 0, is_inexact = false;
    x = is_negative ? negated(x) : x;
    sr_u128 bits = (sr_u128)(x.whole / divisor), rest = (sr_u128)(x.whole % divisor);
    int exponent = 0;
    for (; bits >> 64; bits >>= 1, exponent++)
        is_inexact |= bits & 1;
    for (; !(bits >> 63); x.fraction <<= 1, exponent--) {
        rest = rest << 1 | x.fraction >> 127;
        bits = bits << 1 | (rest >= (sr_u128)divisor);
        rest -= bits & 1 ? (sr_u128)divisor : 0;
    }
    is_inexact |= rest || x.fraction;
    quotient->f64 = sr_double(sr_round(is_negative, (uint64_t)bits, exponent, is_inexact, SR_F64));
    quotient->f32 = sr_float((uint32_t)sr_round(is_negative, (uint64_t)bits, exponent, is_inexact, SR_F32));
}

/* From months since January 1970 to the instant at which that month starts. */
static bool start_month(fixed *x) {
    const int64_t limit = (int64_t)1 << 44;
    if (x->fraction || x->whole > limit || x->whole < -limit)
        return false;
    int64_t months = (int64_t)x->whole, month = (months % 12 + 12) % 12;
    x->whole = sr_day_number(SR_GREGORIAN_CALENDAR, 1970 + (months - month) / 12, (int)month + 1, 1) * SR_DAY;
    return true;
}

static bool to_instant(const sr_time_units *units, sr_number value, fixed *x) {
    return to_fixed(value, x) && scale(x, units->step, units->origin) && (!units->counts_months || start_month(x));
}

bool sr_time_convert(const sr_time_units *from, sr_number value, const sr_time_units *to,
                     sr_converted_time *converted) {
    fixed x;
    if (!sr_time_units_agree(from, to) ||
        !(to->counts_months ? from->counts_months && to_fixed(value, &x) && scale(&x, from->step, 0)
                            : to_instant(from, value, &x)))
        return false;
    x.whole -= to->origin;
    divide(x, to->step, converted);
    return true;
}

sr_time_text sr_time_spell(const sr_time_units *units, sr_number value) {
    fixed x;
    if (units->calendar != SR_DURATION && to_instant(units, value, &x))
        return sr_instant_spell(units->calendar, x.whole,
                                !units->counts_months && (units->step % SR_DAY || x.whole % SR_DAY));
    sr_time_text spelt = {""};
    if (value.low != 0 && fabs(value.high) <= 0x1p63)
        snprintf(spelt.text, sizeof spelt.text, "%" PRId64, (int64_t)sr_number_to_integer(value));
    else
        sr_print_double(spelt.text, value.high);
    return spelt;
}

bool sr_time_second(const sr_time_units *units, sr_number value, int64_t *second) {
    fixed x;
    if (!to_instant(units, value, &x))
        return false;
    sr_i128 nearest = sr_nearest_second(x.whole, x.fraction != 0);
    *second = (int64_t)nearest;
    return nearest > -SR_MOST_SECONDS && nearest < SR_MOST_SECONDS;
}

static bool converts_to(sr_time a, sr_time b) {
    sr_converted_time converted;
    if (!sr_time_convert(a.units, a.value, b.units, &converted))
        return false;
    if (!sr_is_float(b.dtype))
        return converted.is_whole && converted.whole == sr_number_to_integer(b.value);
    return b.value.high == (b.dtype == SR_F32 ? converted.f32 : converted.f64);
}

bool sr_times_are_same(sr_time a, sr_time b) {
    double x = a.value.high, y = b.value.high;
    if (!isfinite(x) || !isfinite(y))
        return x == y || (isnan(x) && isnan(y));
    if (sr_time_units_equal(a.units, b.units) && x == y && a.value.low == b.value.low)
        return true;
    return converts_to(a, b) || converts_to(b, a);
}
