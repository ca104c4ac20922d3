// Reading deflate's bits, which fill each byte from its low end.
#ifndef SR_KERNELS_INFLATE_BITS_CUH
#define SR_KERNELS_INFLATE_BITS_CUH

#include "data/codec/device_job.h"
#include "decode/bits.cuh"
#include "inflate/tuning.h"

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
