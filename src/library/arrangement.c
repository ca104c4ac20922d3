#include "library/arrangement.h"

/* An axis that is broadcast counts as the slowest, so that a copy reads neighbours. */
static uint64_t slowness(const sr_strided *x, int axis) {
    return x->stride[axis] ? (uint64_t)llabs(x->stride[axis]) : UINT64_MAX;
}

static bool goes_before(const sr_checked_job *job, bool keeps_positions, int axis, int earlier) {
    if (job->x.shape.length[earlier] == 1 || job->x.shape.length[axis] == 1)
        return job->x.shape.length[axis] > 1;
    if (keeps_positions && job->reduced >> axis & job->reduced >> earlier & 1)
        return false;
    return slowness(&job->x, axis) > slowness(&job->x, earlier);
}

/* Adds an axis outside the others, and joins it to the last if it goes on where that ends. */
static void add_axis(sr_walk *walk, uint64_t length, int64_t stride) {
    __auto_type last = &walk->axis[walk->rank - 1];
    if (length == 1)
        return;
    if (last->length > 1 && stride == last->stride * (int64_t)last->length) {
        last->length *= length;
        return;
    }
    last += last->length != 1;
    last->length = length;
    last->stride = stride;
    walk->rank = (uint32_t)(last - walk->axis) + 1;
}

static void start_walk(sr_walk *walk) {
    walk->rank = 1;
    walk->axis[0].length = 1;
    walk->axis[0].stride = 0;
}

static void find_places(sr_arrangement *self, const sr_checked_job *job) {
    int64_t stride[SR_MOST_AXES], cells = 1;
    for (int axis = self->shape.rank - 1; axis >= 0; axis--) {
        stride[axis] = cells;
        cells *= job->reduced >> axis & 1 ? 1 : (int64_t)job->x.shape.length[axis];
    }
    start_walk(&self->places);
    for (int i = self->shape.rank - 1; i >= 0; i--)
        if (!(self->reduced >> i & 1))
            add_axis(&self->places, self->shape.length[i], stride[self->axis[i]]);
    if (sr_is_ragged(job))
        add_axis(&self->places, job->cells.length[0], cells);
}

void sr_arrange(sr_arrangement *self, const sr_checked_job *job, bool keeps_positions) {
    const int rank = job->x.shape.rank, fixed = sr_is_ragged(job);
    for (int axis = 0; axis < rank; axis++) {
        int i = axis;
        for (; i > fixed && goes_before(job, keeps_positions, axis, self->axis[i - 1]); i--)
            self->axis[i] = self->axis[i - 1];
        self->axis[i] = axis;
    }
    self->shape.rank = rank;
    self->reduced = 0;
    for (int i = 0; i < rank; i++) {
        self->shape.length[i] = job->x.shape.length[self->axis[i]];
        self->reduced |= (job->reduced >> self->axis[i] & 1) << i;
    }
    find_places(self, job);
}

uint32_t sr_varying_axes(const sr_arrangement *self, const sr_strided *tensor) {
    uint32_t axes = 0;
    for (int i = 0; i < self->shape.rank; i++)
        axes |= (uint32_t)(tensor->stride[self->axis[i]] != 0) << i;
    return axes;
}

void sr_walk_through(sr_walk *walk, const sr_arrangement *self, const sr_strided *tensor, uint32_t axes) {
    start_walk(walk);
    for (int i = self->shape.rank - 1; i >= 0; i--)
        if (axes >> i & 1)
            add_axis(walk, self->shape.length[i], tensor->stride[self->axis[i]]);
}
