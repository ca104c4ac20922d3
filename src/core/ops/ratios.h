/* The results that are a ratio of several sums, as tables, and their exact values. */
#ifndef SR_CORE_OPS_RATIOS_H
#define SR_CORE_OPS_RATIOS_H

#include "core/ops/big_integer.h"
#include "core/ops/cell.h"

/* An atom is the tag of a sum, one of these counts, or SR_WHOLE(n) for n up to 30. */
enum { SR_COUNT = SR_ALL_SUMS, SR_PAIR_COUNT, SR_DDOF, SR_FIRST_WHOLE = 32 };
#define SR_WHOLE(n) (SR_FIRST_WHOLE + (n))

/* X(name, product...): a sum of products of up to five atoms. The first is added, and has the most factors of an
 * element. In each product the whole numbers and counts come first. */
#define SR_TERM_TABLE(X)                                                                                               \
    X(ONE, SR_PLUS(SR_WHOLE(1)))                                                                                       \
    X(PAIRS, SR_PLUS(SR_PAIR_COUNT))                                                                                   \
    X(FREE_PAIRS, SR_PLUS(SR_PAIR_COUNT), SR_MINUS(SR_DDOF))                                                           \
    X(XX, SR_PLUS(SR_PAIR_XX))                                                                                         \
    X(YY, SR_PLUS(SR_PAIR_YY))                                                                                         \
    X(XY, SR_PLUS(SR_PAIR_XY))                                                                                         \
    X(GAPS, SR_PLUS(SR_GAP_SQUARES))                                                                                   \
    X(CENTRED_XX, SR_PLUS(SR_PAIR_COUNT, SR_PAIR_XX), SR_MINUS(SR_PAIR_X, SR_PAIR_X))                                  \
    X(CENTRED_YY, SR_PLUS(SR_PAIR_COUNT, SR_PAIR_YY), SR_MINUS(SR_PAIR_Y, SR_PAIR_Y))                                  \
    X(CENTRED_XY, SR_PLUS(SR_PAIR_COUNT, SR_PAIR_XY), SR_MINUS(SR_PAIR_X, SR_PAIR_Y))                                  \
    X(W, SR_PLUS(SR_WEIGHTS))                                                                                          \
    X(FREE_W, SR_PLUS(SR_WEIGHTS), SR_MINUS(SR_DDOF))                                                                  \
    X(WX, SR_PLUS(SR_WEIGHTED_SUM))                                                                                    \
    X(CENTRED_WXX, SR_PLUS(SR_WEIGHTED_SQUARES, SR_WEIGHTS), SR_MINUS(SR_WEIGHTED_SUM, SR_WEIGHTED_SUM))               \
    X(WXX, SR_PLUS(SR_WEIGHTED_SQUARES))                                                                               \
    X(PAIR_W, SR_PLUS(SR_PAIR_W))                                                                                      \
    X(FREE_PAIR_W, SR_PLUS(SR_PAIR_W), SR_MINUS(SR_DDOF))                                                              \
    X(CENTRED_PAIR_WXX, SR_PLUS(SR_PAIR_WXX, SR_PAIR_W), SR_MINUS(SR_PAIR_WX, SR_PAIR_WX))                             \
    X(CENTRED_PAIR_WYY, SR_PLUS(SR_PAIR_WYY, SR_PAIR_W), SR_MINUS(SR_PAIR_WY, SR_PAIR_WY))                             \
    X(CENTRED_PAIR_WXY, SR_PLUS(SR_PAIR_WXY, SR_PAIR_W), SR_MINUS(SR_PAIR_WX, SR_PAIR_WY))                             \
    /* With mk the mean of (x - mean)^k: n^2 m2, its square, n^3 m3, and n^4 (m4 - 3 m2^2). */                         \
    X(M2, SR_PLUS(SR_COUNT, SR_SQUARES), SR_MINUS(SR_SUM, SR_SUM))                                                     \
    X(M2_SQUARED, SR_PLUS(SR_COUNT, SR_COUNT, SR_SQUARES, SR_SQUARES),                                                 \
      SR_MINUS(SR_WHOLE(2), SR_COUNT, SR_SUM, SR_SUM, SR_SQUARES), SR_PLUS(SR_SUM, SR_SUM, SR_SUM, SR_SUM))            \
    X(M3, SR_PLUS(SR_COUNT, SR_COUNT, SR_CUBES), SR_MINUS(SR_WHOLE(3), SR_COUNT, SR_SUM, SR_SQUARES),                  \
      SR_PLUS(SR_WHOLE(2), SR_SUM, SR_SUM, SR_SUM))                                                                    \
    X(EXCESS_M4, SR_PLUS(SR_COUNT, SR_COUNT, SR_COUNT, SR_FOURTH_POWERS),                                              \
      SR_MINUS(SR_WHOLE(4), SR_COUNT, SR_COUNT, SR_SUM, SR_CUBES),                                                     \
      SR_MINUS(SR_WHOLE(3), SR_COUNT, SR_COUNT, SR_SQUARES, SR_SQUARES),                                               \
      SR_PLUS(SR_WHOLE(12), SR_COUNT, SR_SUM, SR_SUM, SR_SQUARES),                                                     \
      SR_MINUS(SR_WHOLE(6), SR_SUM, SR_SUM, SR_SUM, SR_SUM))

/* X(name, top, first, second, over): the terms of top / (first second), and what their sums are taken over. It is NaN
 * unless both divisors are above 0, but see SR_DISTANCE. A ONE is followed by no other term. The whole divisor, or the
 * top's square where that is taken, has at most SR_MOST_DEGREE factors of an element, and a divisor half as many. */
#define SR_RATIO_TABLE(X)                                                                                              \
    X(COVARIANCE, CENTRED_XY, PAIRS, FREE_PAIRS, SR_OVER_PAIRS)                                                        \
    X(CORRELATION, CENTRED_XY, CENTRED_XX, CENTRED_YY, SR_OVER_PAIRS)                                                  \
    X(COSINE, XY, XX, YY, SR_OVER_PAIRS)                                                                               \
    X(SQUARED_DISTANCE, GAPS, ONE, ONE, SR_OVER_PAIRS)                                                                 \
    X(RELATIVE_DISTANCE, GAPS, YY, ONE, SR_OVER_PAIRS)                                                                 \
    X(WEIGHTED_MEAN, WX, W, ONE, SR_OVER_ELEMENTS)                                                                     \
    X(WEIGHTED_VARIANCE, CENTRED_WXX, W, FREE_W, SR_OVER_ELEMENTS)                                                     \
    X(SKEWNESS, M3, M2, M2_SQUARED, SR_OVER_ELEMENTS)                                                                  \
    X(KURTOSIS, EXCESS_M4, M2, M2, SR_OVER_ELEMENTS)                                                                   \
    X(SLOPE, CENTRED_XY, CENTRED_YY, ONE, SR_OVER_PAIRS)                                                               \
    X(WEIGHTED_MEAN_SQUARE, WXX, W, ONE, SR_OVER_ELEMENTS)                                                             \
    X(WEIGHTED_COVARIANCE, CENTRED_PAIR_WXY, PAIR_W, FREE_PAIR_W, SR_OVER_PAIRS)                                       \
    X(WEIGHTED_CORRELATION, CENTRED_PAIR_WXY, CENTRED_PAIR_WXX, CENTRED_PAIR_WYY, SR_OVER_PAIRS)                       \
    X(WEIGHTED_SLOPE, CENTRED_PAIR_WXY, CENTRED_PAIR_WYY, ONE, SR_OVER_PAIRS)

/* A product has six bits for each atom plus one, the first lowest, and then its sign. */
enum { SR_RATIO_TERMS = 3, SR_MOST_PRODUCTS = 5, SR_ATOM_BITS = 6, SR_SUBTRACTED = 1 << 5 * SR_ATOM_BITS };
#define SR_PACK_ATOMS(a, b, c, d, e, ...)                                                                              \
    (((a) + 1) | ((b) + 1) << 6 | ((c) + 1) << 12 | ((d) + 1) << 18 | ((e) + 1) << 24)
#define SR_PLUS(...) SR_PACK_ATOMS(__VA_ARGS__, -1, -1, -1, -1, -1)
#define SR_MINUS(...) (SR_PLUS(__VA_ARGS__) | SR_SUBTRACTED)

#define SR_TERM_TAG(name, ...) SR_TERM_##name,
#define SR_TERM_ROW(name, ...) {__VA_ARGS__},
#define SR_RATIO_TAG(name, ...) SR_##name,
#define SR_RATIO_ROW(name, top, first, second, over) {SR_TERM_##top, SR_TERM_##first, SR_TERM_##second, over},
enum { SR_TERM_TABLE(SR_TERM_TAG) };
enum { SR_RATIO_TABLE(SR_RATIO_TAG) };

/* The list ends in 0. */
SR_INLINE const uint32_t *sr_products_of(int term) {
    static const uint32_t products[][SR_MOST_PRODUCTS + 1] = {SR_TERM_TABLE(SR_TERM_ROW)};
    return products[term];
}

/* `which` is 0 for the top. After the terms comes what they are taken over. */
SR_INLINE int sr_term_of(int ratio, int which) {
    static const uint8_t rows[][SR_RATIO_TERMS + 1] = {SR_RATIO_TABLE(SR_RATIO_ROW)};
    return rows[ratio][which];
}

SR_INLINE bool sr_ratio_is_over_pairs(int ratio) {
    return sr_term_of(ratio, SR_RATIO_TERMS) == SR_OVER_PAIRS;
}

/* A product's atoms, as a list that is 0 once it is empty. */
SR_INLINE uint32_t sr_atoms_of(uint32_t product) {
    return product & (SR_SUBTRACTED - 1);
}

SR_INLINE int sr_first_atom(uint32_t atoms) {
    return (int)(atoms & ((1 << SR_ATOM_BITS) - 1)) - 1;
}

SR_INLINE uint32_t sr_later_atoms(uint32_t atoms) {
    return atoms >> SR_ATOM_BITS;
}

SR_INLINE uint32_t sr_atom_accumulators(int atom) {
    return atom < SR_COUNT         ? 1U << atom
           : atom == SR_COUNT      ? (uint32_t)SR_ACC_COUNT
           : atom == SR_PAIR_COUNT ? (uint32_t)SR_ACC_PAIRS
                                   : 0;
}

SR_INLINE uint32_t sr_ratio_accumulators(int ratio) {
    uint32_t accumulators = 0;
    for (int which = 0; which < SR_RATIO_TERMS; which++)
        for (const uint32_t *product = sr_products_of(sr_term_of(ratio, which)); *product; product++)
            for (uint32_t left = sr_atoms_of(*product); left; left = sr_later_atoms(left))
                accumulators |= sr_atom_accumulators(sr_first_atom(left));
    return accumulators;
}

/* The value of an atom that is no sum. */
SR_INLINE uint64_t sr_whole_atom(int atom, uint64_t count, uint64_t pairs, uint64_t ddof) {
    return atom == SR_COUNT        ? count
           : atom == SR_PAIR_COUNT ? pairs
           : atom == SR_DDOF       ? ddof
                                   : (uint64_t)(atom - SR_FIRST_WHOLE);
}

/* The atoms of an exact cell. */
typedef struct {
    const sr_cell *cell;
    const sr_spec *spec;
    const sr_pool *pool;
    uint32_t handle;
} sr_atoms;

SR_INLINE uint64_t sr_whole_atom_of(const sr_atoms *atoms, int atom) {
    return sr_whole_atom(atom, sr_cell_count(atoms->cell, atoms->spec->skip_nan), atoms->cell->count[SR_PAIRS],
                         atoms->spec->ddof);
}

/* Gives the room that it took. */
SR_COLD int sr_big_of_atom(sr_big *big, int32_t *room, const sr_atoms *atoms, int atom) {
    if (atom >= SR_COUNT) {
        sr_big_of_whole(big, room, sr_whole_atom_of(atoms, atom));
        if (atom != SR_DDOF)
            return SR_WHOLE_DIGITS;
        sr_big_multiply_by_tens(big, atoms->spec->scales.weight.places); /* it is taken from a sum of weights */
        return 2 * SR_WHOLE_DIGITS;
    }
    bool spilled = atoms->handle >= SR_FIRST_HANDLE;
    sr_big_of(big, room, atom, &atoms->cell->sum[atom],
              spilled ? sr_superacc_of(atoms->pool, atoms->handle, atom) : NULL);
    return sr_superacc_digits(atom);
}

/* Leaves a product as two factors, end to end in `room`: its last atom, and all before that. */
SR_INLINE void sr_big_factors(sr_big *a, sr_big *b, int32_t *room, const sr_atoms *atoms, uint32_t list) {
    int used = sr_big_of_atom(a, room, atoms, sr_first_atom(list));
    SR_ROLLED
    for (list = sr_later_atoms(list);; list = sr_later_atoms(list)) {
        used += sr_big_of_atom(b, room + used, atoms, list ? sr_first_atom(list) : SR_WHOLE(1));
        if (!sr_later_atoms(list))
            return;
        sr_big product;
        sr_big_multiply(&product, room + used, a, b);
        *a = product;
        a->digit = room;
        SR_ROLLED
        for (int i = product.low; i < product.high; i++)
            room[i] = product.digit[i];
    }
}

SR_COLD void sr_big_of_term(sr_big *result, int32_t *room, int32_t *scratch, const sr_atoms *atoms, int term) {
    sr_big_start(result, room, 0);
    SR_ROLLED
    for (const uint32_t *product = sr_products_of(term); *product; product++) {
        sr_big a, b;
        sr_big_factors(&a, &b, scratch, atoms, sr_atoms_of(*product));
        if (product == sr_products_of(term))
            result->point = a.point + b.point;
        sr_big_add_product(result, &a, &b, *product & SR_SUBTRACTED);
    }
    sr_big_normalize(result);
}

/* The result of a ratio whose top is 0 or whose divisor is not above 0. */
SR_INLINE uint64_t sr_degenerate_ratio(sr_finish op, bool zero_top, bool has_divisor) {
    if (has_divisor || (op.steps & SR_DISTANCE && zero_top))
        return 0;
    return op.steps & SR_DISTANCE ? sr_infinity_bits(false, (sr_dtype)op.type) : sr_nan_bits((sr_dtype)op.type);
}

/* Three rooms take turns, since a GPU reserves every thread's stack. */
SR_COLD uint64_t sr_ratio_exactly(const sr_atoms *atoms, sr_finish op) {
    int32_t terms[SR_RATIO_DIGITS], below[SR_RATIO_DIGITS], scratch[SR_RATIO_DIGITS];
    sr_big first, second, divisor, top, square;
    sr_big_of_term(&first, terms, scratch, atoms, sr_term_of(op.source, 1));
    sr_big_of_term(&second, terms + SR_FIRST_DIVISOR_DIGITS, scratch, atoms, sr_term_of(op.source, 2));
    bool has_divisor = sr_big_is_positive(&first) && sr_big_is_positive(&second);
    sr_big_multiply(&divisor, below, &first, &second);
    sr_big_of_term(&top, terms, scratch, atoms, sr_term_of(op.source, 0));
    if (!has_divisor || top.low == top.high)
        return sr_degenerate_ratio(op, top.low == top.high, has_divisor);
    bool negative = top.negative;
    if (op.steps & SR_ROOT_OF_DIVISOR) {
        sr_big_multiply(&square, scratch, &top, &top);
        top = square;
    }
    bool has_root = op.steps & (SR_ROOT | SR_ROOT_OF_DIVISOR);
    sr_big_multiply_by_tens(op.places > 0 ? &divisor : &top, (op.places > 0 ? op.places : -op.places) << has_root);
    sr_leading quotient;
    sr_big_divide(&quotient, &top, &divisor);
    return sr_leading_round(&quotient, negative, has_root, (sr_dtype)op.type);
}

#endif
