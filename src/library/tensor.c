#include "library/tensor.h"

#include <inttypes.h>

#include "base/memory.h"

/* Of a tensor's elements and of its bytes, so that no sum of sizes or strides overflows. */
#define LARGEST ((uint64_t)1 << 56)

_Static_assert((int)SR_MAX_RANK == (int)SR_MOST_AXES, "a tensor's shape is an sr_shape");

/* DLPack's codes. */
static const uint8_t codes[SR_BOOL + 1] = {
    [SR_F64] = SR_DL_FLOAT, [SR_F32] = SR_DL_FLOAT, [SR_F16] = SR_DL_FLOAT, [SR_BF16] = SR_DL_BFLOAT,
    [SR_F8E4M3] = 10,       [SR_F8E4M3FNUZ] = 11,   [SR_F8E5M2] = 12,       [SR_F8E5M2FNUZ] = 13,
    [SR_F8E8M0] = 14,       [SR_I8] = SR_DL_INT,    [SR_I16] = SR_DL_INT,   [SR_I32] = SR_DL_INT,
    [SR_I64] = SR_DL_INT,   [SR_U8] = SR_DL_UINT,   [SR_U16] = SR_DL_UINT,  [SR_U32] = SR_DL_UINT,
    [SR_U64] = SR_DL_UINT,  [SR_BOOL] = SR_DL_BOOL};

sr_tensor_dtype sr_tensor_dtype_of(sr_dtype dtype) {
    return (sr_tensor_dtype){codes[dtype], (uint8_t)(8 * sr_dtype_size(dtype)), 1};
}

static bool find_dtype(sr_strided *checked, sr_tensor_dtype given, sr_error *error) {
    for (checked->dtype = SR_F64; checked->dtype <= SR_BOOL; checked->dtype++)
        if (codes[checked->dtype] == given.code && 8 * sr_dtype_size(checked->dtype) == given.bits && given.lanes == 1)
            return true;
    return SR_FAIL(error, "%s: its dtype (code %u, %u bits, %u lanes) is no real float, integer or bool", checked->name,
                   given.code, given.bits, given.lanes);
}

bool sr_find_card(int *card, sr_tensor_device given, const char *name, sr_error *error) {
    bool on_host = given.device_type == SR_DL_CPU || given.device_type == SR_DL_CUDA_HOST;
    bool on_card = given.device_type == SR_DL_CUDA || given.device_type == SR_DL_CUDA_MANAGED;
    *card = on_host ? SR_ON_HOST : given.device_id;
    return on_host || (on_card && given.device_id >= 0) ||
           SR_FAIL(error, "%s: its device (type %d, number %d) is not the host or a CUDA card", name, given.device_type,
                   given.device_id);
}

static bool find_shape(sr_strided *checked, const sr_tensor *tensor, sr_error *error) {
    uint64_t product = 1;
    if (tensor->ndim < 0 || tensor->ndim > SR_MOST_AXES)
        return SR_FAIL(error, "%s: it has %d axes, not 0 to %d", checked->name, tensor->ndim, SR_MOST_AXES);
    if (tensor->ndim && !tensor->shape)
        return SR_FAIL(error, "%s: its shape is NULL", checked->name);
    checked->shape.rank = tensor->ndim;
    for (int axis = 0; axis < tensor->ndim; axis++) {
        checked->shape.length[axis] = (uint64_t)tensor->shape[axis];
        product = sr_times(product, sr_max(1, checked->shape.length[axis]));
        if (product > LARGEST)
            return SR_FAIL(error, "%s: the length %" PRId64 " of axis %d is negative or too large", checked->name,
                           tensor->shape[axis], axis);
    }
    return true;
}

static bool find_strides(sr_strided *checked, const sr_tensor *tensor, sr_error *error) {
    const int64_t size = sr_dtype_size(checked->dtype);
    const bool is_empty = sr_shape_elements(&checked->shape) == 0;
    int64_t dense = 1;
    checked->lowest = 0;
    checked->end = is_empty ? 0 : size;
    for (int axis = tensor->ndim - 1; axis >= 0; dense *= tensor->shape[axis--]) {
        int64_t last = is_empty ? 0 : tensor->shape[axis] - 1;
        int64_t stride = last == 0 ? 0 : tensor->strides ? tensor->strides[axis] : dense;
        if (sr_times(stride < 0 ? -(uint64_t)stride : (uint64_t)stride, (uint64_t)(last * size)) > LARGEST)
            return SR_FAIL(error, "%s: the stride of axis %d is too large", checked->name, axis);
        checked->stride[axis] = stride * size;
        *(stride < 0 ? &checked->lowest : &checked->end) += last * stride * size;
    }
    return true;
}

bool sr_check_tensor(sr_strided *checked, const sr_tensor *tensor, const char *name, sr_error *error) {
    checked->name = name;
    checked->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return find_dtype(checked, tensor->dtype, error) && sr_find_card(&checked->card, tensor->device, name, error) &&
           find_shape(checked, tensor, error) && find_strides(checked, tensor, error);
}

bool sr_broadcast_tensor(sr_strided *tensor, const sr_shape *shape, sr_error *error) {
    const int added = shape->rank - tensor->shape.rank;
    bool fits = added >= 0;
    for (int axis = shape->rank - 1; fits && axis >= 0; axis--) {
        uint64_t length = axis < added ? 1 : tensor->shape.length[axis - added];
        fits = length == 1 || length == shape->length[axis];
        tensor->stride[axis] = length == 1 ? 0 : tensor->stride[axis - added];
    }
    if (!fits)
        return SR_FAIL(error, "%s: its shape (%s) does not broadcast to that of x, (%s)", tensor->name,
                       sr_shape_spell(&tensor->shape).text, sr_shape_spell(shape).text);
    tensor->shape = *shape;
    return true;
}
