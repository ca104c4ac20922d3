/* What the host and the kernels must agree on, about the tasks that have kernels or loads of their own. */
#ifndef SR_CORE_PLAN_GPU_SHAPES_H
#define SR_CORE_PLAN_GPU_SHAPES_H

#include "core/plan/launch.h"

enum { SR_FEW_ELEMENTS = 8 }; /* the most elements of a cell of SR_SHAPE_SHORT */

/* Whether a GPU's kernels of columns load across the gaps between a task's stretches, with a block for each box. */
SR_INLINE bool sr_skips_stretches(const sr_task *task) {
    return task->reduced_rank == 1 && !task->offsets && task->length < 1 << 30 &&
           sr_task_elements(task) <= UINT32_MAX && task->length * task->columns >= 1024;
}

#endif
