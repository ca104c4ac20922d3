/* Short cells that close in this launch are reduced 16 at a time, one in each lane. They need no exact state, which
 * would cost several times what their few elements do. */
#ifndef SR_CORE_CPU_SHORT_CELLS_H
#define SR_CORE_CPU_SHORT_CELLS_H

#include "core/cpu/few_rows.h"
#include "core/cpu/short_tile.h"

typedef struct {
    short_tile tile;
    lane_cells cells;
    uint32_t indexed;      /* a bit for each extreme whose index is wanted */
    tile_counts gap_peaks; /* how many rows have the largest gap, as it is rounded */
} short_cells;

/* Of segments, those that are short are taken if they are well within the limit on average. */
SR_INLINE bool has_short_cells(const sr_launch *launch, const sr_task *task) {
    const sr_spec *spec = &launch->spec;
    if (task->length == 0 || spec->partial || spec->divides || spec->ddof > UINT32_MAX)
        return false;
#if SR_FULL_CELL
    for (uint32_t k = 0; k < spec->ops; k++)
        if (spec->finish[k].steps & SR_UNDEFINED)
            return false;
    if (!can_filter_in_short_tiles(spec, task))
        return false;
#endif
    return task->offsets ? task->length <= SR_SHORT_CELL / 2 * task->segments && !task->reduced_rank
                         : task->length <= SR_SHORT_CELL;
}

SR_INLINE mask ranks_of(vector x) {
    return (mask)x ^ (((mask)x < 0) & INT64_MAX);
}

SR_COLD void offer_peaks(short_cells *s, const tile *t, int extreme) {
    const int64_t keep = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? INT64_MAX : -1;
    const int64_t flip = sr_has_extreme(SR_ACC_MINIMA, extreme) ? INT64_MIN : 0;
    lookahead none = {(uintptr_t)t, 0};
    const tile_row peaks = tile_peaks(t, keep, flip, &none);
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        vector *best = &s->cells.peak[extreme].part[i];
        mask *first = &s->cells.row[extreme].part[i];
        const mask wins = ranks_of(peaks.part[i]) > ranks_of(*best);
        *best = pick_doubles(wins, peaks.part[i], *best);
        if (!(s->indexed >> extreme & 1))
            continue;
        mask found = *first;
        for (int64_t row = (int64_t)t->rows - 1; row >= 0; row--)
            found = pick_counts((((mask)t->row[row].part[i] & keep) ^ flip) == (mask)peaks.part[i],
                                (mask){0} + s->tile.top + row, found);
        *first = pick_counts(wins, found, *first);
    }
}

SR_INLINE void find_first_nans(short_cells *s, const tile *t) {
    for (int i = 0; i < ACROSS; i++) {
        mask *first = &s->cells.nan_row.part[i];
        for (uint32_t row = 0; row < t->rows; row++)
            *first = pick_counts((t->row[row].part[i] != t->row[row].part[i]) & (*first < 0),
                                 (mask){0} + s->tile.top + row, *first);
    }
}

SR_INLINE void add_to_counts(tile_counts *to, tile_counts counts) {
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++)
        to->part[i] += counts.part[i];
}

#if SR_FULL_CELL
SR_INLINE void offer_gap_peaks(short_cells *s, const tile *t) {
    const tile_row before = s->cells.peak[SR_MAX_GAP];
    offer_peaks(s, t, SR_MAX_GAP);
    for (int i = 0; s->indexed >> SR_MAX_GAP & 1 && i < ACROSS; i++) {
        const vector peak = s->cells.peak[SR_MAX_GAP].part[i];
        mask count = s->gap_peaks.part[i] & (peak == before.part[i]);
        for (uint32_t row = 0; row < t->rows; row++)
            count -= t->row[row].part[i] == peak;
        s->gap_peaks.part[i] = count;
    }
}

/* Rounding keeps the order of gaps, but may make the largest ones equal. A bit for each lane where it may have. */
SR_INLINE uint32_t find_false_ties(const short_cells *s) {
    uint32_t lanes = 0;
    for (int i = 0; s->cells.has_rounded_gaps && i < ACROSS; i++)
        lanes |= bits_of((s->gap_peaks.part[i] > 1) & (s->cells.peak[SR_MAX_GAP].part[i] > 0)) << i * LANES;
    return lanes & ((1U << s->tile.lanes) - 1);
}

/* As take_gaps. */
SR_INLINE bool add_gaps(workspace *b, short_cells *s, tile_view *w) {
    const sr_spec *spec = &b->launch->spec;
    const gaps found = find_gaps(b);
    if (spec->accumulators & SR_ACC_MAX_STEPS && !can_count_steps(b))
        return false;
    s->cells.has_rounded_gaps |= !found.exact;
    if (spec->accumulators & SR_ACC_MAX_GAP)
        offer_gap_peaks(s, &b->spare);
    if (spec->accumulators & SR_ACC_DIFFERING)
        add_to_counts(&s->cells.count[SR_DIFFERING], count_differing(b, found));
    if (spec->accumulators & SR_ACC_MAX_STEPS)
        raise_steps(b, &s->cells.steps);
    if (spec->accumulators & SR_ACC_GAP_SQUARES && found.any)
        take_gap_squares(b, w, found);
    return true;
}
#endif

SR_INLINE bool add_sums(workspace *b, short_cells *s) {
    const uint32_t accumulators = b->launch->spec.accumulators;
    tile_view w = {.rows = s->tile.band, .ahead = {(uintptr_t)b, 0}, .intervals = s->cells.sum};
#if SR_FULL_CELL
    take_sums(b, &w, accumulators & SR_ACC_SUMS & ~(uint32_t)SR_ACC_GAP_SQUARES);
    return !(accumulators & GAP_ACCUMULATORS) || add_gaps(b, s, &w);
#else
    for (int sum = 0; sum < SR_SUMS; sum++)
        if (sr_has_sum(accumulators, sum))
            take_sum(b, &w, sum);
    return true;
#endif
}

/* False if the band has values that a tile cannot take. */
SR_INLINE bool add_band(workspace *b, short_cells *s) {
    const sr_spec *spec = &b->launch->spec;
    tile_counts *count = s->cells.count;
    if (!load_short_tile(b, &s->tile))
        return false;
    for (int k = 0; spec->accumulators & SR_ACC_EXTREMES && k < SR_BASIC_ROWS; k++)
        if (sr_has_extreme(spec->accumulators, k))
            offer_peaks(s, &b->x, k);
    if (s->indexed && s->tile.has_nans && !s->tile.has_holes && !spec->skip_nan)
        find_first_nans(s, &b->x);
    if (s->tile.has_nans)
        add_to_counts(&count[SR_NANS], tile_drop_nans(&b->x, sr_is_integer(spec->dtype)));
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        count[SR_ELEMENTS].part[i] += s->tile.band - s->tile.holes.part[i];
        count[SR_NANS].part[i] -= s->tile.holes.part[i];
    }
    if (SR_FULL_CELL && spec->flags_missing)
        add_to_counts(&s->cells.missing, s->tile.missing);
    if (spec->accumulators & SR_ACC_INFS_NONZEROS)
        add_to_counts(&count[SR_NONZEROS], tile_nonzeros(&b->x));
    return can_take(b, &b->x) && add_sums(b, s);
}

SR_INLINE bool add_short_cells(workspace *b, short_cells *s) {
    short_tile *t = &s->tile;
    start_lane_cells(&s->cells, b->launch->spec.accumulators);
    for (t->top = 0; t->top < t->rows; t->top += t->band) {
        t->band = (uint32_t)sr_min(TILE_ROWS, t->rows - t->top);
        if (!add_band(b, s))
            return false;
    }
    return true;
}

SR_INLINE void write_indices(const workspace *b, const short_cells *s, int extreme, int64_t *to) {
    for (uint32_t lane = 0; lane < s->tile.lanes; lane++) {
        uint64_t row = s->cells.nan_row.lane[lane];
        row = row < SR_SHORT_CELL ? row : s->cells.row[extreme].lane[lane];
        to[lane] =
            row < SR_SHORT_CELL ? (int64_t)(b->task->first_index + position_in_lane(b, &s->tile, lane, row)) : -1;
    }
}

/* Gives a bit for each lane that is unsettled. */
SR_INLINE uint32_t write_short_cells(const workspace *b, const short_cells *s) {
    const sr_spec *spec = &b->launch->spec;
    uint32_t unsettled = 0;
    for (uint32_t k = 0; k < spec->ops; k++) {
        const sr_finish op = spec->finish[k];
        void *to = b->task->results + spec->before[k] * b->task->capacity + s->tile.first * sr_dtype_size(op.type);
        if (op.kind == SR_OF_INDEX) {
            write_indices(b, s, op.source, to);
#if SR_FULL_CELL
            unsettled |= op.source == SR_MAX_GAP ? find_false_ties(s) : 0;
#endif
        } else if (op.kind == SR_OF_COUNTER) {
            const tile_counts counts = find_counts(&s->cells, spec, op.source);
            write_lanes(to, &counts, s->tile.lanes, sizeof(uint64_t));
        } else {
            tile_intervals values;
            find_values(&values, &s->cells, spec, op);
            unsettled |= write_values(to, &values, s->tile.lanes, op.type);
        }
    }
    return unsettled;
}

SR_INLINE void report_nans(const workspace *b, const short_cells *s) {
    if (!b->task->findings || b->launch->spec.skip_nan)
        return;
    uint64_t nans = 0;
    for (uint32_t lane = 0; lane < s->tile.lanes; lane++)
        nans |= s->cells.count[SR_NANS].lane[lane];
    if (nans)
        sr_launch_or(&b->task->findings->flags, SR_SAW_NAN);
}

SR_COLD void reduce_as_cell(workspace *b, const short_tile *s, uint32_t lane) {
    const uint32_t accumulators = b->launch->spec.accumulators;
    b->box.base = b->base[lane];
    b->bundled = false;
    sr_cell_start(b->cell, accumulators);
    add_each(b, 0, s->begin[lane], s->begin[lane] + s->length.lane[lane], 1);
    b->cell->count[SR_ELEMENTS] = s->length.lane[lane];
    sr_deliver(b->launch, b->task, b->cell, accumulators, s->first + lane, spill_of(b, 0));
}

SR_INLINE void start_short_cells(const workspace *b, short_cells *s) {
    const sr_spec *spec = &b->launch->spec;
    s->indexed = 0;
    s->gap_peaks = (tile_counts){0};
    for (const sr_finish *op = spec->finish; op < spec->finish + spec->ops; op++)
        s->indexed |= op->kind == SR_OF_INDEX ? 1U << op->source : 0;
    s->cells.two_rows = !b->task->offsets && b->task->length == 2 ? &b->x : NULL;
    for (uint32_t row = 0; !b->task->offsets && row < b->task->length; row++)
        s->tile.offset[row] = sr_position_offset(b->task, row);
}

/* Gives the first cell that it could not take, or `end`. Segments that are not short get wrong results, for the caller
 * to write over. */
SR_COLD uint64_t reduce_short_cells(workspace *b, uint64_t first, uint64_t end) {
    const uint64_t longest = longest_short_cell(b->task);
    const bool has_few = !SR_FULL_CELL && has_few_rows(&b->launch->spec, b->task);
    uint32_t tried = 0; /* groups of cells from here on that reduce_few_rows has written */
    uint64_t wrong = 0;
    short_cells s;
    start_short_cells(b, &s);
    for (s.tile.first = first; s.tile.first < end; s.tile.first += s.tile.lanes, tried -= tried != 0, wrong >>= 1) {
        s.tile.lanes = (uint32_t)sr_min(TILE_WIDTH, end - s.tile.first);
        if (has_few && !tried)
            tried = reduce_few_rows(b, s.tile.first, end, &wrong);
        if (tried && !(wrong & 1))
            continue;
        place_cells(b, &s.tile, longest);
        if (!add_short_cells(b, &s))
            break;
        report_nans(b, &s);
        for (uint32_t unsettled = write_short_cells(b, &s); unsettled; unsettled &= unsettled - 1)
            reduce_as_cell(b, &s.tile, (uint32_t)__builtin_ctz(unsettled));
    }
    return s.tile.first;
}

#endif
