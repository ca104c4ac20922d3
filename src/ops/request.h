/* What is asked of the engine. */
#ifndef SR_OPS_REQUEST_H
#define SR_OPS_REQUEST_H

#include "array/layout.h"
#include "output/sink.h"

/* What decides the results. */
typedef struct {
    int op_count; /* 0 for run-length encoding */
    sr_op ops[SR_OPS];
    sr_dtype out_dtype; /* or SR_NO_DTYPE */
    bool skip_nan;
    const char *missing; /* as the user spelt it, or NULL */
    uint64_t ddof;
    bool check_finite, total, partial;
    uint64_t min_length;    /* of a listed streak */
    uint32_t shard, shards; /* `shards` is 0 without --shard */
    const sr_layout *layout;
} sr_request;

const char *sr_op_name(sr_op op);
/* SR_OPS if the `length` bytes name none. */
sr_op sr_op_named(const char *word, size_t length);
bool sr_request_has(const sr_request *request, sr_op op);

/* The dtype whose results are those of a total over arrays of both. Either may be SR_NO_DTYPE, for no array. */
sr_dtype sr_total_dtype(sr_dtype a, sr_dtype b);
/* The spec for arrays of one dtype; y_dtype is SR_NO_DTYPE without `dot`. Ignores `missing`. */
sr_spec sr_spec_of(const sr_request *request, sr_dtype dtype, sr_dtype y_dtype);
/* Reads request->missing in the spec's dtype. A value that the dtype cannot hold matches nothing. */
bool sr_spec_set_missing(sr_spec *spec, const sr_request *request, sr_error *error);
/* Sets a table's columns, and the spec of its origin. */
void sr_table_set_spec(sr_table *table, const sr_spec *spec);
/* Cells 0 to `cells` - 1 of what a launch or sr_cell_finish wrote, with room for `capacity`. */
sr_block sr_block_of(const sr_spec *spec, const void *results, uint64_t capacity, uint64_t cells);

/* The first of an array's rows that falls to a shard. Shard `shards` starts at their end. */
static inline uint64_t sr_shard_start(uint64_t rows, uint32_t shard, uint32_t shards) {
    return (uint64_t)((sr_u128)rows * shard / shards);
}

/* The bytes of a closed cell. */
static inline uint64_t sr_closed_cell_bytes(const sr_spec *spec) {
    return spec->partial ? spec->cell_words * sizeof(uint64_t) : spec->result_bytes;
}

#endif
