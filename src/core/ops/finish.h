/* From a cell's exact state to its results. Sums are tried as intervals, and go to big integers only when they spilled
 * or the interval straddles a rounding boundary. */
#ifndef SR_CORE_OPS_FINISH_H
#define SR_CORE_OPS_FINISH_H

#include "core/exact/interval.h"
#include "core/ops/big_integer.h"
#include "core/ops/cell.h"
#include "core/ops/gap.h"

#if SR_FULL_CELL
#include "core/ops/ratios.h"

/* For a cell that has not spilled. */
SR_INLINE sr_interval sr_interval_of_atom(const sr_atoms *atoms, int atom) {
    return atom < SR_COUNT ? sr_interval_of(atoms->cell->sum[atom])
                           : sr_interval_of_count(sr_whole_atom_of(atoms, atom));
}

#ifdef __cplusplus
#define SR_ANY_ATOMS template <class sr_any_atoms>
#else
#define SR_ANY_ATOMS
typedef sr_atoms sr_any_atoms;
#endif
#define ANY_ATOMS SR_ANY_ATOMS
#define ATOMS sr_any_atoms
#endif

#include "core/exact/interval_of_doubles.h"

#include "core/ops/interval_results.h"

#include "core/exact/interval_end.h"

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

/* Rounds the whole number high + low, divided by 10^places. */
SR_COLD void sr_put_decimal(void *result, sr_dtype type, double high, double low, int places) {
    sr_number x = {high, low};
    sr_put_bits(result, type, sr_round_decimal(x, places, type));
}

SR_INLINE void sr_finish_extreme(sr_extreme best, sr_finish op, void *result) {
    sr_dtype type = (sr_dtype)op.type;
    if (op.kind == SR_OF_INDEX) {
        *(int64_t *)result = best.index;
        return;
    }
    if (best.rank == SR_RANK_EMPTY && op.steps & SR_ZERO_IF_EMPTY)
        best.rank = 0;
    if (best.rank == SR_RANK_EMPTY || best.rank == SR_RANK_NAN) {
        sr_put_special(result, type, SR_SAW_NAN);
        return;
    }
    double sign = sr_extreme_sign(op.source), high = sign * sr_unrank(best.rank), low = sign * best.low;
    if (type == SR_I192)
        sr_put_integer(result, high, low);
    else if (SR_RARELY(op.places))
        sr_put_decimal(result, type, high, low, op.places);
    else
        sr_put_bits(result, type, low == 0 ? sr_narrow(high, type) : sr_round_pair(high, low, type));
}

SR_INLINE void sr_put_gap(void *result, sr_finish op, sr_gap gap) {
    sr_dtype type = (sr_dtype)op.type;
    if (type == SR_I192)
        sr_put_integer(result, gap.high, gap.low);
    else if (op.places)
        sr_put_decimal(result, type, gap.high, gap.low, op.places);
    else if (gap.halved)
        sr_put_special(result, type, SR_SAW_PLUS_INFINITY);
    else /* high + low may be a tie, which the tail has settled */
        sr_put_bits(result, type, type == SR_F64 ? sr_bits(gap.high) : sr_round_pair(gap.high, gap.low, type));
}

/* The ranks and low parts are those of the maximum, and of the minimum, which is held negated. */
SR_COLD void sr_finish_range(int64_t most, double most_low, int64_t least, double least_low, sr_finish op,
                             void *result) {
    sr_dtype type = (sr_dtype)op.type;
    const sr_number top = {sr_unrank(most), most_low}, bottom = {-sr_unrank(least), -least_low};
    if (most == SR_RANK_EMPTY || most == SR_RANK_NAN)
        sr_put_special(result, type, SR_SAW_NAN);
    else if (!sr_is_finite(top.high) || !sr_is_finite(bottom.high))
        sr_put_special(result, type, sr_flag_of(top.high - bottom.high));
    else
        sr_put_gap(result, op, sr_gap_of(top, bottom));
}

/* The SR_SAW flags of the result of a sum; 0 if it is an ordinary number. */
SR_INLINE uint32_t sr_result_saw(sr_finish op, uint32_t flags, uint64_t n, uint64_t ddof) {
    uint32_t saw = flags & SR_SAW_SPECIAL;
    if (n == 0 && (op.steps & SR_DIVIDE || flags & SR_SAW_MISSING))
        return SR_SAW_NAN;
    if (sr_has_sum(SR_ACC_PAIRED, op.source))
        return (saw & SR_SAW_NAN) | (flags >> SR_PAIR_SHIFT & SR_SAW_SPECIAL);
    if (op.steps & SR_CENTRE)
        return saw || n <= ddof ? SR_SAW_NAN : 0;
    if (saw == 0 || saw & SR_SAW_NAN || !sr_has_sum(SR_ACC_NEVER_NEGATIVE, op.source))
        return saw;
    return SR_SAW_PLUS_INFINITY;
}

/* `own` is the op's sum, and `plain` the sum of the elements, which only SR_CENTRE reads. */
SR_COLD void sr_finish_exactly(sr_expansion own, sr_expansion plain, const sr_pool *pool, uint32_t handle, sr_finish op,
                               uint64_t n, uint64_t ddof, void *result) {
    int32_t room[SR_PRODUCT_DIGITS], plain_room[SR_SUM_DIGITS];
    sr_big big, plain_big;
    sr_dtype type = (sr_dtype)op.type;
    bool spilled = handle >= SR_FIRST_HANDLE, centred = op.steps & SR_CENTRE;
    sr_big_of(&big, room, op.source, &own, spilled ? sr_superacc_of(pool, handle, op.source) : NULL);
    if (centred) {
        sr_big_of(&plain_big, plain_room, SR_SUM, &plain, spilled ? sr_superacc_of(pool, handle, SR_SUM) : NULL);
        sr_big_spread(&big, n, &plain_big);
    }
    if (op.places)
        sr_big_divide_by_tens(&big, op.steps & SR_ROOT ? 2 * op.places : op.places);
    if (type == SR_I192)
        *(sr_i192 *)result = sr_big_to_integer(&big);
    else
        sr_put_bits(result, type,
                    sr_big_round(&big, op.steps & SR_DIVIDE ? n : 1, centred ? n - ddof : 1, op.steps & SR_ROOT, type));
}

/* Turns the interval of an op's sum into that of its result; false if the interval arithmetic cannot vouch for it. A
 * kernel leaves out the code of steps that are unusual for its accumulators, and declines those. */
SR_INLINE bool sr_interval_apply(sr_interval *interval, sr_interval plain, uint32_t accumulators, uint32_t steps,
                                 uint64_t n, uint64_t ddof) {
    bool sums = accumulators & SR_ACC_SUM, squares = accumulators & SR_ACC_SQUARES;
    uint32_t usual = (sums && squares ? SR_CENTRE : 0) | (sums || squares ? SR_DIVIDE : 0) | (squares ? SR_ROOT : 0);
    if (steps & ~usual || (steps && n >> 53))
        return false;
    return sr_interval_take_steps(interval, plain, steps & usual, (double)n, (double)(n - ddof));
}

/* This and the next are false if the interval does not settle the result, which may then have been written wrongly. */
SR_INLINE bool sr_put_interval(void *result, sr_dtype type, sr_interval interval) {
    uint64_t bits;
    bool is_settled = sr_interval_round(interval, type, &bits);
    sr_put_bits(result, type, bits);
    return is_settled;
}

SR_INLINE bool sr_put_integer_interval(void *result, sr_interval interval) {
    if (interval.radius != 0 || fabs(interval.high) > 0x1p64)
        return false;
    sr_put_integer(result, interval.high, interval.low);
    return true;
}

SR_INLINE bool sr_finish_by_interval(sr_expansion own, sr_expansion plain, uint32_t accumulators, sr_finish op,
                                     uint64_t n, uint64_t ddof, void *result) {
    sr_interval interval = sr_interval_of(own);
    if (op.type == SR_I192)
        return sr_put_integer_interval(result, interval);
    return !op.places &&
           sr_interval_apply(&interval, op.steps & SR_CENTRE ? sr_interval_of(plain) : interval, accumulators, op.steps,
                             n, ddof) &&
           sr_put_interval(result, (sr_dtype)op.type, interval);
}

#if SR_FULL_CELL
SR_INLINE void sr_finish_gap(sr_extreme best, sr_finish op, void *result) {
    sr_dtype type = (sr_dtype)op.type;
    if (best.rank >= SR_RANK_INFINITE_GAP) {
        sr_put_special(result, type, best.rank == SR_RANK_NAN ? SR_SAW_NAN : SR_SAW_PLUS_INFINITY);
        return;
    }
    sr_put_gap(result, op, sr_gap_of_rank(best.rank == SR_RANK_EMPTY ? SR_RANK_NO_GAP : best.rank, best.low, 0));
}

SR_INLINE void sr_finish_any_extreme(sr_extreme best, sr_finish op, void *result) {
    if (op.kind == SR_OF_EXTREME && op.source == SR_MAX_GAP)
        sr_finish_gap(best, op, result);
    else
        sr_finish_extreme(best, op, result);
}

/* False if interval arithmetic cannot vouch for the result. */
SR_ANY_ATOMS SR_INLINE bool sr_ratio_by_interval(const sr_any_atoms *atoms, sr_finish op, void *result) {
    sr_interval interval;
    if (!sr_interval_of_ratio(&interval, atoms, op))
        return false;
    if (sr_is_finite(interval.high))
        return sr_put_interval(result, (sr_dtype)op.type, interval);
    sr_put_special(result, (sr_dtype)op.type, sr_flag_of(interval.high));
    return true;
}

SR_COLD bool sr_cell_ratio_by_interval(const sr_atoms *atoms, sr_finish op, void *result) {
    return sr_ratio_by_interval(atoms, op, result);
}

/* The SR_SAW flags of a ratio; 0 if it is an ordinary number. */
SR_INLINE uint32_t sr_ratio_saw(sr_finish op, uint32_t flags) {
    if (op.steps & SR_DISTANCE)
        return flags & SR_SAW_LONE_NAN ? SR_SAW_NAN : flags & SR_SAW_INFINITE_GAP ? SR_SAW_PLUS_INFINITY : 0;
    if (op.source == SR_WEIGHTED_MEAN)
        return flags & SR_SAW_SPECIAL;
    if (op.source == SR_WEIGHTED_MEAN_SQUARE && flags & SR_SAW_SPECIAL && !(flags & SR_SAW_NAN))
        return SR_SAW_PLUS_INFINITY;
    return flags & (sr_ratio_is_over_pairs(op.source) ? SR_SAW_ODD_PAIR : SR_SAW_SPECIAL) ? SR_SAW_NAN : 0;
}

SR_INLINE void sr_finish_ratio(const sr_cell *cell, const sr_spec *spec, sr_spill spill, sr_finish op, void *result) {
    bool spilled = cell->flags & SR_SPILLED;
    const sr_atoms atoms = {cell, spec, spill.pool, spilled ? *spill.handle : (uint32_t)SR_NO_HANDLE};
    uint32_t saw = sr_ratio_saw(op, cell->flags);
    if (saw)
        sr_put_special(result, (sr_dtype)op.type, saw);
    else if (spilled || spec->divides || !sr_cell_ratio_by_interval(&atoms, op, result))
        sr_put_bits(result, (sr_dtype)op.type, sr_ratio_exactly(&atoms, op));
}

/* False if the op is finished as those of a basic cell are. */
SR_INLINE bool sr_finish_full_op(const sr_cell *cell, const sr_spec *spec, sr_spill spill, sr_finish op, void *result) {
    if (op.steps & SR_UNDEFINED)
        sr_put_special(result, (sr_dtype)op.type, SR_SAW_NAN);
    else if (op.kind == SR_OF_RATIO)
        sr_finish_ratio(cell, spec, spill, op, result);
    else if (op.kind == SR_OF_EXTREME && op.source == SR_MAX_GAP)
        sr_finish_gap(cell->extreme[SR_MAX_GAP], op, result);
    else
        return false;
    return true;
}
#endif

/* The accumulators are picked by value, never by a computed index, so that a cell can live in registers. */
SR_INLINE void sr_finish_op(const sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_spill spill,
                            sr_finish op, void *result) {
#if SR_FULL_CELL
    if (sr_finish_full_op(cell, spec, spill, op, result))
        return;
#endif
    uint64_t n = sr_cell_count(cell, spec->skip_nan);
    if (op.kind == SR_OF_COUNTER) {
        SR_UNROLL
        for (int k = 0; k < SR_COUNTERS; k++)
            n = k != SR_ELEMENTS && k == op.source ? cell->count[k] : n;
        *(uint64_t *)result = n;
    } else if (accumulators & SR_ACC_MIN && accumulators & SR_ACC_MAX && op.kind == SR_OF_RANGE) {
        const sr_extreme most = cell->extreme[SR_MAX], least = cell->extreme[SR_MIN];
        sr_finish_range(most.rank, most.low, least.rank, least.low, op, result);
    } else if (accumulators & SR_ACC_EXTREMES && op.kind != SR_OF_SUM) {
        sr_extreme best = {0, 0, 0};
        SR_EACH_ROW
        for (int k = 0; k < SR_EXTREMES; k++)
            if (sr_has_extreme(accumulators, k) && k == op.source)
                best = cell->extreme[k];
        sr_finish_extreme(best, op, result);
    } else if (accumulators & SR_ACC_SUMS) {
        sr_expansion own = {{0, 0, 0}}, plain = own;
        if (accumulators & SR_ACC_SUM)
            plain = cell->sum[SR_SUM];
        SR_EACH_ROW
        for (int k = 0; k < SR_SUMS; k++)
            if (sr_has_sum(accumulators, k) && k == op.source)
                own = cell->sum[k];
        uint32_t saw = sr_result_saw(op, cell->flags, n, spec->ddof);
        bool spilled = cell->flags & SR_SPILLED;
        if (SR_RARELY(saw))
            sr_put_special(result, (sr_dtype)op.type, saw);
        else if (SR_RARELY(spilled || !sr_finish_by_interval(own, plain, accumulators, op, n, spec->ddof, result)))
            sr_finish_exactly(own, plain, spill.pool, spilled ? *spill.handle : (uint32_t)SR_NO_HANDLE, op, n,
                              spec->ddof, result);
    }
}

/* Writes row `at` of a block of results with room for `capacity` cells, a multiple of 4 so that every column is
 * aligned. The handle's accumulators are left at zero, for the next cell. */
SR_INLINE void sr_cell_finish(const sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_spill spill,
                              uint8_t *block, uint64_t capacity, uint64_t at) {
    SR_ROLLED
    for (uint32_t k = 0; k < spec->ops; k++) {
        uint32_t size = (k + 1 < spec->ops ? spec->before[k + 1] : spec->result_bytes) - spec->before[k];
        sr_finish_op(cell, accumulators, spec, spill, spec->finish[k], block + spec->before[k] * capacity + at * size);
    }
    if (SR_RARELY(cell->flags & SR_SPILLED))
        sr_superacc_clear(spill.pool, *spill.handle);
}

#endif
