/* --slice and --sel, applied to an array and to all that goes with it. */
#ifndef SR_DATA_CATALOG_SLICE_ITEM_H
#define SR_DATA_CATALOG_SLICE_ITEM_H

#include "data/array/stretches.h"
#include "data/catalog/item.h"

/* Its weights and conditions must have been broadcast.  */
bool sr_slice_item(sr_store *store, sr_item *item, const sr_slice *slice, sr_error *error);
/* After that: keeps just these indices of one axis. */
bool sr_thin_item(sr_store *store, sr_item *item, int axis, sr_index_stretches indices, sr_error *error);

#endif
