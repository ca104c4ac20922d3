/* NumPy's .npy format. */
#ifndef SR_DATA_FORMATS_NPY_H
#define SR_DATA_FORMATS_NPY_H

#include "data/array/store.h"

bool sr_is_npy(const uint8_t *head, size_t size);
/* Adds the array of `source`, or one for each of its fields. `member` is its name in an archive, or NULL.
 * Opaque bytes take the dtype of `opaque`, if that has their size. */
bool sr_npy_list(sr_store *store, sr_source *source, const char *file, const char *member, const sr_storage *opaque,
                 sr_error *error);

#endif
