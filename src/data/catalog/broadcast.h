/* An item's axes: which are reduced, how its weights and conditions lie along them, and what --slice leaves of them. */
#ifndef SR_DATA_CATALOG_BROADCAST_H
#define SR_DATA_CATALOG_BROADCAST_H

#include "data/array/index.h"
#include "data/catalog/grid_weights.h"
#include "data/catalog/key_axis.h"
#include "data/catalog/operands.h"
#include "data/catalog/sel.h"

typedef struct {
    sr_store *store;
    const sr_operands *operands;
    const sr_layout *layout;
    const sr_index *index; /* NULL without --slice and --sel */
    sr_sel sel;
    const char *missing;
    bool listing;  /* nothing is reduced */
    bool has_told; /* of a fit in several places */
    sr_key_survey survey;
    const sr_condition *last_conditions; /* of the item before */
    sr_known_areas areas;
} sr_broadcaster;

/* The name of an axis that the command line or its key has, and the array lacks, or NULL. */
const char *sr_lacking_axis(const sr_broadcaster *broadcaster, const sr_array *array);
/* Makes the item all that item.h says of it. */
bool sr_broadcast_item(sr_broadcaster *broadcaster, sr_item *item, sr_error *error);

#endif
