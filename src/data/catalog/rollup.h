/* --rollup, and --total in diff: which items go into one total. */
#ifndef SR_DATA_CATALOG_ROLLUP_H
#define SR_DATA_CATALOG_ROLLUP_H

#include "data/catalog/item.h"

/* Gives each item its total, and moves those of one total up behind the first of them. */
bool sr_roll_up(sr_catalog *catalog, sr_error *error);

#endif
