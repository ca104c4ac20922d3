/* Groups of wide rows, such as the maps of each month, read one group after another. They are then streaks, so only one
 * group's cells are open at a time, and not those of all. The results are the same. */
#ifndef SR_DATA_CATALOG_SORTED_GROUPS_H
#define SR_DATA_CATALOG_SORTED_GROUPS_H

#include "data/catalog/item.h"

/* Turns the item's --group into --keys if its keys already rise, or if its rows can cheaply be read in their order.
 * Otherwise it leaves the item as it is. The item is otherwise complete. */
bool sr_sort_groups(sr_catalog *catalog, sr_item *item, sr_error *error);

#endif
