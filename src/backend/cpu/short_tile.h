/* Loads neighbouring cells that each fit down one lane of a tile. A place of the tile that stands for no element, past
 * the end of a segment or because it is left out, is a hole. Holes become NaNs, which are then skipped. */
#ifndef SR_BACKEND_CPU_SHORT_TILE_H
#define SR_BACKEND_CPU_SHORT_TILE_H

#include "backend/cpu/workspace.h"

#if SR_FULL_CELL
#include "backend/cpu/sift_tile.h"
#endif

typedef struct {
    uint64_t first;
    uint64_t offset[TILE_ROWS]; /* of each position, if there are no segments */
    uint32_t lanes;
    /* Only of segments. One that is too long for the tile counts as empty. */
    uint64_t base[TILE_WIDTH], begin[TILE_WIDTH];
    tile_counts length;

    bool has_nans, has_holes; /* the first is true with the second */
    tile_counts holes;
} short_tile;

SR_INLINE uint64_t base_of_cell(const sr_task *task, uint64_t cell) {
    uint64_t outer = sr_divide(cell, task->columns);
    return sr_outer_offset(task, outer) + cell - outer * task->columns;
}

SR_INLINE void gather_cells(workspace *b, const short_tile *s, size_t size) {
    const uint64_t columns = b->task->columns, rows = b->task->length;
    uint64_t outer = sr_divide(s->first, columns), column = s->first - outer * columns;
    const char *from = (const char *)b->task->x + base_of_cell(b->task, s->first) * size;
    char *to = (char *)b->gathered;
    if (s->lanes < TILE_WIDTH)
        memset(to, 0, size * TILE_WIDTH * rows);
    for (const char *end = to + s->lanes * size; to < end; to += size, from += size) {
        for (uint64_t row = 0; row < rows; row++)
            memcpy(to + row * TILE_WIDTH * size, from + s->offset[row] * size, size);
        if (++column == columns) {
            column = 0;
            from = (const char *)b->task->x + (sr_outer_offset(b->task, ++outer) - 1) * size;
        }
    }
}

/* Wide rows are asked for a few lines on, and narrow ones as they lie. */
SR_INLINE lookahead ahead_of(const sr_task *task, uint64_t element, uint64_t size) {
    return (lookahead){(uintptr_t)task->x + element * size + (task->columns > BUNDLE_WIDTH ? 8 * CACHE_LINE : 2 * PAGE),
                       size * (task->columns > BUNDLE_WIDTH ? task->columns : TILE_WIDTH)};
}

SR_INLINE bool are_side_by_side(const sr_task *task, const short_tile *s, uint64_t base) {
    return s->lanes == TILE_WIDTH && !task->reduced_rank &&
           base_of_cell(task, s->first + TILE_WIDTH - 1) == base + TILE_WIDTH - 1;
}

SR_INLINE bool load_equal_cells(workspace *b, const short_tile *s) {
    const sr_task *task = b->task;
    const sr_dtype dtype = b->launch->spec.dtype;
    const uint64_t size = sr_dtype_size(dtype), base = base_of_cell(task, s->first);
    lookahead ahead = ahead_of(task, base, size);
    if (are_side_by_side(task, s, base))
        return tile_load(&b->x, dtype, (const char *)task->x + base * size, task->columns, (uint32_t)task->length,
                         &ahead);
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2)
        if (size == constant)
            gather_cells(b, s, constant);
    return tile_load(&b->x, dtype, b->gathered, TILE_WIDTH, (uint32_t)task->length, &ahead);
}

/* Gives the rows that the tile needs. */
SR_INLINE uint32_t place_segments(const sr_task *task, short_tile *s) {
    uint64_t row = sr_divide(s->first, task->columns), column = s->first - row * task->columns, rows = 1;
    uint64_t segment = sr_divide(row, task->outer), outer = row - segment * task->outer;
    s->length = (tile_counts){0};
    for (uint32_t lane = 0; lane < s->lanes; lane++) {
        s->base[lane] = sr_outer_offset(task, outer) + column;
        s->begin[lane] = sr_segment_start(task, segment);
        uint64_t length = sr_segment_start(task, segment + 1) - s->begin[lane];
        s->length.lane[lane] = length <= TILE_ROWS ? length : 0;
        rows = sr_max(rows, s->length.lane[lane]);
        column = column + 1 < task->columns ? column + 1 : 0;
        outer = column ? outer : outer + 1 < task->outer ? outer + 1 : 0;
        segment += !column && !outer;
    }
    return (uint32_t)rows;
}

SR_INLINE void gather_segments(workspace *b, const short_tile *s, uint32_t rows, size_t size) {
    const sr_task *task = b->task;
    const uint64_t stride = task->columns * size;
    memset(b->gathered, 0, size * TILE_WIDTH * rows);
    for (uint32_t lane = 0; lane < s->lanes; lane++) {
        const char *from = (const char *)task->x + s->base[lane] * size;
        const uint64_t begin = s->begin[lane], length = s->length.lane[lane];
        char *to = (char *)b->gathered + lane * size;
        for (uint64_t row = 0; task->order && row < length; row++)
            memcpy(to + row * TILE_WIDTH * size, from + sr_position_at(task, begin + row) * stride, size);
        for (uint64_t row = 0, end = task->order ? 0 : length; row < end; row++)
            memcpy(to + row * TILE_WIDTH * size, from + (begin + row) * stride, size);
    }
}

SR_INLINE bool load_segments(workspace *b, short_tile *s) {
    const sr_task *task = b->task;
    const sr_dtype dtype = b->launch->spec.dtype;
    const uint32_t rows = place_segments(task, s);
    const uint64_t size = sr_dtype_size(dtype), first = s->base[0] + s->begin[0] * task->columns;
    lookahead ahead = ahead_of(task, first, size);
    for (uint32_t lane = 0; lane < s->lanes; lane++)
        s->has_holes |= (s->holes.lane[lane] = rows - s->length.lane[lane]) != 0;
    if (!s->has_holes && !task->order && s->first % task->columns + TILE_WIDTH <= task->columns &&
        s->lanes == TILE_WIDTH)
        return tile_load(&b->x, dtype, (const char *)task->x + first * size, task->columns, rows, &ahead);
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2)
        if (size == constant)
            gather_segments(b, s, rows, constant);
    return tile_load(&b->x, dtype, b->gathered, TILE_WIDTH, rows, &ahead);
}

SR_INLINE void mark_past_ends(tile *t, const tile_counts *length) {
    for (uint32_t row = 0; row < t->rows; row++) {
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            t->row[row].part[i] = (vector)((mask)t->row[row].part[i] | (length->part[i] <= row));
    }
}

#if SR_FULL_CELL
/* Its lanes are a bundle of one cell each. */
SR_INLINE tile_view view_of_cells(workspace *b, const short_tile *s) {
    static const uint16_t column[TILE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, step[TILE_WIDTH];
    const sr_task *task = b->task;
    const uint64_t base = base_of_cell(task, s->first);
    const bool dense = are_side_by_side(task, s, base);
    b->bundled = true;
    for (uint32_t lane = 0; lane < s->lanes; lane++) {
        b->base[lane] = dense ? base + lane : base_of_cell(task, s->first + lane);
        b->shift[lane] = 0;
    }
    return (tile_view){.first = base,
                       .pitch = task->columns,
                       .rows = b->x.rows,
                       .lanes = s->lanes,
                       .fold = 1,
                       .dense = dense,
                       .column = column,
                       .step = step,
                       .ahead = ahead_of(task, base, sr_dtype_size(b->launch->spec.dtype))};
}

/* Zeros leave their elements out. False if a weight is bad, or far from 1. */
SR_INLINE bool load_short_weights(workspace *b, const tile_view *w) {
    const sr_fitted *weights = &b->task->choice->weights;
    if (!load_fitted(b, w, &b->weights, weights) || !is_usual(b, &b->weights))
        return false;
    const vector *weight = vectors_of(&b->weights);
    mask *taken = start_sifting(b, w), signs = {0};
    for (uint32_t i = 0, end = w->rows * ACROSS; i < end; i++) {
        signs |= (mask)weight[i];
        taken[i] &= weight[i] != 0;
    }
    return !any(signs & INT64_MIN);
}

/* Sets has_nans by the elements' own alone. */
SR_INLINE bool make_holes(workspace *b, short_tile *s) {
    const sr_spec *spec = &b->launch->spec;
    const sr_task_choice *choice = b->task->choice;
    const tile_view w = view_of_cells(b, s);
    vector *x = vectors_of(&b->x);
    b->sifted = false;
    if (!apply_conditions(b, &w, true) || !apply_conditions(b, &w, false) ||
        (choice->weights.data && !load_short_weights(b, &w)))
        return false;
    s->has_holes = b->sifted;
    if (b->sifted) {
        const tile_counts taken = count_taken(b, &w);
        for (int i = 0; i < ACROSS; i++)
            s->holes.part[i] = w.rows - taken.part[i];
        clear_others(b, &b->x, spec->dtype, true);
    }
    if (has_missing_values(&choice->x))
        missing_to_nans(&b->x, &choice->x);
    s->has_nans = b->x.range.top == NOT_FINITE;
    for (uint32_t i = 0; spec->absolute && i < w.rows * ACROSS; i++)
        x[i] = size_of(x[i]);
    for (uint32_t i = 0; choice->weights.data && i < w.rows * ACROSS; i++)
        vectors_of(&b->weights)[i] = (vector)((mask)vectors_of(&b->weights)[i] & (x[i] == x[i]));
    return true;
}

SR_INLINE bool can_choose_in_short_tiles(const sr_spec *spec, const sr_task *task) {
    const sr_task_choice *choice = task->choice;
    return !task->offsets && !task->reduced_rank && !spec->missing_is_nan &&
           (spec->skip_nan || !(has_missing_values(&choice->x) || choice->x.own_nans)) &&
           !(choice->weights.data && has_missing_values(&choice->weights.missing));
}
#else
SR_INLINE bool make_holes(workspace *b, short_tile *s) {
    const double missing = b->launch->spec.missing.high;
    s->has_nans = !isnan(missing) || b->x.range.top == NOT_FINITE;
    if (!isnan(missing))
        tile_mark(&b->x, missing);
    if (s->has_holes)
        mark_past_ends(&b->x, &s->length);
    return true;
}
#endif

/* False if the tile cannot hold them, or if its NaNs would be taken for holes or must be reported. */
SR_INLINE bool load_short_tile(workspace *b, short_tile *s) {
    s->has_holes = false;
    s->holes = (tile_counts){0};
    if (!(!SR_FULL_CELL && b->task->offsets ? load_segments(b, s) : load_equal_cells(b, s)) || !make_holes(b, s) ||
        (s->has_nans && !b->launch->spec.skip_nan && (s->has_holes || b->task->findings)))
        return false;
    s->has_nans |= s->has_holes;
    return true;
}

#endif
