/* Seasons, months of a year and dates are integers while they are keys, so that they sort in the order of time. This
 * sink turns them into their texts. */
#ifndef SR_QUERY_OUTPUT_KEY_SPELLING_H
#define SR_QUERY_OUTPUT_KEY_SPELLING_H

#include "query/output/sink.h"

/* It passes other tables on as they come. It takes `next`, and closes that on failure. */
sr_sink *sr_spelling_keys(sr_sink *next, sr_error *error);

#endif
