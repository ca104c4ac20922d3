/* The one rounding: from an exact value to the bits of f64, f32, f16 or bf16, to nearest with ties to even. */
#ifndef SR_CORE_EXACT_ROUND_H
#define SR_CORE_EXACT_ROUND_H

#include "core/exact/number.h"

SR_INLINE int sr_precision(sr_dtype format) {
    return format == SR_F64 ? 53 : format == SR_F32 ? 24 : format == SR_F16 ? 11 : 8;
}

SR_INLINE int sr_exponent_bits(sr_dtype format) {
    return format == SR_F64 ? 11 : format == SR_F16 ? 5 : 8;
}

SR_INLINE uint64_t sr_infinity_bits(bool negative, sr_dtype format) {
    return (((uint64_t)(negative ? 2 : 1) << sr_exponent_bits(format)) - 1) << (sr_precision(format) - 1);
}

SR_INLINE uint64_t sr_nan_bits(sr_dtype format) {
    return sr_infinity_bits(false, format) | (uint64_t)1 << (sr_precision(format) - 2);
}

/* Rounds mantissa * 2^exponent. `inexact` says that the value is larger in size by less than 2^exponent; the
 * mantissa must then have 55 bits or more, so that this can only break a tie. */
SR_COLD uint64_t sr_round(bool negative, uint64_t mantissa, int exponent, bool inexact, sr_dtype format) {
    int precision = sr_precision(format), too_large = 1 << (sr_exponent_bits(format) - 1);
    int tiniest = 3 - too_large - precision, length = sr_bit_length(mantissa), top = exponent + length;
    uint64_t sign = (uint64_t)negative << (precision - 1 + sr_exponent_bits(format));
    if (mantissa == 0 || top < tiniest)
        return sign;
    if (top > too_large)
        return sr_infinity_bits(negative, format);
    int unit = top - precision > tiniest ? top - precision : tiniest, kept = top - unit;
    mantissa <<= 64 - length;
    uint64_t units = kept ? mantissa >> (64 - kept) : 0, dropped = mantissa << kept;
    units += dropped >> 63 && (inexact || dropped << 1 || units & 1);
    /* The leading bit of `units` adds one to the exponent field, and a carry out of it may reach infinity. */
    return sign | (((uint64_t)(unit - tiniest) << (precision - 1)) + units);
}

/* x, rounded to an odd float if it is not exact. No second rounding to f16 or bf16 can tell that from x. */
SR_INLINE uint32_t sr_odd_float_bits(double x) {
    const double nearest = (float)x;
    return nearest == x ? sr_float_bits((float)x) : (sr_float_bits((float)x) - (fabs(nearest) > fabs(x))) | 1;
}

/* Drops so many low bits, to nearest with ties to even. */
SR_INLINE uint32_t sr_drop_bits(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

/* From the bits of a float with no sign. A float's step at 0.5 is that of a subnormal f16, so the sum rounds it. */
SR_INLINE uint32_t sr_half_of_size(uint32_t size) {
    return size >= sr_float_bits(0x1p16F)   ? (uint32_t)sr_infinity_bits(false, SR_F16)
           : size < sr_float_bits(0x1p-14F) ? sr_float_bits(sr_float(size) + 0.5F) - sr_float_bits(0.5F)
                                            : sr_drop_bits(size - sr_float_bits(0x1p-15F), 13);
}

/* Rounds a double that is not NaN. It makes no call, so a kernel's loop can use it. */
SR_INLINE uint64_t sr_narrow(double x, sr_dtype format) {
    if (format == SR_F64)
        return sr_bits(x);
    if (format == SR_F32)
        return sr_float_bits((float)x);
    const uint32_t bits = sr_odd_float_bits(x);
    return format == SR_BF16 ? sr_drop_bits(bits, 16) : (bits >> 31 << 15) | sr_half_of_size(bits & INT32_MAX);
}

/* a + b, rounded to an odd double if it is not exact. No second rounding to fewer bits can tell that from the sum. */
SR_INLINE double sr_odd_sum(double a, double b) {
    double rest;
    uint64_t bits = sr_bits(sr_two_sum(a, b, &rest));
    return sr_double(rest != 0 ? (bits - ((bits ^ sr_bits(rest)) >> 63)) | 1 : bits);
}

/* Rounds a + b. */
SR_INLINE uint64_t sr_round_pair(double a, double b, sr_dtype format) {
    return format == SR_F64 ? sr_bits(a + b) : sr_narrow(sr_odd_sum(a, b), format);
}

#endif
