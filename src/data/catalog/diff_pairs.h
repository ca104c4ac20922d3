/* Pairing the arrays of diff's two inputs. */
#ifndef SR_DATA_CATALOG_DIFF_PAIRS_H
#define SR_DATA_CATALOG_DIFF_PAIRS_H

#include "data/catalog/broadcast.h"

/* For an array with no dtype that is not text. Gives it one if it holds times, and otherwise marks it as unreadable,
 * unless its type is that of nothing but nulls. */
bool sr_make_comparable(sr_array *array, sr_error *error);
/* Leaves an item for each pair whose numbers are to be compared, in the first input's order, and fills in
 * `catalog->diff`. */
bool sr_pair_inputs(sr_catalog *catalog, sr_broadcaster *broadcaster, const sr_input_items inputs[2], sr_error *error);

#endif
