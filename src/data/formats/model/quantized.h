/* The block types of GGUF, in C11 and CUDA C++. An element is scale * level + offset, where 16 neighbours, a group,
 * share scale and offset. A scale is an f16 times at most 7 bits, and scale and level together have at most 23, so the
 * product is exact in f32. So is an offset, and the addition is the one rounding. */
#ifndef SR_DATA_FORMATS_MODEL_QUANTIZED_H
#define SR_DATA_FORMATS_MODEL_QUANTIZED_H

#include "core/exact/number.h"

typedef enum { SR_Q4_0, SR_Q4_1, SR_Q5_0, SR_Q5_1, SR_Q8_0, SR_Q4_K, SR_Q5_K, SR_Q6_K, SR_QUANTS } sr_quant;

enum { SR_QUANT_GROUP = 16, SR_MOST_QUANT_ELEMENTS = 256, SR_MOST_QUANT_BYTES = 210 };

/* Expands `count` elements, from element `first` of the first block on. */
typedef struct {
    sr_quant type;
    const uint8_t *from;
    float *to;
    uint32_t first, count;
} sr_quant_job;

/* Of a block. */
SR_INLINE uint32_t sr_quant_elements(sr_quant type) {
    return type >= SR_Q4_K ? SR_MOST_QUANT_ELEMENTS : 32;
}

/* The fields of a block, with their bytes. d and m are f16. */
SR_INLINE uint32_t sr_quant_bytes(sr_quant type) {
    switch (type) {
    case SR_Q4_0: /* d, nibbles 16 */
        return 18;
    case SR_Q4_1: /* d, m, nibbles 16 */
        return 20;
    case SR_Q5_0: /* d, fifth bits 4, nibbles 16 */
        return 22;
    case SR_Q5_1: /* d, m, fifth bits 4, nibbles 16 */
        return 24;
    case SR_Q8_0: /* d, levels 32 */
        return 34;
    case SR_Q4_K: /* d, m, factors 12, nibbles 128 */
        return 144;
    case SR_Q5_K: /* d, m, factors 12, fifth bits 32, nibbles 128 */
        return 176;
    default: /* nibbles 128, top pairs of bits 64, factors 16, d */
        return 210;
    }
}

SR_INLINE float sr_quant_f16(const uint8_t *field) {
    return (float)sr_from_f16((uint32_t)field[0] | (uint32_t)field[1] << 8);
}

/* Q4_K and Q5_K have 6-bit factors for d (0) and m (1) in each of 8 pairs of groups. The first four of each have a
 * byte. The others have a nibble, and their top bits in those bytes' spare ones. */
SR_INLINE float sr_quant_factor(const uint8_t *block, uint32_t pair, uint32_t which) {
    uint32_t own = block[4 + 4 * which + pair % 4], nibble = (uint32_t)block[12 + pair % 4] >> 4 * which & 15;
    return (float)(pair < 4 ? own & 63 : nibble | own >> 6 << 4);
}

SR_INLINE float sr_quant_scale(sr_quant type, const uint8_t *block, float d, uint32_t group) {
    if (type == SR_Q6_K)
        return d * (float)(int8_t)block[192 + group];
    return type >= SR_Q4_K ? d * sr_quant_factor(block, group / 2, 0) : d;
}

/* Adding -0 changes nothing, not even the sign of a zero. */
SR_INLINE float sr_quant_offset(sr_quant type, const uint8_t *block, float m, uint32_t group) {
    if (type == SR_Q4_K || type == SR_Q5_K)
        return -(m * sr_quant_factor(block, group / 2, 1));
    return type == SR_Q4_1 || type == SR_Q5_1 ? m : -0.0F;
}

/* Fields of `bits` bits, packed so that `width` groups in a row take the lowest field of as many times 16 bytes, the
 * next `width` the field above, and so on until those bytes are full. */
SR_INLINE int sr_quant_field(const uint8_t *fields, uint32_t bits, uint32_t width, uint32_t group, size_t lane) {
    uint32_t layers = 8 / bits;
    const uint8_t *bytes = fields + (size_t)(group / (width * layers) * width + group % width) * SR_QUANT_GROUP;
    return bytes[lane] >> group / width % layers * bits & ((1 << bits) - 1);
}

/* Masks, since SSE2 cannot shift each lane by its own count. */
SR_INLINE int sr_quant_fifth_bit(const uint8_t *bits, size_t group, size_t lane) {
    static const uint16_t masks[SR_QUANT_GROUP] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                   256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    return ((bits[2 * group] | bits[2 * group + 1] << 8) & masks[lane]) != 0;
}

SR_INLINE int sr_quant_level(sr_quant type, const uint8_t *block, uint32_t group, size_t lane) {
    switch (type) {
    case SR_Q4_0:
        return sr_quant_field(block + 2, 4, 1, group, lane) - 8;
    case SR_Q4_1:
        return sr_quant_field(block + 4, 4, 1, group, lane);
    case SR_Q5_0:
        return sr_quant_field(block + 6, 4, 1, group, lane) + 16 * sr_quant_fifth_bit(block + 2, group, lane) - 16;
    case SR_Q5_1:
        return sr_quant_field(block + 8, 4, 1, group, lane) + 16 * sr_quant_fifth_bit(block + 4, group, lane);
    case SR_Q8_0:
        return ((const int8_t *)block)[2 + (size_t)group * SR_QUANT_GROUP + lane];
    case SR_Q4_K:
        return sr_quant_field(block + 16, 4, 2, group, lane);
    case SR_Q5_K:
        return sr_quant_field(block + 48, 4, 2, group, lane) + 16 * sr_quant_field(block + 16, 1, 2, group, lane);
    default:
        return sr_quant_field(block, 4, 4, group, lane) + 16 * sr_quant_field(block + 128, 2, 2, group, lane) - 32;
    }
}

SR_INLINE float sr_quant_d(sr_quant type, const uint8_t *block) {
    return sr_quant_f16(block + (type == SR_Q6_K ? 208 : 0));
}

SR_INLINE float sr_quant_element(sr_quant type, const uint8_t *block, uint32_t element) {
    uint32_t group = element / SR_QUANT_GROUP;
    return sr_quant_scale(type, block, sr_quant_d(type, block), group) *
               (float)sr_quant_level(type, block, group, element % SR_QUANT_GROUP) +
           sr_quant_offset(type, block, sr_quant_f16(block + 2), group);
}

/* All of a block's elements. Levels come first, as bytes, and then all that share a scale: each is a loop over whole
 * vectors.
 */
SR_INLINE void sr_quant_expand(sr_quant type, const uint8_t *block, float *to) {
    float d = sr_quant_d(type, block), m = sr_quant_f16(block + 2);
    uint32_t groups = sr_quant_elements(type) / SR_QUANT_GROUP, sharing = type == SR_Q6_K ? 1 : 2;
    int8_t levels[SR_MOST_QUANT_ELEMENTS];
    SR_UNROLL
    for (uint32_t group = 0; group < groups; group++)
        for (size_t lane = 0; lane < SR_QUANT_GROUP; lane++)
            levels[(size_t)group * SR_QUANT_GROUP + lane] = (int8_t)sr_quant_level(type, block, group, lane);
    SR_UNROLL
    for (uint32_t group = 0; group < groups; group += sharing) {
        float scale = sr_quant_scale(type, block, d, group), offset = sr_quant_offset(type, block, m, group);
        size_t first = (size_t)group * SR_QUANT_GROUP;
        for (size_t i = 0; i < (size_t)sharing * SR_QUANT_GROUP; i++)
            to[first + i] = scale * (float)levels[first + i] + offset;
    }
}

#endif
