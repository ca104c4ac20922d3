/* Reduces a checked job on the device of its tensors. */
#ifndef SR_LIBRARY_REDUCTION_H
#define SR_LIBRARY_REDUCTION_H

#include "library/results.h"

bool sr_reduce_to_results(sr_call *call, sr_context *context, const sr_checked_job *job, const sr_columns_out *out,
                          sr_queue *queue);
/* Fills an empty table, which has the job's spec, with its exact cells in the order of the results. The first position
 * of each has the index `first_index`. For tensors on a card it waits, and fails at faults as on the host. */
bool sr_reduce_to_table(sr_call *call, sr_context *context, const sr_checked_job *job, uint64_t first_index,
                        sr_cell_table *table, sr_queue *queue);

#endif
