/* Pairing the arrays of diff's two inputs. */
#ifndef SR_CATALOG_DIFF_PAIRS_H
#define SR_CATALOG_DIFF_PAIRS_H

#include "catalog/item.h"

/* Leaves an item for each pair of one shape, in the first input's order, and fills in `catalog->diff`. */
bool sr_pair_inputs(sr_catalog *catalog, const sr_input_items inputs[2], sr_error *error);

#endif
