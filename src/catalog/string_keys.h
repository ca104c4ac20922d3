/* NumPy's strings, as keys. */
#ifndef SR_CATALOG_STRING_KEYS_H
#define SR_CATALOG_STRING_KEYS_H

#include "array/store.h"

/* Gives the numbers of their texts in `labels`. */
sr_array *sr_string_keys(sr_store *store, const sr_array *strings, sr_string_table *labels, sr_error *error);

#endif
