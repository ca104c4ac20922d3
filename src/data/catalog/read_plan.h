/* The order in which sources are read. From it follows which must be spooled, which can be decoded ahead, and how long
 * each stays open: a container is decoded once, and only the files of about one item are open at a time. */
#ifndef SR_DATA_CATALOG_READ_PLAN_H
#define SR_DATA_CATALOG_READ_PLAN_H

#include "data/catalog/item.h"

/* Finds the neighbours that can be read side by side. */
void sr_share_rows(sr_item *items, size_t count);
/* `in_pairs` says that each item has a y of its own. `memory` is for decoding ahead. */
void sr_read_plan(sr_item *items, size_t count, bool in_pairs, uint64_t memory);
/* For a second pass over some of the items, once the first has ended. */
void sr_read_plan_again(sr_item *items, size_t count, const sr_sources *sources, uint64_t memory);

#endif
