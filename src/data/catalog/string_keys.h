/* Strings and NumPy's times, as keys. What is made keeps their name and axes. */
#ifndef SR_DATA_CATALOG_STRING_KEYS_H
#define SR_DATA_CATALOG_STRING_KEYS_H

#include "data/array/store.h"

/* Gives the numbers of their texts in `labels`. */
sr_array *sr_string_keys(sr_store *store, sr_array *strings, sr_string_table *labels, sr_error *error);
/* Gives dates likewise, spelt as ISO 8601 does, and durations as integers. NaT is a missing key. They must have a
 * dtype. */
sr_array *sr_time_keys(sr_store *store, sr_array *times, sr_string_table *labels, sr_error *error);

#endif
