/* An element's key: an unsigned number of its size that sorts as it does, with -0 below +0. For both devices. */
#ifndef SR_CORE_SELECT_RADIX_KEY_H
#define SR_CORE_SELECT_RADIX_KEY_H

#include "core/exact/round.h"

/* For f64, f32, f16, bf16 and the integers. The keys of NaNs lie outside `least` to `least` + `span`. */
typedef struct {
    uint64_t sign, flip, carry, bias, least, span;
    sr_dtype dtype;
    uint32_t size;
    bool absolute;
} sr_radix;

SR_INLINE sr_radix sr_radix_of(sr_dtype dtype, bool absolute) {
    uint32_t size = sr_dtype_size(dtype);
    uint64_t sign = (uint64_t)1 << (8 * size - 1) % 64, all = sign | (sign - 1);
    sr_radix radix = {sign, 0, 0, 0, 0, all, dtype, size, absolute};
    if (sr_is_float(dtype)) {
        uint64_t infinity = sr_infinity_bits(false, dtype);
        radix.flip = absolute ? sign : sign - 1;
        radix.bias = sign;
        radix.least = sign - 1 - infinity;
        radix.span = 2 * infinity + 1;
    } else if (!sr_is_unsigned(dtype)) {
        radix.flip = absolute ? all : 0;
        radix.carry = absolute;
        radix.bias = absolute ? 0 : sign;
    }
    return radix;
}

SR_INLINE uint64_t sr_radix_key(const sr_radix *radix, uint64_t bits) {
    uint64_t negative = 0 - (uint64_t)((bits & radix->sign) != 0);
    return ((bits ^ (negative & radix->flip)) + (negative & radix->carry)) ^ radix->bias;
}

SR_INLINE bool sr_is_number(const sr_radix *radix, uint64_t key) {
    return key - radix->least <= radix->span;
}

/* Takes -0 as +0. */
SR_INLINE uint64_t sr_one_zero(const sr_radix *radix, uint64_t key) {
    return key + (sr_is_float(radix->dtype) && key == radix->sign - 1);
}

SR_INLINE sr_number sr_value_of(const sr_radix *radix, uint64_t key) {
    uint64_t bits = key ^ (key & radix->sign ? radix->sign : radix->sign | (radix->sign - 1));
    uint64_t whole = key - radix->bias;
    switch (radix->dtype) {
    case SR_F64:
        return sr_number_of(sr_double(bits));
    case SR_F32:
        return sr_number_of(sr_float((uint32_t)bits));
    case SR_F16:
        return sr_number_of(sr_from_f16((uint32_t)bits));
    case SR_BF16:
        return sr_number_of(sr_float((uint32_t)bits << 16));
    default:
        return sr_from_halves(radix->bias ? (double)(int32_t)(whole >> 32) : (double)(uint32_t)(whole >> 32),
                              (uint32_t)whole);
    }
}

#endif
