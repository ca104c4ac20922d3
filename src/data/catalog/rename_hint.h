/* For diff: the --rename that would pair arrays whose names differ by a prefix. */
#ifndef SR_DATA_CATALOG_RENAME_HINT_H
#define SR_DATA_CATALOG_RENAME_HINT_H

#include "data/catalog/item.h"

/* `is_settled` has a flag for each item, set if it has a pair. If dropping a prefix would pair others, this gives
 * `catalog->diff.unlike` one line for them all, and sets their flags. */
bool sr_hint_at_rename(sr_catalog *catalog, const sr_input_items inputs[2], bool *is_settled, sr_error *error);

#endif
