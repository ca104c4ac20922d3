#include "input/array.h"

#include <inttypes.h>

/* Counting empty and unknown axes as 1. */
static uint64_t nominal_bytes(const sr_array *array) {
    uint64_t bytes = sr_dtype_size(array->dtype);
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.length[axis] != SR_UNKNOWN)
            bytes = sr_times(bytes, sr_max(1, array->shape.length[axis]));
    return bytes;
}

bool sr_array_misfit(const sr_array *array, uint64_t bytes, sr_error *error) {
    const char *dtype = sr_dtype_name(array->dtype);
    sr_shape_text shape = sr_shape_spell(&array->shape);
    uint64_t needed = sr_shape_elements(&array->shape) ? nominal_bytes(array) : 0;
    if (sr_shape_unknown_axis(&array->shape) >= 0)
        return SR_FAIL(error,
                       "%s: %" PRIu64 " bytes of data do not fill shape %s of %s, which takes a multiple of %" PRIu64
                       "; the input is cut short, or the layout is wrong",
                       array->title, bytes, shape.text, dtype, needed);
    if (bytes == SR_UNKNOWN)
        return SR_FAIL(error, "%s: there is more data than the %" PRIu64 " bytes of shape %s of %s; check the layout",
                       array->title, needed, shape.text, dtype);
    return SR_FAIL(error, "%s: there are %" PRIu64 " bytes of data, but shape %s of %s takes %" PRIu64 "; %s",
                   array->title, bytes, shape.text, dtype, needed,
                   bytes < needed ? "the input is cut short, or the layout is wrong" : "check the layout");
}

bool sr_array_fit(sr_array *array, sr_error *error) {
    sr_shape *shape = &array->shape;
    uint64_t slice = nominal_bytes(array), size = array->source ? array->source->size : SR_UNKNOWN;
    int unknown = sr_shape_unknown_axis(shape);
    bool empty = sr_shape_elements(shape) == 0;
    if (slice >> 63)
        return SR_FAIL(error, "%s: shape %s is past the limit of 2^63 bytes", array->title, sr_shape_spell(shape).text);
    if (unknown >= 0 && empty)
        return SR_FAIL(error, "%s: -1 cannot be found in a shape with an empty axis", array->title);
    if (size == SR_UNKNOWN) {
        if (unknown >= 0 && unknown != (array->fortran ? shape->rank - 1 : 0))
            return SR_FAIL(error, "%s: in a stream, only the slowest axis (%s order) can be -1; give its length",
                           array->title, array->fortran ? "the last in F" : "the first in C");
        return true;
    }
    if (size < array->offset)
        return SR_FAIL(error, "%s: the input ends before offset %" PRIu64, array->title, array->offset);
    uint64_t bytes = size - array->offset, needed = empty ? 0 : slice;
    if (unknown >= 0 ? bytes % slice != 0 : bytes < needed || (array->ends_source && bytes > needed))
        return sr_array_misfit(array, bytes, error);
    if (unknown >= 0)
        shape->length[unknown] = bytes / slice;
    return true;
}

bool sr_array_settle(sr_array *array, sr_error *error) {
    if (sr_shape_unknown_axis(&array->shape) < 0)
        return true;
    if (!array->parts && !array->source)
        return SR_FAIL(error, "%s: with no input, the shape cannot have -1", array->title);
    if (!array->parts)
        return sr_source_map(array->source, error) && sr_array_fit(array, error);
    uint64_t rows = 0;
    for (size_t i = 0; i < array->part_count; i++) {
        if (!sr_array_settle(array->parts[i], error))
            return false;
        rows += array->parts[i]->shape.length[0];
    }
    array->shape.length[0] = rows;
    return true;
}

bool sr_array_is_transposed(const sr_array *array) {
    int long_axes = 0;
    for (int axis = 0; axis < array->shape.rank; axis++)
        long_axes += array->shape.length[axis] != 1;
    return array->fortran && long_axes > 1;
}
