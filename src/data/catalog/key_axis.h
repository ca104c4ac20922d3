/* The keys of --keys or --group, and the axis that they cut. The engine cuts only axis 0, and knows no missing key. */
#ifndef SR_DATA_CATALOG_KEY_AXIS_H
#define SR_DATA_CATALOG_KEY_AXIS_H

#include "data/catalog/item.h"

/* Its keys' place in the item, or NULL. */
sr_array **sr_item_keys(sr_item *item);
/* Gives the keys in the direction of x's axis of their axis's name, and that axis; or else of axis 0. */
sr_array *sr_align_keys(sr_catalog *catalog, const sr_array *x, sr_array *keys, const char *flag, int *axis,
                        sr_error *error);
/* Makes the keys' axis the first, in the array and in all that is broadcast to it. */
bool sr_move_cut_axis(sr_store *store, sr_item *item, sr_error *error);

/* What was found in the last keys that were looked at. Starts zeroed. */
typedef struct {
    const sr_array *keys;
    uint64_t missing;
    sr_array *bridged; /* the same with its nulls kept; or for --keys, with each missing key replaced by a neighbour */
} sr_key_survey;

/* If any key is missing, gives the item one more condition, which leaves out those rows. */
bool sr_leave_out_missing_keys(sr_catalog *catalog, sr_item *item, sr_key_survey *survey, sr_error *error);

/* Whether the rows that lack a key may be reduced as one more group, which the scan does not list. That spares a look
 * at all keys first. They may not if their elements could fail the command. */
bool sr_may_drop_missing_group(const sr_catalog *catalog);

#endif
