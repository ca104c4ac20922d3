/* Several keys of --group, as one. */
#ifndef SR_DATA_CATALOG_KEY_TUPLES_H
#define SR_DATA_CATALOG_KEY_TUPLES_H

#include "data/array/store.h"

/* Reads up to SR_MOST_PARTS arrays of keys through, and gives one whose labels are their combinations. */
sr_array *sr_combine_keys(sr_store *store, sr_array *const *keys, size_t count, sr_error *error);

#endif
