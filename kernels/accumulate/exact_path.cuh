// The exact path: a thread adds elements of any dtype and any value straight to its exact cell.
#ifndef SR_KERNELS_ACCUMULATE_EXACT_PATH_CUH
#define SR_KERNELS_ACCUMULATE_EXACT_PATH_CUH

#include "config.cuh"

// Every `step`th place from `place` up to `end`.
template <class V>
SR_COLD void add_each(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end, uint32_t step) {
    const uint32_t accumulators = V::used();
    sr_cell own;
    sr_cell_copy(&own, cell, V::accumulators);
    SR_ROLLED
    for (; place < end; place += step)
        sr_add_element(&run.launch, &run.task, &own, accumulators, base, sr_position_at(&run.task, place),
                       spill_of(leader));
    sr_cell_copy(cell, &own, V::accumulators);
}

#endif
