// A thread adds its elements to a full cell.
#ifndef SR_KERNELS_ACCUMULATE_FULL_PATH_CUH
#define SR_KERNELS_ACCUMULATE_FULL_PATH_CUH

#include "accumulate/long_span.cuh"

SR_COLD void add_to_full_cell(sr_cell *cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
    SR_ROLLED
    for (uint64_t place = begin + team.lane; place < end; place += team.lanes)
        sr_add_element(&run.launch, &run.task, cell, SR_ACC_FULL, base, sr_position_at(&run.task, place),
                       spill_of(team.leader));
}

#endif
