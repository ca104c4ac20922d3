#include "core/plan/rearrangement_plan.h"

enum { VECTOR_BYTES = 16, LONG_RUN_BYTES = 64 };

/* A short run would waste most of what is read with it, and ragged rows are best read across. The kept axes then go
 * inside the reduced ones, and otherwise outside them. */
static bool keeps_inside(const sr_task *task, uint32_t element_size) {
    return task->offsets || task->stretch * task->columns * element_size < LONG_RUN_BYTES;
}

static bool add_axis(sr_rearrangement *copy, uint64_t length, uint64_t stride_bytes) {
    if (copy->rank == SR_REARRANGED_AXES)
        return false;
    int shift = 31 + sr_bit_length(length - 1);
    copy->axes[copy->rank++] = (sr_copied_axis){(uint32_t)length, (uint32_t)(stride_bytes / copy->unit_size),
                                                (uint32_t)sr_divide_up((uint64_t)1 << shift, length), (uint32_t)shift};
    return true;
}

static bool add_axes(sr_rearrangement *copy, const sr_dim *dims, uint32_t count, uint32_t element_size) {
    for (const sr_dim *dim = dims; dim < dims + count; dim++)
        if (!add_axis(copy, dim->length, dim->stride * element_size))
            return false;
    return true;
}

bool sr_plan_rearrangement(sr_rearrangement *copy, const sr_task *task, const sr_dim *dims, uint32_t element_size) {
    const sr_dim *reduced = dims + task->kept_rank;
    uint64_t bytes = task->outer * task->length * task->columns * element_size, row = task->columns * element_size;
    bool inside = keeps_inside(task, element_size);
    uint64_t rows = task->order ? task->length / task->row_positions : 0;
    uint64_t run = task->order ? bytes / rows : inside ? row : task->stretch * row;
    *copy = (sr_rearrangement){.order = task->order, .unit_size = (uint32_t)sr_min(VECTOR_BYTES, run & -run)};
    if (bytes / copy->unit_size > INT32_MAX)
        return false;
    copy->units = (uint32_t)(bytes / copy->unit_size);
    if (run > copy->unit_size)
        add_axis(copy, run / copy->unit_size, copy->unit_size);
    if (task->order)
        return add_axis(copy, rows, run);
    if (inside)
        return add_axes(copy, dims, task->kept_rank, element_size) && add_axis(copy, task->stretch, row) &&
               add_axes(copy, reduced, task->reduced_rank, element_size);
    return add_axes(copy, reduced, task->reduced_rank, element_size) &&
           add_axes(copy, dims, task->kept_rank, element_size);
}

void sr_rearrange_task(sr_task *task, uint32_t element_size) {
    if (task->order) {
        task->order = NULL;
        return;
    }
    if (keeps_inside(task, element_size)) {
        task->columns *= task->outer;
        task->outer = 1;
    }
    task->stretch = task->length;
    task->kept_rank = task->reduced_rank = 0;
}
