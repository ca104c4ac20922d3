// What the first pass of a search for streaks leaves to the others.
#ifndef SR_KERNELS_KEYS_STREAK_MARKS_CUH
#define SR_KERNELS_KEYS_STREAK_MARKS_CUH

#include "block/scan.cuh"
#include "core/plan/streak_sums.h"
#include "load/window.cuh"

constexpr uint32_t warp_rows = 32 * SR_WARP; // a word of marks for each lane

SR_INLINE sr_streak_block *blocks_of(const sr_streak_search &search) {
    return static_cast<sr_streak_block *>(search.scratch);
}

SR_INLINE uint32_t *marks_of(const sr_streak_search &search) {
    return reinterpret_cast<uint32_t *>(blocks_of(search) + SR_MOST_STREAK_BLOCKS);
}

// For sums only: the keys of the streaks that close in the `warp_rows` around a row. They borrow the offsets' room.
SR_INLINE void *closed_keys_near(const sr_streak_search &search, uint32_t row) {
    return reinterpret_cast<char *>(search.offsets) + (uint64_t)(row - row % warp_rows) * search.key_size;
}

#endif
