// Any geometry: columns, middle axes, and segments whose rows are vectors.
#ifndef SR_KERNELS_REDUCE_COLUMNS_CUH
#define SR_KERNELS_REDUCE_COLUMNS_CUH

#include "reduce/rows.cuh"

// A round is the cells from that number on, one for each lane, whichever boxes they belong to.
template <class V>
struct Columns {
    static constexpr uint32_t step = SR_BLOCK;
    static constexpr bool prefetches = V::flexible || V::per_vector > 4;
    uint32_t end;
    uint64_t longest;
    struct Cursor {};

    // A lane's cell. Those of long boxes are put off, and so never fail or come again.
    struct Own {
        uint32_t number;
        uint64_t outer = 0, column, begin = 0, length = run.task.length;
        bool active;

        SR_MEMBER Own(const Columns &all, uint32_t round, uint32_t wanted)
            : number(round + thread_number() % SR_WARP), column(number) {
            const sr_task &task = run.task;
            active = number < all.end && wanted >> thread_number() % SR_WARP & 1;
            if (!active || (task.outer == 1 && !task.offsets))
                return;
            uint64_t row = outer = sr_divide(number, task.columns);
            column -= row * task.columns;
            if (!task.offsets)
                return;
            uint64_t segment = sr_divide(row, task.outer);
            outer -= segment * task.outer;
            begin = sr_segment_start(&task, segment);
            length = sr_segment_start(&task, segment + 1) - begin;
            active = length <= all.longest;
            if (!active && column % task.width == 0)
                put_off(row * task.tiles + column / task.width);
        }

        // The element at position 0, in a task with no dims.
        SR_MEMBER uint64_t base() const {
            return run.task.lead + outer * run.outer_stride + sr_column_offset(&run.task, column);
        }
    };

    // A short column has too few loads in flight. Neighbouring lanes share the rows of their cells.
    static SR_MEMBER void fetch_ahead([[maybe_unused]] const Own &own) {
        if constexpr (prefetches) {
            constexpr uint32_t sharers = V::per_vector * 2; // whose elements make a sector
            const sr_task &task = run.task;
            const auto *first = static_cast<const typename V::Stored *>(task.x) + own.base();
            SR_ROLLED
            for (uint32_t row = thread_number() % sharers; own.active && row < task.length; row += sharers)
                prefetch(first + row * sr_position_stride(&task));
        }
    }

    template <bool Extended>
    SR_MEMBER uint32_t attempt(uint32_t round, uint32_t wanted, Cursor &) const {
        const sr_task &task = run.task;
        const Own own(*this, round, wanted);
        bool closes = own.active && closes_here(own.number);
        if (prefetches && !task.offsets && task.length <= SR_THREAD_SEGMENT)
            fetch_ahead(Own(*this, round + 2 * step, SR_ALL_LANES));
        StridedSpan<V> span(own.base() + own.begin * sr_position_stride(&task), own.begin,
                            closes ? (uint32_t)own.length : 0, 0, 1);
        return warp_ballot(fails_fast<V, Extended>(span, 1, closes, own.number, span.stop) || own.active != closes);
    }

    template <int Bundle>
    SR_MEMBER void load_short(float (&x)[Bundle][8], const uint32_t (&cell)[Bundle]) const {
        auto columns = (uint32_t)run.task.columns, length = (uint32_t)run.task.length;
        const float *first[Bundle];
        SR_UNROLL
        for (int k = 0; k < Bundle; k++)
            first[k] = static_cast<const float *>(run.task.x) + cell[k] +
                       (cell[k] < columns ? 0 : (uint64_t)(cell[k] / columns * columns) * (length - 1));
        SR_UNROLL
        for (uint32_t j = 0; j < 8; j++) {
            SR_UNROLL
            for (int k = 0; k < Bundle; k++)
                x[k][j] = j < length ? read_only(first[k] + (uint64_t)j * columns) : 0;
        }
    }

    SR_MEMBER void redo(uint32_t round, uint32_t wanted) const {
        const Own own(*this, round, wanted);
        reduce_in_warp<V>(1, own.active, own.number,
                          sr_outer_offset(&run.task, own.outer) + sr_column_offset(&run.task, own.column), own.begin,
                          own.begin + own.length);
    }

    // The block takes a box once that gives each of its threads a tile of loads or so.
    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
        uint64_t longest = (uint64_t)SR_BLOCK / run.task.width * SR_THREAD_SEGMENT;
        if (V::full) // its exact cells cost more to merge and deliver
            longest *= run.task.width >= SR_WARP && (uint64_t)(end - first) * run.task.width >= SR_BLOCK
                           ? SR_STINT_BATCHES
                           : SR_FULL_PATIENCE;
        if ((!run.task.offsets && run.task.length > longest) || run.skips_stretches) {
            for (uint64_t box = first; box < end; box++)
                reduce_whole_box<V, StridedSpan<V, true>>(box);
            return;
        }
        if constexpr (V::tuned) {
            if (run.task.position_gap && run.task.columns == 1) { // rows with a step
                const auto lanes = (uint32_t)sr_min(run.task.lanes, SR_WARP);
                take_warp_share(first, end, SR_WARP / lanes);
                return reduce_rounds<V>(Rows<V, StridedSpan<V>>{end, SR_WARP / lanes, lanes}, first, end);
            }
        }
        sr_box last = sr_box_of(&run.task, end - 1);
        Columns columns = {(uint32_t)last.cell + last.width, long_box_length(longest)};
        first = (uint32_t)sr_box_of(&run.task, first).cell;
        if constexpr (V::only_sums && V::dtype == SR_F32) {
            using Short = ShortSums<V, Columns, 8, 3>; /* nvcc 12.0 and earlier cannot parse it in place */
            if (Short::fit())
                return Short{columns}.reduce(first);
        }
        reduce_rounds<V>(columns, first + thread_number() / SR_WARP * SR_WARP, columns.end);
    }
};

#endif
