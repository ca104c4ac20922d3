// What the threads of a run's block share.
#ifndef SR_KERNELS_BLOCK_RUN_STATE_CUH
#define SR_KERNELS_BLOCK_RUN_STATE_CUH

#include <device.cuh>

#include "core/plan/arrival.h"
#include "load/divider.cuh"

struct Run {
    Vector ends[2][2]; // of x and y, if the task has an `end`: the first and last vector, with zeros outside the view
    sr_launch launch;
    sr_task task;
    sr_share share;
    sr_part part; // that the whole block is working on
    sr_line line;
    sr_run_record record;
    uint64_t long_box[SR_LONG_BOXES];
    uint64_t outer_stride;
    uint32_t stretch_gap; // the elements between two stretches, if it skips them
    Divider by_stretch;
    uint32_t handle[SR_BLOCK]; // a team uses that of its first thread
    uint32_t task_number, long_boxes;
    uint32_t spills;        // where the run has come in its own share of the pool, if it has one
    sr_dtype plain_sum;     // the result's type, if the launch asks for nothing but the sum
    bool finishes_fast;     // whether the task's whole cells can take the fast finish
    bool has_shared_spills; // whether handle[0] has what the holders of `part` spilled
    bool skips_stretches;   // see sr_skips_stretches
    bool has_aligned_rows;  // each warp's 32 columns of a row are whole vectors, in any dtype
    bool is_rough;          // see has_rough_op
    bool has_task;
    bool wants_indices; // some op does
};

// It has a fixed address, which costs no register. Passed as an argument, it would cost one in every inner loop.
static SR_SHARED Run run;

// Local memory in which nothing is stored unless it is needed.
template <class T>
union Uninitialized {
    T item;
    SR_MEMBER Uninitialized() {}
};

SR_INLINE sr_spill spill_of(uint32_t leader) {
    return {&run.launch.pool, &run.handle[leader]};
}

// Whether one span can have all positions of a cell.
SR_INLINE bool spans_reach_all() {
    return run.task.reduced_rank == 0 || run.skips_stretches;
}

SR_INLINE bool has_missing() {
    return run.launch.spec.missing.high == run.launch.spec.missing.high;
}

#endif
