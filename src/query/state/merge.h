/* What every merge does, whether its states hold cells or tallies. */
#ifndef SR_QUERY_STATE_MERGE_H
#define SR_QUERY_STATE_MERGE_H

#include "query/output/sink.h"
#include "query/state/match.h"

/* Checks the set's states and matches their arrays, so that nothing is written unless all are sound and belong
 * together. The set's job takes `partial` and `check_finite` from `given`, and any out_dtype and ddof that it has;
 * else those of the states. */
bool sr_merge_prepare(sr_state_set *set, const sr_request *given, bool has_ddof, sr_joined_list *joined);
/* The sink of merge --partial. */
sr_sink *sr_merged_state_open(const sr_state_set *set, const sr_joined_list *joined, const char *path);

#endif
