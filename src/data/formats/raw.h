/* A layout's keys, applied: they describe raw bytes, and must agree with a file that describes itself. */
#ifndef SR_DATA_FORMATS_RAW_H
#define SR_DATA_FORMATS_RAW_H

#include "data/array/store.h"

/* Adds the layout's array, or each of its `arrays`. `source` may be NULL. */
bool sr_raw_list(sr_store *store, sr_source *source, const char *file, const sr_layout *layout, sr_error *error);
/* For an array from a header: checks the keys against it, and gives it their shape. */
bool sr_raw_impose(sr_array *array, const sr_storage *storage, sr_error *error);

#endif
