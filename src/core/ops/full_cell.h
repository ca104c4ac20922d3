/* What an element adds to the accumulators that only the full cell has: those of weights, powers and comparisons. */
#ifndef SR_CORE_OPS_FULL_CELL_H
#define SR_CORE_OPS_FULL_CELL_H

#include "core/ops/cell.h"
#include "core/ops/gap.h"

/* Past the basic rows, a sum is the one of squared gaps, or has only x, the weight, and over pairs y, for factors. */
#define SR_IS_PLAIN_FACTOR(factor, over)                                                                               \
    ((factor) == SR_ONE || (factor) == SR_X || (factor) == SR_WEIGHT || ((factor) == SR_Y && (over) == SR_OVER_PAIRS))
#define SR_CHECK_SUM(name, tag, a, b, c, d, over)                                                                      \
    static_assert((tag) < SR_BASIC_ROWS || (tag) == SR_GAP_SQUARES ||                                                  \
                      (SR_IS_PLAIN_FACTOR(a, over) && SR_IS_PLAIN_FACTOR(b, over) && SR_IS_PLAIN_FACTOR(c, over) &&    \
                       SR_IS_PLAIN_FACTOR(d, over)),                                                                   \
                  "sr_full_factor and the CPU's tile_of_factor do not know a factor of " #name);
SR_SUM_TABLE(SR_CHECK_SUM)
static_assert(
    SR_ALL_EXTREMES == SR_MAX_STEPS + 1 && SR_ALL_COUNTERS == SR_GAP_TAIL + 1,
    "extremes and counters are fed by name: here, in cpu/full_tile.h and short_cells.h, and in FullAccumulator");

/* The sums past the basic rows that are over elements, and not over pairs. */
enum { SR_ACC_FULL_SUMS = SR_ACC_SUMS & ~(SR_ACC_BASIC | SR_ACC_COMPARING) }; /* NOLINT(*-suspicious-enum-usage) */

/* A side of a pair. */
typedef struct {
    sr_number value;
    uint64_t bits; /* of a float, less its sign if that is set */
} sr_side;

/* a * b = (part[0] + part[1]) * 2^*scale, for any finite a and b. The scale is 0 if the product is of moderate size. */
SR_INLINE void sr_split_product(double a, double b, double part[2], int *scale) {
    part[0] = sr_two_product(a, b, &part[1]);
    *scale = 0;
    if (!(fabs(part[0]) > SR_SMALLEST_PRODUCT && fabs(part[0]) < SR_LARGEST_ADDEND))
        part[0] = sr_whole_product(a, b, &part[1], scale);
}

/* Adds a product of four finite doubles of any size. */
SR_COLD void sr_cell_add_quadruple(sr_cell *cell, int sum, const double factor[4], sr_spill spill) {
    int scale, other_scale = 0;
    double left[2], right[2] = {factor[2], 0};
    if (factor[0] == 0 || factor[1] == 0 || factor[2] == 0 || factor[3] == 0)
        return;
    sr_split_product(factor[0], factor[1], left, &scale);
    if (factor[3] != 1)
        sr_split_product(factor[2], factor[3], right, &other_scale);
    SR_ROLLED
    for (int k = 0; k < 4; k++) {
        double a = k & 1 ? left[1] : left[0], b = k & 2 ? right[1] : right[0];
        if (a == 0 || b == 0)
            continue;
        if (scale + other_scale == 0) {
            sr_cell_add_product(cell, sum, a, b, spill);
        } else {
            sr_spill_add_product(spill, sum, a, b, scale + other_scale);
            cell->flags |= SR_SPILLED;
        }
    }
}

/* What an element brings to a sum. Without weighted pairs, no sum has both y and the weight, so they share a place. */
typedef struct {
    sr_number x, other[SR_ACC_ALL & SR_ACC_PAIR_W ? 2 : 1];
} sr_factors;

enum { SR_PLACE_OF_WEIGHT = SR_ACC_ALL & SR_ACC_PAIR_W ? 1 : 0 };

SR_INLINE sr_factors sr_factors_of(sr_number x, sr_number other, sr_number weight) {
    sr_factors factors;
    factors.x = x;
    factors.other[SR_PLACE_OF_WEIGHT] = weight;
    factors.other[0] = other;
    return factors;
}

SR_INLINE sr_number sr_full_factor(int sum, int which, sr_factors of) {
    sr_factor factor = sr_factor_of(sum, which);
    return factor == SR_ONE ? sr_number_of(1)
           : factor == SR_X ? of.x
           : factor == SR_Y ? of.other[0]
                            : of.other[SR_PLACE_OF_WEIGHT];
}

/* Adds to a sum of three or four factors each product of their high and low parts. */
SR_INLINE void sr_cell_add_long_product(sr_cell *cell, int sum, sr_factors of, sr_spill spill) {
    const bool has_lows = of.x.low != 0 || of.other[0].low != 0 || of.other[SR_PLACE_OF_WEIGHT].low != 0;
    SR_ROLLED
    for (int lows = 0; lows < (has_lows ? 1 << SR_MOST_FACTORS : 1); lows++) {
        double factor[SR_MOST_FACTORS];
        SR_UNROLL
        for (int k = 0; k < SR_MOST_FACTORS; k++)
            factor[k] = lows >> k & 1 ? sr_full_factor(sum, k, of).low : sr_full_factor(sum, k, of).high;
        sr_cell_add_quadruple(cell, sum, factor, spill);
    }
}

SR_COLD void sr_cell_add_numbers(sr_cell *cell, int sum, sr_number a, sr_number b, sr_spill spill) {
    sr_cell_add_products(cell, sum, a, b, spill);
}

/* Adds a finite element to each of `sums`, which has no sum of gaps. */
SR_COLD void sr_cell_add_factors(sr_cell *cell, uint32_t sums, sr_factors of, sr_spill spill) {
    SR_ROLLED
    for (int sum = SR_BASIC_ROWS; sums >> sum; sum++) {
        if (!sr_has_sum(sums, sum))
            continue;
        sr_number a = sr_full_factor(sum, 0, of), b = sr_full_factor(sum, 1, of);
        if (sr_factor_count(sum) == 1) {
            sr_cell_add_finite(cell, sum, a.high, spill);
            if (a.low != 0)
                sr_cell_add_term(cell, sum, a.low, spill);
        } else if (sr_factor_count(sum) == 2) {
            sr_cell_add_numbers(cell, sum, a, b, spill);
        } else {
            sr_cell_add_long_product(cell, sum, of, spill);
        }
    }
}

SR_INLINE void sr_cell_add_gap_square(sr_cell *cell, sr_gap gap, sr_number x, sr_number y, sr_spill spill) {
    const sr_number terms = {gap.high, gap.low}, negated = {-y.high, -y.low};
    if (!gap.halved && gap.tail == 0) {
        sr_cell_add_numbers(cell, SR_GAP_SQUARES, terms, terms, spill);
        return;
    }
    SR_ROLLED
    for (int part = 0; part < 4; part++)
        sr_cell_add_numbers(cell, SR_GAP_SQUARES, part & 1 ? x : negated, part & 2 ? x : negated, spill);
}

SR_INLINE bool sr_is_negative(sr_side side) {
    return sr_bits(side.value.high) >> 63;
}

SR_INLINE bool sr_have_same_bits(const sr_spec *spec, sr_side x, sr_side y) {
    if (sr_is_float(spec->dtype))
        return x.bits == y.bits && sr_is_negative(x) == sr_is_negative(y);
    return x.value.high == y.value.high && x.value.low == y.value.low;
}

SR_INLINE void sr_cell_offer_steps(sr_cell *cell, sr_number steps) {
    sr_extreme_offer(&cell->extreme[SR_MAX_STEPS], sr_rank(steps.high), steps.low, 0);
}

/* Floats of one sign rise as their bits do. */
SR_INLINE sr_number sr_float_steps(sr_side x, sr_side y) {
    uint64_t larger = sr_max(x.bits, y.bits), smaller = sr_min(x.bits, y.bits);
    uint64_t steps = sr_is_negative(x) == sr_is_negative(y) ? larger - smaller : larger + smaller;
    return sr_from_halves((double)(uint32_t)(steps >> 32), (uint32_t)steps);
}

/* A pair with a NaN or an infinity, which no sum takes. */
SR_COLD void sr_cell_add_odd_pair(sr_cell *cell, const sr_spec *spec, sr_side x, sr_side y, int64_t index) {
    bool x_nan = x.value.high != x.value.high, y_nan = y.value.high != y.value.high, lone_nan = x_nan != y_nan;
    if ((x_nan || y_nan) && spec->skip_nan) {
        cell->flags |= lone_nan ? SR_SKIPPED_LONE_NAN : 0;
        return;
    }
    bool equal = (x_nan && y_nan) || x.value.high == y.value.high;
    cell->flags |= SR_SAW_ODD_PAIR | (equal ? 0 : lone_nan ? SR_SAW_LONE_NAN : SR_SAW_INFINITE_GAP);
    cell->count[SR_DIFFERING] += !(spec->bitwise ? sr_have_same_bits(spec, x, y) : equal);
    if (spec->accumulators & SR_ACC_MAX_GAP)
        sr_cell_offer_gap(cell, equal ? SR_RANK_NO_GAP : lone_nan ? SR_RANK_NAN : SR_RANK_INFINITE_GAP, 0, 0, index);
    if (spec->accumulators & SR_ACC_MAX_STEPS && lone_nan)
        sr_extreme_offer(&cell->extreme[SR_MAX_STEPS], SR_RANK_NAN, 0, 0);
    else if (spec->accumulators & SR_ACC_MAX_STEPS && !equal)
        sr_cell_offer_steps(cell, sr_float_steps(x, y));
}

/* Adds any pair to the accumulators that compare. */
SR_INLINE void sr_cell_add_pair(sr_cell *cell, const sr_spec *spec, sr_side x, sr_side y, sr_number weight,
                                int64_t index, sr_spill spill) {
    uint32_t accumulators = spec->accumulators;
    if (SR_RARELY(!sr_is_finite(x.value.high) || !sr_is_finite(y.value.high))) {
        sr_cell_add_odd_pair(cell, spec, x, y, index);
        return;
    }
    sr_gap gap = sr_gap_of(x.value, y.value);
    sr_number whole_gap = {gap.high, gap.low};
    cell->count[SR_PAIRS]++;
    if (accumulators & SR_ACC_DIFFERING)
        cell->count[SR_DIFFERING] += !(spec->bitwise ? sr_have_same_bits(spec, x, y)
                                                     : sr_is_close(gap, sr_size_of(y.value), spec->atol, spec->rtol));
    if (accumulators & SR_ACC_MAX_GAP)
        sr_cell_offer_gap(cell, sr_gap_rank(gap), gap.low, gap.tail, index);
    if (accumulators & SR_ACC_MAX_STEPS)
        sr_cell_offer_steps(cell, sr_is_float(spec->dtype) ? sr_float_steps(x, y) : whole_gap);
    if (accumulators & SR_ACC_GAP_SQUARES)
        sr_cell_add_gap_square(cell, gap, x.value, y.value, spill);
    sr_cell_add_factors(cell, accumulators & SR_ACC_COMPARING & SR_ACC_SUMS & ~(uint32_t)SR_ACC_GAP_SQUARES,
                        sr_factors_of(x.value, y.value, weight), spill);
}

#endif
