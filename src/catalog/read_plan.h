/* The order in which sources are read. From it follows which must be spooled, which can be decoded ahead, and how long
 * each stays open: a container is decoded once, and only the files of about one item are open at a time. */
#ifndef SR_CATALOG_READ_PLAN_H
#define SR_CATALOG_READ_PLAN_H

#include "catalog/catalog.h"

/* `memory` is for decoding ahead. */
void sr_read_plan(const sr_item *items, size_t count, uint64_t memory);

/* Around the reading of an array that has a source. `in_full` says that the arrays after it will be read too. */
void sr_read_plan_enter(sr_array *array, bool in_full);
/* `stay` keeps the source open if a later item needs it. */
void sr_read_plan_leave(const sr_array *array, bool stay);

#endif
