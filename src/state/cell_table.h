/* Cells on the host that states are merged into: for --total, and for joining shards. */
#ifndef SR_STATE_CELL_TABLE_H
#define SR_STATE_CELL_TABLE_H

#include "ops/request.h"

/* Starts zeroed but for its rules. */
typedef struct {
    const sr_rules *rules;
    sr_bytes cells, pool; /* stored cells, and their full accumulators */
    uint32_t spills;
    uint64_t count;
} sr_tally;

/* Adds empty cells until there are `count`. */
bool sr_tally_grow(sr_tally *tally, uint64_t count, sr_error *error);
/* Merges a stored cell, whose handle belongs to `pool`, into cell `at`. */
bool sr_tally_merge(sr_tally *tally, uint64_t at, const uint64_t *state, const sr_pool *pool, sr_error *error);
/* Writes cells `first` to `first` + `count` - 1 as one block, finished or not as the rules say. Once only. */
bool sr_tally_write(sr_tally *tally, uint64_t first, uint64_t count, const void *keys, sr_sink *sink, sr_error *error);
void sr_tally_free(sr_tally *tally);

#endif
