/* A sink that takes the cells of all groups as one block, by key number, and passes them on sorted by key. */
#ifndef SR_QUERY_OUTPUT_SORT_BY_KEY_H
#define SR_QUERY_OUTPUT_SORT_BY_KEY_H

#include "core/keys/key_index.h"
#include "query/output/sink.h"

/* Only its `write` works; the table begins and ends at `next`. */
typedef struct {
    sr_sink sink, *next;
    const sr_table *table;
    const sr_key_index *key_index;
} sr_key_sorter;

sr_key_sorter sr_key_sorter_of(sr_sink *next, const sr_table *table, const sr_key_index *key_index);
/* What its `write` does, for a caller that has sorted the keys: it passes on so many groups, in that order. */
bool sr_write_in_order(const sr_key_sorter *self, const sr_block *all, const uint32_t *order, uint64_t groups,
                       sr_error *error);

#endif
