/* The results that are a ratio of several sums, as tables, and the two ways of working them out. */
#ifndef SR_OPS_RATIOS_H
#define SR_OPS_RATIOS_H

#include "exact/ball.h"
#include "ops/big_integer.h"
#include "ops/cell.h"

/* An atom is the tag of a sum, or one of these whole numbers. */
enum { SR_ATOM_0 = SR_ALL_SUMS, SR_ATOM_1, SR_ATOM_PAIRS, SR_ATOM_DDOF };

/* X(name, a, b, c, d): the atoms of a b - c d. */
#define SR_TERM_TABLE(X)                                                                                               \
    X(ONE, SR_ATOM_1, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                                 \
    X(PAIRS, SR_ATOM_PAIRS, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                           \
    X(FREE_PAIRS, SR_ATOM_PAIRS, SR_ATOM_1, SR_ATOM_DDOF, SR_ATOM_1)                                                   \
    X(XX, SR_PAIR_XX, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                                 \
    X(YY, SR_PAIR_YY, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                                 \
    X(XY, SR_PAIR_XY, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                                 \
    X(GAPS, SR_GAP_SQUARES, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                           \
    X(CENTRED_XX, SR_PAIR_XX, SR_ATOM_PAIRS, SR_PAIR_X, SR_PAIR_X)                                                     \
    X(CENTRED_YY, SR_PAIR_YY, SR_ATOM_PAIRS, SR_PAIR_Y, SR_PAIR_Y)                                                     \
    X(CENTRED_XY, SR_PAIR_XY, SR_ATOM_PAIRS, SR_PAIR_X, SR_PAIR_Y)                                                     \
    X(W, SR_WEIGHTS, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                                  \
    X(FREE_W, SR_WEIGHTS, SR_ATOM_1, SR_ATOM_DDOF, SR_ATOM_1)                                                          \
    X(WX, SR_WEIGHTED_SUM, SR_ATOM_1, SR_ATOM_0, SR_ATOM_0)                                                            \
    X(CENTRED_WXX, SR_WEIGHTED_SQUARES, SR_WEIGHTS, SR_WEIGHTED_SUM, SR_WEIGHTED_SUM)

/* X(name, top, first, second): the terms of top / (first second). It is NaN unless both divisors are above 0, but see
 * SR_DISTANCE. A divisor has at most two factors of an element, and the top at most four. */
#define SR_RATIO_TABLE(X)                                                                                              \
    X(COVARIANCE, CENTRED_XY, PAIRS, FREE_PAIRS)                                                                       \
    X(CORRELATION, CENTRED_XY, CENTRED_XX, CENTRED_YY)                                                                 \
    X(COSINE, XY, XX, YY)                                                                                              \
    X(SQUARED_DISTANCE, GAPS, ONE, ONE)                                                                                \
    X(RELATIVE_DISTANCE, GAPS, YY, ONE)                                                                                \
    X(WEIGHTED_MEAN, WX, W, ONE)                                                                                       \
    X(WEIGHTED_VARIANCE, CENTRED_WXX, W, FREE_W)

/* A term is its atoms, five bits each. */
#define SR_TERM_ROW(name, a, b, c, d) SR_TERM_##name = (a) | (b) << 5 | (c) << 10 | (d) << 15,
#define SR_RATIO_TAG(name, ...) SR_##name,
#define SR_RATIO_ROW(name, top, first, second)                                                                         \
    ratio == SR_##name ? (which == 0 ? SR_TERM_##top : which == 1 ? SR_TERM_##first : SR_TERM_##second):
enum { SR_TERM_TABLE(SR_TERM_ROW) };
enum { SR_RATIO_TABLE(SR_RATIO_TAG) };

/* `which` is 0 for the top. */
SR_INLINE int sr_term_of(int ratio, int which) {
    return SR_RATIO_TABLE(SR_RATIO_ROW) SR_TERM_ONE; // NOLINT(bugprone-branch-clone,misc-redundant-expression)
}

SR_INLINE int sr_atom_of(int term, int which) {
    return term >> 5 * which & 31;
}

SR_INLINE uint32_t sr_ratio_accumulators(int ratio) {
    uint32_t accumulators = 0;
    for (int i = 0; i < 3 * 4; i++) {
        int atom = sr_atom_of(sr_term_of(ratio, i / 4), i % 4);
        accumulators |= atom < SR_ATOM_0 ? 1U << atom : atom == SR_ATOM_PAIRS ? (uint32_t)SR_ACC_PAIRS : 0;
    }
    return accumulators;
}

/* Where the atoms come from. */
typedef struct {
    const sr_cell *cell;
    const sr_pool *pool;
    uint32_t handle;
    uint64_t ddof;
} sr_atoms;

SR_INLINE uint64_t sr_whole_atom(int atom, uint64_t pairs, uint64_t ddof) {
    return atom == SR_ATOM_PAIRS ? pairs : atom == SR_ATOM_DDOF ? ddof : atom == SR_ATOM_1;
}

/* The result of a ratio whose top is 0 or whose divisor is not above 0. */
SR_INLINE uint64_t sr_degenerate_ratio(sr_finish op, bool zero_top, bool has_divisor) {
    if (has_divisor || (op.steps & SR_DISTANCE && zero_top))
        return 0;
    return op.steps & SR_DISTANCE ? sr_infinity_bits(false, (sr_dtype)op.type) : sr_nan_bits((sr_dtype)op.type);
}

SR_INLINE sr_ball sr_ball_of_whole(int atom, uint64_t pairs, uint64_t ddof) {
    uint64_t whole = sr_whole_atom(atom, pairs, ddof);
    sr_number number = sr_from_halves((double)(uint32_t)(whole >> 32), (uint32_t)whole);
    sr_ball ball = {number.high, number.low, 0};
    return ball;
}

/* Works out a term from its atoms 0, 1 and so on, up to the first SR_ATOM_0. False if the ball arithmetic cannot. */
SR_INLINE bool sr_ball_take_atom(sr_ball *term, sr_ball *product, int which, int atom, sr_ball value) {
    if (atom != SR_ATOM_1 && !sr_ball_is_moderate(value))
        return false;
    if (which % 2 == 0)
        *product = value;
    else if (atom != SR_ATOM_1)
        *product = sr_ball_times(*product, value);
    if (which % 2)
        *term = which == 1 ? *product : sr_ball_minus(*term, *product);
    return true;
}

SR_INLINE bool sr_is_fit_term(sr_ball term) {
    return sr_ball_has_sign(term) && sr_is_moderate(term.high);
}

/* False if the ball arithmetic cannot vouch for the bits. */
SR_INLINE bool sr_ratio_of_balls(sr_ball top, sr_ball first, sr_ball second, sr_finish op, uint64_t *bits) {
    if (!sr_is_fit_term(top) || !sr_is_fit_term(first) || !sr_is_fit_term(second))
        return false;
    bool has_divisor = first.high > 0 && second.high > 0;
    if (!has_divisor || top.high == 0) {
        *bits = sr_degenerate_ratio(op, top.high == 0, has_divisor);
        return true;
    }
    sr_ball divisor = sr_ball_times(first, second);
    if (op.steps & SR_ROOT_OF_DIVISOR && !sr_ball_root(&divisor))
        return false;
    sr_ball ratio = sr_ball_over(top, divisor);
    return (!(op.steps & SR_ROOT) || sr_ball_root(&ratio)) && sr_ball_round(ratio, (sr_dtype)op.type, bits);
}

/* For a cell that has not spilled. */
SR_COLD bool sr_ratio_by_ball(const sr_atoms *atoms, sr_finish op, uint64_t *bits) {
    sr_ball term[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, product = {0, 0, 0};
    SR_ROLLED
    for (int k = 0; k < 3; k++) {
        SR_ROLLED
        for (int i = 0, atom; i < 4 && (atom = sr_atom_of(sr_term_of(op.source, k), i)) != SR_ATOM_0; i++) {
            sr_ball value = atom < SR_ATOM_0 ? sr_ball_of(atoms->cell->sum[atom])
                                             : sr_ball_of_whole(atom, atoms->cell->count[SR_PAIRS], atoms->ddof);
            if (!sr_ball_take_atom(&term[k], &product, i, atom, value))
                return false;
        }
    }
    return sr_ratio_of_balls(term[0], term[1], term[2], op, bits);
}

/* Gives the room that it took. */
SR_COLD int sr_big_of_atom(sr_big *big, int32_t *room, const sr_atoms *atoms, int atom) {
    if (atom >= SR_ATOM_0) {
        sr_big_of_whole(big, room, sr_whole_atom(atom, atoms->cell->count[SR_PAIRS], atoms->ddof));
        return SR_WHOLE_DIGITS;
    }
    bool spilled = atoms->handle >= SR_FIRST_HANDLE;
    sr_big_of(big, room, atom, &atoms->cell->sum[atom],
              spilled ? sr_superacc_of(atoms->pool, atoms->handle, atom) : NULL);
    return sr_superacc_digits(atom);
}

SR_COLD void sr_big_of_term(sr_big *result, int32_t *room, int32_t *scratch, const sr_atoms *atoms, int term) {
    SR_ROLLED
    for (int side = 0; side < 2; side++) {
        sr_big a, b;
        int used = sr_big_of_atom(&a, scratch, atoms, sr_atom_of(term, 2 * side));
        sr_big_of_atom(&b, scratch + used, atoms, sr_atom_of(term, 2 * side + 1));
        if (side == 0)
            sr_big_start(result, room, a.point + b.point);
        sr_big_add_product(result, &a, &b, side == 1);
    }
    sr_big_normalize(result);
}

/* Three rooms take turns, since a GPU reserves every thread's stack. */
SR_COLD uint64_t sr_ratio_exactly(const sr_atoms *atoms, sr_finish op) {
    int32_t terms[SR_RATIO_DIGITS], below[SR_RATIO_DIGITS], scratch[SR_RATIO_DIGITS];
    sr_big first, second, divisor, top, square;
    sr_big_of_term(&first, terms, scratch, atoms, sr_term_of(op.source, 1));
    sr_big_of_term(&second, terms + SR_RATIO_DIGITS / 2, scratch, atoms, sr_term_of(op.source, 2));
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
    sr_leading quotient;
    sr_big_divide(&quotient, &top, &divisor);
    return sr_leading_round(&quotient, negative, op.steps & (SR_ROOT | SR_ROOT_OF_DIVISOR), (sr_dtype)op.type);
}

#endif
