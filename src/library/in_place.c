#include "library/in_place.h"

#include "core/reduce/shapes.h"

/* The three kinds of axes of a task, as they lie in x. */
typedef struct {
    sr_walk outer, positions, columns;
    int64_t size; /* of an element */
} strides;

/* As in a geometry, axes of length 1 do not count. */
static void find_strides(strides *self, const sr_arrangement *arrangement, const sr_strided *x) {
    uint32_t reduced = 0, inside = 0;
    for (int i = 0; i < arrangement->shape.rank; i++) {
        if (arrangement->shape.length[i] == 1)
            continue;
        const bool is_reduced = arrangement->reduced >> i & 1;
        reduced |= (uint32_t)is_reduced << i;
        inside = is_reduced ? 0 : inside | 1U << i;
    }
    sr_walk_through(&self->outer, arrangement, x, ~(reduced | inside));
    sr_walk_through(&self->positions, arrangement, x, reduced);
    sr_walk_through(&self->columns, arrangement, x, inside);
    self->size = sr_dtype_size(x->dtype);
}

static uint64_t gap_of(const strides *self, const sr_walk *walk, uint64_t dense) {
    return walk->axis[0].length == 1 ? 0 : (uint64_t)(walk->axis[0].stride / self->size) - dense;
}

static sr_dim dim_of(const strides *self, const sr_walk *walk, int axis) {
    return (sr_dim){walk->axis[axis].length, (uint64_t)(walk->axis[axis].stride / self->size)};
}

/* For reduced axes with two strides, such as those of all of m[1:, 1:]. */
static bool describe_stretches(sr_view *view, const strides *self) {
    sr_task *task = &view->task;
    if (self->positions.rank != 2 || gap_of(self, &self->columns, 1) || gap_of(self, &self->positions, task->columns))
        return false;
    task->stretch = self->positions.axis[0].length;
    task->kept_rank = task->outer > 1;
    task->reduced_rank = 1;
    view->dims[0] = dim_of(self, &self->outer, 0);
    view->dims[task->kept_rank] = dim_of(self, &self->positions, 1);
    return task->end <= UINT32_MAX && sr_suits_stretches(view, task);
}

/* For a view that is all of an x which is not dense. */
static bool describe_gaps(sr_view *view, const sr_arrangement *arrangement, const sr_strided *x) {
    sr_task *task = &view->task;
    strides self;
    find_strides(&self, arrangement, x);
    if (x->lowest || self.outer.rank > 1 || self.columns.rank > 1)
        return false;
    if (task->reduced_rank || self.positions.rank > 1)
        return describe_stretches(view, &self);
    task->column_gap = gap_of(&self, &self.columns, 1);
    task->position_gap = gap_of(&self, &self.positions, task->columns);
    task->outer_gap = gap_of(&self, &self.outer, task->length * task->columns);
    return true;
}

static bool is_dense(const sr_arrangement *arrangement, const sr_strided *tensor) {
    sr_walk walk;
    sr_walk_through(&walk, arrangement, tensor, UINT32_MAX);
    return sr_is_dense(&walk, sr_dtype_size(tensor->dtype));
}

static uint64_t skew_of(const void *start) {
    return (uintptr_t)start % SR_VECTOR_BYTES;
}

/* For one array of basic cells, without offsets or groups. Several stretches may be copied into order, which takes an
 * aligned start. */
static bool place_anywhere(sr_view *view, const sr_checked_job *job, const sr_arrangement *arrangement) {
    sr_task *task = &view->task;
    const uint64_t size = sr_dtype_size(job->x.dtype), elements = sr_task_elements(task);
    const bool has_gaps = !is_dense(arrangement, &job->x);
    task->lead = skew_of(task->x) / size;
    task->x = (const char *)task->x - skew_of(task->x);
    task->end = task->lead + (has_gaps ? (uint64_t)job->x.end / size : elements);
    if (has_gaps)
        return elements == sr_shape_elements(&job->x.shape) && describe_gaps(view, arrangement, &job->x);
    return !task->lead || !task->reduced_rank || sr_suits_stretches(view, task);
}

/* The kernel of full cells reads dense arrays at any address. Segments and the kernels of dot need an aligned start,
 * and bins need whole vectors. */
static bool place_dense(sr_task *task, const sr_checked_job *job, const sr_arrangement *arrangement) {
    if (!is_dense(arrangement, &job->x) || (job->y.dtype && !is_dense(arrangement, &job->y)))
        return false;
    task->end = sr_task_elements(task);
    if (sr_needs_full_cell(&job->spec) && !sr_is_ragged(job) && !task->reduced_rank)
        return true;
    return !skew_of(task->x) && !skew_of(task->y) &&
           !(job->group.dtype && task->end * sr_dtype_size(job->x.dtype) % SR_VECTOR_BYTES);
}

bool sr_read_in_place(sr_view *view, const sr_checked_job *job, const sr_arrangement *arrangement, uint64_t first) {
    const uint64_t size = sr_dtype_size(job->x.dtype);
    const bool is_plain = !sr_is_ragged(job) && !sr_needs_full_cell(&job->spec) && !job->y.dtype;
    sr_view placed = *view;
    sr_task *task = &placed.task;
    task->x = job->x.data + first * size;
    task->y = job->y.dtype ? job->y.data + first * sr_dtype_size(job->y.dtype) : NULL;
    if (!(is_plain ? place_anywhere(&placed, job, arrangement) : place_dense(task, job, arrangement)))
        return false;
    if (!task->lead && task->end * size % SR_VECTOR_BYTES == 0)
        task->end = 0; /* no vector is cut */
    *view = placed;
    return true;
}
