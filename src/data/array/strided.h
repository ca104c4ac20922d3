/* Elements that lie at any strides, copied out in C order. */
#ifndef SR_DATA_ARRAY_STRIDED_H
#define SR_DATA_ARRAY_STRIDED_H

#include "core/types/shape.h"

typedef struct {
    sr_shape shape;
    uint64_t stride[SR_MOST_AXES]; /* in bytes */
    uint32_t element_size;
} sr_strided;

sr_strided sr_strided_dense(const sr_shape *shape, uint32_t element_size, bool fortran);
/* The same elements in Fortran order. */
sr_strided sr_strided_reversed(const sr_strided *view);
/* The bytes from the start of the first element to the end of the last, or UINT64_MAX if that is more. Empty and
 * unknown axes count as 1. */
uint64_t sr_strided_span(const sr_strided *view);
/* Whether each element lies after the one before it. */
bool sr_strided_rises(const sr_strided *view);
/* Whether that is so for some order of the axes, as in any view of a dense array. Then no elements overlap. */
bool sr_strided_nests(const sr_strided *view);
/* Where an element of a view that is not empty lies. */
uint64_t sr_strided_place(const sr_strided *view, uint64_t element);
/* Copies `count` elements from the `first` on. `from` is the place of the first, and need not be aligned. Here and in
 * sr_strided_place, a stride may be negative, in two's complement. */
void sr_strided_gather(const sr_strided *view, const void *from, uint64_t first, uint64_t count, void *to);

#endif
