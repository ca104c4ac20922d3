/* A stretch of compressed input in memory. Offsets and bit positions count from the start of the whole input. */
#ifndef SR_DATA_CODEC_PACKED_H
#define SR_DATA_CODEC_PACKED_H

#include "base/common.h"
#include "base/memory.h"

typedef struct {
    const uint8_t *data;
    uint64_t offset, end;
} sr_packed;

SR_INLINE const uint8_t *sr_packed_at(const sr_packed *packed, uint64_t offset) {
    return packed->data + (offset - packed->offset);
}

SR_INLINE uint64_t sr_little_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

/* At least 57 bits, from `bit` on. Past the end they are zeros. */
SR_INLINE uint64_t sr_packed_bits(const sr_packed *packed, uint64_t bit) {
    uint64_t offset = bit / 8;
    if (SR_RARELY(offset + 8 > packed->end))
        return offset < packed->end ? sr_little(sr_packed_at(packed, offset), (int)(packed->end - offset)) >> bit % 8
                                    : 0;
    return sr_little_word(sr_packed_at(packed, offset)) >> bit % 8;
}

SR_INLINE uint64_t sr_low_bits(uint64_t bits, unsigned count) {
    return bits & ((UINT64_C(1) << count) - 1);
}

#endif
