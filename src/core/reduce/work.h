/* Reduces memory that is already on a device. The caller describes its views, lends a workspace, and gets a list of
 * steps for the backend. Nothing here copies the views, allocates on the device or waits for it. */
#ifndef SR_CORE_REDUCE_WORK_H
#define SR_CORE_REDUCE_WORK_H

#include "core/plan/geometry.h"
#include "core/reduce/work_plan.h"

/* As sr_task_shape, for a view. The caller puts the dims on the device, if there are any. */
uint32_t sr_shape_view(sr_view *view, const sr_geometry *geometry, int axis, uint64_t count, sr_dim dims[SR_MOST_AXES]);
/* One that closes cells which get no more elements: those that are carried, or else empty ones. */
sr_view sr_bare_view(uint64_t cells, bool are_carried, sr_pairing pairing);

/* If plan->size is then more than the workspace has, the plan is good only for that: call again with a larger one. The
 * workspace is 256-byte aligned, or NULL, and may hold anything. */
bool sr_plan_work(sr_work_plan *plan, const sr_work *work, void *workspace, sr_error *error);
/* A view's task with the offsets and the order that the search or the sort leave in the workspace. */
sr_task sr_planned_task(const sr_work_plan *plan, const sr_view *view);

/* The most elements of a launch whose cells have these accumulators. */
static inline uint64_t sr_launch_elements(uint32_t accumulators) {
    return accumulators & (SR_ACC_FULL | SR_ACC_DOT) ? SR_FULL_LAUNCH_ELEMENTS : SR_LAUNCH_ELEMENTS;
}

/* The bytes of a pool of superaccumulators for so many cells. */
uint64_t sr_pool_bytes(const sr_spec *spec, uint64_t cells);
/* The cells of the next pool, after a launch that wanted so many and ran out. */
uint64_t sr_more_spills(uint32_t wanted);
/* Whether sr_queue_work can be told to redo. */
bool sr_can_redo(const sr_work *work);
/* Queues the steps, and may be called again. If status->spills ends up above what the pool holds, the results are wrong
 * and the caller needs a larger pool; but with `redoes`, the device mends that by itself. */
bool sr_queue_work(sr_work_plan *plan, sr_backend *backend, void *pool, uint64_t pool_bytes, bool redoes,
                   sr_error *error);
/* As sr_queue_work, but it leaves out the reductions, for a caller that only wants to see the plan. */
bool sr_queue_cuts(sr_work_plan *plan, sr_backend *backend, sr_error *error);
void sr_work_plan_free(sr_work_plan *plan);

/* The quickest way for so many rows of one element to reach so many groups, with at most `memory` bytes of bins. After
 * SR_SCATTERED, the cells must stay open. */
sr_group_method sr_group_method_for(const sr_backend *backend, const sr_spec *spec, uint64_t rows, uint64_t groups,
                                    uint64_t memory);

#endif
