#include "data/array/strided.h"

#include "base/common.h"
#include "base/memory.h"
#include "base/tuning.h"
#include "data/io/threads.h"

sr_strided sr_strided_dense(const sr_shape *shape, uint32_t element_size, bool fortran) {
    sr_strided view = {.shape = *shape, .element_size = element_size};
    uint64_t stride = element_size;
    for (int i = 0; i < shape->rank; i++) {
        int axis = fortran ? i : shape->rank - 1 - i;
        view.stride[axis] = stride;
        stride *= shape->length[axis];
    }
    return view;
}

sr_strided sr_strided_reversed(const sr_strided *view) {
    sr_strided reversed = *view;
    for (int axis = 0, other = view->shape.rank - 1; other >= 0; axis++, other--) {
        reversed.shape.length[axis] = view->shape.length[other];
        reversed.stride[axis] = view->stride[other];
    }
    return reversed;
}

static uint64_t widen(uint64_t span, uint64_t length, uint64_t stride) {
    uint64_t more = length ? sr_times(length - 1, stride) : 0;
    return sr_min(span, UINT64_MAX - more) + more;
}

uint64_t sr_strided_span(const sr_strided *view) {
    uint64_t span = view->element_size;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.length[axis] != SR_UNKNOWN)
            span = widen(span, view->shape.length[axis], view->stride[axis]);
    return span;
}

bool sr_strided_rises(const sr_strided *view) {
    uint64_t span = view->element_size;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (view->shape.length[axis] > 1 && view->stride[axis] < span)
            return false;
        span = widen(span, view->shape.length[axis], view->stride[axis]);
    }
    return true;
}

bool sr_strided_nests(const sr_strided *view) {
    sr_strided sorted = *view;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int place = 0;
        for (int other = 0; other < view->shape.rank; other++)
            place +=
                view->stride[other] > view->stride[axis] || (view->stride[other] == view->stride[axis] && other < axis);
        sorted.shape.length[place] = view->shape.length[axis];
        sorted.stride[place] = view->stride[axis];
    }
    return sr_strided_rises(&sorted);
}

uint64_t sr_strided_place(const sr_strided *view, uint64_t element) {
    uint64_t place = 0;
    for (int axis = view->shape.rank - 1; axis >= 0; element /= view->shape.length[axis--])
        place += element % view->shape.length[axis] * view->stride[axis];
    return place;
}

SR_INLINE void copy_each(char *to, const char *from, uint64_t count, uint64_t stride, size_t size) {
    for (uint64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + (int64_t)(i * stride), size);
}

static void copy_line(char *to, const char *from, uint64_t count, uint64_t stride, size_t size) {
    if (stride == size)
        memcpy(to, from, count * size);
    else if (size == 1)
        copy_each(to, from, count, stride, 1);
    else if (size == 2)
        copy_each(to, from, count, stride, 2);
    else if (size == 4)
        copy_each(to, from, count, stride, 4);
    else if (size == 8)
        copy_each(to, from, count, stride, 8);
    else
        copy_each(to, from, count, stride, size);
}

typedef struct {
    const sr_strided *view;
    const char *from;
    char *to;
    uint64_t first, count, first_place;
} gather;

static void gather_piece(void *context, uint64_t piece) {
    const gather *job = context;
    const sr_strided *view = job->view;
    const uint64_t *length = view->shape.length;
    int last = view->shape.rank - 1;
    uint64_t index[SR_MOST_AXES] = {0}, at = 0, rest = job->first + piece * SR_GATHER_PIECE;
    char *to = job->to + piece * SR_GATHER_PIECE * view->element_size;
    for (int axis = last; axis >= 0; rest /= length[axis--]) {
        index[axis] = rest % length[axis];
        at += index[axis] * view->stride[axis];
    }
    for (uint64_t left = sr_min(SR_GATHER_PIECE, job->count - piece * SR_GATHER_PIECE); left;) {
        uint64_t step = sr_min(left, length[last] - index[last]);
        copy_line(to, job->from + (int64_t)(at - job->first_place), step, view->stride[last], view->element_size);
        to += step * view->element_size;
        left -= step;
        for (int axis = last; axis >= 0; axis--, step = 1) {
            at += step * view->stride[axis];
            if ((index[axis] += step) < length[axis])
                break;
            at -= index[axis] * view->stride[axis];
            index[axis] = 0;
        }
    }
}

void sr_strided_gather(const sr_strided *view, const void *from, uint64_t first, uint64_t count, void *to) {
    gather job = {view, from, to, first, count, sr_strided_place(view, first)};
    if (view->shape.rank == 0)
        memcpy(to, from, count * view->element_size);
    else
        sr_parallel(sr_divide_up(count, SR_GATHER_PIECE), gather_piece, &job);
}
