/* The order in which sources are read. From it follows which must be spooled, which can be decoded ahead, and how long
 * each stays open: a container is decoded once, and only the files of about one item are open at a time. */
#ifndef SR_CATALOG_READ_PLAN_H
#define SR_CATALOG_READ_PLAN_H

#include "catalog/item.h"

/* `memory` is for decoding ahead. */
void sr_read_plan(const sr_item *items, size_t count, uint64_t memory);

#endif
