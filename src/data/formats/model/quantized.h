/* The block types of GGUF, in C11 and CUDA C++. An element is scale * level + offset, where 16 neighbours, a group,
 * share scale and offset. A scale is an f16 times at most 7 bits, and scale and level together have at most 23, so the
 * product is exact in f32. So is an offset, and the addition is the one rounding. MXFP4's scale is a power of two, so
 * its product is exact unless it overflows. */
#ifndef SR_DATA_FORMATS_MODEL_QUANTIZED_H
#define SR_DATA_FORMATS_MODEL_QUANTIZED_H

#include "core/exact/number.h"

/* The type, its name and its number in GGUF; a block's elements and bytes; where its d and m lie, which are f16; and
 * how many groups share a scale. The comments give the fields of a block, with their bytes. */
#define SR_QUANT_TYPES(X)                                                                                              \
    X(SR_Q4_0, "q4_0", 2, 32, 18, 0, 0, 2)        /* d, nibbles 16 */                                                  \
    X(SR_Q4_1, "q4_1", 3, 32, 20, 0, 2, 2)        /* d, m, nibbles 16 */                                               \
    X(SR_Q5_0, "q5_0", 6, 32, 22, 0, 0, 2)        /* d, fifth bits 4, nibbles 16 */                                    \
    X(SR_Q5_1, "q5_1", 7, 32, 24, 0, 2, 2)        /* d, m, fifth bits 4, nibbles 16 */                                 \
    X(SR_Q8_0, "q8_0", 8, 32, 34, 0, 0, 2)        /* d, levels 32 */                                                   \
    X(SR_Q2_K, "q2_k", 10, 256, 84, 80, 82, 1)    /* factors 16, pairs of bits 64, d, m */                             \
    X(SR_Q3_K, "q3_k", 11, 256, 110, 108, 0, 1)   /* third bits 32, pairs of bits 64, factors 12, d */                 \
    X(SR_Q4_K, "q4_k", 12, 256, 144, 0, 2, 2)     /* d, m, factors 12, nibbles 128 */                                  \
    X(SR_Q5_K, "q5_k", 13, 256, 176, 0, 2, 2)     /* d, m, factors 12, fifth bits 32, nibbles 128 */                   \
    X(SR_Q6_K, "q6_k", 14, 256, 210, 208, 0, 1)   /* nibbles 128, top pairs of bits 64, factors 16, d */               \
    X(SR_IQ4_NL, "iq4_nl", 20, 32, 18, 0, 0, 2)   /* d, nibbles 16 */                                                  \
    X(SR_IQ4_XS, "iq4_xs", 23, 256, 136, 0, 0, 2) /* d, factors 6, nibbles 128 */                                      \
    X(SR_MXFP4, "mxfp4", 39, 32, 17, 0, 0, 2)     /* exponent 1, nibbles 16 */

#define SR_QUANT_NAME(type, ...) type,
typedef enum { SR_QUANT_TYPES(SR_QUANT_NAME) SR_QUANTS } sr_quant;

enum { SR_QUANT_GROUP = 16, SR_MOST_QUANT_ELEMENTS = 256, SR_MOST_QUANT_BYTES = 210 };

/* Expands `count` elements, from element `first` of the first block on. */
typedef struct {
    sr_quant type;
    const uint8_t *from;
    float *to;
    uint32_t first, count;
} sr_quant_job;

typedef struct {
    uint32_t elements, bytes, d_at, m_at, sharing;
} sr_quant_block;

#define SR_QUANT_BLOCK(own, name, number, ...)                                                                         \
    if (type == (own)) {                                                                                               \
        sr_quant_block row = {__VA_ARGS__};                                                                            \
        block = row;                                                                                                   \
    }

SR_INLINE sr_quant_block sr_quant_block_of(sr_quant type) {
    sr_quant_block block = {1, 1, 0, 0, 1};
    SR_QUANT_TYPES(SR_QUANT_BLOCK)
    return block;
}

SR_INLINE uint32_t sr_quant_elements(sr_quant type) {
    return sr_quant_block_of(type).elements;
}

SR_INLINE uint32_t sr_quant_bytes(sr_quant type) {
    return sr_quant_block_of(type).bytes;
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

/* Q3_K and IQ4_XS have 6-bit factors that count from -32: a nibble, and the top pair of bits elsewhere. */
SR_INLINE float sr_quant_signed_factor(uint32_t nibble, uint32_t pair) {
    return (float)((int)((nibble & 15) | (pair & 3) << 4) - 32);
}

SR_INLINE float sr_quant_scale(sr_quant type, const uint8_t *block, float d, uint32_t group) {
    switch (type) {
    case SR_Q2_K:
        return d * (float)(block[group] & 15);
    case SR_Q3_K:
        return d * sr_quant_signed_factor((uint32_t)block[96 + group % 8] >> group / 8 * 4,
                                          (uint32_t)block[104 + group % 4] >> group / 4 * 2);
    case SR_Q4_K:
    case SR_Q5_K:
        return d * sr_quant_factor(block, group / 2, 0);
    case SR_Q6_K:
        return d * (float)(int8_t)block[192 + group];
    case SR_IQ4_XS:
        return d * sr_quant_signed_factor((uint32_t)block[4 + group / 4] >> group / 2 % 2 * 4,
                                          (uint32_t)block[2 + group / 8] >> group / 2 % 4 * 2);
    case SR_MXFP4: /* 2^(exponent - 128), since its levels are doubled; the first two are subnormal */
        return sr_float(*block < 2 ? 0x200000U << *block : (uint32_t)(*block - 1) << 23);
    default:
        return d;
    }
}

/* Adding -0 changes nothing, not even the sign of a zero. */
SR_INLINE float sr_quant_offset(sr_quant type, const uint8_t *block, float m, uint32_t group) {
    if (type == SR_Q4_K || type == SR_Q5_K)
        return -(m * sr_quant_factor(block, group / 2, 1));
    if (type == SR_Q2_K)
        return -(m * (float)(block[group] >> 4));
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

SR_INLINE int sr_quant_uneven_level(int code) {
    static const int8_t levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
    return levels[code];
}

/* Twice the value of a float of 4 bits, E2M1. */
SR_INLINE int sr_doubled_fp4(int code) {
    static const int8_t levels[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
    return levels[code];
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
    case SR_Q2_K:
        return sr_quant_field(block + 16, 2, 2, group, lane);
    case SR_Q3_K:
        return sr_quant_field(block + 32, 2, 2, group, lane) + 4 * sr_quant_field(block, 1, 2, group, lane) - 4;
    case SR_IQ4_NL:
        return sr_quant_uneven_level(sr_quant_field(block + 2, 4, 1, group, lane));
    case SR_IQ4_XS:
        return sr_quant_uneven_level(sr_quant_field(block + 8, 4, 1, group, lane));
    case SR_MXFP4:
        return sr_doubled_fp4(sr_quant_field(block + 1, 4, 1, group, lane));
    case SR_Q4_K:
        return sr_quant_field(block + 16, 4, 2, group, lane);
    case SR_Q5_K:
        return sr_quant_field(block + 48, 4, 2, group, lane) + 16 * sr_quant_field(block + 16, 1, 2, group, lane);
    default:
        return sr_quant_field(block, 4, 4, group, lane) + 16 * sr_quant_field(block + 128, 2, 2, group, lane) - 32;
    }
}

SR_INLINE float sr_quant_element(sr_quant type, const uint8_t *block, uint32_t element) {
    sr_quant_block layout = sr_quant_block_of(type);
    uint32_t group = element / SR_QUANT_GROUP;
    return sr_quant_scale(type, block, sr_quant_f16(block + layout.d_at), group) *
               (float)sr_quant_level(type, block, group, element % SR_QUANT_GROUP) +
           sr_quant_offset(type, block, sr_quant_f16(block + layout.m_at), group);
}

/* All of a block's elements. Levels come first, as bytes, and then all that share a scale: each is a loop over whole
 * vectors. */
SR_INLINE void sr_quant_expand(sr_quant type, const uint8_t *block, float *to) {
    sr_quant_block layout = sr_quant_block_of(type);
    float d = sr_quant_f16(block + layout.d_at), m = sr_quant_f16(block + layout.m_at);
    uint32_t groups = layout.elements / SR_QUANT_GROUP, sharing = layout.sharing;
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
