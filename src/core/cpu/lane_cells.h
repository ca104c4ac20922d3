/* A cell in each lane, with only what its results need, and those results. Sums are intervals, not exact states: a lane
 * whose interval cannot be rounded is unsettled, and is reduced again as an ordinary cell. */
#ifndef SR_CORE_CPU_LANE_CELLS_H
#define SR_CORE_CPU_LANE_CELLS_H

#include "core/cpu/lane_intervals.h"
#include "core/ops/finish.h"

/* Every element is finite or NaN, and no pair that is compared has a NaN. */
typedef struct {
    tile_intervals sum[SR_SUMS];
    /* An extreme is the largest of the values, negated for a minimum, or of the steps. It stands in `row`, if an op
     * asks for that; -1 if there is none. */
    tile_row peak[SR_EXTREMES];
    tile_counts row[SR_EXTREMES], nan_row, steps;
    tile_counts missing;            /* by the file's own attributes, if the spec says to flag those */
    tile_counts count[SR_COUNTERS]; /* what is left out is no element, and NaNs are not among the nonzeros */
    const tile *two_rows;           /* NULL unless each cell's elements are the two rows of this tile */
    bool has_rounded_gaps;
} lane_cells;

SR_INLINE void start_lane_cells(lane_cells *cells, uint32_t accumulators) {
    cells->has_rounded_gaps = false;
    for (uint32_t sums = accumulators & SR_ACC_SUMS; sums; sums &= sums - 1)
        cells->sum[__builtin_ctz(sums)] = (tile_intervals){0};
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        for (int k = 0; accumulators & SR_ACC_EXTREMES && k < SR_EXTREMES; k++) {
            cells->peak[k].part[i] = splat(-SR_INFINITY);
            cells->row[k].part[i] = cells->nan_row.part[i] = (mask){0} - 1;
        }
        SR_UNROLL
        for (int k = 0; k < SR_COUNTERS; k++)
            cells->count[k].part[i] = (mask){0};
        cells->steps.part[i] = cells->missing.part[i] = (mask){0};
    }
}

/* The lanes of one vector. */
typedef struct {
    const lane_cells *cells;
    const sr_spec *spec;
    int part;
    vector n;      /* the elements that took part */
    mask poisoned; /* one was NaN */
    mask all_missing;
} some_cells;

/* For counts under 2^52. */
SR_INLINE vector from_counts(mask counts) {
    return (vector)(counts | (int64_t)sr_bits(0x1p52)) - 0x1p52;
}

SR_INLINE some_cells part_of(const lane_cells *cells, const sr_spec *spec, int part) {
    const mask nans = cells->count[SR_NANS].part[part], skips = all_if(spec->skip_nan);
    const mask n = cells->count[SR_ELEMENTS].part[part] - (nans & skips);
    const mask missing = spec->nans_are_missing ? nans : cells->missing.part[part];
    return (some_cells){cells, spec, part, from_counts(n), (nans != 0) & ~skips, (n == 0) & (missing != 0)};
}

SR_INLINE intervals sums_of(const some_cells *of, int sum) {
    return intervals_normalized(of->cells->sum[sum].part[of->part]);
}

/* The deviation of two elements is half their gap. That is often a tie, which no interval around a root could settle.
 */
SR_INLINE intervals half_gaps(const some_cells *of) {
    const tile_row *row = of->cells->two_rows->row;
    const vector x = row[0].part[of->part], y = row[1].part[of->part];
    return intervals_of_sum(0.5 * larger(x, y), 0.5 * larger(-x, -y));
}

#if SR_FULL_CELL
SR_INLINE intervals intervals_of_atom(const some_cells *of, int atom) {
    if (atom < SR_COUNT)
        return sums_of(of, atom);
    bool is_count = atom == SR_COUNT || atom == SR_PAIR_COUNT;
    return intervals_exact(is_count ? of->n : splat((double)sr_whole_atom(atom, 0, 0, of->spec->ddof)));
}

#define ATOMS some_cells
#define ANY_ATOMS
#endif

#include "core/cpu/interval_of_vectors.h"

#include "core/ops/interval_results.h"

#include "core/exact/interval_end.h"

SR_INLINE intervals results_of_sums(const some_cells *of, sr_finish op) {
    const double ddof = op.steps & SR_CENTRE ? (double)of->spec->ddof : 0;
    intervals result = sums_of(of, op.source);
    if (!op.steps)
        return undefined_at(result, of->poisoned | of->all_missing);
    const intervals plain = op.steps & SR_CENTRE ? sums_of(of, SR_SUM) : result;
    const mask sure = intervals_take_steps(&result, plain, op.steps, of->n, of->n - ddof);
    result = vouched_for(result, sure);
    if (of->cells->two_rows && op.steps & SR_CENTRE && op.steps & SR_ROOT && ddof == 0)
        result = intervals_pick(of->n == 2, half_gaps(of), result);
    return undefined_at(result, of->poisoned | of->all_missing | (all_if(op.steps & SR_DIVIDE) & (of->n <= ddof)));
}

#if SR_FULL_CELL
/* An infinite distance is left unsettled. */
SR_INLINE intervals results_of_ratios(const some_cells *of, sr_finish op) {
    intervals result;
    const mask sure = intervals_of_ratio(&result, of, op);
    return undefined_at(vouched_for(result, sure & (result.high != SR_INFINITY)), of->poisoned);
}
#endif

SR_INLINE intervals results_of_extremes(const some_cells *of, sr_finish op) {
    if (op.source == SR_MAX_STEPS) {
        const ulongs steps = (ulongs)of->cells->steps.part[of->part];
        return intervals_of_sum(from_counts((mask)(steps >> 32)) * 0x1p32, from_counts((mask)(steps & UINT32_MAX)));
    }
    const vector peak = of->cells->peak[op.source].part[of->part] * sr_extreme_sign(op.source);
    const intervals empty = intervals_exact(splat(op.steps & SR_ZERO_IF_EMPTY ? 0 : NAN));
    const bool rounds_twice = op.source == SR_MAX_GAP && of->cells->has_rounded_gaps && op.type != SR_F64;
    const intervals found = {peak, splat(-0.0), rounds_twice ? peak * 0x1p-52 : splat(0)};
    return undefined_at(intervals_pick(of->n == 0, empty, found), of->poisoned);
}

/* The minimum is held negated. */
SR_INLINE intervals results_of_ranges(const some_cells *of) {
    const tile_row *peak = of->cells->peak;
    return undefined_at(intervals_of_sum(peak[SR_MAX].part[of->part], peak[SR_MIN].part[of->part]),
                        of->poisoned | (of->n == 0));
}

/* The results of an op that is neither a count nor an index. */
SR_COLD void find_values(tile_intervals *values, const lane_cells *cells, const sr_spec *spec, sr_finish op) {
    for (int i = 0; i < ACROSS; i++) {
        const some_cells of = part_of(cells, spec, i);
#if SR_FULL_CELL
        if (op.kind == SR_OF_RATIO)
            values->part[i] = results_of_ratios(&of, op);
        else
#endif
            values->part[i] = op.kind == SR_OF_SUM     ? results_of_sums(&of, op)
                              : op.kind == SR_OF_RANGE ? results_of_ranges(&of)
                                                       : results_of_extremes(&of, op);
    }
}

SR_INLINE tile_counts find_counts(const lane_cells *cells, const sr_spec *spec, int counter) {
    tile_counts counts = cells->count[counter];
    for (int i = 0; i < ACROSS; i++) {
        if (counter == SR_ELEMENTS && spec->skip_nan)
            counts.part[i] -= cells->count[SR_NANS].part[i];
        if (counter == SR_NONZEROS && !spec->skip_nan)
            counts.part[i] += cells->count[SR_NANS].part[i];
    }
    return counts;
}

SR_INLINE sr_i128 integer_of(double whole) {
    return fabs(whole) < 0x1p63 ? (sr_i128)(int64_t)whole : (sr_i128)whole;
}

/* This and write_values give a bit for each lane that is unsettled. */
SR_INLINE uint32_t write_integers(sr_i192 *to, const tile_intervals *values, uint32_t lanes) {
    uint32_t unsettled = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const intervals *part = &values->part[lane / LANES];
        const double high = part->high[lane % LANES];
        if (SR_RARELY(part->radius[lane % LANES] != 0))
            unsettled |= 1U << lane;
        else if (SR_RARELY(isnan(high)))
            sr_put_special(to + lane, SR_I192, SR_SAW_NAN);
        else
            to[lane] = sr_i192_of(integer_of(high) + integer_of(part->low[lane % LANES]));
    }
    return unsettled;
}

/* A tile's row of results, of any float type. */
typedef union {
    tile_row doubles;
    float floats[TILE_WIDTH];
    uint16_t halves[TILE_WIDTH];
} rounded_row;

/* As sr_narrow, for f16 and bf16, and also of a NaN. Adding a power of two whose ulp is the result's leaves the count
 * of those units in the low bits. Its leading bit adds one to the exponent field, and a carry may reach infinity. */
SR_INLINE mask narrow_to_half(vector x, sr_dtype type) {
    const int fraction = sr_precision(type) - 1;
    const int64_t reach = (int64_t)1 << (sr_exponent_bits(type) - 1), least = 1025 - reach;
    const vector too_large = splat(sr_double((uint64_t)(1023 + reach) << 52));
    const vector size = -larger(-size_of(x), -too_large);
    const ulongs exponent = (ulongs)larger(size, splat(sr_double((uint64_t)least << 52))) >> 52;
    const ulongs magic = (exponent + (uint64_t)(52 - fraction)) << 52;
    const ulongs bits = ((exponent - (uint64_t)least) << fraction) + ((ulongs)(size + (vector)magic) - magic);
    return pick_counts(x != x, (mask){0} + (int64_t)sr_nan_bits(type), (mask)(bits | (ulongs)x >> 63 << 15));
}

SR_INLINE void round_row(rounded_row *to, const tile_row *row, sr_dtype type) {
    if (type == SR_F64)
        to->doubles = *row;
    for (int lane = 0; type == SR_F32 && lane < TILE_WIDTH; lane++)
        to->floats[lane] = (float)row->lane[lane];
    if (sr_dtype_size(type) != 2)
        return;
    tile_counts bits;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        bits.part[i] = narrow_to_half(row->part[i], type);
    for (int lane = 0; lane < TILE_WIDTH; lane++)
        to->halves[lane] = (uint16_t)bits.lane[lane];
}

SR_INLINE void round_ends(rounded_row *to, const tile_intervals *values, double side, sr_dtype type) {
    tile_row ends;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        ends.part[i] = end_of_intervals(values->part[i], side, type);
    round_row(to, &ends, type);
}

SR_INLINE void write_lanes(void *to, const void *from, uint32_t lanes, size_t size) {
    if (lanes == TILE_WIDTH)
        memcpy(to, from, TILE_WIDTH * size);
    else
        memcpy(to, from, lanes * size);
}

SR_INLINE uint32_t write_floats(void *to, const tile_intervals *values, uint32_t lanes, sr_dtype type, size_t size) {
    rounded_row upper, lower;
    mask inexact = {0}, unsure = {0};
    round_ends(&upper, values, 1, type);
    write_lanes(to, &upper, lanes, size);
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        inexact |= values->part[i].radius != 0;
        unsure |= ~(values->part[i].radius < SR_INFINITY);
    }
    if (!any(inexact))
        return 0;
    round_ends(&lower, values, -1, type);
    if (!any(unsure) && memcmp(&upper, &lower, TILE_WIDTH * size) == 0)
        return 0;
    uint32_t unsettled = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (!(values->part[lane / LANES].radius[lane % LANES] < SR_INFINITY) ||
            memcmp((char *)&upper + lane * size, (char *)&lower + lane * size, size) != 0)
            unsettled |= 1U << lane;
    return unsettled;
}

SR_COLD uint32_t write_values(void *to, const tile_intervals *values, uint32_t lanes, sr_dtype type) {
    if (type == SR_I192)
        return write_integers(to, values, lanes);
    if (type == SR_F64)
        return write_floats(to, values, lanes, SR_F64, 8);
    return type == SR_F32 ? write_floats(to, values, lanes, SR_F32, 4) : write_floats(to, values, lanes, type, 2);
}

#endif
