/* The exact sums down the lanes of a tile. Its range says beforehand how many levels of doubles they need, so no
 * addition is checked.
 *
 * Take up to 2^k addends of size up to 2^top, all multiples of 2^unit.
 *
 * If top + k - unit <= 53, every partial sum is a double, and plain additions lose nothing.
 *
 * Otherwise add them to a bias of 3 * 2^(top+k). Rounding is monotonic, so no step is larger than 2^top, and the total
 * stays from 2 to 4 times 2^(top+k), where the doubles are the multiples of 2^(top+k-51). The total is the larger
 * operand, so two subtractions give each rounding error exactly (Dekker). The steps add up to total - bias, which is
 * one level. The errors are multiples of 2^unit of size up to 2^(top+k-52): the same problem, 52 - k bits shorter.
 *
 * Both bounds hold for any 2^k addends, so lanes of one level may be added to each other if k counts them all. */
#ifndef SR_CORE_CPU_LANE_SUMS_H
#define SR_CORE_CPU_LANE_SUMS_H

#include "core/cpu/tile.h"

/* Addends are at most 2^MOST_TOP, so a level is under SR_LARGEST_ADDEND. A factor is under 2^(MOST_TOP/2), and at least
 * 2^LEAST_FACTOR: its unit is then 2^-537 or more, so a product and its error are multiples of the smallest double. */
enum { MOST_K = 10, MOST_TOP = 888, LEAST_FACTOR = -485 };
enum { MOST_LEVELS = 2 * ((MOST_TOP + 1074) / (52 - MOST_K) + 2) };
_Static_assert((1 << MOST_K) / TILE_WIDTH >= TILE_ROWS, "a whole tile may go to one cell");

typedef struct {
    _Alignas(PAGE) tile_row rest[TILE_ROWS]; /* the addends of the next level */
    tile_row level[MOST_LEVELS];
    int count;
} levels;

typedef enum { VALUES, SIZES, PRODUCTS, PRODUCT_ERRORS } addends;

SR_INLINE double power_of_two(int exponent) {
    return sr_double((uint64_t)(exponent + 1023) << 52);
}

SR_INLINE int k_for(uint32_t count) {
    return sr_bit_length(count - 1);
}

SR_INLINE bool can_add(range r, bool as_factor) {
    return as_factor ? r.top <= MOST_TOP / 2 && r.least >= LEAST_FACTOR : r.top <= MOST_TOP;
}

/* Whether a tile of such elements passes can_add. */
SR_INLINE bool can_add_element(double x, bool as_factor) {
    double size = fabs(x);
    return as_factor ? size < power_of_two(MOST_TOP / 2) && (size > power_of_two(LEAST_FACTOR) || size == 0)
                     : size < power_of_two(MOST_TOP);
}

SR_INLINE vector addend(addends kind, const tile_row *x, const tile_row *y, int i) {
    if (kind == VALUES || kind == SIZES)
        return kind == SIZES ? size_of(x->part[i]) : x->part[i];
    vector product = x->part[i] * y->part[i];
    return kind == PRODUCTS ? product : multiply_subtract(x->part[i], y->part[i], product);
}

/* With a bias, it writes a level, and after it the plain sum of the errors. Without, it writes only a plain sum. */
SR_INLINE void add_pass(levels *to, addends kind, const tile_row *x, const tile_row *y, uint32_t rows, bool biased,
                        double bias, lookahead *shared) {
    lookahead ahead = *shared;
    vector total[ACROSS], plain[ACROSS];
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        total[i] = splat(bias);
        plain[i] = splat(0);
    }
    for (uint32_t j = 0; j < rows; j++) {
        look_ahead(&ahead);
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            vector value = addend(kind, &x[j], &y[j], i);
            if (biased) {
                vector next = total[i] + value;
                to->rest[j].part[i] = value = subtract(value, next - total[i]);
                total[i] = next;
            }
            plain[i] += value;
        }
    }
    *shared = ahead;
    tile_row *level = &to->level[to->count++];
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        level[0].part[i] = total[i] - bias;
        level[biased].part[i] = plain[i];
    }
}

SR_COLD void add_rest(levels *to, uint32_t rows, double bias) {
    lookahead none = {(uintptr_t)to, 0};
    add_pass(to, VALUES, to->rest, to->rest, rows, true, bias, &none);
}

/* A bias is used only where top + k > unit + 53 >= -1021, so it is a normal number. */
SR_INLINE void add_levels(levels *to, addends kind, const tile *x, const tile *y, int top, int unit, int k,
                          lookahead *ahead) {
    if (top + k - unit <= 53) {
        add_pass(to, kind, x->row, y->row, x->rows, false, 0, ahead);
        return;
    }
    add_pass(to, kind, x->row, y->row, x->rows, true, 3 * power_of_two(top + k), ahead);
    for (top -= 52 - k; top + k - unit > 53; top -= 52 - k)
        add_rest(to, x->rows, 3 * power_of_two(top + k));
    to->count++;
}

/* The levels of x, or of |x|, for a tile that passes can_add. */
SR_COLD void sum_values(levels *to, const tile *x, bool of_sizes, int k, lookahead *ahead) {
    to->count = 0;
    if (of_sizes)
        add_levels(to, SIZES, x, x, x->range.top, x->range.unit, k, ahead);
    else
        add_levels(to, VALUES, x, x, x->range.top, x->range.unit, k, ahead);
}

/* The levels of x * y, for tiles that pass can_add as factors. A rounded product is at least 2^(a.least + b.least), so
 * its last bit is at most 52 below that. Its error is at most half a unit in the last place of a double under 2^top. */
SR_COLD void sum_products(levels *to, const tile *x, const tile *y, int k, lookahead *ahead) {
    range a = x->range, b = y->range;
    int top = a.top + b.top, unit = a.unit + b.unit;
    to->count = 0;
    add_levels(to, PRODUCTS, x, y, top, larger_int(unit, a.least + b.least - 52), k, ahead);
    if (a.bits + b.bits > 53 && top - unit > 53)
        add_levels(to, PRODUCT_ERRORS, x, y, top - 54, unit, k, ahead);
}

/* For a k that counts the whole tile. */
SR_INLINE double join_lanes(const tile_row *level) {
    vector sum = level->part[0];
    SR_UNROLL
    for (int i = 1; i < ACROSS; i++)
        sum += level->part[i];
    double total = sum[0];
    SR_UNROLL
    for (int lane = 1; lane < LANES; lane++)
        total += sum[lane];
    return total;
}

/* An sr_expansion for each lane, with a term more, since spilling from here is slower. */
enum { LANE_TERMS = SR_TERMS + 1 };

typedef struct {
    tile_row term[LANE_TERMS];
} lane_expansions;

/* As sr_expansion_add. True if something is left in the level. */
SR_INLINE bool lane_expansions_add(lane_expansions *sum, tile_row *level) {
    for (int t = 0; t < LANE_TERMS; t++) {
        mask left = {0};
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++) {
            sum->term[t].part[i] = two_sum(sum->term[t].part[i], level->part[i], &level->part[i]);
            left |= (mask)level->part[i];
        }
        if (!any(left & INT64_MAX))
            return false;
    }
    return true;
}

#endif
