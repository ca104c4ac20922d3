/* The ops, the accumulators that they need, and all else that decides a cell's results. */
#ifndef SR_OPS_SPEC_H
#define SR_OPS_SPEC_H

#include "exact/number.h"

typedef enum {
    SR_OP_SUM,
    SR_OP_ASUM,
    SR_OP_SUMSQ,
    SR_OP_NORM,
    SR_OP_DOT,
    SR_OP_MEAN,
    SR_OP_VAR,
    SR_OP_STD,
    SR_OP_MIN,
    SR_OP_MAX,
    SR_OP_ABSMIN,
    SR_OP_ABSMAX,
    SR_OP_ARGMIN,
    SR_OP_ARGMAX,
    SR_OP_COUNT,
    SR_OP_NANS,
    SR_OP_INFS,
    SR_OP_NONZERO,
    SR_OPS
} sr_op;

/* A cell's sums, and its extremes. */
enum { SR_SUM, SR_ASUM, SR_SQUARES, SR_DOT, SR_SUMS };
enum { SR_MIN, SR_MAX, SR_ABSMIN, SR_ABSMAX, SR_EXTREMES };

/* Sum k is bit k, and extreme k is bit SR_SUMS + k. */
enum {
    SR_ACC_SUM = 1 << SR_SUM,
    SR_ACC_ASUM = 1 << SR_ASUM,
    SR_ACC_SQUARES = 1 << SR_SQUARES,
    SR_ACC_DOT = 1 << SR_DOT,
    SR_ACC_MIN = 1 << (SR_SUMS + SR_MIN),
    SR_ACC_MAX = 1 << (SR_SUMS + SR_MAX),
    SR_ACC_ABSMIN = 1 << (SR_SUMS + SR_ABSMIN),
    SR_ACC_ABSMAX = 1 << (SR_SUMS + SR_ABSMAX),
    SR_ACC_COUNT = 1 << 8,         /* elements and NaNs */
    SR_ACC_INFS_NONZEROS = 1 << 9, /* infinities and nonzeros */
    SR_ACC_SUMS = 0x00f,
    SR_ACC_EXTREMES = 0x0f0,
    SR_ACC_ALL = 0x3ff
};

/* A block of results holds one column for each op: column k starts at byte before[k] * capacity. */
typedef struct {
    sr_number missing; /* elements equal to it count as NaN; NaN if there is none */
    uint64_t ddof;
    uint32_t accumulators, cell_words;
    sr_dtype dtype, y_dtype;
    uint32_t ops, result_bytes; /* of one cell */
    uint16_t before[SR_OPS];
    uint8_t op[SR_OPS], type[SR_OPS];
    bool skip_nan;
    bool partial; /* closed cells are stored as they are, not finished */
} sr_spec;

SR_INLINE bool sr_has_sum(uint32_t accumulators, int sum) {
    return accumulators >> sum & 1;
}

SR_INLINE bool sr_has_extreme(uint32_t accumulators, int extreme) {
    return accumulators >> (SR_SUMS + extreme) & 1;
}

/* Whether the ops need only the sum, with or without counts. */
SR_INLINE bool sr_is_plain_sum(const sr_spec *spec) {
    return (spec->accumulators & ~(uint32_t)SR_ACC_COUNT) == SR_ACC_SUM;
}

SR_INLINE uint32_t sr_op_accumulators(sr_op op) {
    switch (op) {
    case SR_OP_SUM:
        return SR_ACC_SUM;
    case SR_OP_ASUM:
        return SR_ACC_ASUM;
    case SR_OP_SUMSQ:
    case SR_OP_NORM:
        return SR_ACC_SQUARES;
    case SR_OP_DOT:
        return SR_ACC_DOT;
    case SR_OP_MEAN:
        return SR_ACC_SUM | SR_ACC_COUNT;
    case SR_OP_VAR:
    case SR_OP_STD:
        return SR_ACC_SUM | SR_ACC_SQUARES | SR_ACC_COUNT;
    case SR_OP_MIN:
    case SR_OP_ARGMIN:
        return SR_ACC_MIN;
    case SR_OP_MAX:
    case SR_OP_ARGMAX:
        return SR_ACC_MAX;
    case SR_OP_ABSMIN:
        return SR_ACC_ABSMIN;
    case SR_OP_ABSMAX:
        return SR_ACC_ABSMAX;
    case SR_OP_COUNT:
    case SR_OP_NANS:
        return SR_ACC_COUNT;
    default:
        return SR_ACC_INFS_NONZEROS;
    }
}

#endif
