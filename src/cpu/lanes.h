/* A vector of cells, which takes a group of rows at once where it can prove that nothing is lost. */
#ifndef SR_CPU_LANES_H
#define SR_CPU_LANES_H

#include "cpu/vector.h"
#include "exact/cell.h"

/* A lane sees far more elements than a GPU thread, so it has one term more than a cell. */
enum { GROUP = 8, LEVELS = SR_TERMS + 1 };

typedef struct {
    vector sum[SR_SUMS][LEVELS];
    mask rank[SR_EXTREMES], position[SR_EXTREMES];
    mask nans, nonzeros;
} lanes;

SR_INLINE void lanes_start(lanes *state, uint32_t needs) {
    SR_UNROLL
    for (int k = 0; k < SR_SUMS; k++) {
        if (sr_needs_sum(needs, k)) {
            SR_UNROLL
            for (int level = 0; level < LEVELS; level++)
                state->sum[k][level] = splat(0);
        }
        if (sr_needs_extreme(needs, k)) {
            state->rank[k] = SR_RANK_EMPTY - (mask){0};
            state->position[k] = (mask){0};
        }
    }
    state->nans = state->nonzeros = (mask){0};
}

/* Adds x to a term and leaves the rounding errors in x; true if there are any. A non-finite value or an overflow
 * leaves a NaN, which no later level takes away. */
SR_INLINE bool add_level(vector *term, vector x[GROUP]) {
    vector sum = *term;
    mask left = {0};
    SR_UNROLL
    for (int j = 0; j < GROUP; j++) {
        sum = two_sum(sum, x[j], &x[j]);
        left |= (mask)x[j];
    }
    *term = sum;
    return any(left & INT64_MAX);
}

/* Uses only as many levels as the data needs. If it returns false, the terms are as they were. */
SR_INLINE bool add_group(vector term[LEVELS], int first_level, vector x[GROUP]) {
    vector old[LEVELS];
    SR_UNROLL
    for (int level = first_level; level < LEVELS; level++) {
        old[level] = term[level];
        if (!add_level(&term[level], x))
            return true;
    }
    SR_UNROLL
    for (int level = first_level; level < LEVELS; level++)
        term[level] = old[level];
    return false;
}

SR_INLINE bool add_copy(vector term[LEVELS], const vector x[GROUP], bool sizes) {
    vector copy[GROUP];
    SR_UNROLL
    for (int j = 0; j < GROUP; j++)
        copy[j] = sizes ? size_of(x[j]) : x[j];
    return add_group(term, 0, copy);
}

/* If it returns false, the terms may have changed. */
SR_INLINE bool add_products(vector term[LEVELS], const vector x[GROUP], const vector y[GROUP], bool narrow) {
    vector product[GROUP];
    SR_UNROLL
    for (int j = 0; j < GROUP; j++)
        product[j] = x[j] * y[j];
    if (!add_group(term, 0, product))
        return false;
    if (narrow)
        return true;
    mask tiny = {0};
    SR_UNROLL
    for (int j = 0; j < GROUP; j++) {
        vector rounded = x[j] * y[j];
        tiny |= (size_of(rounded) <= SR_SMALLEST_PRODUCT) & (x[j] != 0) & (y[j] != 0);
        product[j] = multiply_subtract(x[j], y[j], rounded);
    }
    return !any(tiny) && add_group(term, 1, product);
}

/* All of the sums, or none. */
SR_INLINE bool add_sums(lanes *state, uint32_t needs, const vector x[GROUP], const vector y[GROUP], bool narrow) {
    if ((needs & SR_NEED_SUMS) == SR_NEED_SUM)
        return add_copy(state->sum[SR_SUM], x, false);
    vector term[SR_SUMS][LEVELS];
    SR_UNROLL
    for (int k = 0; k < SR_SUMS; k++) {
        if (!sr_needs_sum(needs, k))
            continue;
        memcpy(term[k], state->sum[k], sizeof term[k]);
        if (k < SR_SQUARES ? !add_copy(term[k], x, k == SR_ASUM)
                           : !add_products(term[k], x, k == SR_DOT ? y : x, narrow))
            return false;
    }
    SR_UNROLL
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_needs_sum(needs, k))
            memcpy(state->sum[k], term[k], sizeof term[k]);
    return true;
}

/* Row j has the positions `first` + j * `step`. Elements that are `absent` have the rank `absent_rank`. */
SR_INLINE void offer_group(lanes *state, int extreme, const vector x[GROUP], const mask absent[GROUP], int rows,
                           int64_t absent_rank, int64_t first, int64_t step) {
    mask best = state->rank[extreme], position = state->position[extreme];
    for (int j = 0; j < rows; j++) {
        mask bits = (mask)(extreme >= SR_ABSMIN ? size_of(x[j]) : x[j]);
        mask rank = bits ^ ((bits < 0) & INT64_MAX);
        rank = pick(absent[j], absent_rank - (mask){0}, extreme == SR_MIN || extreme == SR_ABSMIN ? ~rank : rank);
        mask better = rank > best;
        best = pick(better, rank, best);
        position = pick(better, first + j * step - (mask){0}, position);
    }
    state->rank[extreme] = best;
    state->position[extreme] = position;
}

/* Adds `rows` rows, which are followed by zeros. With `screen`, it takes NaNs and missing values too. If it returns
 * false, the lanes are as they were. */
SR_INLINE bool lanes_add(lanes *state, uint32_t needs, const sr_rules *rules, vector x[GROUP], const vector y[GROUP],
                         int rows, bool screen, bool narrow, int64_t first, int64_t step) {
    mask absent[GROUP] = {0}, nans = {0}, odd = {0};
    if (screen) {
        SR_UNROLL
        for (int j = 0; j < GROUP; j++) {
            if (j < rows)
                absent[j] = (x[j] != x[j]) | (x[j] == rules->missing.high);
            x[j] = without(x[j], absent[j]);
            nans -= absent[j];
        }
    }
    if (!(needs & SR_NEED_SUMS)) {
        SR_UNROLL
        for (int j = 0; j < GROUP; j++)
            odd |= ~(size_of(x[j]) <= DBL_MAX);
    }
    if (needs & SR_NEED_SUMS ? !add_sums(state, needs, x, y, narrow) : any(odd))
        return false;
    SR_UNROLL
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_needs_extreme(needs, k))
            offer_group(state, k, x, absent, rows, rules->skip_nan ? SR_RANK_EMPTY : SR_RANK_NAN, first, step);
    if (screen)
        state->nans += nans;
    if (needs & SR_NEED_CENSUS) {
        SR_UNROLL
        for (int j = 0; j < GROUP; j++)
            state->nonzeros -= x[j] != 0;
    }
    return true;
}

/* Merges one lane into a cell. Its positions are `origin` below the indices. */
SR_INLINE void lanes_drain(const lanes *state, int lane, sr_cell *cell, uint32_t needs, const sr_rules *rules,
                           int64_t origin, sr_spill spill) {
    SR_UNROLL
    for (int k = 0; k < SR_SUMS; k++) {
        for (int level = 0; sr_needs_sum(needs, k) && level < LEVELS; level++)
            if (state->sum[k][level][lane] != 0)
                sr_cell_add_finite(cell, k, state->sum[k][level][lane], spill);
        if (sr_needs_extreme(needs, k) && state->rank[k][lane] != SR_RANK_EMPTY)
            sr_extreme_offer(&cell->extreme[k], state->rank[k][lane], 0, origin + state->position[k][lane]);
    }
    uint64_t nans = (uint64_t)state->nans[lane];
    cell->nans += nans;
    cell->nonzeros += (uint64_t)state->nonzeros[lane] + (rules->skip_nan ? 0 : nans);
    cell->flags |= nans && !rules->skip_nan ? SR_SAW_NAN : 0;
}

#endif
