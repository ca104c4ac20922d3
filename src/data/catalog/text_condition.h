/* Conditions on text, which become conditions on numbers before any device sees them. */
#ifndef SR_DATA_CATALOG_TEXT_CONDITION_H
#define SR_DATA_CATALOG_TEXT_CONDITION_H

#include "data/catalog/item.h"

/* Checks the value against the condition's array. One of text is replaced by one of numbers that pass alike. `missing`
 * is the list of --missing, or NULL. */
bool sr_condition_bind(sr_store *store, sr_condition *condition, const char *missing, sr_error *error);

#endif
