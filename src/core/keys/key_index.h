/* Numbers the distinct keys of --group as they come, and sorts them for output. */
#ifndef SR_CORE_KEYS_KEY_INDEX_H
#define SR_CORE_KEYS_KEY_INDEX_H

#include "base/string_table.h"
#include "base/thread_pool.h"
#include "core/exact/number.h"

/* A key is its element's bits, zero-extended. Starts zeroed but for `direct_bytes` and `threads`, which outlast its
 * freeing. */
typedef struct {
    sr_words keys; /* by number */
    uint32_t count;
    uint64_t direct_bytes;   /* that the caller can spare, beyond sr_key_index_bytes */
    sr_thread_pool *threads; /* the caller's, or NULL */

    uint32_t *direct; /* the number, plus one, of each of `direct_keys` keys from `first_direct` on */
    uint64_t direct_keys, first_direct;
    uint64_t key_mask;                /* at which those wrap around */
    struct sr_key_index_entry *table; /* of the `hashed` others */
    uint32_t hashed;
    uint64_t rows; /* that have been numbered */
    int table_bits;
} sr_key_index;

/* Gives the number of each of `count` keys of `size` bytes. New keys are numbered in the order in which they come. */
bool sr_key_index_number(sr_key_index *index, const void *keys, uint32_t size, uint64_t count, uint32_t *numbers,
                         sr_error *error);
/* The numbers, sorted by key: as integers of `dtype`, or as the texts of `labels` if that is set. To be freed. */
uint32_t *sr_key_index_order(const sr_key_index *index, sr_dtype dtype, const sr_string_table *labels, sr_error *error);
uint64_t sr_key_index_bytes(const sr_key_index *index);
void sr_key_index_free(sr_key_index *index);

#endif
