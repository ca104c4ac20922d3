// The exact path: a thread adds elements of any dtype and any value straight to its exact cell.
#ifndef SR_KERNELS_ACCUMULATE_EXACT_PATH_CUH
#define SR_KERNELS_ACCUMULATE_EXACT_PATH_CUH

#include "config.cuh"

// Elements that are loaded at once, and that each accumulator then takes a pass over. The dtype and the ops are asked
// for once a batch, and not for each element.
struct Batch {
    sr_number x[SR_BATCH];
    uint32_t absent = 0; // a bit for each NaN or missing value, which x has as 0

    // Halves the dtypes from First to Last until one is left.
    template <int First, int Last>
    SR_MEMBER void load(sr_dtype dtype, uint64_t at, uint64_t pitch) {
        if constexpr (First < Last) {
            if (dtype <= (First + Last) / 2)
                load<First, (First + Last) / 2>(dtype, at, pitch);
            else
                load<(First + Last) / 2 + 1, Last>(dtype, at, pitch);
        } else {
            SR_UNROLL
            for (int j = 0; j < SR_BATCH; j++)
                x[j] = sr_load((sr_dtype)First, run.task.x, at + j * pitch);
        }
    }

    SR_MEMBER Batch(uint64_t at, uint64_t pitch) {
        const sr_spec &spec = run.launch.spec;
        load<SR_F64, SR_BOOL>(spec.dtype, at, pitch);
        SR_UNROLL
        for (int j = 0; j < SR_BATCH; j++) {
            if (sr_is_absent(&spec, x[j])) {
                absent |= 1U << j;
                x[j] = {0, 0};
            }
        }
    }

    // Infinities and a cell's first NaN that takes part are left to sr_cell_add.
    SR_MEMBER bool is_ordinary(const sr_cell &cell) const {
        bool ordinary = !absent || run.launch.spec.skip_nan || cell.flags & SR_SAW_NAN;
        SR_UNROLL
        for (sr_number each : x)
            ordinary &= sr_is_finite(each.high);
        return ordinary;
    }

    SR_MEMBER void count(sr_cell &cell, uint32_t accumulators) const {
        cell.count[SR_NANS] += count_bits(absent);
        if (accumulators & SR_ACC_INFS_NONZEROS) {
            uint32_t nonzeros = run.launch.spec.skip_nan ? 0 : count_bits(absent);
            SR_UNROLL
            for (sr_number each : x)
                nonzeros += each.high != 0;
            cell.count[SR_NONZEROS] += nonzeros;
        }
    }

    // Element j has the index `index` + j * `step`.
    SR_MEMBER void add_to(sr_cell &cell, uint32_t accumulators, uint64_t index, uint32_t step, sr_spill spill) const {
        count(cell, accumulators);
        SR_UNROLL
        for (int k = 0; k < SR_EXTREMES; k++) {
            if (!sr_has_extreme(accumulators, k))
                continue;
            SR_UNROLL
            for (int j = 0; j < SR_BATCH; j++)
                if (!(absent >> j & 1))
                    sr_cell_offer(&cell, k, x[j], (int64_t)(index + (uint64_t)j * step));
        }
        SR_UNROLL
        for (int k = 0; k < SR_SUMS; k++) {
            if (!sr_has_sum(accumulators & ~SR_ACC_PAIRED, k))
                continue;
            SR_UNROLL
            for (sr_number each : x)
                sr_cell_add_to_sum(&cell, k, each, each, spill);
        }
    }
};

// Every `step`th place from `place` up to `end`. Tuned kernels come here too rarely to be worth the code of batches.
template <class V>
SR_COLD void add_each(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end, uint32_t step) {
    const sr_task &task = run.task;
    const uint32_t accumulators = V::used();
    const bool batches = V::wide_integers && !task.order && task.reduced_rank == 0 && !(accumulators & SR_ACC_PAIRED);
    const uint64_t batch_places = (uint64_t)SR_BATCH * step;
    sr_cell own;
    sr_cell_copy(&own, cell, V::accumulators);
    while (place < end) {
        SR_ROLLED
        for (; batches && place + batch_places - step < end; place += batch_places) {
            const Batch batch(base + place * task.columns, step * task.columns);
            if (!batch.is_ordinary(own))
                break;
            batch.add_to(own, accumulators, task.first_index + place, step, spill_of(leader));
        }
        SR_ROLLED
        for (uint64_t stop = batches ? sr_min(end, place + batch_places) : end; place < stop; place += step)
            sr_add_element(&run.launch, &task, &own, accumulators, base, sr_position_at(&task, place),
                           spill_of(leader));
    }
    sr_cell_copy(cell, &own, V::accumulators);
}

#endif
