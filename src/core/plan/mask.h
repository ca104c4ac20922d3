/* Tests a filter once, for all who need to know which elements of a task take part. */
#ifndef SR_CORE_PLAN_MASK_H
#define SR_CORE_PLAN_MASK_H

#include "core/exact/number.h"

/* Sets each of `count` bytes to 1 if that element passes the filter's conditions and is not missing, and else to 0. */
typedef struct {
    const struct sr_filter *filter;
    const void *x; /* NULL if only other arrays are tested */
    sr_dtype dtype;
    uint64_t count;
    uint8_t *mask;
} sr_masking;

#endif
