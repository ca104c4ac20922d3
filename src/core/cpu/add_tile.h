/* Adds one tile's worth of a box to its cells. */
#ifndef SR_CORE_CPU_ADD_TILE_H
#define SR_CORE_CPU_ADD_TILE_H

#include "core/cpu/lane_intervals.h"
#include "core/cpu/one_pass_sum.h"
#include "core/cpu/workspace.h"

/* Where a tile lies in its box. Lane l of row r belongs to column[l], at `place` + r * `fold` + step[l]. Lanes from
 * `lanes` on hold zeros and belong to no cell. */
typedef struct {
    uint64_t place, first, pitch; /* the last two in elements: of row 0, and from row to row */
    uint32_t rows, lanes, fold;
    bool dense; /* a row's lanes are neighbours in the array */
    const uint16_t *column, *step;
    const uint64_t *offset; /* if it is set, that of each place from a column's base, and rows are not evenly spaced */
    uint32_t terms;         /* which of the workspace's take its sums, if the box has several columns */
    tile_intervals *intervals; /* one for each sum; if it is set, they take the sums, and no cell does */
    lookahead ahead;
} tile_view;

SR_INLINE uint64_t place_of(const tile_view *w, uint32_t row, uint32_t lane) {
    return w->place + (uint64_t)row * w->fold + w->step[lane];
}

SR_INLINE int64_t index_of(const workspace *b, const tile_view *w, uint32_t row, uint32_t lane) {
    return (int64_t)(b->task->first_index + position_of(b, w->column[lane], place_of(w, row, lane)));
}

/* Where an element's partner is in y. With SR_PAIR_SAME, that is where the element is in x. */
SR_INLINE uint64_t partner_of(const workspace *b, const tile_view *w, uint32_t row, uint32_t lane, sr_pairing pairing) {
    uint64_t position = position_of(b, w->column[lane], place_of(w, row, lane));
    if (pairing == SR_PAIR_VECTOR)
        return position;
    uint64_t at =
        base_of(b, w->column[lane]) + (w->offset ? w->offset[position] : sr_position_offset(b->task, position));
    return pairing == SR_PAIR_GATHER ? b->task->gather[at] : at;
}

/* For a group whose rows are one position each. A wide one gives a whole row of the tile. */
SR_INLINE void gather_group(workspace *b, const tile_view *w, const char *array, size_t size) {
    const uint32_t *order = b->task->order + w->place, fold = w->fold, rows = w->rows;
    const size_t row_bytes = size * TILE_WIDTH, stride = size * b->task->columns;
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        char *to = (char *)b->gathered + lane * size;
        const char *from = array + (b->box.base + w->column[lane]) * size;
        if (fold == 1 && w->lanes == TILE_WIDTH) {
            for (uint32_t row = 0; row < rows; row++)
                memcpy(to + row * row_bytes, from + order[row] * stride, row_bytes);
            return;
        }
        for (uint32_t row = 0, step = w->step[lane]; row < rows; row++)
            memcpy(to + row * row_bytes, from + order[row * fold + step] * stride, size);
    }
}

/* Down a lane, partners are evenly spaced unless they are gathered or the rows are a group's. */
SR_INLINE void gather_as(workspace *b, const tile_view *w, const char *array, size_t size, sr_pairing pairing) {
    const size_t row_bytes = size * TILE_WIDTH, stride = size * (pairing == SR_PAIR_VECTOR ? w->fold : w->pitch);
    const uint32_t rows = w->rows;
    if (w->lanes < TILE_WIDTH)
        memset(b->gathered, 0, row_bytes * rows);
    if (pairing == SR_PAIR_SAME && b->task->order && b->task->row_positions == 1 && !b->task->reduced_rank) {
        gather_group(b, w, array, size);
        return;
    }
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        char *to = (char *)b->gathered + lane * size;
        if (w->offset && pairing == SR_PAIR_SAME) {
            const char *from = array + base_of(b, w->column[lane]) * size;
            for (uint32_t row = 0; row < rows; row++)
                memcpy(to + row * row_bytes, from + w->offset[w->place + row] * size, size);
        } else if (pairing == SR_PAIR_GATHER || b->task->order) {
            for (uint32_t row = 0; row < rows; row++)
                memcpy(to + row * row_bytes, array + partner_of(b, w, row, lane, pairing) * size, size);
        } else {
            const char *from = array + partner_of(b, w, 0, lane, pairing) * size;
            for (uint32_t row = 0; row < rows; row++)
                memcpy(to + row * row_bytes, from + row * stride, size);
        }
    }
}

/* The indices that a tile of single elements takes one after another, if it has such: a group's rows, or a stretch of
 * `gather`. A loop that does nothing else has many of their loads in flight. */
SR_INLINE const uint32_t *listed_indices(const workspace *b, const tile_view *w, sr_pairing pairing) {
    const sr_task *task = b->task;
    if (task->columns > 1 || task->outer > 1 || task->reduced_rank || b->bundled || w->lanes < TILE_WIDTH)
        return NULL;
    if (task->order)
        return pairing == SR_PAIR_SAME && task->row_positions == 1 ? task->order + w->place : NULL;
    return pairing == SR_PAIR_GATHER ? task->gather + w->place : NULL;
}

/* Copies together the elements of a tile whose rows do not lie in the array as they are. */
SR_COLD void gather(workspace *b, const tile_view *w, const void *array, size_t size, sr_pairing pairing) {
    const uint32_t *indices = listed_indices(b, w, pairing), count = indices ? w->rows * TILE_WIDTH : 0;
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2) {
        if (size != constant)
            continue;
        for (size_t i = 0; i < count; i++)
            memcpy((char *)b->gathered + i * constant, (const char *)array + indices[i] * constant, constant);
        if (!indices)
            gather_as(b, w, array, constant, pairing);
    }
}

SR_INLINE bool lies_in_place(const tile_view *w) {
    return w->lanes == TILE_WIDTH && w->dense;
}

SR_INLINE bool load(workspace *b, tile_view *w, tile *t, sr_dtype dtype, const char *array, sr_pairing pairing) {
    bool alike = pairing == SR_PAIR_SAME || (pairing == SR_PAIR_VECTOR && w->pitch == w->fold);
    if (alike && lies_in_place(w)) {
        uint64_t first = pairing == SR_PAIR_SAME ? w->first : w->place;
        return tile_load(t, dtype, array + first * sr_dtype_size(dtype), w->pitch, w->rows, &w->ahead);
    }
    gather(b, w, array, sr_dtype_size(dtype), pairing);
    return tile_load(t, dtype, b->gathered, TILE_WIDTH, w->rows, &w->ahead);
}

/* The lanes whose peaks could win, as bits. Where all are of one cell, only the highest can. */
SR_INLINE uint32_t contenders(const workspace *b, const tile_view *w, const tile_row *peaks, int extreme) {
    uint32_t lanes = (1U << w->lanes) - 1;
    if (b->box.width > 1 || w->lanes < TILE_WIDTH)
        return lanes;
    const double highest = highest_of(peaks);
    if (sr_rank(highest == 0 ? 0 : highest) < b->cell[0].extreme[extreme].rank)
        return 0;
    return lanes_equal_to(peaks, highest);
}

/* Offers each lane's peak, or its first NaN. A lane is searched for the position only if it could win, and if that or
 * the peak's being there at all is in doubt. Indices rise along a lane, in a group too. */
SR_COLD void offer_extremes(workspace *b, tile_view *w, int extreme, bool nans_win) {
    int64_t keep = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? INT64_MAX : -1;
    int64_t flip = sr_has_extreme(SR_ACC_MINIMA, extreme) ? INT64_MIN : 0;
    tile_row peaks = tile_peaks(&b->x, keep, flip, &w->ahead);
    uint32_t lanes = nans_win ? (1U << w->lanes) - 1 : contenders(b, w, &peaks, extreme);
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
        sr_extreme *best = &b->cell[w->column[lane]].extreme[extreme];
        for (int nan = 0; nan <= nans_win; nan++) {
            int64_t rank = nan ? SR_RANK_NAN : sr_rank(peaks.lane[lane]);
            if (rank < best->rank || (rank == best->rank && best->low >= 0 && best->index < index_of(b, w, 0, lane)))
                continue;
            const bool any_row = !nan && !b->keeps_indices && peaks.lane[lane] > -SR_INFINITY;
            for (uint32_t row = 0; row < w->rows; row++) {
                double x = b->x.row[row].lane[lane];
                if (any_row ||
                    (nan ? x != x : ((sr_bits(x) & (uint64_t)keep) ^ (uint64_t)flip) == sr_bits(peaks.lane[lane]))) {
                    sr_extreme_offer(best, rank, 0, index_of(b, w, row, lane));
                    break;
                }
            }
        }
    }
}

SR_INLINE void take_nans(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    tile_counts nans = tile_drop_nans(&b->x, sr_is_integer(spec->dtype));
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        sr_cell *cell = &b->cell[w->column[lane]];
        cell->count[SR_NANS] += nans.lane[lane];
        if (!spec->skip_nan && nans.lane[lane]) {
            cell->count[SR_NONZEROS] += nans.lane[lane];
            cell->flags |= SR_SAW_NAN;
        }
    }
}

/* Adds infinities and what is near overflow or underflow one at a time, and leaves zeros. That these have been offered
 * as extremes already does no harm. */
SR_COLD void take_outliers(workspace *b, const tile_view *w, bool as_factor) {
    for (uint32_t row = 0; row < w->rows; row++) {
        for (uint32_t lane = 0; lane < w->lanes; lane++) {
            if (!can_add_element(b->x.row[row].lane[lane], as_factor)) {
                add_each(b, w->column[lane], place_of(w, row, lane), place_of(w, row, lane) + 1, 1);
                b->x.row[row].lane[lane] = 0;
            }
        }
    }
    tile_drop_nans(&b->x, false);
}

SR_COLD void add_leftovers(workspace *b, const tile_view *w, int sum, const tile_row *level) {
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        if (level->lane[lane] != 0)
            sr_cell_add_term(&b->cell[w->column[lane]], sum, level->lane[lane], spill_of(b, w->column[lane]));
}

SR_INLINE uint32_t elements_of_a_cell(const workspace *b, const tile_view *w) {
    return w->rows * (b->box.width == 1 ? TILE_WIDTH : 1);
}

/* A level spans about 48 binades, and one that the terms cannot hold costs a cell about as much as an element does. */
SR_INLINE bool is_too_wide(const workspace *b, const tile_view *w) {
    range r = b->x.range;
    return b->launch->spec.accumulators & SR_ACC_SUMS &&
           r.top - r.least > 48 * (LANE_TERMS + (int)elements_of_a_cell(b, w) / 2);
}

/* A value, a product or its error reaches at most three levels, and zeros are not passed on, so this keeps within the 8
 * additions an element that a superaccumulator allows. */
SR_INLINE void take_levels(workspace *b, const tile_view *w, int sum) {
    bool joined = b->box.width == 1;
    for (tile_row *level = b->levels.level, *end = level + b->levels.count; level < end; level++) {
        if (w->intervals)
            for (int i = 0; i < ACROSS; i++)
                add_to_intervals(&w->intervals[sum].part[i], level->part[i]);
        else if (joined)
            sr_cell_add_term(&b->cell[0], sum, join_lanes(level), spill_of(b, 0));
        else if (lane_expansions_add(&b->terms[sum][w->terms], level))
            add_leftovers(b, w, sum, level);
    }
}

/* Past four levels, that is quicker. */
SR_COLD void add_rows_to_intervals(tile_intervals *to, const tile *t, bool of_sizes) {
    const int64_t kept_bits = of_sizes ? INT64_MAX : -1;
    for (uint32_t row = 0; row < t->rows; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            add_to_intervals(&to->part[i], (vector)((mask)t->row[row].part[i] & kept_bits));
    }
}

SR_INLINE void take_sum(workspace *b, tile_view *w, int sum) {
    int k = k_for(elements_of_a_cell(b, w));
    const tile *first = sr_factor_of(sum, 0) == SR_Y ? &b->y : &b->x;
    if (w->intervals && !sr_has_sum(SR_ACC_PRODUCTS, sum) && first->range.top - first->range.unit > 4 * (52 - k)) {
        add_rows_to_intervals(&w->intervals[sum], first, sr_has_sum(SR_ACC_ABSOLUTE, sum));
        return;
    }
    if (sr_has_sum(SR_ACC_PRODUCTS, sum))
        sum_products(&b->levels, first, sr_factor_of(sum, 1) == SR_Y ? &b->y : &b->x, k, &w->ahead);
    else
        sum_values(&b->levels, first, sr_has_sum(SR_ACC_ABSOLUTE, sum), k, &w->ahead);
    take_levels(b, w, sum);
}

SR_COLD void take_products(workspace *b, tile_view *w, int sum, const tile *first, const tile *second, bool twice) {
    sum_products(&b->levels, first, second, k_for(elements_of_a_cell(b, w)), &w->ahead);
    for (int level = 0; twice && level < b->levels.count; level++)
        for (int i = 0; i < ACROSS; i++)
            b->levels.level[level].part[i] *= 2;
    take_levels(b, w, sum);
}

/* This and the next are false if they added nothing. */
SR_INLINE bool take_directly(workspace *b, const tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    if (!sr_is_plain_sum(spec) || (spec->dtype != SR_F32 && spec->dtype != SR_F64) || !isnan(spec->missing.high) ||
        !lies_in_place(w) ||
        !sum_directly(&b->levels, spec->dtype, (const char *)b->task->x + w->first * sr_dtype_size(spec->dtype),
                      w->pitch, w->rows, k_for(elements_of_a_cell(b, w)), &b->expected, w->ahead))
        return false;
    take_levels(b, w, SR_SUM);
    return true;
}

SR_INLINE bool take_tile(workspace *b, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    uint32_t accumulators = spec->accumulators;
    if (!load(b, w, &b->x, spec->dtype, b->task->x, SR_PAIR_SAME))
        return false;
    b->expected = b->x.range;
    if (accumulators & SR_ACC_PAIRED &&
        !(load(b, w, &b->y, spec->y_dtype, b->task->y, b->launch->pairing) && can_add(b->y.range, true)))
        return false;
    /* A missing value with a low part is at least 2^53, so it matches nothing in a tile of integers. */
    bool marked = !isnan(spec->missing.high), nans = marked || b->x.range.top == NOT_FINITE;
    if (!nans && is_too_wide(b, w))
        return false;
    if (marked)
        tile_mark(&b->x, spec->missing.high);
    for (int k = 0; accumulators & SR_ACC_EXTREMES && k < SR_EXTREMES; k++)
        if (sr_has_extreme(accumulators, k))
            offer_extremes(b, w, k, nans && !spec->skip_nan);
    if (nans)
        take_nans(b, w);
    bool as_factor = accumulators & SR_ACC_PRODUCTS;
    if (SR_RARELY(!can_add(b->x.range, as_factor)))
        take_outliers(b, w, as_factor);
    if (accumulators & SR_ACC_INFS_NONZEROS) {
        tile_counts nonzeros = tile_nonzeros(&b->x);
        for (uint32_t lane = 0; lane < w->lanes; lane++)
            b->cell[w->column[lane]].count[SR_NONZEROS] += nonzeros.lane[lane];
    }
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(accumulators, k))
            take_sum(b, w, k);
    return true;
}

#endif
