// Equal cells along the last axis: whole arrays, long rows and short rows.
#ifndef SR_KERNELS_REDUCE_ROWS_CUH
#define SR_KERNELS_REDUCE_ROWS_CUH

#include "reduce/run.cuh"
#include "reduce/short_sums.cuh"

// A round is the rows from that number on, one for each team of the warp.
template <class V, class Span>
struct Rows {
    uint32_t end;
    uint32_t step, lanes;
    using Cursor = Window<V>;

    SR_MEMBER uint32_t row_of(uint32_t round) const { return round + (thread_number() % SR_WARP >> lowest_bit(lanes)); }

    SR_MEMBER bool is_active(uint32_t row, uint32_t wanted) const {
        return row < end && wanted >> (thread_number() % SR_WARP & ~(lanes - 1)) & 1;
    }

    template <bool Extended>
    SR_MEMBER uint32_t attempt(uint32_t round, uint32_t wanted, [[maybe_unused]] Cursor &window) const {
        auto length = (uint32_t)run.task.length;
        uint32_t row = row_of(round), lane = thread_number() & (lanes - 1);
        constexpr bool windowed = std::is_same_v<Span, WindowSpan<V>>;
        const auto pitch = (std::conditional_t<windowed, uint32_t, uint64_t>)run.outer_stride;
        const uint64_t lead = run.task.lead, at = lead + (uint64_t)row * pitch;
        bool active = is_active(row, wanted);
        if constexpr (windowed) {
            uint64_t begin = lead + (uint64_t)round * pitch;
            if (!window.shows(begin, ((end - round < step ? end - round : step) - 1) * pitch + length))
                window.move(begin, lead + (uint64_t)(end - 1) * pitch + length);
            return warp_ballot(fails_fast<V, Extended>(window.span(at, 0, active ? length : 0, lane, lanes), lanes,
                                                       active, row, length));
        } else {
            Span span(at, 0, active ? length : 0, lane, lanes);
            return warp_ballot(fails_fast<V, Extended>(span, lanes, active, row, length));
        }
    }

    template <int Bundle>
    SR_MEMBER void load_short(float (&x)[Bundle][4], const uint32_t (&row)[Bundle]) const {
        uint64_t length = run.task.length;
        if (length < 4) {
            SR_UNROLL
            for (uint32_t j = 0; j < 4 * Bundle; j++)
                x[j / 4][j % 4] = j % 4 < length ? V::load(run.task.x, row[j / 4] * length + j % 4) : 0;
            return;
        }
        Vector vectors[Bundle];
        SR_UNROLL
        for (int k = 0; k < Bundle; k++)
            vectors[k] = read_only(static_cast<const Vector *>(run.task.x) + row[k]);
        SR_UNROLL
        for (int j = 0; j < 4 * Bundle; j++)
            x[j / 4][j % 4] = V::element(vectors[j / 4], j % 4);
    }

    SR_MEMBER void redo(uint32_t round, uint32_t wanted) const {
        uint32_t row = row_of(round);
        reduce_in_warp<V>(lanes, is_active(row, wanted), row, sr_outer_offset(&run.task, row), 0, run.task.length);
    }
};

template <class V>
struct WholeRows {
    // Whether a round of so many rows fits the window, which shows what lies between them too.
    static SR_MEMBER bool suits_window(uint32_t rows) {
        const uint64_t length = run.task.length, pitch = run.outer_stride;
        const auto places = (uint32_t)((rows - 1) * pitch + length);
        if (pitch > 2 * (length + V::per_vector))
            return false;
        return (pitch | run.task.lead) % V::per_vector ? Window<V>::fits(places) : places <= Window<V>::room;
    }

    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
        uint32_t lanes = run.task.lanes;
        uint64_t length = run.task.length;
        if constexpr (V::only_sums && V::dtype == SR_F32) {
            using Short =
                ShortSums<V, Rows<V, VectorSpan<V>>, 4, 4>; /* nvcc 12.0 and earlier cannot parse it in place */
            if (Short::fit())
                return Short{{end, SR_BLOCK, 1}}.reduce(first);
        }
        if (lanes > SR_WARP || length > longest_span / SR_BLOCK ||
            (V::tuned && !run.finishes_fast && length >= (end - first > 2 ? SR_BLOCK_ROW : SR_BLOCK))) {
            for (uint32_t row = first; row < end; row++)
                reduce_whole_box<V, VectorSpan<V>>(row);
            return;
        }
        uint32_t step = SR_WARP / lanes;
        take_warp_share(first, end, step);
        if constexpr (V::windowed)
            if (suits_window(step))
                return reduce_rounds<V>(Rows<V, WindowSpan<V>>{end, step, lanes}, first, end);
        reduce_rounds<V>(Rows<V, VectorSpan<V>>{end, step, lanes}, first, end);
    }
};

#endif
