// zstd's streams of codes, which are read from their last bit down to their first.
#ifndef SR_KERNELS_LZ_BACKWARD_CUH
#define SR_KERNELS_LZ_BACKWARD_CUH

#include "data/codec/lz/job.h"
#include "decode/bits.cuh"
#include "lz/tuning.h"

SR_INLINE uint32_t width_of(uint32_t value) {
    return (uint32_t)sr_bit_length(value);
}

// The bit of the mark that ends a stream of bytes `first` to `end`, or -1 if there is none.
SR_INLINE int32_t end_mark(const uint8_t *input, uint32_t first, uint32_t end) {
    uint32_t last = first < end ? read_only(input + end - 1) : 0;
    return last ? (int32_t)(8 * (end - 1) + width_of(last) - 1) : -1;
}

// One lane's stream, through a ring in shared memory. The lane works in rounds that use at most RoundBits below `at`,
// and the next round's bits are on their way meanwhile. Any bit may be peeked at, but others have no meaning.
template <uint32_t Vectors, int32_t RoundBits>
class BackwardStream {
    static_assert(2 * RoundBits / 128 + 2 <= Vectors, "the ring holds two rounds");
    const Vector *input;
    Vector *ring;
    uint32_t lowest; // vector that has been asked for

    SR_MEMBER void request() {
        SR_ROLLED
        for (uint32_t wanted = at > 2 * RoundBits ? (uint32_t)(at - 2 * RoundBits) / 128 : 0; lowest > wanted;) {
            lowest--;
            start_copy(ring + lowest % Vectors, input + lowest);
        }
    }

  public:
    int32_t at; // the bits below it are unread

    SR_MEMBER BackwardStream(const uint8_t *bytes, Vector (&own)[Vectors], int32_t mark)
        : input(reinterpret_cast<const Vector *>(bytes)), ring(own), lowest((uint32_t)mark / 128 + 1), at(mark) {
        request();
    }

    SR_MEMBER void start_round() {
        finish_copies();
        request();
    }

    // The 32 bits from `bit` on.
    SR_MEMBER uint32_t peek(int32_t bit) const {
        const uint32_t *words = reinterpret_cast<const uint32_t *>(ring);
        uint32_t word = (uint32_t)bit / 32;
        return funnel_right(words[word % (4 * Vectors)], words[(word + 1) % (4 * Vectors)], (uint32_t)bit);
    }

    // Whether just the bits down to byte `first` were read.
    SR_MEMBER bool ends_at(uint32_t first) const {
        finish_copies();
        return at == (int32_t)(8 * first);
    }
};

#endif
