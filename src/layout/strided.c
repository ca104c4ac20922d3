#include "layout/strided.h"

#include "base/workers.h"
#include "exact/portable.h"

enum { PIECE = 1 << 16 };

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

SR_INLINE void copy_each(char *to, const char *from, uint64_t count, uint64_t stride, size_t size) {
    for (uint64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * stride, size);
}

static void copy_line(char *to, const char *from, uint64_t count, uint64_t stride, size_t size) {
    if (stride == size)
        memcpy(to, from, count * size);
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
    uint64_t first, count;
} gather;

static void gather_piece(void *context, uint64_t piece) {
    const gather *job = context;
    const sr_strided *view = job->view;
    const uint64_t *length = view->shape.length;
    int last = view->shape.rank - 1;
    uint64_t index[SR_MOST_AXES] = {0}, at = 0, rest = job->first + piece * PIECE;
    char *to = job->to + piece * PIECE * view->element_size;
    for (int axis = last; axis >= 0; rest /= length[axis--]) {
        index[axis] = rest % length[axis];
        at += index[axis] * view->stride[axis];
    }
    for (uint64_t left = sr_min(PIECE, job->count - piece * PIECE); left;) {
        uint64_t step = sr_min(left, length[last] - index[last]);
        copy_line(to, job->from + at, step, view->stride[last], view->element_size);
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
    gather job = {view, from, to, first, count};
    if (view->shape.rank == 0)
        memcpy(to, from, count * view->element_size);
    else
        sr_parallel(sr_divide_up(count, PIECE), gather_piece, &job);
}
