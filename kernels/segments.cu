// Ragged cells along one stretch. A thread, a warp or the block takes each segment, by its length.
#include "last_arrival.cuh"
#include "small.cuh"

namespace {

template <class V>
struct Segments {
    using Walk = VectorWalk<V>;

    // Short segments give each thread too few loads to cover the latency of memory, so they are fetched ahead.
    static SR_MEMBER void fetch_ahead(uint64_t segment, uint64_t begin) {
        constexpr uint64_t elements = SR_AHEAD_BYTES / sizeof(typename V::Stored), segments = 2 * SR_BLOCK;
        const sr_task &task = run.task;
        if (segment + segments < task.segments)
            prefetch(task.offsets + segment + segments);
        if (V::tuned && begin + elements < task.length)
            prefetch(static_cast<const typename V::Stored *>(task.x) + begin + elements);
    }

    static SR_MEMBER bool sum_small(uint64_t segment, uint64_t begin, uint64_t length) {
        if constexpr (V::only_sums) {
            if (length <= SR_SMALL_CELL && segment >= run.task.carried && segment < run.task.closed) {
                typename V::Value x[SR_SMALL_CELL];
                load_small<V>(x, begin, 1, (uint32_t)length);
                return write_small_sum(x, segment);
            }
        }
        return false;
    }

    // Each lane brings one segment, if it is `waiting`.
    static SR_MEMBER void reduce_group(bool waiting, bool plain, uint64_t segment, uint64_t longest) {
        uint64_t begin = 0, end = 0;
        if (waiting) {
            begin = (uint64_t)read_only(run.task.offsets + segment) * run.task.row_positions;
            end = (uint64_t)read_only(run.task.offsets + segment + 1) * run.task.row_positions;
            if (end - begin <= SR_THREAD_SEGMENT)
                fetch_ahead(segment, begin);
        }
        if (end - begin > longest) {
            put_off(segment);
            waiting = false;
        }
        if (plain && !votes(waiting && end - begin > SR_SMALL_CELL && end - begin <= SR_THREAD_SEGMENT))
            waiting = waiting && !sum_small(segment, begin, end - begin);
        bool alone = waiting && end - begin <= SR_THREAD_SEGMENT;
        uint32_t together = votes(waiting && !alone);
        if (votes(alone))
            reduce_in_warp<V>(1, alone, segment, 0, begin, end);
        for (; together; together &= together - 1) {
            uint32_t lane = lowest_bit(together);
            reduce_in_warp<V>(SR_WARP, true, from_lane(segment, lane), 0, from_lane(begin, lane), from_lane(end, lane));
        }
    }

    // Warps take groups of segments as they come free, small enough that there are some for each.
    static SR_MEMBER void reduce_whole(uint64_t first, uint64_t end) {
        uint32_t lane = thread_number() % SR_WARP, count = (uint32_t)(end - first);
        uint32_t group = (uint32_t)sr_min(SR_WARP, count / (8 * SR_BLOCK / SR_WARP) + 1);
        uint64_t longest = long_box_length(SR_WARP_SEGMENT);
        bool plain = sums_plainly<V>();
        for (;;) {
            uint32_t taken = from_lane(lane == 0 ? fetch_add(&run.next_box, group) : 0, 0);
            if (taken >= count)
                return;
            reduce_group(lane < group && taken + lane < count, plain, first + taken + lane, longest);
        }
    }
};

} // namespace

#define SR_DEFINE(name, dtype, needs, blocks)                                                                          \
    SR_KERNEL(name, blocks)(sr_launch launch) {                                                                        \
        reduce_run<Variant<dtype, needs>, Segments>(launch);                                                           \
    }
SR_SEGMENT_KERNELS(SR_DEFINE)
