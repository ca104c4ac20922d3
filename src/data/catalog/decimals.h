/* Decimals that meet other arrays in one cell or one comparison must count the same units. Integers and decimals of
 * fewer places are given more. Floats cannot be, and are refused. */
#ifndef SR_DATA_CATALOG_DECIMALS_H
#define SR_DATA_CATALOG_DECIMALS_H

#include "data/catalog/item.h"

/* For --dtype decimal, and an array of numbers. */
bool sr_impose_decimal(sr_store *store, sr_array **array, const sr_storage *storage, sr_error *error);
/* For the parts that `flag` joins, if they are all decimals. */
bool sr_join_decimals(sr_store *store, sr_array **parts, size_t count, const char *flag, sr_error *error);
/* For pairs and totals, once the items are arranged. */
bool sr_align_decimals(sr_catalog *catalog, sr_error *error);

#endif
