/* Which views a card reads where they lie. */
#ifndef SR_LIBRARY_IN_PLACE_H
#define SR_LIBRARY_IN_PLACE_H

#include "library/arrangement.h"

/* For a task whose geometry is set: a slab of the job from element `first` on. Points it at x and y, and gives true, if
 * they need no copy. */
bool sr_read_in_place(sr_task *task, const sr_checked_job *job, const sr_arrangement *arrangement, uint64_t first);

#endif
