/* Evenly spaced indices of each axis of an array. */
#ifndef SR_DATA_ARRAY_SLICE_H
#define SR_DATA_ARRAY_SLICE_H

#include "core/types/shape.h"

/* Indices first, first + step, ..., of one axis. All are inside it, and step is at least 1. */
typedef struct {
    uint64_t first, count, step;
} sr_range;

typedef struct {
    int rank;         /* of the whole array */
    uint32_t dropped; /* a bit for each axis that a bare number took; its count is 1 */
    sr_range range[SR_MOST_AXES];
} sr_slice;

/* Its counts are the shape's lengths, also an unknown one. */
sr_slice sr_slice_whole(const sr_shape *shape);
/* The counts, of dropped axes too. */
sr_shape sr_slice_shape(const sr_slice *slice);

#endif
