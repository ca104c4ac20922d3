/* --transpose: the arrays that match are read with their axes reversed. */
#ifndef SR_DATA_CATALOG_TRANSPOSITION_H
#define SR_DATA_CATALOG_TRANSPOSITION_H

#include "data/catalog/select.h"

/* For an item of the input in hand: turns its array, and those of its operands that the input holds. */
bool sr_transpose_item(const sr_chooser *chooser, const sr_patterns *patterns, sr_item *item, sr_error *error);
/* After the last input: each pattern must have matched. */
bool sr_check_transposed(const sr_patterns *patterns, bool is_diff, sr_error *error);

#endif
