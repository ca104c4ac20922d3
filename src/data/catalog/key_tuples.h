/* Several keys of --group, as one. */
#ifndef SR_DATA_CATALOG_KEY_TUPLES_H
#define SR_DATA_CATALOG_KEY_TUPLES_H

#include "data/array/store.h"

/* Gives an array whose labels are the combinations of up to SR_MOST_PARTS arrays of keys. It reads them through, unless
 * they are columns that stream: then the array can be read once. Keys that could be missing do so only if `may_lack`.
 */
sr_array *sr_combine_keys(sr_store *store, sr_array *const *given, size_t count, bool may_lack, sr_error *error);

#endif
