/* Joins the cells of states into results, or into another state. */
#ifndef SR_QUERY_STATE_MERGE_CELLS_H
#define SR_QUERY_STATE_MERGE_CELLS_H

#include "query/output/output.h"
#include "query/state/match.h"

/* After sr_merge_prepare. */
bool sr_merge_cells(sr_state_set *set, const sr_joined_list *joined, const sr_output *output, bool *non_finite);

#endif
