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
    SR_NEED_SUM = 1 << SR_SUM,
    SR_NEED_ASUM = 1 << SR_ASUM,
    SR_NEED_SQUARES = 1 << SR_SQUARES,
    SR_NEED_DOT = 1 << SR_DOT,
    SR_NEED_MIN = 1 << (SR_SUMS + SR_MIN),
    SR_NEED_MAX = 1 << (SR_SUMS + SR_MAX),
    SR_NEED_ABSMIN = 1 << (SR_SUMS + SR_ABSMIN),
    SR_NEED_ABSMAX = 1 << (SR_SUMS + SR_ABSMAX),
    SR_NEED_COUNT = 1 << 8,  /* elements and NaNs */
    SR_NEED_CENSUS = 1 << 9, /* infinities and nonzeros */
    SR_NEED_SUMS = 0x00f,
    SR_NEED_EXTREMES = 0x0f0,
    SR_NEED_ALL = 0x3ff
};

/* A block of results holds one column for each op: column k starts at byte before[k] * capacity. */
typedef struct {
    sr_number missing; /* elements equal to it count as NaN; NaN if there is none */
    uint64_t ddof;
    uint32_t needs, cell_words;
    sr_dtype dtype, y_dtype;
    uint32_t ops, result_bytes; /* of one cell */
    uint16_t before[SR_OPS];
    uint8_t op[SR_OPS], type[SR_OPS];
    bool skip_nan;
    bool partial; /* closed cells are stored as they are, not finished */
} sr_rules;

SR_INLINE bool sr_needs_sum(uint32_t needs, int sum) {
    return needs >> sum & 1;
}

SR_INLINE bool sr_needs_extreme(uint32_t needs, int extreme) {
    return needs >> (SR_SUMS + extreme) & 1;
}

/* Whether the ops need only the sum, with or without counts. */
SR_INLINE bool sr_is_plain_sum(const sr_rules *rules) {
    return (rules->needs & ~(uint32_t)SR_NEED_COUNT) == SR_NEED_SUM;
}

SR_INLINE uint32_t sr_op_needs(sr_op op) {
    switch (op) {
    case SR_OP_SUM:
        return SR_NEED_SUM;
    case SR_OP_ASUM:
        return SR_NEED_ASUM;
    case SR_OP_SUMSQ:
    case SR_OP_NORM:
        return SR_NEED_SQUARES;
    case SR_OP_DOT:
        return SR_NEED_DOT;
    case SR_OP_MEAN:
        return SR_NEED_SUM | SR_NEED_COUNT;
    case SR_OP_VAR:
    case SR_OP_STD:
        return SR_NEED_SUM | SR_NEED_SQUARES | SR_NEED_COUNT;
    case SR_OP_MIN:
    case SR_OP_ARGMIN:
        return SR_NEED_MIN;
    case SR_OP_MAX:
    case SR_OP_ARGMAX:
        return SR_NEED_MAX;
    case SR_OP_ABSMIN:
        return SR_NEED_ABSMIN;
    case SR_OP_ABSMAX:
        return SR_NEED_ABSMAX;
    case SR_OP_COUNT:
    case SR_OP_NANS:
        return SR_NEED_COUNT;
    default:
        return SR_NEED_CENSUS;
    }
}

#endif
