/* Keys that are a table's nulls are kept, as the empty text. */
#ifndef SR_DATA_CATALOG_NULL_KEYS_H
#define SR_DATA_CATALOG_NULL_KEYS_H

#include "data/array/store.h"

/* Gives `keys` itself if it has no nulls. Integers become text, and among floats a null becomes a NaN. */
sr_array *sr_keep_null_keys(sr_store *store, sr_array *keys, sr_error *error);

typedef char sr_key_digits[24];
/* Of an integer key with these bits. Gives the length. */
size_t sr_spell_key(sr_key_digits digits, sr_dtype dtype, uint64_t bits);

#endif
