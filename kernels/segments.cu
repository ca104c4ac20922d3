// Ragged cells along one stretch. A thread, a warp or the block takes each segment, by its length.
#include "last_arrival.cuh"

namespace {

// A round is the segments from that number on, one for each of the warp's first `group` lanes.
template <class V>
struct Segments {
    uint32_t end;
    uint32_t step, group, longest;
    uint32_t next_round = UINT32_MAX; // whose offsets are already on their way
    uint32_t next[2] = {0, 0};

    SR_MEMBER bool holds(uint32_t segment) const { return thread_number() % SR_WARP < group && segment < end; }

    // Rows are under 2^31, so an offset's low word is all of it.
    SR_MEMBER void load_offsets(uint32_t (&offsets)[2], uint32_t round) const {
        uint32_t segment = round + thread_number() % SR_WARP;
        const auto *words = reinterpret_cast<const uint32_t *>(run.task.offsets + segment);
        offsets[0] = holds(segment) ? read_only(words) : 0;
        offsets[1] = holds(segment) ? read_only(words + 2) : 0;
    }

    // A lane's segment. Long ones are put off, and so never fail or come again.
    struct Own {
        uint64_t begin;
        uint32_t length;
        bool active;

        SR_MEMBER Own(const Segments &all, uint32_t segment, const uint32_t (&offsets)[2], uint32_t wanted)
            : begin((uint64_t)offsets[0] * run.task.row_positions),
              active(all.holds(segment) && wanted >> thread_number() % SR_WARP & 1) {
            uint64_t places = (offsets[1] - offsets[0]) * run.task.row_positions;
            if (active && places > all.longest) {
                put_off(segment);
                active = false;
            }
            length = active ? (uint32_t)places : 0;
        }
    };

    SR_MEMBER void fetch(uint64_t element) const {
        prefetch(static_cast<const typename V::Stored *>(run.task.x) + element);
        if (V::needs & SR_NEED_DOT && run.task.gather)
            prefetch(run.task.gather + element);
    }

    // The lanes first take their short segments alone, and then the others together, one after another. Either way they
    // would wait for memory time and again, so what comes next is fetched ahead.
    template <bool Sturdy>
    SR_MEMBER uint32_t attempt(uint32_t round, uint32_t wanted) {
        constexpr uint32_t size = sizeof(typename V::Stored), line = 128 / size;
        uint32_t lane = thread_number() % SR_WARP;
        if (next_round != round)
            load_offsets(next, round);
        const Own own(*this, round + lane, next, wanted);
        load_offsets(next, next_round = round + step);
        bool closes = closes_here(round + lane), alone = own.active && closes && own.length <= SR_THREAD_SEGMENT;
        uint32_t failed = votes(own.active && !closes), together = votes(own.active && closes && !alone);
        if (round + lane + 4 * step < end && lane % 16 == 0)
            prefetch(run.task.offsets + round + lane + 4 * step);
        if (alone && own.begin + SR_AHEAD_BYTES / size < run.task.length)
            fetch(own.begin + SR_AHEAD_BYTES / size);
        SR_ROLLED
        for (uint32_t rest = count_bits(together) <= 4 ? together : 0; rest; rest &= rest - 1) {
            uint64_t begin = from_lane(own.begin, lowest_bit(rest));
            uint32_t length = from_lane(own.length, lowest_bit(rest));
            SR_ROLLED
            for (uint32_t place = lane * line; place < length; place += SR_WARP * line)
                fetch(begin + place);
        }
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

    SR_MEMBER void redo(uint32_t round, uint32_t wanted) const {
        uint32_t segment = round + thread_number() % SR_WARP;
        uint32_t offsets[2];
        load_offsets(offsets, round);
        const Own own(*this, segment, offsets, wanted);
        bool alone = own.active && own.length <= SR_THREAD_SEGMENT;
        reduce_in_warp<V>(1, alone, segment, 0, own.begin, own.begin + own.length);
        for (uint32_t together = votes(own.active && !alone); together; together &= together - 1) {
            uint32_t owner = lowest_bit(together);
            uint64_t begin = from_lane(own.begin, owner);
            reduce_in_warp<V>(SR_WARP, true, round + owner, 0, begin, begin + from_lane(own.length, owner));
        }
    }

    // Groups are small enough that each warp gets several.
    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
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
