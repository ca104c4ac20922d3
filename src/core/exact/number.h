/* Element types, and the one form in which every element enters the arithmetic. */
#ifndef SR_CORE_EXACT_NUMBER_H
#define SR_CORE_EXACT_NUMBER_H

#include "core/exact/expansion.h"

typedef enum {
    SR_NO_DTYPE,
    SR_F64,
    SR_F32,
    SR_F16,
    SR_BF16,
    SR_F8E4M3,
    SR_F8E5M2,
    SR_F8E4M3FNUZ, /* these two have no infinities, and NaN has the bits of -0 */
    SR_F8E5M2FNUZ,
    SR_F8E8M0, /* a power of two: it has no sign, and zero bits are 2^-127 */
    SR_I8,
    SR_I16,
    SR_I32,
    SR_I64,
    SR_U8,
    SR_U16,
    SR_U32,
    SR_U64,
    SR_BOOL,
    SR_C64, /* complex arrays are listed, but only their parts are reduced */
    SR_C128,
    SR_I192, /* results only: see sr_i192 */
    SR_DTYPES
} sr_dtype;

/* An integer result, in two's complement with the low word first. 2^60 squares of 2^64 need 189 bits. */
typedef struct {
    uint64_t word[3];
} sr_i192;

/* The top word of an integer result that is NaN, such as the minimum of an empty cell. */
#define SR_I192_NAN ((uint64_t)1 << 63)

/* The value high + low, with high the nearest double. Only 64-bit integers have a low part. */
typedef struct {
    double high, low;
} sr_number;

/* Whether integers count units of 10^-places. */
typedef struct {
    bool is_decimal;
    int8_t places;
} sr_scale;

SR_INLINE bool sr_is_float(sr_dtype dtype) {
    return dtype >= SR_F64 && dtype <= SR_F8E8M0;
}

SR_INLINE bool sr_is_integer(sr_dtype dtype) {
    return dtype >= SR_I8 && dtype <= SR_BOOL;
}

SR_INLINE bool sr_is_unsigned(sr_dtype dtype) {
    return dtype >= SR_U8 && dtype <= SR_BOOL;
}

SR_INLINE uint32_t sr_dtype_size(sr_dtype dtype) {
    switch (dtype) {
    case SR_I192:
        return 24;
    case SR_C128:
        return 16;
    case SR_F64:
    case SR_I64:
    case SR_U64:
    case SR_C64:
        return 8;
    case SR_F32:
    case SR_I32:
    case SR_U32:
        return 4;
    case SR_F16:
    case SR_BF16:
    case SR_I16:
    case SR_U16:
        return 2;
    default:
        return 1;
    }
}

SR_INLINE double sr_from_f16(uint32_t bits) {
    uint32_t size = bits & 0x7fff;
    double x = size < 0x400 ? (double)size * 0x1p-24 : sr_double(((uint64_t)size << 42) + ((uint64_t)1008 << 52));
    if (size >= 0x7c00)
        x = size == 0x7c00 ? SR_INFINITY : SR_NAN;
    return sr_double(sr_bits(x) | (uint64_t)(bits & 0x8000) << 48);
}

/* Its exponent field, bias 7, is the low four bits of an f16's, bias 15. */
SR_INLINE double sr_from_f8e4m3(uint32_t bits) {
    return (bits & 0x7f) == 0x7f ? SR_NAN : sr_from_f16((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

/* The bias is half the range of the exponent field. */
SR_INLINE double sr_from_fnuz(uint32_t bits, int fraction_bits) {
    uint64_t size = bits & 0x7f, bias = 64U >> fraction_bits;
    double x = size >> fraction_bits ? sr_double((size << (52 - fraction_bits)) + ((1023 - bias) << 52))
                                     : (double)size * sr_double((1024 - bias - (uint64_t)fraction_bits) << 52);
    return bits == 0x80 ? SR_NAN : bits & 0x80 ? -x : x;
}

SR_INLINE double sr_from_f8e8m0(uint32_t bits) {
    return bits == 0xff ? SR_NAN : sr_double((uint64_t)(bits + 1023 - 127) << 52);
}

SR_INLINE sr_number sr_number_of(double x) {
    sr_number number = {x, 0};
    return number;
}

SR_INLINE sr_number sr_from_halves(double upper, uint32_t lower) {
    sr_number number;
    number.high = sr_two_sum(upper * 0x1p32, (double)lower, &number.low);
    return number;
}

/* Element `at` of an aligned array in the host's byte order. */
SR_INLINE sr_number sr_load(sr_dtype dtype, const void *array, uint64_t at) {
    switch (dtype) {
    case SR_F64:
        return sr_number_of(((const double *)array)[at]);
    case SR_F32:
        return sr_number_of(((const float *)array)[at]);
    case SR_F16:
        return sr_number_of(sr_from_f16(((const uint16_t *)array)[at]));
    case SR_BF16:
        return sr_number_of(sr_float((uint32_t)((const uint16_t *)array)[at] << 16));
    case SR_F8E4M3:
        return sr_number_of(sr_from_f8e4m3(((const uint8_t *)array)[at]));
    case SR_F8E5M2:
        return sr_number_of(sr_from_f16((uint32_t)((const uint8_t *)array)[at] << 8));
    case SR_F8E4M3FNUZ:
    case SR_F8E5M2FNUZ:
        return sr_number_of(sr_from_fnuz(((const uint8_t *)array)[at], dtype == SR_F8E4M3FNUZ ? 3 : 2));
    case SR_F8E8M0:
        return sr_number_of(sr_from_f8e8m0(((const uint8_t *)array)[at]));
    case SR_I8:
        return sr_number_of(((const int8_t *)array)[at]);
    case SR_I16:
        return sr_number_of(((const int16_t *)array)[at]);
    case SR_I32:
        return sr_number_of(((const int32_t *)array)[at]);
    case SR_I64: {
        int64_t x = ((const int64_t *)array)[at];
        return sr_from_halves((double)(int32_t)(x >> 32), (uint32_t)x);
    }
    case SR_U8:
        return sr_number_of(((const uint8_t *)array)[at]);
    case SR_U16:
        return sr_number_of(((const uint16_t *)array)[at]);
    case SR_U32:
        return sr_number_of(((const uint32_t *)array)[at]);
    case SR_U64: {
        uint64_t x = ((const uint64_t *)array)[at];
        return sr_from_halves((double)(uint32_t)(x >> 32), (uint32_t)x);
    }
    default:
        return sr_number_of(((const uint8_t *)array)[at] != 0);
    }
}

/* The value of a whole number of size up to 2^64. From 2^62 on, a double is a multiple of 4. */
SR_INLINE sr_i128 sr_number_to_integer(sr_number x) {
    sr_i128 high = fabs(x.high) < 0x1p62 ? (sr_i128)(int64_t)x.high : (sr_i128)(int64_t)(x.high * 0.25) * 4;
    return high + (int64_t)x.low;
}

SR_INLINE sr_i192 sr_i192_of(sr_i128 x) {
    sr_i192 wide = {{(uint64_t)x, (uint64_t)(x >> 64), x < 0 ? UINT64_MAX : 0}};
    return wide;
}

#endif
