// SR_STEP_REDO. A block has a share of the pool to itself, with a place for each of its teams, and starts it afresh for
// each round of cells. So it cannot run out.
#ifndef SR_KERNELS_REDUCE_REDO_CUH
#define SR_KERNELS_REDUCE_REDO_CUH

#include "reduce/run.cuh"

template <class V>
SR_INLINE void redo_task(uint32_t *used) {
    const sr_task &task = run.task;
    uint32_t lanes = 1;
    while (lanes < SR_WARP && (SR_BLOCK / lanes > run.launch.pool.capacity || 2 * lanes * task.segments <= task.length))
        lanes *= 2;
    const uint32_t teams = SR_BLOCK / lanes;
    for (uint64_t first = uint64_t(block_number()) * teams; first < task.closed;
         first += uint64_t(block_count()) * teams) {
        run.handle[thread_number()] = SR_NO_HANDLE;
        if (thread_number() == 0)
            *used = 0;
        sync_block();
        const uint64_t cell = sr_min(first + thread_number() / lanes, task.closed - 1);
        const sr_box box = sr_box_of_cell(&task, cell);
        reduce_in_warp<V>(lanes, cell == first + thread_number() / lanes, cell, box.base, box.begin, box.end);
        sync_block();
    }
}

template <class V>
SR_INLINE void redo_cells(const sr_launch &launch) {
    static SR_SHARED uint32_t used;
    if (*launch.pool.used <= launch.pool.capacity)
        return;
    if (thread_number() == 0) {
        const uint32_t share = launch.pool.capacity / block_count();
        run.launch = launch;
        run.launch.pool = {sr_superacc_of(&launch.pool, SR_DUMP + block_number() * share, 0), &used, share,
                           launch.pool.accumulators};
        run.finishes_fast = false;
        run.wants_indices = sr_gives_indices(&launch.spec);
    }
    for (uint32_t number = 0; number < launch.task_count; number++) {
        sync_block();
        copy_with_block(run.task, launch.tasks[number]);
#if SR_FULL_CELL
        plan_filter();
#endif
        redo_task<V>(&used);
    }
}

#endif
