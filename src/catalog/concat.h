/* Joining inputs along axis 0, name by name. */
#ifndef SR_CATALOG_CONCAT_H
#define SR_CATALOG_CONCAT_H

#include "catalog/item.h"

/* An input, which gave items `first` to `end` - 1 of the catalog. */
typedef struct {
    const char *file;
    size_t first, end;
    bool is_picked;
} sr_input_items;

/* Leaves an item for each name, in the first input's order. */
bool sr_concat(sr_catalog *catalog, const sr_input_items *inputs, size_t count, sr_error *error);

#endif
