/* Reduces a checked job on the device of its tensors. */
#ifndef SR_LIBRARY_REDUCTION_H
#define SR_LIBRARY_REDUCTION_H

#include "library/state_chores.h"

bool sr_reduce_to_results(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_columns_out *out,
                          sr_queue *queue);
/* Adds the job's rows to a state on the same device, whose cells are those of the job's spec. */
bool sr_reduce_to_state(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_placed_state *state,
                        sr_queue *queue);

#endif
