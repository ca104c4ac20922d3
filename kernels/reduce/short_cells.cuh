// SR_SHAPE_SHORT: a thread takes each cell. Finishing costs more than reading here, and waits on itself, so this kernel
// is small enough for many threads to be resident.
#ifndef SR_KERNELS_REDUCE_SHORT_CELLS_CUH
#define SR_KERNELS_REDUCE_SHORT_CELLS_CUH

#include "accumulate/short_cell.cuh"
#include "load/dtype_class.h"
#include "reduce/run.cuh"
#include "reduce/short_bundles.cuh"

struct ShortCells {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;

    static SR_MEMBER void reduce(uint32_t first, uint32_t end) {
        const sr_box last = sr_box_of(&run.task, end - 1);
        first = (uint32_t)sr_box_of(&run.task, first).cell + thread_number();
        end = (uint32_t)last.cell + last.width;
        if (run.task.length <= SR_FEW_ELEMENTS / 2)
            reduce_as<SR_FEW_ELEMENTS / 2>(first, end);
        else
            reduce_as<SR_FEW_ELEMENTS>(first, end);
    }

  private:
    template <int N>
    static SR_MEMBER void reduce_as(uint32_t first, uint32_t end) {
        const ShortPlaces places;
        if constexpr (!SR_FULL_CELL)
            if (suits_bundles(run.launch.spec))
                return reduce_bundles<N>(places, first, end);
        reduce_singly<N>(places, first, end);
    }

    template <int N>
    static SR_MEMBER void reduce_bundles(ShortPlaces places, uint32_t first, uint32_t end) {
        SR_ROLLED
        for (; first - thread_number() % SR_WARP < end; first += ShortBundle<N>::cells * SR_BLOCK) {
            LeftBundle left = finish_bundles<N>(places, first, end);
            SR_ROLLED
            for (first = left.first; left.failed; left.failed &= left.failed - 1) {
                const uint32_t cell = first + lowest_bit(left.failed) * SR_BLOCK;
                reduce_singly<N>(places, cell, cell + 1);
            }
        }
    }

    template <int N>
    static SR_MEMBER void reduce_singly(ShortPlaces places, uint32_t cell, uint32_t end) {
        SR_ROLLED
        for (; (cell = finish_cells<N>(places, cell, end)) < end; cell += SR_BLOCK)
            reduce_exactly(cell, (uint64_t)(int64_t)places.element(cell, 0));
    }

    // Neighbouring lanes share the rows of the cells that they prefetch.
    template <sr_dtype Class, int N>
    static SR_MEMBER void load_as(ShortCell<N> &cell, const ShortPlaces &places, uint32_t number, uint32_t ahead) {
        using Loader = ClassLoader<Class>;
        using Stored = typename Loader::Stored;
        constexpr int arrays = 1 + SR_FULL_CELL;
        const uint32_t row = thread_number() % N;
        typename Loader::Bits bits[arrays * N];
        SR_UNROLL
        for (int k = 0; k < arrays; k++) {
            const void *array = k ? run.task.y : run.task.x;
            places.load<N, Stored>(bits + k * N, array, number);
            prefetch(static_cast<const Stored *>(array) + places.element(ahead, row < places.length ? row : 0));
        }
        Loader::template visit<arrays * N>([&](int i) { return bits[i]; },
                                           [&](const auto &values) {
                                               cell.each([&](int j) { cell.x[j] = values[j]; });
                                               if constexpr (SR_FULL_CELL)
                                                   cell.each([&](int j) { cell.other[j] = values[N + j]; });
                                           });
        cell.live = (1U << places.length) - 1;
    }

    // `kind` is the class of the dtype.
    template <int N>
    static SR_MEMBER void load(ShortCell<N> &cell, sr_dtype kind, const ShortPlaces &places, uint32_t number,
                               uint32_t ahead) {
        if (kind == SR_F32)
            load_as<SR_F32>(cell, places, number, ahead);
        else if (kind == SR_F64)
            load_as<SR_F64>(cell, places, number, ahead);
        else if (kind == SR_BF16)
            load_as<SR_BF16>(cell, places, number, ahead);
        else if (kind == SR_I32)
            load_as<SR_I32>(cell, places, number, ahead);
        else
            load_as<SR_U8>(cell, places, number, ahead);
    }

    // False if the cell must take the exact path.
    template <int N>
    static SR_MEMBER bool choose(ShortCell<N> &cell) {
#if SR_FULL_CELL
        bool usual = plan.is_usable && !(plan.needs & tests);
        uint32_t differing = 0;
        if (plan.needs & (drops_missing | minds_missing_other))
            cell.each([&](int j) {
                usual &= !(cell.live >> j & 1) || (cell.x[j] != plan.x.missing && cell.other[j] != plan.other.missing);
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
    SR_COLD uint32_t finish_cells(ShortPlaces places, uint32_t number, uint32_t end) {
        const sr_dtype kind = sr_dtype_class(run.launch.spec.dtype);
        SR_ROLLED
        for (; number < end; number += SR_BLOCK) {
            ShortCell<N> cell;
            load(cell, kind, places, number, number + SR_SHORT_AHEAD < end ? number + SR_SHORT_AHEAD : number);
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
