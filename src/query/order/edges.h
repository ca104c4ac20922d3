/* The edges of a histogram's bins. */
#ifndef SR_QUERY_ORDER_EDGES_H
#define SR_QUERY_ORDER_EDGES_H

#include "base/vector.h"
#include "core/exact/number.h"

typedef SR_VECTOR(double) sr_edges;

/* Each appends to `edges`: those of --edges; of --range; and of a range of finite numbers, rounded outward. */
bool sr_edges_listed(sr_edges *edges, const char *list, sr_error *error);
bool sr_edges_of_range(sr_edges *edges, const char *range, uint32_t bins, sr_error *error);
bool sr_edges_between(sr_edges *edges, sr_number least, sr_number most, uint32_t bins, sr_error *error);

#endif
