/* Elements that lie at any strides, copied out in C order. */
#ifndef SR_LAYOUT_STRIDED_H
#define SR_LAYOUT_STRIDED_H

#include "layout/shape.h"

typedef struct {
    sr_shape shape;
    uint64_t stride[SR_MOST_AXES]; /* in bytes */
    uint32_t element_size;
} sr_strided;

sr_strided sr_strided_dense(const sr_shape *shape, uint32_t element_size, bool fortran);
/* Copies `count` elements from the `first` on. `from` is the place of element 0, and need not be aligned. */
void sr_strided_gather(const sr_strided *view, const void *from, uint64_t first, uint64_t count, void *to);

#endif
