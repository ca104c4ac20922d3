/* Holds the grids of the states' arrays to the rules of --concat, and joins them. */
#ifndef SR_QUERY_STATE_JOINED_GRID_H
#define SR_QUERY_STATE_JOINED_GRID_H

#include "data/catalog/join.h"
#include "query/state/state_set.h"

/* Requires that two parts have the same grid, on every axis. */
bool sr_require_same_grid(sr_state_set *set, const sr_state_part *first, const sr_state_part *part);
/* Sets the grid of a header that has the whole's shape, from those of `first` and the parts after it.
 * One joiner serves all the arrays of the set. */
bool sr_join_grids(sr_state_set *set, sr_joiner *joiner, size_t first, sr_array_header *header);

#endif
