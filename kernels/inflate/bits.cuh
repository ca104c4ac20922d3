// Reading deflate's bits, which fill each byte from its low end.
#ifndef SR_KERNELS_INFLATE_BITS_CUH
#define SR_KERNELS_INFLATE_BITS_CUH

#include <device.cuh>

#include "data/codec/device_job.h"
#include "inflate/tuning.h"

// The 32 bits from `bit` on.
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

// Two vectors of input for each lane, in its own bank of shared memory.
using Rings = uint32_t[8][SR_WARP];

// A lane's own stretch of the input. Were each lane to load when it ran dry, nearly every step of the warp would wait
// for memory. So all load together, a vector ahead, and each then decodes what starts in its present vector.
class LaneReader {
    const Vector *vectors;
    uint32_t *ring;
    uint32_t present;
    Vector ahead;

    SR_MEMBER void put(uint32_t number, const Vector &vector) {
        SR_UNROLL
        for (uint32_t k = 0; k < 4; k++)
            ring[(number % 2 * 4 + k) * SR_WARP] = vector.word[k];
    }

  public:
    SR_MEMBER LaneReader(const uint8_t *input, Rings &rings, uint32_t bit)
        : vectors(reinterpret_cast<const Vector *>(input)), ring(&rings[0][thread_number() % SR_WARP]),
          present(bit / 128), ahead(read_only(vectors + present + 2)) {
        put(present, read_only(vectors + present));
        put(present + 1, read_only(vectors + present + 1));
    }

    // Of the present vector. Bits up to 64 past it can be peeked at.
    SR_MEMBER uint32_t end() const { return (present + 1) * 128; }

    SR_MEMBER uint32_t peek(uint32_t bit) const {
        return funnel_right(ring[bit / 32 % 8 * SR_WARP], ring[(bit / 32 + 1) % 8 * SR_WARP], bit);
    }

    SR_MEMBER void advance() {
        put(present, ahead);
        ahead = read_only(vectors + ++present + 2);
    }
};

#endif
