// Ragged cells along one stretch. A thread, a warp or the block takes each segment, by its length.
#include "last_arrival.cuh"

namespace {

// A round is the segments from that number on, one for each of the warp's first `group` lanes.
template <class V>
struct Segments {
    uint64_t end;
    uint32_t step, group, longest;

    // A lane's segment. Long ones are put off, and so never fail or come again.
    struct Own {
        uint64_t begin = 0;
        uint32_t length = 0;
        bool active;

        SR_MEMBER Own(const Segments &all, uint64_t segment, uint32_t wanted) {
            uint32_t lane = thread_number() % SR_WARP;
            active = lane < all.group && segment < all.end && wanted >> lane & 1;
            if (!active)
                return;
            begin = (uint64_t)read_only(run.task.offsets + segment) * run.task.row_positions;
            uint64_t places = (uint64_t)read_only(run.task.offsets + segment + 1) * run.task.row_positions - begin;
            active = places <= all.longest;
            length = active ? (uint32_t)places : 0;
            if (!active)
                put_off(segment);
        }
    };

    // Short segments give each thread too few loads to cover the latency of memory, so they are fetched ahead.
    SR_MEMBER void fetch_ahead(uint64_t segment, uint64_t begin) const {
        const sr_task &task = run.task;
        uint64_t ahead = begin + SR_AHEAD_BYTES / sizeof(typename V::Stored);
        if (segment + 2 * step < end)
            prefetch(task.offsets + segment + 2 * step);
        if (ahead < task.length) {
            prefetch(static_cast<const typename V::Stored *>(task.x) + ahead);
            if (V::needs & SR_NEED_DOT && task.gather)
                prefetch(task.gather + ahead);
        }
    }

    // The lanes first take their short segments alone, and then the others together, one after another.
    template <bool Sturdy>
    SR_MEMBER uint32_t attempt(uint64_t round, uint32_t wanted) const {
        uint32_t lane = thread_number() % SR_WARP;
        const Own own(*this, round + lane, wanted);
        bool closes = round + lane >= run.task.carried && round + lane < run.task.closed;
        bool alone = own.active && closes && own.length <= SR_THREAD_SEGMENT;
        uint32_t failed = votes(own.active && !closes), together = votes(own.active && closes && !alone);
        if (alone)
            fetch_ahead(round + lane, own.begin);
        VectorSpan<V> span(own.begin, own.begin, alone ? own.length : 0, 0, 1);
        failed |= votes(fails_quickly<V, Sturdy>(span, 1, alone, round + lane, own.length));
        SR_ROLLED
        for (; together; together &= together - 1) {
            uint32_t owner = lowest_bit(together), length = from_lane(own.length, owner);
            uint64_t begin = from_lane(own.begin, owner);
            span = VectorSpan<V>(begin, begin, length, lane, SR_WARP);
            failed |= votes(fails_quickly<V, Sturdy>(span, SR_WARP, true, round + owner, length)) << owner;
        }
        return failed;
    }

    SR_MEMBER void redo(uint64_t round, uint32_t wanted) const {
        uint64_t segment = round + thread_number() % SR_WARP;
        const Own own(*this, segment, wanted);
        bool alone = own.active && own.length <= SR_THREAD_SEGMENT;
        reduce_in_warp<V>(1, alone, segment, 0, own.begin, own.begin + own.length);
        for (uint32_t together = votes(own.active && !alone); together; together &= together - 1) {
            uint32_t owner = lowest_bit(together);
            uint64_t begin = from_lane(own.begin, owner);
            reduce_in_warp<V>(SR_WARP, true, round + owner, 0, begin, begin + from_lane(own.length, owner));
        }
    }

    // Groups are small enough that each warp gets several.
    static SR_MEMBER void reduce(uint64_t first, uint64_t end) {
        constexpr uint32_t warps = SR_BLOCK / SR_WARP;
        auto group = (uint32_t)sr_min(SR_WARP, (end - first) / (8 * warps) + 1);
        Segments segments = {end, group * warps, group, (uint32_t)long_box_length(SR_WARP_SEGMENT)};
        reduce_rounds<V>(segments, first + thread_number() / SR_WARP * group, end);
    }
};

} // namespace

#define SR_DEFINE(name, dtype, needs, blocks)                                                                          \
    SR_KERNEL(name, blocks)(sr_launch launch) {                                                                        \
        reduce_run<Variant<dtype, needs>, VectorSpan, Segments<Variant<dtype, needs>>>(launch);                        \
    }
SR_SEGMENT_KERNELS(SR_DEFINE)
