// Ragged cells along one stretch. A thread, a warp or the block takes each segment, by its length.
#ifndef SR_KERNELS_REDUCE_SEGMENTS_CUH
#define SR_KERNELS_REDUCE_SEGMENTS_CUH

#include "reduce/run.cuh"

// A round is the segments from that number on, one for each lane.
template <class V>
struct Segments {
    static constexpr uint32_t step = SR_WARP;
    uint32_t end, longest;

    struct Cursor {
        uint32_t next_round = UINT32_MAX; // whose offsets are already on their way
        uint32_t next[2] = {0, 0};
        Window<V> window;
    };

    // Rows are under 2^31, so an offset's low word is all of it.
    SR_MEMBER void load_offsets(uint32_t (&offsets)[2], uint32_t round) const {
        uint32_t segment = round + thread_number() % SR_WARP;
        const auto *words = reinterpret_cast<const uint32_t *>(run.task.offsets + segment);
        offsets[0] = segment < end ? read_only(words) : 0;
        offsets[1] = segment < end ? read_only(words + 2) : 0;
    }

    // A lane's segment. Long ones are put off, and so never fail or come again.
    struct Own {
        uint64_t begin;
        uint32_t length;
        bool active;

        SR_MEMBER Own(const Segments &all, uint32_t segment, const uint32_t (&offsets)[2], uint32_t wanted)
            : begin((uint64_t)offsets[0] * run.task.row_positions),
              active(segment < all.end && wanted >> thread_number() % SR_WARP & 1) {
            uint64_t places = (offsets[1] - offsets[0]) * run.task.row_positions;
            if (active && places > all.longest) {
                put_off(segment);
                active = false;
            }
            length = active ? (uint32_t)places : 0;
        }
    };

    // The warp takes the segment of each of the `owners` in turn, and leaves the total with that lane.
    template <bool Extended, class SpanOf>
    static SR_MEMBER void add_together(FastAccumulator<V, Extended> &fast, const Own &own, uint32_t owners,
                                       SpanOf span_of) {
        uint32_t lane = thread_number() % SR_WARP;
        SR_ROLLED
        for (; owners; owners &= owners - 1) {
            uint32_t owner = lowest_bit(owners);
            FastAccumulator<V, Extended> all;
            add_span(all, span_of(shuffle(own.begin, owner), shuffle(own.length, owner), lane, SR_WARP));
            all.share_in_warp();
            if (lane == owner)
                fast = all;
        }
    }

    // A lane adds a short segment alone.
    template <bool Extended, class SpanOf>
    static SR_MEMBER void add_segments(FastAccumulator<V, Extended> &fast, const Own &own, bool chosen,
                                       SpanOf span_of) {
        bool alone = chosen && own.length <= SR_THREAD_SEGMENT;
        add_span(fast, span_of(own.begin, alone ? own.length : 0, 0, 1));
        add_together(fast, own, warp_ballot(chosen && !alone), span_of);
    }

    template <bool Extended>
    static SR_MEMBER void add_through_window(FastAccumulator<V, Extended> &fast, const Own &own, bool pending,
                                             Window<V> &window) {
        SR_ROLLED
        for (uint32_t hidden = warp_ballot(pending && !window.shows(own.begin, own.length));;) {
            if (hidden) {
                window.move(shuffle(own.begin, lowest_bit(warp_ballot(pending))), run.task.length);
                hidden = warp_ballot(pending && !window.shows(own.begin, own.length));
            }
            bool shown = pending && window.shows(own.begin, own.length);
            add_segments(fast, own, shown, [&](uint64_t begin, uint32_t length, uint32_t lane, uint32_t team) {
                return window.span(begin, begin, length, lane, team);
            });
            if (!hidden)
                return;
            pending = pending && !shown;
        }
    }

    // Without a window, lanes would wait for memory time and again.
    static SR_MEMBER void fetch_ahead(const Own &own) {
        uint64_t element = own.begin + SR_AHEAD_BYTES / sizeof(typename V::Stored);
        if (own.active && element < run.task.length) {
            prefetch(static_cast<const typename V::Stored *>(run.task.x) + element);
            if (run.task.gather)
                prefetch(run.task.gather + element);
        }
    }

    template <bool Extended>
    SR_MEMBER uint32_t attempt(uint32_t round, uint32_t wanted, Cursor &cursor) const {
        auto in_place = [](uint64_t begin, uint32_t length, uint32_t lane, uint32_t team) {
            return VectorSpan<V>(begin, begin, length, lane, team);
        };
        uint32_t segment = round + thread_number() % SR_WARP;
        if (cursor.next_round != round)
            load_offsets(cursor.next, round);
        const Own own(*this, segment, cursor.next, wanted);
        load_offsets(cursor.next, cursor.next_round = round + step);
        if (segment + 8 * step < end && segment % 4 == 0)
            prefetch(run.task.offsets + segment + 8 * step);
        bool closes = own.active && closes_here(segment);
        FastAccumulator<V, Extended> fast;
        if constexpr (V::windowed) {
            add_through_window(fast, own, closes && Window<V>::fits(own.length), cursor.window);
            add_together(fast, own, warp_ballot(closes && !Window<V>::fits(own.length)), in_place);
        } else {
            fetch_ahead(own);
            add_segments(fast, own, closes, in_place);
        }
        return warp_ballot(closes ? !write_results(fast, segment, own.length, 0) : own.active);
    }

    SR_MEMBER void redo(uint32_t round, uint32_t wanted) const {
        uint32_t segment = round + thread_number() % SR_WARP;
        uint32_t offsets[2];
        load_offsets(offsets, round);
        const Own own(*this, segment, offsets, wanted);
        bool alone = own.active && own.length <= SR_THREAD_SEGMENT;
        reduce_in_warp<V>(1, alone, segment, 0, own.begin, own.begin + own.length);
        for (uint32_t together = warp_ballot(own.active && !alone); together; together &= together - 1) {
            uint32_t owner = lowest_bit(together);
            uint64_t begin = shuffle(own.begin, owner);
            reduce_in_warp<V>(SR_WARP, true, round + owner, 0, begin, begin + shuffle(own.length, owner));
        }
    }

    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
        take_warp_share(first, end, 1);
        const uint32_t longest = V::tuned && !V::flexible
                                     ? (uint32_t)SR_WARP_SEGMENT
                                     : SR_FLEXIBLE_MERGE_BYTES / sr_dtype_size(run.launch.spec.dtype);
        reduce_rounds<V>(Segments{end, (uint32_t)long_box_length(longest)}, first, end);
    }
};

#endif
