/* From the inputs that were named to the arrays that are to be reduced, each with its operands. */
#ifndef SR_DATA_CATALOG_CATALOG_H
#define SR_DATA_CATALOG_CATALOG_H

#include "data/catalog/item.h"
#include "data/formats/format.h"

/* Gives at least one item, but for a diff. */
bool sr_catalog_open(sr_catalog *catalog, const sr_inputs *inputs, sr_error *error);
/* After the items have been read: a notice for each text of a condition that no input had, unless it was given already.
 */
void sr_catalog_say_absent(sr_catalog *catalog);
void sr_catalog_free(sr_catalog *catalog);

#endif
