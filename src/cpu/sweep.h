/* Adds one stretch of a box to its cells, a tile at a time.
 *
 * A narrow box is folded: `fold` of its rows, which lie end to end, are taken as one wide row. So one loop serves
 * wide columns, narrow columns and plain rows, which are a box of one column. */
#ifndef SR_CPU_SWEEP_H
#define SR_CPU_SWEEP_H

#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "plan/arrival.h"

enum {
    LEAST_SWEEP = 16,       /* elements; fewer are added one at a time */
    BAND_BYTES = 128 << 10, /* a band of tiles, and the next, should fit the second-level cache */
    LEAST_BAND_ROWS = 16,
    LEAST_AHEAD_BYTES = 4096
};

/* A run's working memory, on its thread's stack. */
typedef struct {
    tile x, y;
    levels levels;
    lane_terms terms[SR_SUMS][SR_CPU_BOX_WIDTH / TILE_WIDTH];
    uint64_t gathered[TILE_ROWS * TILE_WIDTH];
    const sr_launch *launch;
    const sr_task *task;
    sr_box box;
    sr_cell cell[SR_CPU_BOX_WIDTH];
    uint32_t handle[SR_CPU_BOX_WIDTH];
} bench;

/* A part of a box, as wide rows. Lane l of row r belongs to column l % box.width, and to the place
 * `place` + r * `fold` + l / box.width. */
typedef struct {
    uint64_t place, rows;
    uint32_t width, fold;
    uint64_t first, pitch; /* in elements, of row 0 and from row to row */
} sheet;

/* Where a tile lies in its sheet. Lanes from `lanes` on hold zeros and belong to no cell. */
typedef struct {
    uint64_t place, first, pitch;
    uint32_t rows, lanes, fold, first_lane;
    const uint16_t *column, *step; /* of each lane; its places are `step` above those of a lane that starts a row */
    bool direct;                   /* sums go straight to the cells, not through the bench's terms */
    lookahead ahead;
} window;

SR_INLINE sr_spill spill_of(bench *b, uint32_t column) {
    return (sr_spill){&b->launch->pool, &b->handle[column]};
}

SR_INLINE uint64_t place_of(const window *w, uint32_t row, uint32_t lane) {
    return w->place + (uint64_t)row * w->fold + w->step[lane];
}

/* The plain way: every `step`th place of one column. */
SR_INLINE void add_each(bench *b, uint32_t needs, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    for (; place < end; place += step)
        sr_add_element(b->launch, b->task, &b->cell[column], needs, b->box.base + column,
                       sr_position_at(b->task, place), spill_of(b, column));
}

SR_COLD void add_slowly(bench *b, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    uint32_t needs = b->launch->rules.needs;
    if (needs == SR_NEED_SUM)
        add_each(b, SR_NEED_SUM, column, place, end, step);
    else
        add_each(b, needs, column, place, end, step);
}

/* Loads a tile whose rows are not runs of 16 elements. `pairing` is SR_PAIR_SAME for x itself. */
SR_COLD bool gather(bench *b, window *w, tile *t, sr_dtype dtype, const void *array, sr_pairing pairing) {
    const sr_task *task = b->task;
    uint32_t size = sr_dtype_size(dtype);
    if (w->lanes < TILE_WIDTH)
        memset(b->gathered, 0, (size_t)w->rows * TILE_WIDTH * size);
    for (uint32_t row = 0; row < w->rows; row++) {
        for (uint32_t lane = 0, to = row * TILE_WIDTH; lane < w->lanes; lane++, to++) {
            uint64_t at = w->first + row * w->pitch + lane;
            at = pairing == SR_PAIR_VECTOR ? place_of(w, row, lane) : pairing == SR_PAIR_GATHER ? task->gather[at] : at;
            if (size == 8)
                b->gathered[to] = ((const uint64_t *)array)[at];
            else if (size == 4)
                ((uint32_t *)b->gathered)[to] = ((const uint32_t *)array)[at];
            else if (size == 2)
                ((uint16_t *)b->gathered)[to] = ((const uint16_t *)array)[at];
            else
                ((uint8_t *)b->gathered)[to] = ((const uint8_t *)array)[at];
        }
    }
    return tile_load(t, dtype, b->gathered, TILE_WIDTH, w->rows, &w->ahead);
}

SR_INLINE bool load(bench *b, window *w, tile *t, sr_dtype dtype, const void *array, sr_pairing pairing) {
    bool alike = pairing == SR_PAIR_SAME || (pairing == SR_PAIR_VECTOR && b->task->columns == 1);
    if (!alike || w->lanes < TILE_WIDTH)
        return gather(b, w, t, dtype, array, pairing);
    uint64_t first = pairing == SR_PAIR_SAME ? w->first : w->place;
    return tile_load(t, dtype, (const char *)array + first * sr_dtype_size(dtype), w->pitch, w->rows, &w->ahead);
}

/* Offers each lane's peak, or its first NaN. A lane is searched for the position only if it could win. */
SR_COLD void offer_extremes(bench *b, window *w, int extreme, bool nans_win) {
    int64_t keep = extreme >= SR_ABSMIN ? INT64_MAX : -1;
    int64_t flip = extreme == SR_MIN || extreme == SR_ABSMIN ? INT64_MIN : 0;
    tile_row peaks = tile_peaks(&b->x, keep, flip, &w->ahead);
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        sr_extreme *best = &b->cell[w->column[lane]].extreme[extreme];
        int64_t first = (int64_t)(b->task->first_index + place_of(w, 0, lane));
        for (int nan = 0; nan <= nans_win; nan++) {
            int64_t rank = nan ? SR_RANK_NAN : sr_rank(peaks.lane[lane]);
            if (rank < best->rank || (rank == best->rank && best->index < first && best->low >= 0))
                continue;
            for (uint32_t row = 0; row < w->rows; row++) {
                double x = b->x.row[row].lane[lane];
                if (nan ? x != x : ((sr_bits(x) & (uint64_t)keep) ^ (uint64_t)flip) == sr_bits(peaks.lane[lane])) {
                    sr_extreme_offer(best, rank, 0, first + (int64_t)row * w->fold);
                    break;
                }
            }
        }
    }
}

SR_INLINE void take_nans(bench *b, const window *w) {
    const sr_rules *rules = &b->launch->rules;
    tile_counts nans = tile_drop_nans(&b->x, sr_is_integer(rules->dtype));
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        sr_cell *cell = &b->cell[w->column[lane]];
        cell->nans += nans.lane[lane];
        if (!rules->skip_nan && nans.lane[lane]) {
            cell->nonzeros += nans.lane[lane];
            cell->flags |= SR_SAW_NAN;
        }
    }
}

/* Adds infinities and what is near overflow or underflow one at a time, and leaves zeros. That these have been offered
 * as extremes already does no harm. */
SR_COLD void take_outliers(bench *b, const window *w, bool as_factor) {
    for (uint32_t row = 0; row < w->rows; row++) {
        for (uint32_t lane = 0; lane < w->lanes; lane++) {
            if (!can_add_element(b->x.row[row].lane[lane], as_factor)) {
                add_slowly(b, w->column[lane], place_of(w, row, lane), place_of(w, row, lane) + 1, 1);
                b->x.row[row].lane[lane] = 0;
            }
        }
    }
    tile_drop_nans(&b->x, false);
}

SR_COLD void add_to_cells(bench *b, const uint16_t *column, uint32_t lanes, int sum, const tile_row *values) {
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (values->lane[lane] != 0)
            sr_cell_add_finite(&b->cell[column[lane]], sum, values->lane[lane], spill_of(b, column[lane]));
}

SR_INLINE void take_sum(bench *b, window *w, int sum) {
    bool joined = b->box.width == 1;
    int k = k_for(w->rows * (joined ? TILE_WIDTH : 1));
    if (sum < SR_SQUARES)
        sum_values(&b->levels, &b->x, sum == SR_ASUM, k, &w->ahead);
    else
        sum_products(&b->levels, &b->x, sum == SR_DOT ? &b->y : &b->x, k, &w->ahead);
    for (tile_row *level = b->levels.level, *end = level + b->levels.count; level < end; level++) {
        if (joined)
            sr_cell_add_term(&b->cell[0], sum, join_lanes(level), spill_of(b, 0));
        else if (w->direct || lane_terms_add(&b->terms[sum][w->first_lane / TILE_WIDTH], level))
            add_to_cells(b, w->column, w->lanes, sum, level);
    }
}

/* False if it added nothing. */
SR_INLINE bool take_tile(bench *b, window *w) {
    const sr_rules *rules = &b->launch->rules;
    uint32_t needs = rules->needs;
    if (!load(b, w, &b->x, rules->dtype, b->task->x, SR_PAIR_SAME))
        return false;
    if (needs & SR_NEED_DOT &&
        !(load(b, w, &b->y, rules->y_dtype, b->task->y, b->launch->pairing) && can_add(b->y.range, true)))
        return false;
    /* A missing value with a low part is at least 2^53, so no element of a loaded tile is, or equals its high part. */
    bool marked = !isnan(rules->missing.high), nans = marked || b->x.range.top == NOT_FINITE;
    if (marked)
        tile_mark(&b->x, rules->missing.high);
    for (int k = 0; needs & SR_NEED_EXTREMES && k < SR_EXTREMES; k++)
        if (sr_needs_extreme(needs, k))
            offer_extremes(b, w, k, nans && !rules->skip_nan);
    if (nans)
        take_nans(b, w);
    bool as_factor = needs & (SR_NEED_SQUARES | SR_NEED_DOT);
    if (SR_RARELY(!can_add(b->x.range, as_factor)))
        take_outliers(b, w, as_factor);
    if (needs & SR_NEED_CENSUS) {
        tile_counts nonzeros = tile_nonzeros(&b->x);
        for (uint32_t lane = 0; lane < w->lanes; lane++)
            b->cell[w->column[lane]].nonzeros += nonzeros.lane[lane];
    }
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_needs_sum(needs, k))
            take_sum(b, w, k);
    return true;
}

/* How many passes over a tile look ahead, at least. */
SR_INLINE uint32_t passes_of(const sr_rules *rules) {
    uint32_t products = rules->needs & (SR_NEED_SQUARES | SR_NEED_DOT);
    return 1 + (uint32_t)__builtin_popcount(rules->needs & (SR_NEED_SUMS | SR_NEED_EXTREMES)) +
           (rules->dtype == SR_F64 ? (uint32_t)__builtin_popcount(products) : 0) + !!(rules->needs & SR_NEED_DOT);
}

/* Takes a sheet in bands of rows, and a band from left to right. Meanwhile a later band is asked for, in the order of
 * memory. */
SR_COLD void sweep(bench *b, const sheet *s) {
    const sr_rules *rules = &b->launch->rules;
    uint32_t size = sr_dtype_size(rules->dtype), tiles = (s->width + TILE_WIDTH - 1) / TILE_WIDTH;
    uint32_t band = (uint32_t)sr_max(LEAST_BAND_ROWS, sr_min(TILE_ROWS, BAND_BYTES / (s->width * size)));
    uint16_t column[SR_CPU_BOX_WIDTH], step[SR_CPU_BOX_WIDTH];
    for (uint32_t fold = 0, lane = 0; fold < s->fold; fold++) {
        for (uint32_t c = 0; c < b->box.width; c++, lane++) {
            column[lane] = (uint16_t)c;
            step[lane] = (uint16_t)fold;
        }
    }
    window w = {.pitch = s->pitch, .fold = s->fold, .direct = b->box.width == 1 || s->rows <= band};
    w.ahead.step = TILE_WIDTH * size / passes_of(rules);
    for (int k = 0; !w.direct && k < SR_SUMS; k++)
        if (sr_needs_sum(rules->needs, k))
            memset(b->terms[k], 0, tiles * sizeof **b->terms);
    for (uint64_t row = 0; row < s->rows; row += band) {
        w.rows = (uint32_t)sr_min(band, s->rows - row);
        w.place = s->place + row * s->fold;
        uint64_t first = s->first + row * s->pitch;
        uintptr_t later = (uintptr_t)b->task->x + first * size + sr_max(LEAST_AHEAD_BYTES, w.rows * s->pitch * size);
        for (uint32_t lane = 0; lane < s->width; lane += TILE_WIDTH) {
            uint32_t done = lane * w.rows;
            w.ahead.at = later + (s->pitch == s->width ? done : done / s->width * s->pitch + done % s->width) * size;
            w.first = first + lane;
            w.first_lane = lane;
            w.lanes = (uint32_t)sr_min(TILE_WIDTH, s->width - lane);
            w.column = column + lane;
            w.step = step + lane;
            if (SR_RARELY(!take_tile(b, &w)))
                for (uint32_t l = 0; l < w.lanes; l++)
                    add_slowly(b, w.column[l], place_of(&w, 0, l), place_of(&w, w.rows, l), w.fold);
        }
    }
    for (int k = 0; !w.direct && k < SR_SUMS; k++)
        for (uint32_t lane = 0; sr_needs_sum(rules->needs, k) && lane < s->width; lane += TILE_WIDTH)
            for (int t = 0; t < LANE_TERMS; t++)
                add_to_cells(b, column + lane, (uint32_t)sr_min(TILE_WIDTH, s->width - lane), k,
                             &b->terms[k][lane / TILE_WIDTH].term[t]);
}

/* The fold that fills every lane, if the rows are many enough for that; else the one that fills most of a tile's. */
SR_INLINE uint32_t fold_of(uint32_t width, uint64_t rows) {
    uint32_t full = TILE_WIDTH >> smaller_int(__builtin_ctz(width), 4);
    if (width * full <= SR_CPU_BOX_WIDTH && rows >= (uint64_t)full * LEAST_BAND_ROWS)
        return full;
    return width < TILE_WIDTH ? TILE_WIDTH / width : 1;
}

/* Places begin to end - 1, which lie in one stretch. */
SR_INLINE void add_stretch(bench *b, uint64_t begin, uint64_t end) {
    const sr_task *task = b->task;
    uint32_t width = b->box.width, fold = width == task->columns ? fold_of(width, end - begin) : 1;
    uint64_t rows = (end - begin) / fold;
    if (!task->order && rows * fold * width >= LEAST_SWEEP) {
        sweep(b, &(sheet){begin, rows, width * fold, fold, b->box.base + sr_position_offset(task, begin),
                          task->columns * fold});
        begin += rows * fold;
    }
    for (uint32_t column = 0; begin < end && column < width; column++)
        add_slowly(b, column, begin, end, 1);
}

#endif
