// SR_STEP_REDO. A block has a share of the pool to itself, with a place for each of its teams, and starts it afresh for
// each round of cells. So it cannot run out. Cells that are stored keep their places, so the pool then has one for
// each.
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
            *used = run.launch.spec.partial ? (uint32_t)first : 0;
        sync_block();
        const uint64_t cell = sr_min(first + thread_number() / lanes, task.closed - 1);
        const sr_box box = sr_box_of_cell(&task, cell);
        reduce_in_warp<V>(lanes, cell == first + thread_number() / lanes, cell, box.base, box.begin, box.end);
        sync_block();
    }
}

// Whether the launch ran out. With a lone task, the last block to ask clears the count.
SR_INLINE bool must_redo(const sr_launch &launch) {
    uint32_t spills = 0;
    if (thread_number() == 0)
        spills = launch.status->spills;
    if (spills && !launch.tasks) {
        fence();
        if (fetch_add(&launch.status->arrivals, 1) + 1 == block_count()) {
            fence();
            launch.status->spills = launch.status->arrivals = 0;
        }
    }
    return any_in_block(spills > launch.pool.capacity);
}

template <class V>
SR_INLINE void redo_cells(const sr_launch &launch) {
    static SR_SHARED uint32_t used;
    if (!must_redo(launch))
        return;
    copy_launch(launch);
    if (thread_number() == 0) {
        sr_pool &pool = run.launch.pool;
        pool.used = &used;
        if (!run.launch.spec.partial) {
            pool.capacity /= block_count();
            pool.words = sr_superacc_of(&pool, SR_DUMP + block_number() * pool.capacity, 0);
        }
        run.finishes_fast = false;
        run.wants_indices = sr_gives_indices(&run.launch.spec);
    }
    for (uint32_t number = 0; number < launch.task_count; number++) {
        sync_block();
        copy_with_block(run.task, task_numbered(number));
#if SR_FULL_CELL
        plan_filter();
#endif
        redo_task<V>(&used);
    }
}

#endif
