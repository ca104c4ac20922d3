/* The table of accumulators: all that a cell can hold. Their kind (sum, extreme or counter) says how they start, merge
 * and are stored, and their row what an element adds. Code loops over the rows, and names none.
 *
 * A row's tag is its index in a cell and its place in a state file, so it can never change. */
#ifndef SR_OPS_ACCUMULATORS_H
#define SR_OPS_ACCUMULATORS_H

#include "exact/number.h"

/* What an accumulator takes of an element x and its partner y. */
typedef enum { SR_ONE, SR_X, SR_ABS_X, SR_Y } sr_factor;

/* X(name, tag, factor, factor): the exact sum of the products. */
#define SR_SUM_TABLE(X)                                                                                                \
    X(SUM, 0, SR_X, SR_ONE)                                                                                            \
    X(ASUM, 1, SR_ABS_X, SR_ONE)                                                                                       \
    X(SQUARES, 2, SR_X, SR_X)                                                                                          \
    X(DOT, 3, SR_X, SR_Y)

/* X(name, tag, factor, is a minimum): the extreme value and its first index. */
#define SR_EXTREME_TABLE(X)                                                                                            \
    X(MIN, 0, SR_X, true)                                                                                              \
    X(MAX, 1, SR_X, false)                                                                                             \
    X(ABSMIN, 2, SR_ABS_X, true)                                                                                       \
    X(ABSMAX, 3, SR_ABS_X, false)

/* X(name, tag, the accumulator that keeps it). Skipped elements count among the first. */
#define SR_COUNTER_TABLE(X)                                                                                            \
    X(ELEMENTS, 0, SR_ACC_COUNT)                                                                                       \
    X(NANS, 1, SR_ACC_COUNT)                                                                                           \
    X(INFINITIES, 2, SR_ACC_INFS_NONZEROS)                                                                             \
    X(NONZEROS, 3, SR_ACC_INFS_NONZEROS)

#define SR_ROW_TAG(name, tag, ...) SR_##name = (tag),
enum { SR_SUM_TABLE(SR_ROW_TAG) SR_SUMS };
enum { SR_EXTREME_TABLE(SR_ROW_TAG) SR_EXTREMES };
enum { SR_COUNTER_TABLE(SR_ROW_TAG) SR_COUNTERS };

/* A set of accumulators is a mask: a bit for each sum, then for each extreme, then for each pair of counters. */
#define SR_SUM_BIT(name, tag, ...) SR_ACC_##name = 1 << (tag),
#define SR_EXTREME_BIT(name, tag, ...) SR_ACC_##name = 1 << (SR_SUMS + (tag)),
enum {
    SR_ACC_SUMS = (1 << SR_SUMS) - 1,
    SR_ACC_EXTREMES = ((1 << SR_EXTREMES) - 1) << SR_SUMS,
    SR_ACC_COUNT = 1 << (SR_SUMS + SR_EXTREMES),
    SR_ACC_INFS_NONZEROS = SR_ACC_COUNT << 1,
    SR_ACC_ALL = (SR_ACC_INFS_NONZEROS << 1) - 1,
    SR_SUM_TABLE(SR_SUM_BIT) SR_EXTREME_TABLE(SR_EXTREME_BIT)
};

/* The columns of the tables, as masks. An array would put a cell in local memory on a GPU. */
#define SR_IF_PRODUCT(name, tag, a, b) | ((b) != SR_ONE ? SR_ACC_##name : 0)
#define SR_IF_PAIRED(name, tag, a, b) | ((a) == SR_Y || (b) == SR_Y ? SR_ACC_##name : 0)
#define SR_IF_NEVER_NEGATIVE(name, tag, a, b) | ((a) == (b) || ((a) == SR_ABS_X && (b) == SR_ONE) ? SR_ACC_##name : 0)
#define SR_IF_ABSOLUTE(name, tag, a, b) | ((a) == SR_ABS_X ? SR_ACC_##name : 0)
#define SR_IF_MINIMUM(name, tag, a, minimum) | ((minimum) ? SR_ACC_##name : 0)
#define SR_FIRST_FACTOR(name, tag, a, b) | (uint64_t)(a) << 4 * (tag)
#define SR_SECOND_FACTOR(name, tag, a, b) | (uint64_t)(b) << 4 * (tag)
#define SR_IF_KEPT(name, tag, keeper) | (accumulators & (keeper) ? 1U << (tag) : 0)
enum {
    SR_ACC_PRODUCTS = 0 SR_SUM_TABLE(SR_IF_PRODUCT),
    SR_ACC_PAIRED = 0 SR_SUM_TABLE(SR_IF_PAIRED), /* those that read y */
    SR_ACC_NEVER_NEGATIVE = 0 SR_SUM_TABLE(SR_IF_NEVER_NEGATIVE),
    SR_ACC_ABSOLUTE = 0 SR_SUM_TABLE(SR_IF_ABSOLUTE) SR_EXTREME_TABLE(SR_IF_ABSOLUTE),
    SR_ACC_MINIMA = 0 SR_EXTREME_TABLE(SR_IF_MINIMUM)
};

SR_INLINE bool sr_has_sum(uint32_t accumulators, int sum) {
    return accumulators >> sum & 1;
}

SR_INLINE bool sr_has_extreme(uint32_t accumulators, int extreme) {
    return accumulators >> (SR_SUMS + extreme) & 1;
}

SR_INLINE bool sr_has_counter(uint32_t accumulators, int counter) {
    return (0U SR_COUNTER_TABLE(SR_IF_KEPT)) >> counter & 1;
}

/* `which` is 0 or 1. */
SR_INLINE sr_factor sr_factor_of(int sum, int which) {
    const uint64_t first = 0 SR_SUM_TABLE(SR_FIRST_FACTOR), second = 0 SR_SUM_TABLE(SR_SECOND_FACTOR);
    return (sr_factor)((which ? second : first) >> 4 * sum & 15);
}

/* Minima are held as the largest negated value. */
SR_INLINE double sr_extreme_sign(int extreme) {
    return sr_has_extreme(SR_ACC_MINIMA, extreme) ? -1 : 1;
}

#endif
