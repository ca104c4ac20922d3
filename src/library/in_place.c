#include "library/in_place.h"

/* The stride in elements of these axes of the arrangement, less `dense`. False if they have no one stride, or go
 * backwards. */
static bool find_gap(uint64_t *gap, const sr_arrangement *arrangement, const sr_strided *x, uint32_t axes,
                     uint64_t dense) {
    sr_walk walk;
    sr_walk_through(&walk, arrangement, x, axes);
    *gap = walk.axis[0].length == 1 ? 0 : (uint64_t)walk.axis[0].stride / sr_dtype_size(x->dtype) - dense;
    return walk.rank == 1 && walk.axis[0].stride >= 0;
}

/* For a task that is all of x. */
static bool find_gaps(sr_task *task, const sr_arrangement *arrangement, const sr_strided *x) {
    uint32_t reduced = 0, inside = 0; /* as in a geometry, axes of length 1 do not count */
    for (int i = 0; i < arrangement->shape.rank; i++) {
        if (arrangement->shape.length[i] == 1)
            continue;
        const bool is_reduced = arrangement->reduced >> i & 1;
        reduced |= (uint32_t)is_reduced << i;
        inside = is_reduced ? 0 : inside | 1U << i;
    }
    return find_gap(&task->column_gap, arrangement, x, inside, 1) &&
           find_gap(&task->position_gap, arrangement, x, reduced, task->columns) &&
           find_gap(&task->outer_gap, arrangement, x, ~(reduced | inside), task->length * task->columns);
}

static bool is_dense(const sr_arrangement *arrangement, const sr_strided *tensor) {
    sr_walk walk;
    sr_walk_through(&walk, arrangement, tensor, UINT32_MAX);
    return sr_is_dense(&walk, sr_dtype_size(tensor->dtype));
}

static uint64_t skew_of(const void *start) {
    return (uintptr_t)start % SR_VECTOR_BYTES;
}

/* The kernel of full cells, which also takes most pairs, reads dense arrays at any address. Segments, the copies that
 * put axes in order, and the kernels of dot need an aligned start. Bins need whole vectors. */
static bool place(sr_task *task, const sr_checked_job *job, const sr_arrangement *arrangement, uint64_t first) {
    const sr_strided *x = &job->x, *y = &job->y;
    const uint64_t size = sr_dtype_size(x->dtype), elements = sr_task_elements(task);
    const bool is_full = sr_needs_full_cell(&job->spec), is_plain = !sr_is_ragged(job) && !task->reduced_rank;
    const bool takes_gaps = is_plain && !is_full && !y->dtype;
    uint64_t end = elements;
    if (!is_dense(arrangement, x)) {
        if (!takes_gaps || elements != sr_shape_elements(&x->shape) || !find_gaps(task, arrangement, x))
            return false;
        end = (uint64_t)x->end / size;
    }
    if (y->dtype && !is_dense(arrangement, y))
        return false;
    task->x = x->data + first * size;
    task->y = y->dtype ? y->data + first * sr_dtype_size(y->dtype) : NULL;
    if (is_full && is_plain)
        return true;
    if (takes_gaps) {
        task->lead = skew_of(task->x) / size;
        task->x = (const char *)task->x - skew_of(task->x);
    }
    task->end = task->lead || end * size % SR_VECTOR_BYTES ? task->lead + end : 0;
    return !skew_of(task->x) && !skew_of(task->y) && !(job->group.dtype && task->end);
}

bool sr_read_in_place(sr_task *task, const sr_checked_job *job, const sr_arrangement *arrangement, uint64_t first) {
    sr_task placed = *task;
    if (!place(&placed, job, arrangement, first))
        return false;
    *task = placed;
    return true;
}
