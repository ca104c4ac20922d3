// Plain sums of so few floats that a thread must take several cells at once to have enough loads in flight.
#ifndef SR_KERNELS_REDUCE_SHORT_SUMS_CUH
#define SR_KERNELS_REDUCE_SHORT_SUMS_CUH

#include "reduce/whole_cells.cuh"

// A round is `Bundle` rounds of `Cells`, whose lanes each have a cell of up to N elements that its load_short reads.
template <class V, class Cells, int N, int Bundle>
struct ShortSums {
    static constexpr uint32_t step = Bundle * SR_BLOCK;
    Cells cells;
    using Cursor = typename Cells::Cursor;

    static SR_MEMBER bool fit() {
        const sr_task &task = run.task;
        return run.finishes_fast && run.plain_sum && task.length <= N && !task.offsets && task.carried == 0 &&
               sr_is_dense_task(&task);
    }

    template <bool Extended>
    SR_MEMBER uint32_t attempt(uint32_t round, uint32_t wanted, [[maybe_unused]] Cursor &cursor) const {
        uint32_t failed = 0;
        if constexpr (Extended) {
            SR_ROLLED
            for (uint32_t k = 0; k < Bundle; k++)
                failed |= cells.template attempt<true>(round + k * SR_WARP, wanted, cursor);
            return failed;
        } else {
            uint32_t first = round + thread_number() % SR_WARP;
            uint32_t numbers[Bundle];
            float x[Bundle][N];
            SR_UNROLL
            for (uint32_t k = 0; k < Bundle; k++)
                numbers[k] = first + k * SR_WARP < cells.end ? first + k * SR_WARP : cells.end - 1;
            cells.load_short(x, numbers);
            SR_UNROLL
            for (uint32_t k = 0; k < Bundle; k++) {
                BoundedSum<1> sum;
                SR_UNROLL
                for (int j = 0; j < N; j++)
                    sum.add(x[k][j]);
                failed |= first + k * SR_WARP < cells.end && !write_plain_sum(sum, first + k * SR_WARP);
            }
            return warp_ballot(failed);
        }
    }

    SR_MEMBER void redo(uint32_t round, uint32_t wanted) const {
        for (uint32_t k = 0; k < Bundle; k++)
            cells.redo(round + k * SR_WARP, wanted);
    }

    SR_MEMBER void reduce(uint32_t first) const {
        reduce_rounds<V>(*this, first + thread_number() / SR_WARP * SR_WARP * Bundle, cells.end);
    }
};

#endif
