/* Joins states into results, or into another state. */
#ifndef SR_STATE_MERGE_H
#define SR_STATE_MERGE_H

#include "output/output.h"
#include "state/state_set.h"

/* Merges the set's sources and writes the output. Of `wishes` it takes out_dtype, ddof and partial. Nothing is
 * written unless every state is sound and they belong together. */
bool sr_merge(sr_state_set *set, const sr_request *wishes, const sr_output *output, bool *non_finite);

#endif
