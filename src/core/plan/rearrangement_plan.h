/* Chooses the order of a rearrangement. */
#ifndef SR_CORE_PLAN_REARRANGEMENT_PLAN_H
#define SR_CORE_PLAN_REARRANGEMENT_PLAN_H

#include "core/plan/rearrangement.h"

/* The task must have an order or several stretches, and `dims` must be its own, on the host. False if it has too many
 * axes or elements. Otherwise the copy lacks only `from` and `to`. */
bool sr_plan_rearrangement(sr_rearrangement *copy, const sr_task *task, const sr_dim *dims, uint32_t element_size);
/* Makes it the task of such a copy. Its cells keep their numbers, and its positions do unless it had an order. */
void sr_rearrange_task(sr_task *task, uint32_t element_size);

#endif
