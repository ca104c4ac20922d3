/* NumPy's basic index: as it was written, and as it falls on one array. */
#ifndef SR_ARRAY_SLICE_H
#define SR_ARRAY_SLICE_H

#include "array/shape.h"

/* Indices first, first + step, ..., of one axis. All are inside it, and step is at least 1. */
typedef struct {
    uint64_t first, count, step;
} sr_range;

typedef struct {
    int rank;         /* of the whole array */
    uint32_t dropped; /* a bit for each axis that a bare number took; its count is 1 */
    sr_range range[SR_MOST_AXES];
} sr_slice;

#endif
