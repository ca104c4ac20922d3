#include "data/array/slice.h"

sr_slice sr_slice_whole(const sr_shape *shape) {
    sr_slice slice = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        slice.range[axis] = (sr_range){0, shape->length[axis], 1};
    return slice;
}

sr_shape sr_slice_shape(const sr_slice *slice) {
    sr_shape shape = {.rank = slice->rank};
    for (int axis = 0; axis < slice->rank; axis++)
        shape.length[axis] = slice->range[axis].count;
    return shape;
}
