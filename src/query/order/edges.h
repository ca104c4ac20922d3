/* The edges of a histogram's bins. */
#ifndef SR_QUERY_ORDER_EDGES_H
#define SR_QUERY_ORDER_EDGES_H

#include "base/vector.h"
#include "core/exact/number.h"

typedef SR_VECTOR(double) sr_edges;

/* Decimals of so many digits can go into any bins. */
enum { SR_BINNED_DIGITS = 15 };

/* Each appends to `edges`: those of --edges; of --range; and of a range of finite numbers, rounded outward.
 * Those two count units of 10^-places. */
bool sr_edges_listed(sr_edges *edges, const char *list, sr_error *error);
bool sr_edges_of_range(sr_edges *edges, const char *range, uint32_t bins, sr_error *error);
bool sr_edges_between(sr_edges *edges, sr_number least, sr_number most, int places, uint32_t bins, sr_error *error);
/* For decimals of so many places: numbers that stand to their integers as the printed edges do to them. */
bool sr_edges_in_units(sr_edges *to, const sr_edges *edges, int places, sr_error *error);

#endif
