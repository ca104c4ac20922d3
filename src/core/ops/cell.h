/* A cell's exact state: start it, add an element, merge two, store one.
 *
 * Each function touches only the accumulators in `accumulators`. Where that is a constant, the others compile away. */
#ifndef SR_CORE_OPS_CELL_H
#define SR_CORE_OPS_CELL_H

#include "core/ops/superaccumulator.h"

/* Non-finite values never enter a sum; these say which took part. The second three are for sums that read y. */
enum {
    SR_SAW_NAN = 1,
    SR_SAW_PLUS_INFINITY = 2,
    SR_SAW_MINUS_INFINITY = 4,
    SR_SAW_SPECIAL = 7,
    SR_PAIR_SHIFT = 3,
    SR_SPILLED = 64, /* the sums go on in the superaccumulators of the cell's handle */

    /* Of the pairs that are compared: one with a NaN or an infinity, and then whether it differed by either. */
    SR_SAW_ODD_PAIR = 128,
    SR_SAW_LONE_NAN = 256,
    SR_SAW_INFINITE_GAP = 512,
    SR_SKIPPED_LONE_NAN = 1024,
    SR_ADMITTED = 2048,    /* see sr_broadcast */
    SR_SAW_MISSING = 4096, /* by its file's own attributes; if no element takes part, the sums are missing too */
    SR_SAW_NON_FINITE = SR_SAW_SPECIAL | SR_SAW_SPECIAL << SR_PAIR_SHIFT | SR_SAW_ODD_PAIR
};

/* The largest value so far, and its first index. Minima are kept as the largest negated value. */
typedef struct {
    int64_t rank; /* of the high part: sr_rank, or one of the two below */
    double low;
    int64_t index;
} sr_extreme;

#define SR_RANK_EMPTY INT64_MIN
#define SR_RANK_NAN INT64_MAX

typedef struct {
    sr_expansion sum[SR_SUMS];
    sr_extreme extreme[SR_EXTREMES];
    uint64_t count[SR_COUNTERS]; /* whoever walks the elements counts those */
    uint32_t flags;
} sr_cell;

enum { SR_MOST_CELL_WORDS = 1 + SR_TERMS * SR_SUMS + 3 * SR_EXTREMES + SR_COUNTERS };

/* An integer that orders as the double does, with -0 below +0. Negating the double complements it. */
SR_INLINE int64_t sr_rank(double x) {
    int64_t bits = (int64_t)sr_bits(x);
    return bits ^ (bits >> 63 & INT64_MAX);
}

SR_INLINE double sr_unrank(int64_t rank) {
    return sr_double((uint64_t)(rank ^ (rank >> 63 & INT64_MAX)));
}

SR_INLINE void sr_cell_start(sr_cell *cell, uint32_t accumulators) {
    const sr_expansion zero = {{0, 0, 0}};
    const sr_extreme none = {SR_RANK_EMPTY, 0, -1};
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k))
            cell->sum[k] = zero;
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            cell->extreme[k] = none;
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        cell->count[k] = 0;
    cell->flags = 0;
}

/* Starts a cell that is about to be filled. A basic one is started whole, so that the compiler sees it set. */
SR_INLINE void sr_cell_prepare(sr_cell *cell, uint32_t accumulators) {
    sr_cell_start(cell, SR_FULL_CELL ? accumulators : (uint32_t)SR_ACC_ALL);
}

SR_INLINE void sr_cell_copy(sr_cell *to, const sr_cell *from, uint32_t accumulators) {
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k))
            to->sum[k] = from->sum[k];
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            to->extreme[k] = from->extreme[k];
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        to->count[k] = sr_has_counter(accumulators, k) ? from->count[k] : 0;
    to->flags = from->flags;
}

/* Adds a value that is known to be under SR_LARGEST_ADDEND, or a term of another cell. */
SR_INLINE void sr_cell_add_term(sr_cell *cell, int sum, double x, sr_spill spill) {
    x = sr_expansion_add(&cell->sum[sum], x);
    if (SR_RARELY(x != 0)) {
        sr_spill_add(spill, sum, x, 0);
        cell->flags |= SR_SPILLED;
    }
}

/* Adds any finite value. */
SR_INLINE void sr_cell_add_finite(sr_cell *cell, int sum, double x, sr_spill spill) {
    if (fabs(x) < SR_LARGEST_ADDEND)
        x = sr_expansion_add(&cell->sum[sum], x);
    if (SR_RARELY(x != 0)) {
        sr_spill_add(spill, sum, x, 0);
        cell->flags |= SR_SPILLED;
    }
}

SR_INLINE void sr_cell_add_product(sr_cell *cell, int sum, double a, double b, sr_spill spill) {
    double rest, product = sr_two_product(a, b, &rest);
    if (fabs(product) > SR_SMALLEST_PRODUCT && fabs(product) < SR_LARGEST_ADDEND) {
        sr_cell_add_term(cell, sum, product, spill);
        if (rest != 0)
            sr_cell_add_term(cell, sum, rest, spill);
    } else if (a != 0 && b != 0) {
        sr_spill_add_product(spill, sum, a, b, 0);
        cell->flags |= SR_SPILLED;
    }
}

/* Adds a product of finite numbers: one product of doubles, or four if there are low parts. */
SR_INLINE void sr_cell_add_products(sr_cell *cell, int sum, sr_number a, sr_number b, sr_spill spill) {
    int parts = a.low != 0 || b.low != 0 ? 4 : 1;
    SR_ROLLED
    for (int part = 0; part < parts; part++)
        sr_cell_add_product(cell, sum, part & 1 ? a.low : a.high, part & 2 ? b.low : b.high, spill);
}

SR_INLINE void sr_extreme_offer(sr_extreme *best, int64_t rank, double low, int64_t index) {
    if (rank > best->rank || (rank == best->rank && (low > best->low || (low == best->low && index < best->index)))) {
        best->rank = rank;
        best->low = low;
        best->index = index;
    }
}

SR_INLINE uint32_t sr_flag_of(double special) {
    return special > 0 ? SR_SAW_PLUS_INFINITY : special < 0 ? SR_SAW_MINUS_INFINITY : SR_SAW_NAN;
}

SR_INLINE void sr_cell_add_nan(sr_cell *cell, uint32_t accumulators, const sr_spec *spec, int64_t index) {
    cell->count[SR_NANS]++;
    if (spec->skip_nan)
        return;
    cell->flags |= SR_SAW_NAN;
    cell->count[SR_NONZEROS]++;
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            sr_extreme_offer(&cell->extreme[k], SR_RANK_NAN, 0, index);
}

SR_INLINE bool sr_is_absent(const sr_spec *spec, sr_number x) {
    return x.high != x.high || (x.high == spec->missing.high && x.low == spec->missing.low);
}

SR_INLINE sr_number sr_size_of(sr_number x) {
    sr_number size = {fabs(x.high), x.high < 0 ? -x.low : x.low};
    return size;
}

/* Offers an element that is not NaN to one of the extremes. */
SR_INLINE void sr_cell_offer(sr_cell *cell, int extreme, sr_number x, int64_t index) {
    sr_number value = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? sr_size_of(x) : x;
    bool negated = sr_has_extreme(SR_ACC_MINIMA, extreme);
    sr_extreme_offer(&cell->extreme[extreme], sr_rank(negated ? -value.high : value.high),
                     negated ? -value.low : value.low, index);
}

SR_INLINE sr_number sr_factor_value(sr_factor factor, sr_number x, sr_number y) {
    return factor == SR_Y ? y : factor == SR_ABS_X ? sr_size_of(x) : x;
}

/* Adds a finite element, with a finite partner if the sum reads that. */
SR_INLINE void sr_cell_add_to_sum(sr_cell *cell, int sum, sr_number x, sr_number y, sr_spill spill) {
    sr_number value = sr_factor_value(sr_factor_of(sum, 0), x, y);
    if (sr_has_sum(SR_ACC_PRODUCTS, sum)) {
        sr_cell_add_products(cell, sum, value, sr_factor_value(sr_factor_of(sum, 1), x, y), spill);
        return;
    }
    sr_cell_add_finite(cell, sum, value.high, spill);
    if (value.low != 0)
        sr_cell_add_term(cell, sum, value.low, spill);
}

SR_INLINE void sr_cell_add_to_sums(sr_cell *cell, uint32_t accumulators, sr_number x, sr_number y, sr_spill spill) {
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k))
            sr_cell_add_to_sum(cell, k, x, y, spill);
}

/* Adds an element that is not NaN to basic accumulators. Only paired sums read y. */
SR_INLINE void sr_cell_add_number(sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_number x, sr_number y,
                                  int64_t index, sr_spill spill) {
    cell->count[SR_NONZEROS] += x.high != 0;
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            sr_cell_offer(cell, k, x, index);
    bool finite = sr_is_finite(x.high);
    if (accumulators & SR_ACC_PAIRED) {
        if (finite && sr_is_finite(y.high))
            sr_cell_add_to_sums(cell, accumulators & SR_ACC_PAIRED, x, y, spill);
        else if (y.high == y.high || !spec->skip_nan)
            cell->flags |= sr_flag_of(x.high * y.high) << SR_PAIR_SHIFT;
    }
    if (SR_RARELY(!finite)) {
        cell->flags |= sr_flag_of(x.high);
        cell->count[SR_INFINITIES]++;
        return;
    }
    sr_cell_add_to_sums(cell, accumulators & ~(uint32_t)SR_ACC_PAIRED, x, y, spill);
}

/* Adds any element to basic accumulators. This is the plain reference that every fast path falls back on. */
SR_INLINE void sr_cell_add(sr_cell *cell, uint32_t accumulators, const sr_spec *spec, sr_number x, sr_number y,
                           int64_t index, sr_spill spill) {
    if (SR_RARELY(sr_is_absent(spec, x)))
        sr_cell_add_nan(cell, accumulators, spec, index);
    else
        sr_cell_add_number(cell, accumulators, spec, x, y, index, spill);
}

#if SR_FULL_CELL
/* As sr_extreme_offer, with a third term. */
SR_INLINE void sr_cell_offer_gap(sr_cell *cell, int64_t rank, double low, double tail, int64_t index) {
    sr_extreme *best = &cell->extreme[SR_MAX_GAP];
    double best_tail = sr_double(cell->count[SR_GAP_TAIL]);
    bool wins = rank != best->rank  ? rank > best->rank
                : low != best->low  ? low > best->low
                : tail != best_tail ? tail > best_tail
                                    : index < best->index;
    if (wins) {
        best->rank = rank;
        best->low = low;
        best->index = index;
        cell->count[SR_GAP_TAIL] = sr_bits(tail);
    }
}
#endif

/* The flags that a count of NaNs implies. */
SR_INLINE uint32_t sr_flags_of_nans(const sr_spec *spec, uint64_t nans) {
    return nans && spec->nans_are_missing ? SR_SAW_MISSING : 0;
}

/* How many elements took part. */
SR_INLINE uint64_t sr_cell_count(const sr_cell *cell, bool skip_nan) {
    uint64_t count = cell->count[SR_ELEMENTS] - (skip_nan ? cell->count[SR_NANS] : 0);
#if SR_FULL_CELL
    count -= cell->count[SR_LEFT_OUT];
#endif
    return count;
}

/* Merges a cell that has the same handle, or none. */
SR_INLINE void sr_cell_merge(sr_cell *cell, const sr_cell *other, uint32_t accumulators, sr_spill spill) {
#if SR_FULL_CELL
    const sr_extreme *gap = &other->extreme[SR_MAX_GAP];
    if (accumulators & SR_ACC_MAX_GAP)
        sr_cell_offer_gap(cell, gap->rank, gap->low, sr_double(other->count[SR_GAP_TAIL]), gap->index);
    accumulators &= ~(uint32_t)SR_ACC_MAX_GAP;
#endif
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k)) {
            SR_UNROLL
            for (int t = 0; t < SR_TERMS; t++)
                if (t == 0 || other->sum[k].term[t] != 0)
                    sr_cell_add_term(cell, k, other->sum[k].term[t], spill);
        }
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            sr_extreme_offer(&cell->extreme[k], other->extreme[k].rank, other->extreme[k].low, other->extreme[k].index);
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        if (sr_has_counter(accumulators, k))
            cell->count[k] += other->count[k];
    cell->flags |= other->flags;
}

#endif
