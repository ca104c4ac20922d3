/* Loads neighbouring short cells, one down each lane of a tile, a band of rows at a time. A place of the tile that
 * stands for no element, past the end of a segment or because it is left out, is a hole. Holes become NaNs, which are
 * then skipped. */
#ifndef SR_CORE_CPU_SHORT_TILE_H
#define SR_CORE_CPU_SHORT_TILE_H

#include "base/tuning.h"

#if SR_FULL_CELL
#include "core/cpu/full_tile.h"
#else
#include "core/cpu/add_tile.h"
#endif

/* The cells are a bundle, so the workspace has their bases. */
typedef struct {
    uint64_t first;
    uint64_t offset[SR_SHORT_CELL]; /* of each position, if there are no segments */
    uint32_t lanes, rows;           /* the latter of the longest cell */
    bool side_by_side;              /* the lanes are neighbouring columns */
    uint64_t begin[TILE_WIDTH];
    tile_counts length; /* a segment that is not short counts as empty */

    /* Of the band. */
    uint32_t top, band;
    bool has_nans, has_holes; /* the first is true with the second */
    tile_counts holes;
    tile_counts missing; /* as in lane_cells, of this band */
} short_tile;

/* Lanes wait for the longest, so a segment is not short if it is far above the average. */
SR_INLINE uint64_t longest_short_cell(const sr_task *task) {
    return sr_min(SR_SHORT_CELL, sr_max(TILE_ROWS, 4 * sr_divide(task->length, task->segments)));
}

/* Whole cells of one length, `step` elements apart. */
SR_INLINE void place_evenly(workspace *b, short_tile *s, uint64_t first, uint64_t step) {
    const uint64_t length = b->task->length;
    s->rows = (uint32_t)length;
    for (uint32_t lane = 0; lane < TILE_WIDTH; lane++, first += step)
        b->base[lane] = first;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        s->length.part[i] = (mask){0} + (int64_t)length;
    memset(b->shift, 0, TILE_WIDTH * sizeof *b->shift);
    memset(s->begin, 0, sizeof s->begin);
}

SR_INLINE void place_cells(workspace *b, short_tile *s, uint64_t longest) {
    const sr_task *task = b->task;
    uint64_t row = sr_divide(s->first, task->columns), column = s->first - row * task->columns;
    uint64_t segment = task->offsets ? sr_divide(row, task->outer) : 0, outer = row - segment * task->outer;
    s->side_by_side = s->lanes == TILE_WIDTH && column + TILE_WIDTH <= task->columns;
    b->box.width = TILE_WIDTH;
    b->bundled = true;
    if (!task->offsets && (s->side_by_side || (s->lanes == TILE_WIDTH && task->columns == 1 && !task->kept_rank))) {
        place_evenly(b, s, sr_outer_offset(task, outer) + column, s->side_by_side ? 1 : task->length);
        return;
    }
    s->length = (tile_counts){0};
    s->rows = 0;
    for (uint32_t lane = 0; lane < s->lanes; column = 0) {
        const uint64_t base = sr_outer_offset(task, outer), begin = sr_segment_start(task, segment);
        uint64_t length = sr_segment_start(task, segment + 1) - begin;
        length = length <= longest ? length : 0;
        s->rows = (uint32_t)sr_max(s->rows, length);
        do {
            b->base[lane] = base + column;
            b->shift[lane] = 0;
            s->begin[lane] = begin;
            s->length.lane[lane] = length;
        } while (++lane < s->lanes && ++column < task->columns);
        outer = outer + 1 < task->outer ? outer + 1 : 0;
        segment += !outer;
    }
}

SR_INLINE uint64_t position_in_lane(const workspace *b, const short_tile *s, uint32_t lane, uint64_t row) {
    return sr_position_at(b->task, s->begin[lane] + row);
}

SR_INLINE uint64_t element_in_lane(const workspace *b, const short_tile *s, uint32_t lane, uint64_t row) {
    return b->base[lane] + (b->task->offsets ? position_in_lane(b, s, lane, row) * b->task->columns : s->offset[row]);
}

SR_INLINE void gather_lane(workspace *b, const short_tile *s, uint32_t lane, const char *array, size_t size,
                           sr_pairing pairing) {
    const sr_task *task = b->task;
    const uint64_t end = sr_min(s->top + s->band, s->length.lane[lane]), row_bytes = TILE_WIDTH * size;
    char *to = (char *)b->gathered + lane * size;
    if (pairing == SR_PAIR_SAME && !task->order && !task->reduced_rank) {
        const uint64_t stride = task->columns * size;
        const char *from = array + b->base[lane] * size + s->begin[lane] * stride;
        for (uint64_t row = s->top; row < end; row++, to += row_bytes)
            memcpy(to, from + row * stride, size);
        return;
    }
    for (uint64_t row = s->top; row < end; row++, to += row_bytes) {
        uint64_t at = pairing == SR_PAIR_VECTOR ? position_in_lane(b, s, lane, row) : element_in_lane(b, s, lane, row);
        memcpy(to, array + (pairing == SR_PAIR_GATHER ? task->gather[at] : at) * size, size);
    }
}

SR_INLINE void gather_band(workspace *b, const short_tile *s, const char *array, size_t size, sr_pairing pairing) {
    const size_t row_bytes = TILE_WIDTH * size;
    if (s->side_by_side && pairing == SR_PAIR_SAME) {
        for (uint32_t row = 0; row < s->band; row++)
            memcpy((char *)b->gathered + row * row_bytes, array + element_in_lane(b, s, 0, s->top + row) * size,
                   row_bytes);
        return;
    }
    if (s->lanes < TILE_WIDTH || b->task->offsets)
        memset(b->gathered, 0, s->band * row_bytes);
    for (uint32_t lane = 0; lane < s->lanes; lane++)
        gather_lane(b, s, lane, array, size, pairing);
}

/* Wide rows are asked for a few lines on. Narrow ones lie as they are taken, so the next cells are asked for. */
SR_INLINE lookahead ahead_of(const workspace *b, const short_tile *s, const void *array, uint64_t size) {
    const uint64_t columns = b->task->columns, step = size * (columns > BUNDLE_WIDTH ? columns : TILE_WIDTH);
    const uint64_t lead = columns > BUNDLE_WIDTH ? 8 * CACHE_LINE : sr_max(2 * PAGE, s->rows * step);
    return (lookahead){(uintptr_t)array + (b->base[0] + s->begin[0] * columns) * size + lead + s->top * step, step};
}

SR_INLINE bool lies_as_a_tile(const workspace *b, const short_tile *s) {
    return s->side_by_side && !b->task->order && !b->task->reduced_rank;
}

/* As tile_load. */
SR_COLD bool load_band(workspace *b, const short_tile *s, tile *t, sr_dtype dtype, const char *array,
                       sr_pairing pairing) {
    const uint64_t size = sr_dtype_size(dtype);
    lookahead ahead = pairing == SR_PAIR_SAME ? ahead_of(b, s, array, size) : (lookahead){(uintptr_t)b, 0};
    if (pairing == SR_PAIR_SAME && lies_as_a_tile(b, s))
        return tile_load(t, dtype, array + element_in_lane(b, s, 0, s->top) * size, b->task->columns, s->band, &ahead);
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2)
        if (size == constant)
            gather_band(b, s, array, constant, pairing);
    return tile_load(t, dtype, b->gathered, TILE_WIDTH, s->band, &ahead);
}

#if SR_FULL_CELL
SR_INLINE tile_view view_of_band(const workspace *b, const short_tile *s) {
    static const uint16_t column[TILE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, step[TILE_WIDTH];
    return (tile_view){.place = s->top,
                       .first = element_in_lane(b, s, 0, s->top),
                       .pitch = b->task->columns,
                       .rows = s->band,
                       .lanes = s->lanes,
                       .fold = 1,
                       .dense = lies_as_a_tile(b, s),
                       .column = column,
                       .step = step,
                       .offset = b->task->reduced_rank ? s->offset : NULL,
                       .ahead = ahead_of(b, s, b->task->x, sr_dtype_size(b->launch->spec.dtype))};
}

/* Zeros leave their elements out. False if a weight is bad, or far from 1. */
SR_INLINE bool load_short_weights(workspace *b, const tile_view *w) {
    const sr_broadcast *weights = &b->task->filter->weights;
    if (!load_broadcast(b, w, &b->weights, weights) || !is_usual(b, &b->weights))
        return false;
    const vector *weight = vectors_of(&b->weights);
    mask *taken = start_filtering(b, w), signs = {0};
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        signs |= (mask)weight[i];
        taken[i] &= weight[i] != 0;
    }
    return !any(signs & INT64_MIN);
}

/* Sets has_nans by the elements' own alone. */
SR_INLINE bool make_holes(workspace *b, short_tile *s) {
    const sr_spec *spec = &b->launch->spec;
    const sr_filter *filter = b->task->filter;
    const tile_view w = view_of_band(b, s);
    vector *x = vectors_of(&b->x);
    b->filtered = false;
    if (!apply_conditions(b, &w, true) || !apply_conditions(b, &w, false) ||
        (filter->weights.data && !load_short_weights(b, &w)))
        return false;
    s->has_holes = b->filtered;
    if (spec->flags_missing)
        s->missing = count_own_missing(b, &w);
    if (b->filtered) {
        const tile_counts taken = count_taken(b, &w);
        for (int i = 0; i < ACROSS; i++)
            s->holes.part[i] = w.rows - taken.part[i];
        clear_others(b, &b->x, spec->dtype, true);
    }
    if (has_missing_values(&filter->x))
        missing_to_nans(&b->x, &filter->x);
    s->has_nans = b->x.range.top == NOT_FINITE;
    for (uint32_t i = 0; spec->absolute && i < w.rows * ACROSS; i++)
        x[i] = size_of(x[i]);
    for (uint32_t i = 0; filter->weights.data && i < w.rows * ACROSS; i++)
        vectors_of(&b->weights)[i] = (vector)((mask)vectors_of(&b->weights)[i] & (x[i] == x[i]));
    return true;
}

SR_INLINE bool can_filter_in_short_tiles(const sr_spec *spec, const sr_task *task) {
    const sr_filter *filter = task->filter;
    const bool chooses = filter->condition_count || filter->weights.data;
    if (spec->accumulators & SR_ACC_PAIRED && (chooses || has_missing_values(&filter->y)))
        return false;
    return !task->offsets && !spec->missing_is_nan &&
           (spec->skip_nan || !(has_missing_values(&filter->x) || filter->x.own_nans)) &&
           !(filter->weights.data && has_missing_values(&filter->weights.missing));
}

SR_INLINE bool can_take(const workspace *b, const tile *t) {
    return is_usual(b, t);
}
#else
SR_INLINE void mark_past_ends(tile *t, short_tile *s) {
    mask holes = {0};
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        const mask left = s->length.part[i] - s->top, missed = s->band - (left & (left > 0));
        holes |= s->holes.part[i] = missed & (missed > 0);
    }
    s->has_holes = any(holes);
    for (uint32_t row = 0; s->has_holes && row < t->rows; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            t->row[row].part[i] = (vector)((mask)t->row[row].part[i] | (s->length.part[i] <= s->top + row));
    }
}

SR_INLINE bool make_holes(workspace *b, short_tile *s) {
    const double missing = b->launch->spec.missing.high;
    s->has_nans = !isnan(missing) || b->x.range.top == NOT_FINITE;
    if (!isnan(missing))
        tile_mark(&b->x, missing);
    if (b->task->offsets)
        mark_past_ends(&b->x, s);
    return true;
}

SR_INLINE bool can_take(const workspace *b, const tile *t) {
    return can_add(t->range, b->launch->spec.accumulators & SR_ACC_PRODUCTS);
}
#endif

/* False if the tile cannot hold them, or if its NaNs would be taken for holes, must be reported or are compared. */
SR_INLINE bool load_short_tile(workspace *b, short_tile *s) {
    const sr_spec *spec = &b->launch->spec;
    s->has_holes = false;
    s->holes = (tile_counts){0};
    if (!load_band(b, s, &b->x, spec->dtype, b->task->x, SR_PAIR_SAME) || !make_holes(b, s) ||
        (s->has_nans && spec->accumulators & SR_ACC_COMPARING) ||
        (s->has_nans && !spec->skip_nan && (s->has_holes || SR_FULL_CELL || b->launch->check_finite)))
        return false;
    s->has_nans |= s->has_holes;
    return !(spec->accumulators & SR_ACC_PAIRED) ||
           (load_band(b, s, &b->y, spec->y_dtype, b->task->y, b->launch->pairing) && can_take(b, &b->y));
}

#endif
