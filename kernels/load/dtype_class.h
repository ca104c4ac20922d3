/* The classes of dtypes that flexible kernels are compiled for. Each goes by the name of one of its members. */
#ifndef SR_KERNELS_LOAD_DTYPE_CLASS_H
#define SR_KERNELS_LOAD_DTYPE_CLASS_H

#include "core/exact/number.h"

SR_INLINE sr_dtype sr_dtype_class(sr_dtype dtype) {
    uint32_t size = sr_dtype_size(dtype);
    return size == 1 ? SR_U8 : size == 2 ? SR_BF16 : sr_is_float(dtype) ? dtype : size == 4 ? SR_I32 : SR_I64;
}

#endif
