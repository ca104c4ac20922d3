/* Cells that fit down one lane of a tile, and close in this launch, go from its levels straight to their results. They
 * need no state, which would cost several times what their few elements do. */
#ifndef SR_BACKEND_CPU_SHORT_CELLS_H
#define SR_BACKEND_CPU_SHORT_CELLS_H

#include "backend/cpu/workspace.h"

/* Neighbouring cells, one for each lane. */
typedef struct {
    uint64_t first;
    uint64_t offset[TILE_ROWS]; /* of each position */
    uint32_t lanes;
    uint32_t unsettled; /* a bit for each lane that is to be reduced as a cell */
    bool has_nans;
    tile_counts nans;
    lane_expansions sum[SR_SUMS];
    int terms[SR_SUMS]; /* that may not be 0 */
} short_cells;

SR_INLINE bool has_short_cells(const sr_launch *launch, const sr_task *task) {
    return task->length > 0 && task->length <= TILE_ROWS && !task->offsets && !task->carried &&
           task->closed == task->outer * task->columns && !launch->spec.partial &&
           !(launch->spec.accumulators & SR_ACC_PAIRED);
}

SR_INLINE uint64_t base_of_cell(const sr_task *task, uint64_t cell) {
    uint64_t outer = sr_divide(cell, task->columns);
    return sr_outer_offset(task, outer) + cell - outer * task->columns;
}

SR_INLINE void gather_cells(workspace *b, const short_cells *s, size_t size) {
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

SR_INLINE bool load_cells(workspace *b, const short_cells *s) {
    const sr_task *task = b->task;
    const sr_dtype dtype = b->launch->spec.dtype;
    const uint64_t size = sr_dtype_size(dtype), base = base_of_cell(task, s->first);
    const char *from = (const char *)task->x + base * size;
    /* Wide rows are asked for a few lines on, and narrow ones as they lie. */
    lookahead ahead = {(uintptr_t)from + (task->columns > BUNDLE_WIDTH ? 8 * CACHE_LINE : 2 * PAGE),
                       size * (task->columns > BUNDLE_WIDTH ? task->columns : TILE_WIDTH)};
    if (s->lanes == TILE_WIDTH && !task->reduced_rank &&
        base_of_cell(task, s->first + TILE_WIDTH - 1) == base + TILE_WIDTH - 1)
        return tile_load(&b->x, dtype, from, task->columns, (uint32_t)task->length, &ahead);
    SR_UNROLL
    for (size_t constant = 1; constant <= 8; constant *= 2)
        if (size == constant)
            gather_cells(b, s, constant);
    return tile_load(&b->x, dtype, b->gathered, TILE_WIDTH, (uint32_t)task->length, &ahead);
}

SR_INLINE char *result_of(const workspace *b, const short_cells *s, uint32_t op) {
    const sr_spec *spec = &b->launch->spec;
    return (char *)b->task->results + spec->before[op] * b->task->capacity +
           s->first * sr_dtype_size(spec->finish[op].type);
}

SR_INLINE void write_lanes(char *to, const void *lanes, uint32_t count) {
    if (count == TILE_WIDTH)
        memcpy(to, lanes, sizeof(tile_row));
    else
        memcpy(to, lanes, count * sizeof(double));
}

/* Each lane's first row that has its peak, or a NaN if those win; -1 if there is none. */
SR_INLINE tile_counts find_rows(const tile *t, const tile_row *peaks, int64_t keep, int64_t flip, bool nans_win) {
    tile_counts rows;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        mask first = (mask){0} - 1, first_nan = first;
        for (int64_t row = (int64_t)t->rows - 1; row >= 0; row--) {
            vector x = t->row[row].part[i];
            first ^= (first ^ row) & ((((mask)x & keep) ^ flip) == (mask)peaks->part[i]);
            first_nan ^= (first_nan ^ row) & (x != x);
        }
        rows.part[i] = nans_win ? first ^ ((first ^ first_nan) & (first_nan >= 0)) : first;
    }
    return rows;
}

SR_INLINE void write_extremes(workspace *b, const short_cells *s, uint32_t k) {
    const sr_finish op = b->launch->spec.finish[k];
    const int64_t keep = sr_has_extreme(SR_ACC_ABSOLUTE, op.source) ? INT64_MAX : -1;
    const int64_t flip = sr_has_extreme(SR_ACC_MINIMA, op.source) ? INT64_MIN : 0;
    lookahead none = {(uintptr_t)b, 0};
    tile_row peaks = tile_peaks(&b->x, keep, flip, &none);
    char *to = result_of(b, s, k);
    if (op.kind == SR_OF_EXTREME && op.type == SR_F64 && !s->has_nans) {
        for (int i = 0; i < ACROSS; i++)
            peaks.part[i] = (vector)((mask)peaks.part[i] ^ flip);
        write_lanes(to, &peaks, s->lanes);
        return;
    }
    tile_counts rows = find_rows(&b->x, &peaks, keep, flip, !b->launch->spec.skip_nan);
    for (uint32_t lane = 0, size = sr_dtype_size(op.type); lane < s->lanes; lane++, to += size) {
        sr_extreme best = {SR_RANK_EMPTY, 0, -1};
        uint64_t row = rows.lane[lane];
        if (row < TILE_ROWS)
            best = (sr_extreme){isnan(b->x.row[row].lane[lane]) ? SR_RANK_NAN : sr_rank(peaks.lane[lane]), 0,
                                (int64_t)(b->task->first_index + row)};
        sr_finish_extreme(best, op, to);
    }
}

/* False if the tile has too many levels. */
SR_INLINE bool sum_lanes(workspace *b, short_cells *s, int sum) {
    lookahead none = {(uintptr_t)b, 0};
    if (sr_has_sum(SR_ACC_PRODUCTS, sum))
        sum_products(&b->levels, &b->x, &b->x, k_for(b->x.rows), &none);
    else
        sum_values(&b->levels, &b->x, sr_has_sum(SR_ACC_ABSOLUTE, sum), k_for(b->x.rows), &none);
    const int count = b->levels.count;
    for (int t = 0; t < LANE_TERMS; t++)
        s->sum[sum].term[t] = t < count && t < 2 ? b->levels.level[t] : (tile_row){0};
    s->terms[sum] = count;
    for (int t = 2; t < count; t++)
        if (lane_expansions_add(&s->sum[sum], &b->levels.level[t]))
            return false;
    for (uint32_t lane = 0; count > SR_TERMS && lane < s->lanes; lane++)
        s->unsettled |= (uint32_t)(s->sum[sum].term[SR_TERMS].lane[lane] != 0) << lane;
    return true;
}

SR_INLINE sr_expansion expansion_of(const short_cells *s, int sum, uint32_t lane) {
    const tile_row *term = s->sum[sum].term;
    return (sr_expansion){{term[0].lane[lane], term[1].lane[lane], term[2].lane[lane]}};
}

/* Where one operation on exact doubles gives the results, it rounds them too. */
SR_INLINE bool write_sums_at_once(workspace *b, const short_cells *s, uint32_t k) {
    const sr_finish op = b->launch->spec.finish[k];
    const tile_row *term = s->sum[op.source].term;
    const bool skips = b->launch->spec.skip_nan;
    if (op.type != SR_F64 || op.steps & ~SR_DIVIDE || s->terms[op.source] > 2)
        return false;
    tile_row results;
    mask rounded = {0};
    for (int i = 0; i < ACROSS; i++) {
        vector rest, sum = two_sum(term[0].part[i], term[1].part[i], &rest);
        vector nans = (vector)(s->nans.part[i] | (int64_t)sr_bits(0x1p52)) - 0x1p52;
        rounded |= rest != 0;
        sum = op.steps ? sum / ((double)b->x.rows - nans) : sum;
        mask undefined = (sum != sum) | (skips ? (mask){0} : nans != 0);
        results.part[i] = (vector)(((mask)sum & ~undefined) | ((int64_t)sr_nan_bits(SR_F64) & undefined));
    }
    if (op.steps && any(rounded))
        return false;
    write_lanes(result_of(b, s, k), &results, s->lanes);
    return true;
}

SR_INLINE void write_sums(workspace *b, short_cells *s, uint32_t k) {
    const sr_spec *spec = &b->launch->spec;
    const sr_finish op = spec->finish[k];
    char *to = result_of(b, s, k);
    for (uint32_t lane = 0, size = sr_dtype_size(op.type); lane < s->lanes; lane++, to += size) {
        uint64_t nans = s->nans.lane[lane], n = b->x.rows - (spec->skip_nan ? nans : 0);
        uint32_t saw = sr_result_saw(op, nans && !spec->skip_nan ? SR_SAW_NAN : 0, n, spec->ddof);
        sr_expansion own = expansion_of(s, op.source, lane);
        if (saw)
            sr_put_special(to, op.type, saw);
        else if (!sr_finish_by_ball(own, op.steps & SR_CENTRE ? expansion_of(s, SR_SUM, lane) : own, SR_ACC_ALL, op, n,
                                    spec->ddof, to))
            s->unsettled |= 1U << lane;
    }
}

SR_INLINE void write_counts(workspace *b, const short_cells *s, uint32_t k) {
    const int counter = b->launch->spec.finish[k].source;
    const int64_t skips = b->launch->spec.skip_nan ? -1 : 0;
    tile_counts counts = counter == SR_NONZEROS ? tile_nonzeros(&b->x) : (tile_counts){0};
    for (int i = 0; i < ACROSS; i++) {
        if (counter == SR_ELEMENTS)
            counts.part[i] = b->x.rows - (s->nans.part[i] & skips);
        else if (counter != SR_INFINITIES)
            counts.part[i] += counter == SR_NANS ? s->nans.part[i] : s->nans.part[i] & ~skips;
    }
    write_lanes(result_of(b, s, k), &counts, s->lanes);
}

/* False if the tile has values or a range that it cannot take. It may have written results by then. */
SR_INLINE bool write_short_cells(workspace *b, short_cells *s) {
    const sr_spec *spec = &b->launch->spec;
    if (!load_cells(b, s))
        return false;
    s->has_nans = !isnan(spec->missing.high) || b->x.range.top == NOT_FINITE;
    if (s->has_nans && b->task->findings && !spec->skip_nan)
        return false;
    if (!isnan(spec->missing.high))
        tile_mark(&b->x, spec->missing.high);
    for (uint32_t k = 0; spec->accumulators & SR_ACC_EXTREMES && k < spec->ops; k++)
        if (spec->finish[k].kind == SR_OF_EXTREME || spec->finish[k].kind == SR_OF_INDEX)
            write_extremes(b, s, k);
    s->nans = s->has_nans ? tile_drop_nans(&b->x, sr_is_integer(spec->dtype)) : (tile_counts){0};
    if (!can_add(b->x.range, spec->accumulators & SR_ACC_PRODUCTS))
        return false;
    for (int sum = 0; sum < SR_SUMS; sum++)
        if (sr_has_sum(spec->accumulators, sum) && !sum_lanes(b, s, sum))
            return false;
    for (uint32_t k = 0; k < spec->ops; k++) {
        if (spec->finish[k].kind == SR_OF_COUNTER)
            write_counts(b, s, k);
        else if (spec->finish[k].kind == SR_OF_SUM && !write_sums_at_once(b, s, k))
            write_sums(b, s, k);
    }
    return true;
}

SR_COLD void reduce_as_cell(workspace *b, uint64_t number) {
    const uint32_t accumulators = b->launch->spec.accumulators;
    b->box.base = base_of_cell(b->task, number);
    b->bundled = false;
    sr_cell_start(b->cell, accumulators);
    add_each(b, 0, 0, b->task->length, 1);
    b->cell->count[SR_ELEMENTS] = b->task->length;
    sr_deliver(b->launch, b->task, b->cell, accumulators, number, spill_of(b, 0));
}

/* Gives the first cell that it could not take, or `end`. */
SR_COLD uint64_t reduce_short_cells(workspace *b, uint64_t first, uint64_t end) {
    short_cells s;
    for (uint32_t row = 0; row < b->task->length; row++)
        s.offset[row] = sr_position_offset(b->task, row);
    for (s.first = first; s.first < end; s.first += s.lanes) {
        s.lanes = (uint32_t)sr_min(TILE_WIDTH, end - s.first);
        s.unsettled = 0;
        if (!write_short_cells(b, &s))
            break;
        for (; s.unsettled; s.unsettled &= s.unsettled - 1)
            reduce_as_cell(b, s.first + (uint32_t)__builtin_ctz(s.unsettled));
    }
    return s.first;
}

#endif
