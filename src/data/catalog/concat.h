/* Joining inputs name by name: along an axis that they have for --concat, or on a new one for --stack. */
#ifndef SR_DATA_CATALOG_CONCAT_H
#define SR_DATA_CATALOG_CONCAT_H

#include "data/catalog/item.h"

/* Leaves an item for each name, in the first input's order. `is_own` says of each slot whether it is given as :NAME. */
bool sr_concat(sr_catalog *catalog, const sr_input_items *inputs, size_t count, const bool *is_own, sr_error *error);
/* Joins a key of each input as that of the catalog's first item would be. It may change `parts`. */
sr_array *sr_concat_keys(sr_catalog *catalog, sr_array **parts, size_t count, sr_error *error);

#endif
