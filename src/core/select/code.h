/* An element's code: an unsigned number of its size that sorts as it does, with -0 below +0. For both devices. */
#ifndef SR_CORE_SELECT_CODE_H
#define SR_CORE_SELECT_CODE_H

#include "core/exact/round.h"

/* For f64, f32, f16, bf16 and the integers. The codes of NaNs lie outside `least` to `least` + `span`. */
typedef struct {
    uint64_t sign, flip, carry, bias, least, span;
    sr_dtype dtype;
    uint32_t size;
    bool absolute;
} sr_coder;

SR_INLINE sr_coder sr_coder_of(sr_dtype dtype, bool absolute) {
    uint32_t size = sr_dtype_size(dtype);
    uint64_t sign = (uint64_t)1 << (8 * size - 1) % 64, all = sign | (sign - 1);
    sr_coder coder = {sign, 0, 0, 0, 0, all, dtype, size, absolute};
    if (sr_is_float(dtype)) {
        uint64_t infinity = sr_infinity_bits(false, dtype);
        coder.flip = absolute ? sign : sign - 1;
        coder.bias = sign;
        coder.least = sign - 1 - infinity;
        coder.span = 2 * infinity + 1;
    } else if (!sr_is_unsigned(dtype)) {
        coder.flip = absolute ? all : 0;
        coder.carry = absolute;
        coder.bias = absolute ? 0 : sign;
    }
    return coder;
}

SR_INLINE uint64_t sr_code_of(const sr_coder *coder, uint64_t bits) {
    uint64_t negative = 0 - (uint64_t)((bits & coder->sign) != 0);
    return ((bits ^ (negative & coder->flip)) + (negative & coder->carry)) ^ coder->bias;
}

SR_INLINE bool sr_is_number(const sr_coder *coder, uint64_t code) {
    return code - coder->least <= coder->span;
}

/* Takes -0 as +0. */
SR_INLINE uint64_t sr_one_zero(const sr_coder *coder, uint64_t code) {
    return code + (sr_is_float(coder->dtype) && code == coder->sign - 1);
}

SR_INLINE sr_number sr_value_of(const sr_coder *coder, uint64_t code) {
    uint64_t bits = code ^ (code & coder->sign ? coder->sign : coder->sign | (coder->sign - 1));
    uint64_t whole = code - coder->bias;
    switch (coder->dtype) {
    case SR_F64:
        return sr_number_of(sr_double(bits));
    case SR_F32:
        return sr_number_of(sr_float((uint32_t)bits));
    case SR_F16:
        return sr_number_of(sr_from_f16((uint32_t)bits));
    case SR_BF16:
        return sr_number_of(sr_float((uint32_t)bits << 16));
    default:
        return sr_from_halves(coder->bias ? (double)(int32_t)(whole >> 32) : (double)(uint32_t)(whole >> 32),
                              (uint32_t)whole);
    }
}

#endif
