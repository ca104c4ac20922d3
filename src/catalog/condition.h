/* The conditions of --where: their spelling, and those on text. */
#ifndef SR_CATALOG_CONDITION_H
#define SR_CATALOG_CONDITION_H

#include "catalog/item.h"
#include "formats/format.h"

/* Fills in the comparison and the value. *source is NULL if the condition is on the element itself. Both strings last
 * as long as `text` and the catalog. */
bool sr_condition_parse(sr_catalog *catalog, sr_condition *condition, const char **source, const char *text,
                        sr_error *error);
/* What a column of text is read as, to be tested. */
sr_column_use sr_condition_use(const sr_condition *condition);

/* Checks the value against the condition's array. One of text is replaced by one of numbers that pass alike. `missing`
 * is the list of --missing, or NULL. */
bool sr_condition_bind(sr_store *store, sr_condition *condition, const char *missing, sr_error *error);

#endif
