/* Cells on the host that states are merged into: for --total, and for joining shards. */
#ifndef SR_CORE_STATE_CELL_TABLE_H
#define SR_CORE_STATE_CELL_TABLE_H

#include "base/vector.h"
#include "core/ops/superaccumulator.h"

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
/* The pool that the cells' handles belong to, until the next merge. */
sr_pool sr_cell_table_pool(sr_cell_table *table);
/* Rounds `count` cells from `first` on into a block of results (see sr_spec). A cell can be finished only once. */
void sr_cell_table_finish(sr_cell_table *table, uint64_t first, uint64_t count, uint8_t *results, uint64_t capacity);
void sr_cell_table_free(sr_cell_table *table);

static inline uint64_t *sr_cell_table_at(const sr_cell_table *table, uint64_t at) {
    return table->cells.at + at * table->spec->cell_words;
}

#endif
