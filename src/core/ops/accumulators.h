/* The table of accumulators: all that a cell can hold. Their kind (sum, extreme or counter) says how they start, merge
 * and are stored, and their row what an element adds. Code loops over the rows, and names none.
 *
 * A row's tag is its index in a cell and its place in a state file, so it can never change.
 *
 * A unit that defines SR_BASIC_CELL has cells of only the first four rows of each table, small enough for registers.
 * The full cell is for all other jobs; with SR_WITHOUT_POWERS it ends before the sum of cubes, and so also lacks
 * those of weighted pairs. Masks and stored cells are the same in all three.
 *
 * The fast paths take a sum by its factors. Where one has no way to take a new row, it does not compile. */
#ifndef SR_CORE_OPS_ACCUMULATORS_H
#define SR_CORE_OPS_ACCUMULATORS_H

#include <assert.h>

#include "core/exact/number.h"

/* What an accumulator takes of an element x, its partner y and its weight. The gap is |x - y|, and the steps are the
 * numbers of their dtype from one to the other. */
typedef enum { SR_ONE, SR_X, SR_ABS_X, SR_Y, SR_WEIGHT, SR_GAP, SR_STEPS } sr_factor;
enum { SR_MOST_FACTORS = 4 };

/* What it is taken over: the elements, or the pairs that a comparison has not dropped. */
enum { SR_OVER_ELEMENTS, SR_OVER_PAIRS };

/* X(name, tag, four factors, over): the exact sum of the finite products. SR_ONE comes last. */
#define SR_SUM_TABLE(X)                                                                                                \
    X(SUM, 0, SR_X, SR_ONE, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                                          \
    X(ASUM, 1, SR_ABS_X, SR_ONE, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                                     \
    X(SQUARES, 2, SR_X, SR_X, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                                        \
    X(DOT, 3, SR_X, SR_Y, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                                            \
    X(PAIR_X, 4, SR_X, SR_ONE, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                          \
    X(PAIR_Y, 5, SR_Y, SR_ONE, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                          \
    X(PAIR_XX, 6, SR_X, SR_X, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                           \
    X(PAIR_YY, 7, SR_Y, SR_Y, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                           \
    X(PAIR_XY, 8, SR_X, SR_Y, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                           \
    X(GAP_SQUARES, 9, SR_GAP, SR_GAP, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                   \
    X(WEIGHTS, 10, SR_WEIGHT, SR_ONE, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                                \
    X(WEIGHTED_SUM, 11, SR_WEIGHT, SR_X, SR_ONE, SR_ONE, SR_OVER_ELEMENTS)                                             \
    X(WEIGHTED_SQUARES, 12, SR_WEIGHT, SR_X, SR_X, SR_ONE, SR_OVER_ELEMENTS)                                           \
    X(CUBES, 13, SR_X, SR_X, SR_X, SR_ONE, SR_OVER_ELEMENTS)                                                           \
    X(FOURTH_POWERS, 14, SR_X, SR_X, SR_X, SR_X, SR_OVER_ELEMENTS)                                                     \
    X(PAIR_W, 15, SR_WEIGHT, SR_ONE, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                    \
    X(PAIR_WX, 16, SR_WEIGHT, SR_X, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                     \
    X(PAIR_WY, 17, SR_WEIGHT, SR_Y, SR_ONE, SR_ONE, SR_OVER_PAIRS)                                                     \
    X(PAIR_WXX, 18, SR_WEIGHT, SR_X, SR_X, SR_ONE, SR_OVER_PAIRS)                                                      \
    X(PAIR_WYY, 19, SR_WEIGHT, SR_Y, SR_Y, SR_ONE, SR_OVER_PAIRS)                                                      \
    X(PAIR_WXY, 20, SR_WEIGHT, SR_X, SR_Y, SR_ONE, SR_OVER_PAIRS)

/* X(name, tag, factor, is a minimum, over): the extreme value and its first index. */
#define SR_EXTREME_TABLE(X)                                                                                            \
    X(MIN, 0, SR_X, true, SR_OVER_ELEMENTS)                                                                            \
    X(MAX, 1, SR_X, false, SR_OVER_ELEMENTS)                                                                           \
    X(ABSMIN, 2, SR_ABS_X, true, SR_OVER_ELEMENTS)                                                                     \
    X(ABSMAX, 3, SR_ABS_X, false, SR_OVER_ELEMENTS)                                                                    \
    X(MAX_GAP, 4, SR_GAP, false, SR_OVER_PAIRS)                                                                        \
    X(MAX_STEPS, 5, SR_STEPS, false, SR_OVER_PAIRS)

/* X(name, tag, the accumulator that keeps it). Elements that are skipped or left out count among the first. The last
 * counts nothing: it has the bits of the largest gap's third term (core/ops/gap.h). */
#define SR_COUNTER_TABLE(X)                                                                                            \
    X(ELEMENTS, 0, SR_ACC_COUNT)                                                                                       \
    X(NANS, 1, SR_ACC_COUNT)                                                                                           \
    X(INFINITIES, 2, SR_ACC_INFS_NONZEROS)                                                                             \
    X(NONZEROS, 3, SR_ACC_INFS_NONZEROS)                                                                               \
    X(LEFT_OUT, 4, SR_ACC_FULL)                                                                                        \
    X(PAIRS, 5, SR_ACC_PAIRS)                                                                                          \
    X(DIFFERING, 6, SR_ACC_DIFFERING)                                                                                  \
    X(GAP_TAIL, 7, SR_ACC_MAX_GAP)

#define SR_ROW_TAG(name, tag, ...) SR_##name = (tag),
enum { SR_SUM_TABLE(SR_ROW_TAG) SR_ALL_SUMS };
enum { SR_EXTREME_TABLE(SR_ROW_TAG) SR_ALL_EXTREMES };
enum { SR_COUNTER_TABLE(SR_ROW_TAG) SR_ALL_COUNTERS };
enum { SR_BASIC_ROWS = 4 };

/* SR_EACH_ROW comes before a loop over rows. Only a basic cell is worth unrolling for, unless a unit says otherwise. */
#ifdef SR_BASIC_CELL
#define SR_FULL_CELL 0
#define SR_EACH_ROW SR_UNROLL
enum { SR_SUMS = SR_BASIC_ROWS, SR_EXTREMES = SR_BASIC_ROWS, SR_COUNTERS = SR_BASIC_ROWS };
#else
#define SR_FULL_CELL 1
#ifndef SR_EACH_ROW
#define SR_EACH_ROW SR_ROLLED
#endif
#ifdef SR_WITHOUT_POWERS
enum { SR_SUMS = SR_CUBES };
#else
enum { SR_SUMS = SR_ALL_SUMS };
#endif
enum { SR_EXTREMES = SR_ALL_EXTREMES, SR_COUNTERS = SR_ALL_COUNTERS };
#endif

/* A set of accumulators is a mask: a bit for each sum, then for each extreme, then for each group of counters. */
enum { SR_EXTREME_SHIFT = SR_ALL_SUMS, SR_COUNTER_SHIFT = SR_EXTREME_SHIFT + SR_ALL_EXTREMES };
#define SR_SUM_BIT(name, tag, ...) SR_ACC_##name = 1 << (tag),
#define SR_EXTREME_BIT(name, tag, ...) SR_ACC_##name = 1 << (SR_EXTREME_SHIFT + (tag)),
enum {
    SR_ACC_SUMS = (1 << SR_SUMS) - 1,
    SR_ACC_EXTREMES = ((1 << SR_EXTREMES) - 1) << SR_EXTREME_SHIFT,
    SR_ACC_COUNT = 1 << SR_COUNTER_SHIFT,
    SR_ACC_INFS_NONZEROS = SR_ACC_COUNT << 1,
    SR_ACC_FULL = SR_ACC_COUNT << 2, /* every job that needs the full cell has it */
    SR_ACC_DIFFERING = SR_ACC_COUNT << 3,
    SR_ACC_PAIRS = 1 << SR_PAIR_X, /* an op needs the count of pairs just if it needs their sum of x */
    SR_ACC_BASIC = ((1 << SR_BASIC_ROWS) - 1) * (1 + (1 << SR_EXTREME_SHIFT)) | SR_ACC_COUNT | SR_ACC_INFS_NONZEROS,
    SR_ACC_ALL =
        SR_FULL_CELL ? SR_ACC_SUMS | SR_ACC_DIFFERING | (SR_ACC_DIFFERING - (1 << SR_EXTREME_SHIFT)) : SR_ACC_BASIC,
    SR_ACC_POWERS = (1 << SR_ALL_SUMS) - (1 << SR_CUBES), /* what SR_WITHOUT_POWERS leaves out */
    SR_SUM_TABLE(SR_SUM_BIT) SR_EXTREME_TABLE(SR_EXTREME_BIT)
};

/* The columns of the tables, as masks. An array would put a cell in local memory on a GPU. */
#define SR_IF_PRODUCT(name, tag, a, b, ...) | ((b) != SR_ONE ? SR_ACC_##name : 0)
#define SR_IF_TRIPLE(name, tag, a, b, c, ...) | ((c) != SR_ONE ? SR_ACC_##name : 0)
#define SR_IF_QUADRUPLE(name, tag, a, b, c, d, ...) | ((d) != SR_ONE ? SR_ACC_##name : 0)
#define SR_IF_READS_Y(name, tag, a, b, ...) | ((a) == SR_Y || (b) == SR_Y ? SR_ACC_##name : 0)
#define SR_IF_WEIGHTED(name, tag, a, ...) | ((a) == SR_WEIGHT ? SR_ACC_##name : 0)
#define SR_IF_SUM_OF_PAIRS(name, tag, a, b, c, d, over) | ((over) == SR_OVER_PAIRS ? SR_ACC_##name : 0)
#define SR_IF_EXTREME_OF_PAIRS(name, tag, a, minimum, over) | ((over) == SR_OVER_PAIRS ? SR_ACC_##name : 0)
#define SR_IF_NEVER_NEGATIVE(name, tag, a, b, c, d, ...)                                                               \
    | (((a) == (b) && (c) == (d)) || (((a) == SR_ABS_X || (a) == SR_WEIGHT) && (b) == (c) && (d) == SR_ONE)            \
           ? SR_ACC_##name                                                                                             \
           : 0)
#define SR_IF_ABSOLUTE(name, tag, a, ...) | ((a) == SR_ABS_X ? SR_ACC_##name : 0)
#define SR_IF_MINIMUM(name, tag, a, minimum, ...) | ((minimum) ? SR_ACC_##name : 0)
#define SR_FIRST_FACTOR(name, tag, a, ...) | (uint64_t)(a) << 3 * (tag)
#define SR_SECOND_FACTOR(name, tag, a, b, ...) | (uint64_t)(b) << 3 * (tag)
#define SR_THIRD_FACTOR(name, tag, a, b, c, ...) | (uint64_t)(c) << 3 * (tag)
#define SR_FOURTH_FACTOR(name, tag, a, b, c, d, ...) | (uint64_t)(d) << 3 * (tag)
#define SR_IF_KEPT(name, tag, keeper) | (accumulators & (keeper) ? 1U << (tag) : 0)
enum {
    SR_ACC_PRODUCTS = SR_ACC_ALL & (0 SR_SUM_TABLE(SR_IF_PRODUCT)), /* of two factors or more */
    SR_ACC_TRIPLES = SR_ACC_ALL & (0 SR_SUM_TABLE(SR_IF_TRIPLE)),   /* of three or more */
    SR_ACC_QUADRUPLES = SR_ACC_ALL & (0 SR_SUM_TABLE(SR_IF_QUADRUPLE)),
    SR_ACC_WEIGHTED = SR_ACC_ALL & (0 SR_SUM_TABLE(SR_IF_WEIGHTED)),
    SR_ACC_COMPARING = SR_ACC_ALL & (SR_ACC_PAIRS | SR_ACC_DIFFERING SR_SUM_TABLE(SR_IF_SUM_OF_PAIRS)
                                                        SR_EXTREME_TABLE(SR_IF_EXTREME_OF_PAIRS)),
    SR_ACC_PAIRED = SR_ACC_ALL & (SR_ACC_COMPARING SR_SUM_TABLE(SR_IF_READS_Y)), /* those that read y */
    SR_ACC_NEVER_NEGATIVE = SR_ACC_ALL & (0 SR_SUM_TABLE(SR_IF_NEVER_NEGATIVE)),
    SR_ACC_ABSOLUTE = 0 SR_SUM_TABLE(SR_IF_ABSOLUTE) SR_EXTREME_TABLE(SR_IF_ABSOLUTE),
    SR_ACC_MINIMA = 0 SR_EXTREME_TABLE(SR_IF_MINIMUM)
};

static_assert(SR_STEPS < 8 && 3 * SR_ALL_SUMS <= 64 && SR_COUNTER_SHIFT + 4 <= 31,
              "the factors fit 64 bits, and a mask an int");

SR_INLINE bool sr_has_sum(uint32_t accumulators, int sum) {
    return accumulators >> sum & 1;
}

SR_INLINE bool sr_has_extreme(uint32_t accumulators, int extreme) {
    return accumulators >> (SR_EXTREME_SHIFT + extreme) & 1;
}

SR_INLINE bool sr_has_counter(uint32_t accumulators, int counter) {
    return (0U SR_COUNTER_TABLE(SR_IF_KEPT)) >> counter & 1;
}

/* `which` is from 0 to SR_MOST_FACTORS - 1. */
SR_INLINE sr_factor sr_factor_of(int sum, int which) {
    const uint64_t first = 0 SR_SUM_TABLE(SR_FIRST_FACTOR), second = 0 SR_SUM_TABLE(SR_SECOND_FACTOR);
    const uint64_t third = 0 SR_SUM_TABLE(SR_THIRD_FACTOR), fourth = 0 SR_SUM_TABLE(SR_FOURTH_FACTOR);
    return (sr_factor)((which == 0 ? first : which == 1 ? second : which == 2 ? third : fourth) >> 3 * sum & 7);
}

SR_INLINE int sr_factor_count(int sum) {
    return 1 + sr_has_sum(SR_ACC_PRODUCTS, sum) + sr_has_sum(SR_ACC_TRIPLES, sum) + sr_has_sum(SR_ACC_QUADRUPLES, sum);
}

/* Minima are held as the largest negated value. */
SR_INLINE double sr_extreme_sign(int extreme) {
    return sr_has_extreme(SR_ACC_MINIMA, extreme) ? -1 : 1;
}

#endif
