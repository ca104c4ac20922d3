// Plain sums of a few elements, which go from registers straight to the result and never become a cell.
#ifndef SR_KERNELS_SMALL_CUH
#define SR_KERNELS_SMALL_CUH

#include "batch.cuh"

// Whether the launch asks for nothing but the sum, as f32 or f64.
template <class V>
SR_INLINE bool sums_plainly() {
    const sr_rules &rules = run.launch.rules;
    return V::only_sums && rules.needs == SR_NEED_SUM && !rules.partial && rules.missing.high != rules.missing.high &&
           (rules.type[0] == SR_F32 || rules.type[0] == SR_F64);
}

// Writes the sum of x if it can prove it. A bracket's ends need only round to the same f32, since sums of floats
// never round to zero; its upper end, which starts from +0, has the right sign for an exact zero.
template <int N>
SR_INLINE bool write_small_sum(const float (&x)[N], uint64_t number) {
    Bracket sum;
    SR_UNROLL
    for (int j = 0; j < N; j++)
        sum.add(x[j]);
    if (run.launch.rules.type[0] == SR_F64) {
        reinterpret_cast<double *>(run.task.results)[number] = sum.up;
        return sum.exact();
    }
    float rounded = (float)sum.up;
    reinterpret_cast<float *>(run.task.results)[number] = rounded;
    return rounded == (float)sum.down && fabsf(rounded) <= FLT_MAX;
}

template <int N>
SR_INLINE bool write_small_sum(const double (&x)[N], uint64_t number) {
    sr_terms sum;
    if (!prove_pair(x, sum))
        return false;
    if (run.launch.rules.type[0] == SR_F64)
        reinterpret_cast<double *>(run.task.results)[number] = sum.term[0] + sum.term[1];
    else
        reinterpret_cast<uint32_t *>(run.task.results)[number] =
            (uint32_t)sr_round_pair(sum.term[0], sum.term[1], SR_F32);
    return true;
}

template <class V, int N>
SR_INLINE void load_small(typename V::Value (&x)[N], uint64_t at, uint64_t pitch, uint32_t count) {
    SR_UNROLL
    for (uint32_t j = 0; j < N; j++, at += pitch)
        x[j] = j < count ? V::load(run.task.x, at) : 0;
}

// One thread reduces a cell whose small sum was not proven, and writes over it.
template <class V>
SR_COLD void redo_small(uint64_t number, uint64_t base) {
    sr_cell cell;
    sr_cell_start(&cell, V::needs);
    add_carefully<V>(cell, thread_number(), base, 0, run.task.length, 1);
    sr_deliver(&run.launch, &run.task, &cell, SR_NEED_SUM, number, spill_of(thread_number()));
}

// Whether every cell of the task is a small sum along one stretch, with no carried state.
template <class V>
SR_INLINE bool all_small(uint32_t longest) {
    const sr_task &task = run.task;
    return sums_plainly<V>() && task.length <= longest && !task.offsets && task.reduced_rank == 0 &&
           task.carried == 0 && task.closed == task.outer * task.columns;
}

// Cells `first` to `end` - 1, `Cells` to a thread at a time so that enough loads are in flight.
template <class V, int N, int Cells>
SR_INLINE void reduce_small_cells(uint64_t first, uint64_t end) {
    uint32_t length = (uint32_t)run.task.length;
    uint64_t columns = run.task.columns;
    bool one_row = run.task.outer == 1, one_vector = N == V::per_vector && length == N && columns == 1;
    auto base_of = [&](uint64_t cell) {
        return one_row ? cell : cell + sr_divide(cell, columns) * columns * ((uint64_t)length - 1);
    };
    for (uint64_t number = first + thread_number(); number < end; number += Cells * SR_BLOCK) {
        typename V::Value x[Cells][N];
        SR_UNROLL
        for (int c = 0; c < Cells; c++) {
            uint64_t cell = sr_min(number + c * SR_BLOCK, end - 1);
            if (one_vector) {
                Vector vector = read_only(static_cast<const Vector *>(run.task.x) + cell);
                SR_UNROLL
                for (int j = 0; j < N; j++)
                    x[c][j] = V::element(vector, j % V::per_vector);
            } else {
                load_small<V>(x[c], base_of(cell), columns, length);
            }
        }
        uint32_t failed = 0;
        SR_UNROLL
        for (int c = 0; c < Cells; c++)
            if (number + c * SR_BLOCK < end && !write_small_sum(x[c], number + c * SR_BLOCK))
                failed |= 1U << c;
        for (; failed; failed &= failed - 1) {
            uint64_t cell = number + lowest_bit(failed) * SR_BLOCK;
            redo_small<V>(cell, base_of(cell));
        }
    }
}

#endif
