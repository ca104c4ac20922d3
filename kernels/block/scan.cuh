// Exclusive scans over a warp and over the block, with any associative operation.
#ifndef SR_KERNELS_BLOCK_SCAN_CUH
#define SR_KERNELS_BLOCK_SCAN_CUH

#include <device.cuh>
#include <type_traits>

template <class T>
struct Scanned {
    T before, total;
};

struct Add {
    SR_MEMBER uint32_t operator()(uint32_t a, uint32_t b) const { return a + b; }
};

struct Larger {
    SR_MEMBER int32_t operator()(int32_t a, int32_t b) const { return a > b ? a : b; }
};

template <class T, class Join>
SR_INLINE Scanned<T> scan_warp(T value, T none, Join join) {
    uint32_t lane = thread_number() % SR_WARP;
    SR_UNROLL
    for (uint32_t distance = 1; distance < SR_WARP; distance *= 2) {
        T below = shuffle_up(value, distance);
        if (lane >= distance)
            value = join(below, value);
    }
    T before = shuffle_up(value, 1);
    return {lane ? before : none, shuffle(value, SR_WARP - 1)};
}

template <class T, class Join>
SR_INLINE Scanned<T> scan_block(T value, T none, Join join) {
    static SR_SHARED T warp_total[SR_BLOCK / SR_WARP];
    Scanned<T> own = scan_warp(value, none, join), result = {none, none};
    uint32_t warp = thread_number() / SR_WARP;
    if (thread_number() % SR_WARP == 0)
        warp_total[warp] = own.total;
    sync_block();
    SR_UNROLL
    for (uint32_t w = 0; w < SR_BLOCK / SR_WARP; w++) {
        if (w == warp)
            result.before = join(result.total, own.before);
        result.total = join(result.total, warp_total[w]);
    }
    sync_block();
    return result;
}

// A block's share of `count` items: whole tiles, in one contiguous stretch.
struct Stretch {
    uint32_t begin, end;

    SR_MEMBER Stretch(uint64_t count, uint32_t tile) {
        uint64_t tiles = (count + tile - 1) / tile;
        begin = (uint32_t)(tiles * block_number() / block_count() * tile);
        end = (uint32_t)sr_min(count, tiles * (block_number() + 1) / block_count() * tile);
    }
};

#endif
