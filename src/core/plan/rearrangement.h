/* A copy of a task's elements in another order, so that a GPU's tuned kernels can read them straight through. */
#ifndef SR_CORE_PLAN_REARRANGEMENT_H
#define SR_CORE_PLAN_REARRANGEMENT_H

#include "core/plan/launch.h"

enum { SR_REARRANGED_AXES = 6 };

/* For n below 2^31, n / length is n * factor >> shift. */
typedef struct {
    uint32_t length, stride, factor, shift;
} sr_copied_axis;

/* It counts in units of 1 to 16 bytes, of which there are fewer than 2^31. */
typedef struct {
    const void *from;
    void *to;
    const uint32_t *order; /* NULL, or which index of the last axis is read for each that is written */
    uint32_t unit_size, units, rank;
    sr_copied_axis axes[SR_REARRANGED_AXES]; /* of the copy, from the inside out, with their strides in `from` */
} sr_rearrangement;

#endif
