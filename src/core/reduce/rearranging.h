/* A GPU takes sorted groups and short stretches one element at a time. Copying them into order first costs two more
 * passes over memory, which is far less. */
#ifndef SR_CORE_REDUCE_REARRANGING_H
#define SR_CORE_REDUCE_REARRANGING_H

#include "core/reduce/work_plan.h"

/* The room for the copies that are worth making of plan->arranged. */
uint64_t sr_rearranged_bytes(const sr_work_plan *plan, const sr_work *work);
/* Lists those copies, and points their tasks at them. */
bool sr_rearrange_views(sr_work_plan *plan, const sr_work *work, char *room, sr_error *error);

#endif
