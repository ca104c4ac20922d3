/* Lists of radix keys, each with how often it came. */
#ifndef SR_CORE_SELECT_KEY_COUNTS_H
#define SR_CORE_SELECT_KEY_COUNTS_H

#include "base/thread_pool.h"
#include "base/vector.h"
#include "core/select/radix_key.h"

typedef struct {
    uint64_t key, count;
} sr_key_count;

/* Starts zeroed. A key may be in it several times, until it is merged. */
typedef SR_VECTOR(sr_key_count) sr_key_counts;

/* Appends the keys of elements on the host, of which about `expected` differ, and adds those that are NaN to *nans. */
bool sr_key_counts_add(sr_key_counts *self, const sr_radix *radix, const void *x, uint64_t count, uint64_t expected,
                       uint64_t *nans, sr_thread_pool *threads, sr_error *error);
/* Sorts them, and joins those that are equal. Meanwhile it takes as much memory again. */
bool sr_key_counts_merge(sr_key_counts *self, sr_thread_pool *threads, sr_error *error);

#endif
