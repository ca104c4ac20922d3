/* --check-finite for a checkpoint's plain numbers, which are not reduced. */
#ifndef SR_DATA_CATALOG_FINITE_NUMBERS_H
#define SR_DATA_CATALOG_FINITE_NUMBERS_H

#include "data/catalog/item.h"

/* If the array has a NaN or an infinity, names it in a notice and sets the catalog's `non_finite`. */
bool sr_check_plain_number(sr_catalog *catalog, const sr_array *array, sr_error *error);

#endif
