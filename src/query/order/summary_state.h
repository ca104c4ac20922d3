/* Summaries of `counts` and `hist` as the tallies of a state: writing one, and adding up those of several states. */
#ifndef SR_QUERY_ORDER_SUMMARY_STATE_H
#define SR_QUERY_ORDER_SUMMARY_STATE_H

#include "query/order/summary.h"
#include "query/output/options.h"
#include "query/state/match.h"

/* `state` is a sink that sr_state_open_as gave. `array` is NULL for a total. */
bool sr_summary_state_add(sr_sink *state, const sr_summary *summary, const sr_array *array, sr_error *error);

/* Opens the sink of the results. */
typedef sr_sink *sr_sink_opener(const sr_output *output, sr_error *error);
/* After sr_merge_prepare: joins the tallies into results, or into another state. */
bool sr_merge_summaries(sr_state_set *set, const sr_joined_list *joined, sr_output output, sr_sink_opener *open);

#endif
