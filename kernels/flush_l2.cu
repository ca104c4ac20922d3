// Reads a buffer that is larger than the cache, so that a repeat finds none of its input there.
#include "flush_l2.h"

#include <device.cuh>

SR_KERNEL(flush_l2, SR_FLUSH_BLOCKS)(sr_l2_flush l2_flush) {
    const auto *vectors = static_cast<const Vector *>(l2_flush.buffer);
    uint32_t all = 0;
    for (uint64_t at = (uint64_t)block_number() * SR_BLOCK + thread_number(); at < l2_flush.size / sizeof(Vector);
         at += (uint64_t)block_count() * SR_BLOCK)
        all |= read_only(vectors + at).word[0];
    if (all) // never, as the buffer is zeroed; but the compiler must keep the loads
        *static_cast<uint32_t *>(l2_flush.buffer) = 0;
}
