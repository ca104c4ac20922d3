/* Adds the stretches of a box to its cells, a tile at a time.
 *
 * A narrow box is folded: `fold` of its rows, which lie end to end, are taken as one wide row. A short stretch is taken
 * as one row. So one loop serves wide columns, narrow columns and plain rows, which are a box of one column. */
#ifndef SR_CORE_CPU_SWEEP_H
#define SR_CORE_CPU_SWEEP_H

#include "base/tuning.h"
#include "core/cpu/long_tile.h"

#if !SR_FULL_CELL
#include "core/cpu/dense.h"
#include "core/cpu/small_integer_tile.h"
#endif

enum {
    LEAST_SWEEP = 16,            /* elements; fewer are added one at a time */
    LEAST_DENSE = 256,           /* elements that are worth offering to the paths of dense.h */
    LEAST_FOLDED_ROWS = 16,      /* that pay for draining more lanes */
    LEAST_AHEAD_BYTES = 16 << 10 /* two tiles of f64 */
};

/* Wide rows, from `place` on. Lane l belongs to column[l], and to the step[l]th of the rows that were folded. */
typedef struct {
    uint64_t place, rows, pitch;
    uint32_t width, fold;
    bool dense;
    uint16_t column[SR_CPU_BOX_WIDTH], step[SR_CPU_BOX_WIDTH];
} sheet;

SR_INLINE void add_tile(workspace *b, tile_view *w) {
#if SR_FULL_CELL
    bool taken = (!b->has_longs && take_full_tile(b, w)) || take_longs(b, w);
#else
    if (has_small_integers(&b->launch->spec)) {
        take_small_integers(b, w);
        return;
    }
    bool taken = take_directly(b, w) || (!b->has_longs && take_tile(b, w)) || take_longs(b, w);
#endif
    for (uint32_t lane = 0; SR_RARELY(!taken) && lane < w->lanes; lane++)
        add_each(b, w->column[lane], place_of(w, 0, lane), place_of(w, w->rows, lane), w->fold);
}

/* How many passes over a tile look ahead, as a rule. */
SR_INLINE uint32_t passes_of(const sr_spec *spec) {
    uint32_t products = spec->accumulators & SR_ACC_PRODUCTS;
    return 1 + (uint32_t)__builtin_popcount(spec->accumulators & (SR_ACC_SUMS | SR_ACC_EXTREMES)) +
           (spec->dtype == SR_F64 ? (uint32_t)__builtin_popcount(products) : 0) +
           !!(spec->accumulators & SR_ACC_PAIRED);
}

/* Takes a sheet in bands of rows, and a band from left to right. Meanwhile a later band is asked for, in the order of
 * memory. */
SR_INLINE void add_bands(workspace *b, const sheet *s, uint64_t row) {
    const sr_task *task = b->task;
    uint64_t size = sr_dtype_size(b->launch->spec.dtype), pitch = s->pitch;
    uint64_t first = b->box.base + sr_position_offset(task, s->place) + row * pitch, band = TILE_ROWS;
    while (band * s->width * size > SR_BAND_BYTES)
        band /= 2;
    tile_view w = {.pitch = pitch, .fold = s->fold, .dense = s->dense};
    w.ahead.step = TILE_WIDTH * size / passes_of(&b->launch->spec);
    for (; row < s->rows; row += band, first += band * pitch) {
        w.rows = (uint32_t)sr_min(band, s->rows - row);
        w.place = s->place + row * s->fold;
        uintptr_t later = (uintptr_t)task->x + first * size + sr_max(LEAST_AHEAD_BYTES, w.rows * pitch * size);
        for (uint32_t lane = 0; lane < s->width; lane += TILE_WIDTH) {
            uint32_t done = lane * w.rows;
            w.ahead.at = later + (pitch <= s->width ? done : done / s->width * pitch + done % s->width) * size;
            w.first = first + lane;
            w.lanes = (uint32_t)sr_min(TILE_WIDTH, s->width - lane);
            w.column = s->column + lane;
            w.step = s->step + lane;
            w.terms = lane / TILE_WIDTH;
            add_tile(b, &w);
        }
    }
}

/* Moves the lanes' terms of one sum to the cells. A cell that has nothing yet takes them as they are. */
SR_INLINE void drain(workspace *b, const sheet *s, int sum) {
    for (uint32_t lane = 0; lane < s->width; lane++) {
        const tile_row *from = b->terms[sum][lane / TILE_WIDTH].term;
        sr_cell *cell = &b->cell[s->column[lane]];
        double *term = cell->sum[sum].term;
        int t = 0;
        if ((sr_bits(term[0]) | sr_bits(term[1]) | sr_bits(term[2])) == 0)
            for (; t < SR_TERMS; t++)
                term[t] = from[t].lane[lane % TILE_WIDTH];
        for (; t < LANE_TERMS; t++)
            if (from[t].lane[lane % TILE_WIDTH] != 0)
                sr_cell_add_term(cell, sum, from[t].lane[lane % TILE_WIDTH], spill_of(b, s->column[lane]));
    }
}

/* Numbers the lanes of rows that each have `stretch` positions of one box after another, `columns` to a box. */
SR_INLINE void lay_lanes(sheet *s, uint32_t width, uint32_t columns, uint32_t stretch) {
    s->width = 0;
    for (uint32_t first = 0; first < s->fold; first += stretch)
        for (uint32_t box = 0; box < width; box += columns)
            for (uint32_t step = first; step < first + stretch; step++)
                for (uint32_t column = box; column < box + columns; column++, s->width++) {
                    s->column[s->width] = (uint16_t)column;
                    s->step[s->width] = (uint16_t)step;
                }
}

SR_COLD void sweep_tiles(workspace *b, const sheet *s, uint64_t row) {
    uint32_t in_lanes = b->box.width > 1 ? b->launch->spec.accumulators : 0;
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(in_lanes, k))
            memset(b->terms[k], 0, sr_divide_up(s->width, TILE_WIDTH) * sizeof **b->terms);
    add_bands(b, s, row);
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(in_lanes, k))
            drain(b, s, k);
}

#if SR_FULL_CELL
SR_INLINE void sweep(workspace *b, const sheet *s) {
    sweep_tiles(b, s, 0);
}
#else
SR_INLINE sr_dense_sheet dense_sheet_of(workspace *b, const sheet *s) {
    const uint64_t first = b->box.base + sr_position_offset(b->task, s->place);
    return (sr_dense_sheet){.launch = b->launch,
                            .x = (const char *)b->task->x + first * sr_dtype_size(b->launch->spec.dtype),
                            .rows = s->rows,
                            .pitch = s->pitch,
                            .width = s->width,
                            .column = s->column,
                            .cells = b->cell,
                            .handles = b->handle,
                            .is_one_cell = b->box.width == 1,
                            .keeps_indices = b->keeps_indices,
                            .expects_nans = b->expected.bits && b->expected.top == NOT_FINITE};
}

/* The tiles take what the dense paths leave. */
SR_COLD void sweep(workspace *b, const sheet *s) {
    const sr_launch *whole = b->launch;
    sr_dense_rest rest = {0, whole->spec.accumulators};
    if (s->dense && s->rows * s->width >= LEAST_DENSE && !(rest.accumulators & SR_ACC_PAIRED) &&
        isnan(whole->spec.missing.high)) {
        const sr_dense_sheet dense = dense_sheet_of(b, s);
        rest = DENSE(sr_add_dense)(&dense);
    }
    if (rest.row == s->rows)
        return;
    sr_launch narrowed;
    if (rest.accumulators != whole->spec.accumulators) {
        narrowed = *whole;
        narrowed.spec.accumulators = rest.accumulators;
        b->launch = &narrowed;
    }
    sweep_tiles(b, s, rest.row);
    b->launch = whole;
}
#endif

/* The fold that fills every lane, if the rows are many enough for that; else the one that fills most of a tile's. */
SR_INLINE uint32_t fold_of(uint32_t width, uint64_t rows) {
    uint32_t full = TILE_WIDTH >> smaller_int(__builtin_ctz(width), 4);
    if (width * full <= SR_CPU_BOX_WIDTH && rows >= (uint64_t)full * LEAST_FOLDED_ROWS)
        return full;
    return width < TILE_WIDTH ? TILE_WIDTH / width : 1;
}

/* Places begin to end - 1, which lie in one stretch. */
SR_INLINE void add_stretch(workspace *b, uint64_t begin, uint64_t end) {
    uint32_t width = b->box.width;
    if (b->task->order && b->task->row_positions == 1 && end - begin <= ROWS_AHEAD)
        look_ahead_in_order(b, begin, end);
    if ((end - begin) * width >= LEAST_SWEEP) {
        sheet s;
        s.place = begin;
        s.fold = width == b->task->columns ? fold_of(width, end - begin) : 1;
        s.rows = sr_divide(end - begin, s.fold);
        s.pitch = b->task->columns * s.fold;
        s.dense = !b->bundled && !b->task->order;
        lay_lanes(&s, width, width, 1);
        sweep(b, &s);
        begin += s.rows * s.fold;
    }
    for (uint32_t column = 0; begin < end && column < width; column++)
        add_each(b, column, begin, end, 1);
}

/* Whether a stretch is better taken as one row of a sheet, whose rows lie along the next reduced axis. */
SR_INLINE bool has_short_stretches(const sr_task *task) {
    uint64_t elements = task->stretch * task->columns;
    return task->reduced_rank && !task->order && task->tiles == 1 && elements <= SR_SHORT_STRETCH &&
           elements <= task->dims[task->kept_rank].length * TILE_WIDTH;
}

/* The whole stretches from `begin` on that are evenly spaced. */
SR_INLINE uint64_t count_stretches(const sr_task *task, uint64_t begin, uint64_t end) {
    const uint64_t length = task->dims[task->kept_rank].length;
    return begin % task->stretch ? 0 : sr_min((end - begin) / task->stretch, length - begin / task->stretch % length);
}

/* Whether a wide box is better taken down the next reduced axis, with a sheet for each position of a stretch. */
SR_INLINE bool has_shallow_stretches(const workspace *b) {
    const sr_task *task = b->task;
    return task->reduced_rank && !task->order && !b->bundled && b->box.width >= TILE_WIDTH &&
           task->stretch < sr_min(TILE_ROWS, task->dims[task->kept_rank].length);
}

/* This and the next give the place after the stretches that they added. */
SR_COLD uint64_t add_shallow_stretches(workspace *b, uint64_t begin, uint64_t end) {
    const sr_task *task = b->task;
    sheet s;
    s.rows = count_stretches(task, begin, end);
    s.pitch = task->dims[task->kept_rank].stride;
    s.dense = true;
    s.fold = 1;
    lay_lanes(&s, b->box.width, b->box.width, 1);
    s.fold = (uint32_t)task->stretch;
    for (s.place = begin; s.rows && s.place < begin + s.fold; s.place++)
        sweep(b, &s);
    return begin + s.rows * s.fold;
}

SR_COLD uint64_t add_short_stretches(workspace *b, uint64_t begin, uint64_t end) {
    const sr_task *task = b->task;
    const sr_dim next = task->dims[task->kept_rank];
    const uint32_t stretch = (uint32_t)task->stretch, lanes = b->box.width * stretch;
    const uint64_t count = count_stretches(task, begin, end);
    if (count == 0)
        return begin;
    uint32_t fold = lanes == next.stride ? fold_of(lanes, count) : (uint32_t)sr_max(1, TILE_WIDTH / lanes);
    fold = fold <= count ? fold : 1;
    sheet s;
    s.place = begin;
    s.fold = fold * stretch;
    s.rows = count / fold;
    s.pitch = fold * next.stride;
    s.dense = fold == 1 || lanes == next.stride;
    lay_lanes(&s, b->box.width, (uint32_t)task->columns, stretch);
    sweep(b, &s);
    return begin + s.rows * s.fold;
}

SR_INLINE void add_stretches(workspace *b, uint64_t begin, uint64_t end) {
    for (uint64_t stop; begin < end; begin = stop) {
        stop = has_short_stretches(b->task) ? add_short_stretches(b, begin, end)
               : has_shallow_stretches(b)   ? add_shallow_stretches(b, begin, end)
                                            : begin;
        if (stop == begin)
            add_stretch(b, begin, stop = sr_stretch_end(b->task, begin, end));
    }
}

#endif
