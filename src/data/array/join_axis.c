#include "data/array/join_axis.h"

#include <strings.h>

#include "data/array/times.h"

bool sr_axis_is_time(const sr_array *array, int axis) {
    const char *name = sr_array_axis_name(array, axis);
    const sr_array *coordinate = sr_array_coordinate(array, axis);
    return name && ((coordinate && sr_array_is_time(coordinate)) || strcasecmp(name, "time") == 0);
}

uint32_t sr_time_axes(const sr_array *array) {
    uint32_t axes = 0;
    for (int axis = 0; axis < array->shape.rank; axis++)
        axes |= (uint32_t)sr_axis_is_time(array, axis) << axis;
    return axes;
}

/* A forecast has two axes of time, and grows along the unlimited one. */
static uint32_t growing_axes(const sr_array *array) {
    uint32_t times = sr_time_axes(array), unlimited = 0;
    for (int axis = 0; axis < array->shape.rank; axis++)
        unlimited |= (uint32_t)(sr_array_axis_name(array, axis) && array->axes[axis].is_unlimited) << axis;
    return times & unlimited ? times & unlimited : times ? times : unlimited;
}

int sr_join_axis(const sr_array *array) {
    uint32_t axes = growing_axes(array);
    return axes ? __builtin_ctz(axes) : array->is_static ? SR_TAKEN_ONCE : 0;
}

/* Of axes with no names, any may be the one that grows. */
void sr_mark_static(sr_array *const *arrays, size_t count) {
    bool grows = false;
    for (size_t i = 0; i < count; i++)
        grows |= growing_axes(arrays[i]) != 0;
    for (size_t i = 0; grows && i < count; i++)
        arrays[i]->is_static = !growing_axes(arrays[i]) && (arrays[i]->axes || arrays[i]->shape.rank == 0);
}
