// What the decoders share.
#ifndef SR_KERNELS_DECODE_BITS_CUH
#define SR_KERNELS_DECODE_BITS_CUH

#include <device.cuh>

SR_INLINE uint32_t grid_thread() {
    return block_number() * SR_BLOCK + thread_number();
}

// The 32 bits from `bit` on, where bits fill each byte from its low end.
SR_INLINE uint32_t peek_bits(const uint8_t *input, uint32_t bit) {
    const uint32_t *words = reinterpret_cast<const uint32_t *>(input) + bit / 32;
    return funnel_right(read_only(words), read_only(words + 1), bit);
}

SR_INLINE uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

SR_INLINE uint32_t low_bits(uint32_t bits, uint32_t count) {
    return bits & ((1U << count) - 1);
}

#endif
