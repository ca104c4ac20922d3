#include "data/array/array.h"

#include <inttypes.h>

#include "data/io/prefetch.h"

static uint32_t element_size(const sr_array *array) {
    return array->dtype ? sr_dtype_size(array->dtype) : array->text_bytes;
}

sr_strided sr_array_view(const sr_array *array) {
    sr_strided view = sr_strided_dense(&array->shape, element_size(array), array->fortran);
    if (array->strides)
        memcpy(view.stride, array->strides, (size_t)array->shape.rank * sizeof *view.stride);
    return view;
}

bool sr_array_set_view(sr_array *array, const sr_strided *view, sr_error *error) {
    free(array->strides);
    if (!(array->strides = sr_new((size_t)view->shape.rank, sizeof *view->stride, error)))
        return false;
    memcpy(array->strides, view->stride, (size_t)view->shape.rank * sizeof *view->stride);
    sr_strided reversed = sr_strided_reversed(view);
    array->shape = view->shape;
    array->fortran = sr_strided_rises(&reversed) && (array->fortran || !sr_strided_rises(view));
    array->ends_source = false;
    array->record_start = array->offset;
    array->record_bytes = sr_strided_span(view);
    return true;
}

/* From its first byte to its last, counting empty and unknown axes as 1. */
static uint64_t nominal_bytes(const sr_array *array) {
    uint64_t bytes = sr_max(1, element_size(array));
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (array->shape.length[axis] != SR_UNKNOWN)
            bytes = sr_times(bytes, sr_max(1, array->shape.length[axis]));
    if (!array->strides)
        return bytes;
    sr_strided view = sr_array_view(array);
    return sr_max(bytes, sr_strided_span(&view));
}

uint64_t sr_array_end(const sr_array *array) {
    uint64_t elements = sr_shape_elements(&array->shape);
    if (array->open_reader)
        return array->offset + array->stored_bytes;
    if (elements == SR_UNKNOWN || elements == 0)
        return elements ? elements : array->offset;
    if (!array->strides)
        return array->offset + nominal_bytes(array);
    sr_strided view = sr_array_view(array); /* its elements may overlap */
    return array->offset + sr_strided_span(&view);
}

static const char cut_or_wrong[] = "the input is cut short, or the layout is wrong";

static bool count_dense_slices(const sr_array *array, uint64_t size, uint64_t *count, sr_error *error) {
    uint64_t bytes = size - array->offset, slice = nominal_bytes(array);
    *count = bytes / slice;
    return bytes % slice == 0 ||
           SR_FAIL(error,
                   "%s: %" PRIu64 " bytes of data do not fill shape %s of %s, which takes a multiple of %" PRIu64
                   "; %s",
                   array->title, bytes, sr_shape_spell(&array->shape).text, sr_dtype_name(array->dtype), slice,
                   cut_or_wrong);
}

/* The last may lack its padding. */
static bool count_records(const sr_array *array, uint64_t size, uint64_t stride, uint64_t *count, sr_error *error) {
    uint64_t bytes = size > array->record_start ? size - array->record_start : 0, rest = bytes % stride;
    *count = bytes / stride + (rest != 0);
    return rest == 0 || rest >= array->record_bytes ||
           SR_FAIL(error,
                   "%s: byte %" PRIu64 ": the last record is torn, with %" PRIu64 " of its %" PRIu64 " bytes; %s",
                   array->title, size - rest, rest, array->record_bytes, cut_or_wrong);
}

/* A stream that is too long has not been read to its end, so its size is not known. */
static bool check_size(const sr_array *array, uint64_t size, sr_error *error) {
    uint64_t end = sr_array_end(array);
    if (size == end || (size > end && !array->ends_source))
        return true;
    const char *dtype = sr_dtype_name(array->dtype);
    if (size > end && size != array->source->size)
        return SR_FAIL(error, "%s: there is more data than the %" PRIu64 " bytes of shape %s of %s; check the layout",
                       array->title, end - array->offset, sr_shape_spell(&array->shape).text, dtype);
    return SR_FAIL(error, "%s: there are %" PRIu64 " bytes of data, but shape %s of %s takes %" PRIu64 "; %s",
                   array->title, size - array->offset, sr_shape_spell(&array->shape).text, dtype, end - array->offset,
                   size < end ? cut_or_wrong : "check the layout");
}

bool sr_array_fit_to(const sr_array *array, uint64_t size, sr_shape *shape, sr_error *error) {
    int unknown = sr_shape_unknown_axis(&array->shape);
    *shape = array->shape;
    if (!sr_source_check_size(array->source, size, error))
        return false;
    if (array->strides && (sr_shape_elements(shape) == 0 || (unknown >= 0 && size == 0))) {
        if (unknown >= 0)
            shape->length[unknown] = 0;
        return true;
    }
    if (size < (array->strides ? array->record_start : array->offset) || (size < array->offset && unknown < 0))
        return SR_FAIL(error, "%s: the input ends before offset %" PRIu64 "; %s", array->title, array->offset,
                       cut_or_wrong);
    if (unknown < 0)
        return check_size(array, size, error);
    return array->strides ? count_records(array, size, array->strides[unknown], &shape->length[unknown], error)
                          : count_dense_slices(array, size, &shape->length[unknown], error);
}

bool sr_array_fit(sr_array *array, sr_error *error) {
    sr_shape shape = array->shape;
    int unknown = sr_shape_unknown_axis(&shape);
    if (nominal_bytes(array) >> 63)
        return SR_FAIL(error, "%s: shape %s is past the limit of 2^63 bytes", array->title,
                       sr_shape_spell(&shape).text);
    if (unknown >= 0 && sr_shape_elements(&shape) == 0)
        return SR_FAIL(error, "%s: -1 cannot be found in a shape with an empty axis", array->title);
    if (array->source && array->source->size != SR_UNKNOWN) {
        if (!sr_array_fit_to(array, array->source->size, &shape, error))
            return false;
        array->shape = shape;
    } else if (unknown >= 0 && unknown != (array->fortran ? shape.rank - 1 : 0)) {
        return SR_FAIL(error, "%s: in a stream, only the slowest axis (%s order) can be -1; give its length",
                       array->title, array->fortran ? "the last in F" : "the first in C");
    }
    return true;
}

static bool settle_from_source(sr_array *array, sr_error *error) {
    sr_source *source = array->source;
    sr_prefetch_wait(source);
    uint64_t size = source->size;
    if (size == SR_UNKNOWN &&
        ((source->once && !sr_source_map(source, error)) || !sr_source_measure(source, SR_UNKNOWN, &size, error)))
        return false;
    source->size = size;
    sr_source_suspend(source);
    return sr_array_fit(array, error);
}

bool sr_array_find_length(sr_array *array, sr_error *error) {
    if (sr_shape_unknown_axis(&array->shape) < 0)
        return true;
    if (!array->parts && !array->source && array->base && array->base->shape.rank == array->shape.rank) {
        bool found = sr_array_find_length(array->base, error); /* of a view that only converts the elements */
        array->shape = array->base->shape;
        return found;
    }
    if (!array->parts && !array->source)
        return SR_FAIL(error, "%s: with no input, the shape cannot have -1", array->title);
    if (!array->parts)
        return settle_from_source(array, error);
    uint64_t rows = 0;
    for (size_t i = 0; i < array->part_count; i++) {
        if (!sr_array_find_length(array->parts[i], error))
            return false;
        rows += array->parts[i]->shape.length[0];
    }
    array->shape.length[0] = rows;
    return true;
}

bool sr_array_hold(sr_array *array, sr_error *error) {
    for (size_t i = 0; i < array->part_count; i++)
        if (!sr_array_hold(array->parts[i], error))
            return false;
    if (array->source && array->source->once && !sr_source_map(array->source, error))
        return false;
    return (!array->base || sr_array_hold(array->base, error)) && sr_array_find_length(array, error);
}

bool sr_array_is_transposed(const sr_array *array) {
    return array->fortran && sr_shape_long_axes(&array->shape, UINT32_MAX) > 1;
}

bool sr_array_name_axis(sr_array *array, int axis, const char *name, sr_error *error) {
    if (!array->axes && !(array->axes = sr_new((size_t)array->shape.rank, sizeof *array->axes, error)))
        return false;
    free(array->axes[axis].name);
    return (array->axes[axis].name = sr_format(error, "%s", name)) != NULL;
}

bool sr_array_copy_axis(sr_array *array, int axis, const sr_array *model, int model_axis, sr_error *error) {
    if (!sr_array_axis_name(model, model_axis))
        return true;
    if (!sr_array_name_axis(array, axis, model->axes[model_axis].name, error))
        return false;
    char *name = array->axes[axis].name;
    array->axes[axis] = model->axes[model_axis];
    array->axes[axis].name = name;
    return true;
}

void sr_array_forget_axes(sr_array *array) {
    for (int axis = 0; array->axes && axis < array->shape.rank; axis++)
        free(array->axes[axis].name);
    free(array->axes);
    array->axes = NULL;
}

int sr_array_axis_called(const sr_array *array, const char *name) {
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (sr_array_axis_name(array, axis) && strcmp(array->axes[axis].name, name) == 0)
            return axis;
    return -1;
}

const char *sr_array_note(const sr_array *array, const char *name) {
    for (size_t i = 0; i < array->note_count; i++)
        if (strcmp(array->notes[i].name, name) == 0)
            return array->notes[i].text;
    return NULL;
}

const char *sr_array_type_name(const sr_array *array) {
    if (array->type_name)
        return array->type_name;
    if (array->is_decimal)
        return sr_decimal_name(array->places);
    return array->text_unit || array->labels ? "text" : sr_dtype_name(sr_array_own_dtype(array));
}

bool sr_arrays_share_type(const sr_array *a, const sr_array *b) {
    if (a->is_decimal != b->is_decimal || a->places != b->places)
        return false;
    if (a->type_name || b->type_name)
        return a->type_name && b->type_name && strcmp(a->type_name, b->type_name) == 0;
    return a->dtype == b->dtype && a->widened_from == b->widened_from && a->labels == b->labels;
}
