// A warp's own shared memory, as a window on an array. The warp fills it with whole cache lines, all in flight at once,
// and its lanes then read whatever stretches they like. Read in place, those would touch a line for each lane.
#ifndef SR_KERNELS_LOAD_WINDOW_CUH
#define SR_KERNELS_LOAD_WINDOW_CUH

#include <device.cuh>

constexpr uint32_t window_vectors = SR_WINDOW_BYTES / sizeof(Vector);

// Bins borrow it too, so it holds nothing once the loop that filled it has ended.
SR_INLINE Vector *warp_room() {
    // Off a cache line, short rows lose a fifth of their speed.
    alignas(128) static SR_SHARED Vector room[SR_BLOCK / SR_WARP][window_vectors];
    return room[thread_number() / SR_WARP];
}

// Permuted within each line, so that lanes which are 1, 2, 4 or 8 vectors apart read different banks.
SR_INLINE Vector &window_vector(uint32_t number) {
    return warp_room()[number ^ (number >> 3 & 7)];
}

// Fills it from vector `first` up to `vectors`. The whole warp calls it.
SR_INLINE void fill_window(const void *from, uint32_t first, uint32_t vectors) {
    uint32_t lane = thread_number() % SR_WARP;
    const Vector *own = static_cast<const Vector *>(from) + lane;
    sync_warp();
    if (vectors - first == window_vectors) {
        SR_UNROLL
        for (uint32_t k = 0; k < window_vectors; k += SR_WARP) // the permutation repeats every 64
            start_copy(&window_vector(k % 64 + lane) + k / 64 * 64, own + k);
    } else {
        SR_ROLLED
        for (uint32_t k = first; k + lane < vectors; k += SR_WARP)
            start_copy(&window_vector(k + lane), own + k);
    }
    finish_copies();
    sync_warp();
}

#endif
