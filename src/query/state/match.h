/* Finds which arrays of the states belong together, as --concat would. */
#ifndef SR_QUERY_STATE_MATCH_H
#define SR_QUERY_STATE_MATCH_H

#include "query/state/state_set.h"

/* An array of the merged state. */
typedef struct {
    sr_array_header header;       /* that of its first part, with the joined length and grid */
    size_t first_part, last_part; /* each leads to the next by `following` */
    size_t claimed_by;            /* the last state that has a part of it */
    bool is_concatenated;         /* from several inputs, where shards count as one */
} sr_joined;

typedef SR_VECTOR(sr_joined) sr_joined_list;

/* Fills `joined`, in the order of the output, and leaves each part's `next` at its cells. */
bool sr_match_arrays(sr_state_set *set, sr_joined_list *joined);
void sr_joined_free(sr_joined_list *joined);

#endif
