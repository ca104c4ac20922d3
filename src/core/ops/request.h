/* What is asked of the engine. */
#ifndef SR_CORE_OPS_REQUEST_H
#define SR_CORE_OPS_REQUEST_H

#include "base/memory.h"
#include "core/ops/ops.h"
#include "core/types/dtype.h"

/* What decides the results. */
typedef struct {
    int op_count; /* 0 for run-length encoding */
    const sr_op *ops[SR_MOST_OPS];
    sr_dtype out_dtype; /* or SR_NO_DTYPE */
    bool skip_nan;
    const char *missing; /* as the user spelt it, with commas between values; or NULL */
    bool absolute, weighted;
    bool counts_elements; /* for sums, to tell when all are missing; the library sets it */
    bool is_filtered;     /* by conditions, or by missing values that a basic spec cannot hold; the library sets it */
    double atol, rtol;    /* of differ, like `bitwise` */
    bool bitwise;
    /* For the command diff: an array's own missing value is a NaN, and ulps of different dtypes is NaN too. */
    bool is_diff;
    uint64_t ddof;
    bool check_finite, total, partial;
    uint64_t min_length;    /* of a listed streak */
    uint32_t shard, shards; /* `shards` is 0 without --shard */
    uint64_t every;         /* rows of a cell, or 0 */
} sr_request;

/* Whether any of its ops is of this kind and source. */
bool sr_request_has(const sr_request *request, sr_finish_kind kind, int source);
/* Whether an op is a sum that is not divided, and so is 0 of an empty cell. */
bool sr_request_has_plain_sum(const sr_request *request);
/* Whether no result depends on the units that the elements count. */
bool sr_request_only_counts(const sr_request *request);
uint32_t sr_request_accumulators(const sr_request *request);

/* Appends an op, unless it is there already: then it is false. */
bool sr_request_add(sr_request *request, const sr_op *op);

/* If it has weights: its first op that cannot be weighted, or NULL. */
const sr_op *sr_unweighted_op(const sr_request *request);

/* Each is SR_NO_DTYPE if there is no such array. */
typedef struct {
    sr_dtype x, y, weight;
    sr_scales scales;
} sr_dtypes;

static inline bool sr_same_scales(sr_scales a, sr_scales b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

/* The dtypes whose results are those of a total over arrays of both. Decimals must have the same places. */
sr_dtypes sr_total_dtypes(sr_dtypes a, sr_dtypes b);
/* Ignores the values of `missing`. */
sr_spec sr_spec_of(const sr_request *request, sr_dtypes dtypes);
/* Whether the SR_SAW flags of a cell show a NaN among its elements or their partners that makes a result nan. */
bool sr_nan_spoils(const sr_spec *spec, uint32_t flags);
/* Makes ulps NaN, for arrays that do not share a dtype. */
void sr_spec_drop_steps(sr_spec *spec);
/* The first of an array's rows that falls to a shard. Shard `shards` starts at their end. */
static inline uint64_t sr_shard_start(uint64_t rows, uint32_t shard, uint32_t shards) {
    return (uint64_t)((sr_u128)rows * shard / shards);
}

#endif
