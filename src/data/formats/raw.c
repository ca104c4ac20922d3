#include "data/formats/raw.h"

#include <inttypes.h>

static bool set_strides(sr_array *array, const sr_shape *strides, sr_error *error) {
    sr_strided view = sr_array_view(array);
    if (strides->rank != view.shape.rank)
        return SR_FAIL(error, "%s: there are %d strides for the %d axes of shape %s; give one for each", array->title,
                       strides->rank, view.shape.rank, sr_shape_spell(&view.shape).text);
    memcpy(view.stride, strides->length, sizeof view.stride);
    if (!sr_strided_nests(&view))
        return SR_FAIL(error, "%s: with strides %s, elements of shape %s of %s overlap; strides count bytes%s",
                       array->title, sr_shape_spell(strides).text, sr_shape_spell(&view.shape).text,
                       sr_dtype_name(array->dtype),
                       sr_shape_unknown_axis(&view.shape) < 0 ? "" : ", and the axis of -1 needs the largest");
    return sr_array_set_view(array, &view, error);
}

static bool add_array(sr_store *store, sr_source *source, const char *file, const sr_storage *storage,
                      sr_error *error) {
    sr_array *array = sr_store_new_array(store, source, file, storage->name, error);
    if (!array)
        return false;
    if (!storage->dtype)
        return SR_FAIL(error, "%s: raw data needs a dtype; give --dtype, such as f32", array->title);
    array->dtype = storage->dtype;
    array->shape = storage->has_shape ? storage->shape : (sr_shape){1, {SR_UNKNOWN}};
    array->fortran = storage->order == SR_F_ORDER;
    array->big_endian = storage->endian == SR_BIG;
    array->offset = storage->offset;
    array->ends_source = !storage->name;
    return !storage->has_strides || set_strides(array, &storage->strides, error);
}

/* The stride of its unknown axis, or 0. */
static uint64_t record_stride(const sr_array *array) {
    int unknown = sr_shape_unknown_axis(&array->shape);
    return array->strides && unknown >= 0 ? array->strides[unknown] : 0;
}

/* Arrays whose first slices all lie within their common stride are the fields of one record. A file that ends between
 * two of them is torn, though each field alone would look whole. */
static void join_fields(const sr_store *store, size_t first) {
    uint64_t stride = 0, start = UINT64_MAX, end = 0;
    for (size_t i = first; i < sr_store_count(store); i++) {
        const sr_array *array = sr_store_array(store, i);
        stride = stride ? stride : record_stride(array);
        if (stride && record_stride(array) == stride) {
            start = sr_min(start, array->offset);
            end = sr_max(end, array->offset + array->record_bytes);
        }
    }
    for (size_t i = first; stride && end - start <= stride && i < sr_store_count(store); i++) {
        sr_array *array = sr_store_array(store, i);
        if (record_stride(array) == stride) {
            array->record_start = start;
            array->record_bytes = end - start;
        }
    }
}

bool sr_raw_list(sr_store *store, sr_source *source, const char *file, const sr_layout *layout, sr_error *error) {
    size_t first = sr_store_count(store);
    for (size_t i = 0; i < sr_max(1, layout->arrays.count); i++) {
        sr_storage storage = layout->arrays.count ? sr_layout_array(layout, i) : layout->storage;
        if (!add_array(store, source, file, &storage, error))
            return false;
    }
    join_fields(store, first);
    return true;
}

static bool has_strides(const sr_array *array, const sr_shape *strides) {
    sr_strided view = sr_array_view(array);
    return strides->rank == view.shape.rank &&
           memcmp(strides->length, view.stride, (size_t)strides->rank * sizeof *view.stride) == 0;
}

static const char *contradiction(const sr_array *array, const sr_storage *storage) {
    if (storage->dtype && (storage->dtype != array->dtype || array->type_name))
        return "dtype";
    if (storage->endian && sr_dtype_size(array->dtype) > 1 && (storage->endian == SR_BIG) != array->big_endian)
        return "endian";
    if (storage->order && (storage->order == SR_F_ORDER) != array->fortran &&
        sr_shape_long_axes(&array->shape, UINT32_MAX) > 1)
        return "order";
    if (storage->has_offset && storage->offset != array->offset)
        return "offset";
    return storage->has_strides && !has_strides(array, &storage->strides) ? "strides" : NULL;
}

/* The bytes from each element to the next in C order, or 0 if that varies. */
static uint64_t even_step(const sr_array *array) {
    sr_strided view = sr_array_view(array);
    uint64_t step = 0, inner = 1;
    for (int axis = view.shape.rank - 1; axis >= 0; inner *= view.shape.length[axis--]) {
        if (view.shape.length[axis] <= 1)
            continue;
        step = step ? step : view.stride[axis];
        if (!step || view.stride[axis] != step * inner)
            return 0;
    }
    return step ? step : view.element_size;
}

static bool reshape(sr_array *array, sr_shape shape, sr_error *error) {
    uint64_t elements = sr_shape_elements(&array->shape), step = even_step(array);
    sr_shape_text asked = sr_shape_spell(&shape), own = sr_shape_spell(&array->shape);
    int unknown = sr_shape_unknown_axis(&shape);
    if (unknown >= 0)
        shape.length[unknown] = elements / sr_max(1, sr_shape_product(&shape, ~(1U << unknown)));
    if (sr_shape_elements(&shape) != elements)
        return SR_FAIL(error, "%s: shape %s does not fit the %" PRIu64 " elements of its own shape %s", array->title,
                       asked.text, elements, own.text);
    if (sr_shapes_match(&shape, &array->shape))
        return true;
    if (!step && elements)
        return SR_FAIL(error, "%s: it is %s, so its shape %s cannot become %s; leave the shape out", array->title,
                       array->fortran ? "in Fortran order" : "an uneven view", own.text, asked.text);
    sr_strided view = sr_strided_dense(&shape, 1, false);
    for (int axis = 0; axis < shape.rank; axis++)
        view.stride[axis] *= step;
    view.element_size = sr_dtype_size(array->dtype);
    sr_array_forget_axes(array);
    array->shape = shape;
    array->fortran = false;
    return (!array->strides || sr_array_set_view(array, &view, error)) && sr_array_fit(array, error);
}

bool sr_raw_impose(sr_array *array, const sr_storage *storage, sr_error *error) {
    if (array->is_plain_number)
        return true;
    if (storage->has_shape && !reshape(array, storage->shape, error))
        return false;
    const char *key = contradiction(array, storage);
    return !key || SR_FAIL(error,
                           "%s: the layout's %s contradicts the file's own header (%s, %s endian, %c order); leave it "
                           "out, since it is for raw data",
                           array->title, key, sr_array_type_name(array), array->big_endian ? "big" : "little",
                           array->fortran ? 'F' : 'C');
}
