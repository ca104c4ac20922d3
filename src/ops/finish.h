/* From a cell's exact state to its results. Sums are tried as balls, and go to big integers only when they spilled
 * or the ball straddles a rounding boundary. */
#ifndef SR_OPS_FINISH_H
#define SR_OPS_FINISH_H

#include "exact/ball.h"
#include "ops/big_integer.h"
#include "ops/cell.h"

SR_INLINE void sr_put_bits(void *result, sr_dtype type, uint64_t bits) {
    if (type == SR_F32)
        *(uint32_t *)result = (uint32_t)bits;
    else if (type == SR_F16 || type == SR_BF16)
        *(uint16_t *)result = (uint16_t)bits;
    else
        *(uint64_t *)result = bits;
}

/* The result that the SR_SAW flags stand for: an infinity of one sign, or else NaN. */
SR_COLD void sr_put_special(void *result, sr_dtype type, uint32_t saw) {
    if (type == SR_I192) {
        sr_i192 nan = {{0, 0, SR_I192_NAN}};
        *(sr_i192 *)result = nan;
    } else if (saw == SR_SAW_PLUS_INFINITY || saw == SR_SAW_MINUS_INFINITY) {
        sr_put_bits(result, type, sr_infinity_bits(saw == SR_SAW_MINUS_INFINITY, type));
    } else {
        sr_put_bits(result, type, sr_nan_bits(type));
    }
}

SR_COLD void sr_put_integer(void *result, double high, double low) {
    sr_number x = {high, low};
    *(sr_i192 *)result = sr_i192_of(sr_number_to_integer(x));
}

SR_INLINE void sr_finish_extreme(sr_extreme best, sr_op op, sr_dtype type, void *result) {
    if (op == SR_OP_ARGMIN || op == SR_OP_ARGMAX) {
        *(int64_t *)result = best.index;
        return;
    }
    if (best.rank == SR_RANK_EMPTY && op == SR_OP_ABSMAX)
        best.rank = 0;
    if (best.rank == SR_RANK_EMPTY || best.rank == SR_RANK_NAN) {
        sr_put_special(result, type, SR_SAW_NAN);
        return;
    }
    double sign = op == SR_OP_MIN || op == SR_OP_ABSMIN ? -1 : 1;
    double high = sign * sr_unrank(best.rank), low = sign * best.low;
    if (type == SR_I192)
        sr_put_integer(result, high, low);
    else
        sr_put_bits(result, type, low == 0 ? sr_narrow(high, type) : sr_round_pair(high, low, type));
}

SR_INLINE bool sr_op_is_spread(sr_op op) {
    return op == SR_OP_VAR || op == SR_OP_STD;
}

/* The sum that an op rounds, divides or takes the root of. */
SR_INLINE int sr_op_sum(sr_op op) {
    if (op == SR_OP_SUM || op == SR_OP_MEAN)
        return SR_SUM;
    return op == SR_OP_ASUM ? SR_ASUM : op == SR_OP_DOT ? SR_DOT : SR_SQUARES;
}

/* The SR_SAW flags of an op's result; 0 if it is an ordinary number. */
SR_INLINE uint32_t sr_op_saw(sr_op op, uint32_t flags, uint64_t n, uint64_t ddof) {
    uint32_t saw = flags & SR_SAW_SPECIAL;
    if (op == SR_OP_DOT)
        return (saw & SR_SAW_NAN) | (flags >> SR_DOT_SHIFT & SR_SAW_SPECIAL);
    if (sr_op_is_spread(op))
        return saw || n <= ddof ? SR_SAW_NAN : 0;
    if (op == SR_OP_MEAN && n == 0)
        return SR_SAW_NAN;
    if (saw == 0 || saw & SR_SAW_NAN || sr_op_sum(op) == SR_SUM)
        return saw;
    return SR_SAW_PLUS_INFINITY;
}

/* `own` is the op's sum, and `plain` the sum of the elements, which only var and std read. */
SR_COLD void sr_finish_exactly(sr_expansion own, sr_expansion plain, const sr_pool *pool, uint32_t handle, sr_op op,
                               uint64_t n, uint64_t ddof, sr_dtype type, void *result) {
    int32_t room[SR_PRODUCT_DIGITS], plain_room[SR_SUM_DIGITS];
    sr_big big, plain_big;
    int sum = sr_op_sum(op);
    bool spilled = handle >= SR_FIRST_HANDLE, spread = sr_op_is_spread(op);
    sr_big_of(&big, room, sum, &own, spilled ? sr_superacc_of(pool, handle, sum) : NULL);
    if (spread) {
        sr_big_of(&plain_big, plain_room, SR_SUM, &plain, spilled ? sr_superacc_of(pool, handle, SR_SUM) : NULL);
        sr_big_spread(&big, n, &plain_big);
    }
    if (type == SR_I192)
        *(sr_i192 *)result = sr_big_to_integer(&big);
    else
        sr_put_bits(result, type,
                    sr_big_round(&big, spread || op == SR_OP_MEAN ? n : 1, spread ? n - ddof : 1,
                                 op == SR_OP_NORM || op == SR_OP_STD, type));
}

/* Turns the ball of an op's sum into that of its result; false if the ball arithmetic cannot vouch for it. */
SR_INLINE bool sr_ball_apply(sr_ball *ball, sr_ball plain, uint32_t accumulators, sr_op op, uint64_t n, uint64_t ddof) {
    bool spread = accumulators & SR_ACC_SUM && accumulators & SR_ACC_SQUARES && sr_op_is_spread(op);
    bool divided = spread || (accumulators & SR_ACC_SUM && op == SR_OP_MEAN);
    bool root = accumulators & SR_ACC_SQUARES && (op == SR_OP_NORM || op == SR_OP_STD);
    if ((divided || root) && (!sr_ball_is_moderate(*ball) || n >> 53))
        return false;
    double divisor = (double)n;
    if (spread) {
        if (!sr_ball_is_moderate(plain))
            return false;
        *ball = sr_ball_spread(divisor, *ball, plain);
        if (n >> 26)
            *ball = sr_ball_divide(*ball, divisor);
        divisor = (double)(n - ddof) * (n >> 26 ? 1 : divisor);
    }
    if (divided)
        *ball = sr_ball_divide(*ball, divisor);
    return !root || sr_ball_root(ball);
}

SR_INLINE bool sr_finish_by_ball(sr_expansion own, sr_expansion plain, uint32_t accumulators, sr_op op, uint64_t n,
                                 uint64_t ddof, sr_dtype type, void *result) {
    sr_ball ball = sr_ball_of(own);
    if (type == SR_I192) {
        if (ball.radius != 0 || fabs(ball.high) > 0x1p64)
            return false;
        sr_put_integer(result, ball.high, ball.low);
        return true;
    }
    uint64_t bits;
    if (!sr_ball_apply(&ball, sr_op_is_spread(op) ? sr_ball_of(plain) : ball, accumulators, op, n, ddof) ||
        !sr_ball_round(ball, type, &bits))
        return false;
    sr_put_bits(result, type, bits);
    return true;
}

/* The accumulators are picked by value, never by a computed index, so that a cell can live in registers. */
SR_INLINE void sr_finish_op(const sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_spill spill, sr_op op,
                            sr_dtype type, void *result) {
    uint64_t n = cell->elements - (spec->skip_nan ? cell->nans : 0);
    if (op >= SR_OP_COUNT) {
        *(uint64_t *)result = op == SR_OP_COUNT  ? n
                              : op == SR_OP_NANS ? cell->nans
                              : op == SR_OP_INFS ? cell->infinities
                                                 : cell->nonzeros;
    } else if (accumulators & SR_ACC_EXTREMES && op >= SR_OP_MIN) {
        sr_extreme best = {0, 0, 0};
        int wanted = (int)op - (op >= SR_OP_ARGMIN ? SR_OP_ARGMIN : SR_OP_MIN);
        SR_UNROLL
        for (int k = 0; k < SR_EXTREMES; k++)
            if (sr_has_extreme(accumulators, k) && k == wanted)
                best = cell->extreme[k];
        sr_finish_extreme(best, op, type, result);
    } else if (accumulators & SR_ACC_SUMS) {
        sr_expansion own = {{0, 0, 0}}, plain = own;
        if (accumulators & SR_ACC_SUM)
            plain = cell->sum[SR_SUM];
        SR_UNROLL
        for (int k = 0; k < SR_SUMS; k++)
            if (sr_has_sum(accumulators, k) && k == sr_op_sum(op))
                own = cell->sum[k];
        uint32_t saw = sr_op_saw(op, cell->flags, n, spec->ddof);
        bool spilled = cell->flags & SR_SPILLED;
        if (SR_RARELY(saw))
            sr_put_special(result, type, saw);
        else if (SR_RARELY(spilled || !sr_finish_by_ball(own, plain, accumulators, op, n, spec->ddof, type, result)))
            sr_finish_exactly(own, plain, spill.pool, spilled ? *spill.handle : (uint32_t)SR_NO_HANDLE, op, n,
                              spec->ddof, type, result);
    }
}

/* Writes row `at` of a block of results with room for `capacity` cells, a multiple of 4 so that every column is
 * aligned. The handle's accumulators are left at zero, for the next cell. */
SR_INLINE void sr_cell_finish(const sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_spill spill,
                              uint8_t *block, uint64_t capacity, uint64_t at) {
    SR_ROLLED
    for (uint32_t k = 0; k < spec->ops; k++) {
        sr_dtype type = (sr_dtype)spec->type[k];
        uint32_t size = (k + 1 < spec->ops ? spec->before[k + 1] : spec->result_bytes) - spec->before[k];
        sr_finish_op(cell, accumulators, spec, spill, (sr_op)spec->op[k], type,
                     block + spec->before[k] * capacity + at * size);
    }
    if (SR_RARELY(cell->flags & SR_SPILLED))
        sr_superacc_clear(spill.pool, *spill.handle);
}

#endif
