#include "core/types/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"

uint64_t sr_shape_product(const sr_shape *shape, uint32_t axes) {
    uint64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes >> axis & 1)
            product = sr_times(product, shape->length[axis]);
    return product;
}

uint64_t sr_shape_elements(const sr_shape *shape) {
    return sr_shape_product(shape, UINT32_MAX);
}

sr_shape sr_shape_pick(const sr_shape *shape, uint32_t axes) {
    sr_shape picked = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes >> axis & 1)
            picked.length[picked.rank++] = shape->length[axis];
    return picked;
}

int sr_shape_long_axes(const sr_shape *shape, uint32_t axes) {
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        count += axes >> axis & 1 && shape->length[axis] != 1;
    return count;
}

int sr_shape_unknown_axis(const sr_shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->length[axis] == SR_UNKNOWN)
            return axis;
    return -1;
}

bool sr_shapes_match(const sr_shape *a, const sr_shape *b) {
    for (int axis = 0; axis < a->rank && axis < b->rank; axis++)
        if (a->length[axis] != b->length[axis] && a->length[axis] != SR_UNKNOWN && b->length[axis] != SR_UNKNOWN)
            return false;
    return a->rank == b->rank;
}

sr_shape_text sr_shape_spell(const sr_shape *shape) {
    sr_shape_text spelt = {""};
    size_t used = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        used += (size_t)snprintf(spelt.text + used, sizeof spelt.text - used, "%s%" PRId64, axis ? "," : "",
                                 (int64_t)shape->length[axis]);
    return spelt;
}
