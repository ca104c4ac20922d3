/* Cells on the host that states are merged into: for --total, and for joining shards. */
#ifndef SR_CORE_STATE_CELL_TABLE_H
#define SR_CORE_STATE_CELL_TABLE_H

#include "query/output/sink.h"

/* Starts zeroed but for its spec. */
typedef struct {
    const sr_spec *spec;
    sr_words cells, pool; /* stored cells, and their superaccumulators */
    uint32_t spills;
    uint64_t count;
} sr_cell_table;

/* Adds empty cells until there are `count`. */
bool sr_cell_table_grow(sr_cell_table *table, uint64_t count, sr_error *error);
/* Merges a stored cell, whose handle belongs to `pool`, into cell `at`. */
bool sr_cell_table_merge(sr_cell_table *table, uint64_t at, const uint64_t *state, const sr_pool *pool,
                         sr_error *error);
/* Writes cells `first` to `first` + `count` - 1 as one block, finished or not as the spec says. Once only. */
bool sr_cell_table_write(sr_cell_table *table, uint64_t first, uint64_t count, const void *keys, sr_sink *sink,
                         sr_error *error);
void sr_cell_table_free(sr_cell_table *table);

#endif
