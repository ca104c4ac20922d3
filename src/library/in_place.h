/* Which views a card reads where they lie. */
#ifndef SR_LIBRARY_IN_PLACE_H
#define SR_LIBRARY_IN_PLACE_H

#include "core/reduce/work_plan.h"
#include "library/arrangement.h"

/* For a view with its spec and its dense shape: a slab of the job from element `first` on. If x and y need no copy, it
 * points the view at them, and gives true. It may give the view other dims. */
bool sr_read_in_place(sr_view *view, const sr_checked_job *job, const sr_arrangement *arrangement, uint64_t first);

#endif
