// SR_SHAPE_SHORT: a thread takes each cell. Finishing costs more than reading here, and waits on itself, so this kernel
// is small enough for many threads to be resident.
#ifndef SR_KERNELS_REDUCE_SHORT_CELLS_CUH
#define SR_KERNELS_REDUCE_SHORT_CELLS_CUH

#include "accumulate/short_cell.cuh"
#include "load/dtype_class.h"
#include "reduce/run.cuh"

struct ShortCells {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    Divider by_columns;
    uint64_t outer_stride;
    uint32_t size; // of an element

    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
        const sr_box last = sr_box_of(&run.task, end - 1);
        const ShortCells cells = {Divider::by(run.task.columns), sr_outer_stride(&run.task),
                                  sr_dtype_size(run.launch.spec.dtype)};
        first = (uint32_t)sr_box_of(&run.task, first).cell + thread_number();
        end = (uint32_t)last.cell + last.width;
        SR_ROLLED
        for (uint32_t cell = first; cell < end; cell += SR_BLOCK) {
            cell = run.task.length <= SR_FEW_ELEMENTS / 2 ? finish_cells<SR_FEW_ELEMENTS / 2>(cells, cell, end)
                                                          : finish_cells<SR_FEW_ELEMENTS>(cells, cell, end);
            if (cell < end)
                reduce_exactly(cell, cells.start_of(cell));
        }
    }

  private:
    SR_MEMBER uint64_t start_of(uint32_t cell) const {
        const uint32_t outer = by_columns.quotient(cell), column = cell - outer * (uint32_t)run.task.columns;
        return run.task.lead + outer * outer_stride + sr_column_offset(&run.task, column);
    }

    // Neighbouring lanes share the rows of their cells.
    SR_MEMBER void fetch_ahead(uint32_t cell) const {
        const uint32_t row = thread_number() % SR_FEW_ELEMENTS;
        const uint64_t byte =
            (start_of(cell) + (row < run.task.length ? row : 0) * sr_position_stride(&run.task)) * size;
        prefetch(static_cast<const char *>(run.task.x) + byte);
        if (SR_FULL_CELL)
            prefetch(static_cast<const char *>(run.task.y) + byte);
    }

    template <sr_dtype Class, int N>
    static SR_MEMBER void load_as(ShortCell<N> &cell, uint64_t start) {
        using Loader = ClassLoader<Class>;
        const auto length = (uint32_t)run.task.length;
        const uint64_t stride = sr_position_stride(&run.task);
        typename Loader::Bits bits[1 + SR_FULL_CELL][N];
        SR_UNROLL
        for (int k = 0; k <= SR_FULL_CELL; k++) {
            const auto *first = static_cast<const typename Loader::Stored *>(k ? run.task.y : run.task.x) + start;
            cell.each([&](uint32_t j) { bits[k][j] = j < length ? read_only(first + j * stride) : 0; });
        }
        Loader::template visit<(1 + SR_FULL_CELL) * N>([&](int i) { return bits[i / N][i % N]; },
                                                       [&](const auto &values) {
                                                           cell.each([&](int j) { cell.x[j] = values[j]; });
                                                           if constexpr (SR_FULL_CELL)
                                                               cell.each([&](int j) { cell.other[j] = values[N + j]; });
                                                       });
        cell.live = (1U << length) - 1;
    }

    template <int N>
    static SR_MEMBER void load(ShortCell<N> &cell, uint64_t start) {
        const sr_dtype dtype = run.launch.spec.dtype;
        if (dtype == SR_F32)
            load_as<SR_F32>(cell, start);
        else if (dtype == SR_F64)
            load_as<SR_F64>(cell, start);
        else if (sr_dtype_class(dtype) == SR_BF16)
            load_as<SR_BF16>(cell, start);
        else if (sr_dtype_class(dtype) == SR_I32)
            load_as<SR_I32>(cell, start);
        else
            load_as<SR_U8>(cell, start);
    }

    // False if the cell must take the exact path.
    template <int N>
    static SR_MEMBER bool choose(ShortCell<N> &cell) {
#if SR_FULL_CELL
        bool usual = plan.is_usable && !(plan.needs & tests);
        uint32_t differing = 0;
        if (plan.needs & (drops_missing | minds_missing_other))
            cell.each([&](int j) {
                usual &=
                    !(cell.live >> j & 1) | ((cell.x[j] != plan.x.missing) & (cell.other[j] != plan.other.missing));
            });
        return usual && cell.are_ordinary(cell.x) && cell.are_ordinary(cell.other) &&
               (!(plan.needs & tolerates) || count_differing(cell, plan.needs, differing));
#else
        if (!has_missing() && cell.are_ordinary(cell.x))
            return true;
        cell.drop_nans(run.launch.spec.missing.high);
        report_nans(cell.dropped);
        return cell.are_ordinary(cell.x);
#endif
    }

    // Gives the first cell that it could not finish.
    template <int N>
    SR_COLD uint32_t finish_cells(ShortCells cells, uint32_t number, uint32_t end) {
        SR_ROLLED
        for (; number < end; number += SR_BLOCK) {
            ShortCell<N> cell;
            if (number + SR_SHORT_AHEAD < end)
                cells.fetch_ahead(number + SR_SHORT_AHEAD);
            load(cell, cells.start_of(number));
            if (!choose(cell) || !write_ops(cell, number))
                break;
        }
        return number;
    }

    SR_COLD void reduce_exactly(uint32_t number, uint64_t start) {
        sr_cell cell;
        sr_cell_start(&cell, V::held());
        add_each<V>(&cell, thread_number(), start, 0, run.task.length, 1);
        cell.count[SR_ELEMENTS] = run.task.length;
        deliver<V>(&cell, number, thread_number());
    }
};

SR_INLINE void reduce_short_cells(const sr_launch &launch) {
    ClassLoader<SR_U8>::prepare(launch.spec.dtype);
    reduce_run<ShortCells::V, void, ShortCells>(launch);
}

#endif
