/* A total, of --total or --rollup, must be of all that was selected, and of one kind of tensor. */
#ifndef SR_DATA_CATALOG_TOTALS_H
#define SR_DATA_CATALOG_TOTALS_H

#include "data/catalog/select.h"

/* Once all arrays are chosen. Those of the inputs are the store's from `first` on. */
bool sr_check_total_is_whole(const sr_chooser *chooser, size_t first, sr_error *error);
/* Once the items are arranged. */
bool sr_check_total_is_unmixed(const sr_catalog *catalog, sr_error *error);
/* For diff, once they are arranged: sets `total_lacks_ulps`. */
void sr_mark_totals_without_ulps(sr_catalog *catalog);

#endif
