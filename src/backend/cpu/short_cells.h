/* Cells that fit down one lane of a tile, and close in this launch, go from its levels straight to their results. They
 * need no state, which would cost several times what their few elements do. */
#ifndef SR_BACKEND_CPU_SHORT_CELLS_H
#define SR_BACKEND_CPU_SHORT_CELLS_H

#include "backend/cpu/short_tile.h"

typedef struct {
    short_tile tile;
    uint32_t unsettled; /* a bit for each lane that is to be reduced as a cell */
    bool skips;
    tile_counts nans; /* holes too */
    lane_expansions sum[SR_SUMS];
    int terms[SR_SUMS]; /* that may not be 0 */
} short_cells;

/* Of segments, those that are short are taken if they are short on average. */
SR_INLINE bool has_short_cells(const sr_launch *launch, const sr_task *task) {
    const sr_spec *spec = &launch->spec;
    if (task->length == 0 || spec->partial || spec->accumulators & (SR_ACC_PAIRED | SR_ACC_TRIPLES))
        return false;
#if SR_FULL_CELL
    for (uint32_t k = 0; k < spec->ops; k++)
        if (spec->finish[k].steps & SR_UNDEFINED)
            return false;
    if (!can_choose_in_short_tiles(spec, task))
        return false;
#endif
    return task->offsets ? task->length <= TILE_ROWS * task->segments && !task->reduced_rank
                         : task->length <= TILE_ROWS;
}

SR_INLINE char *result_of(const workspace *b, const short_cells *s, uint32_t op) {
    const sr_spec *spec = &b->launch->spec;
    return (char *)b->task->results + spec->before[op] * b->task->capacity +
           s->tile.first * sr_dtype_size(spec->finish[op].type);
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

SR_INLINE int64_t index_in(const sr_task *task, const short_tile *s, uint32_t lane, uint64_t row) {
    return (int64_t)(task->first_index + (task->offsets ? sr_position_at(task, s->begin[lane] + row) : row));
}

SR_INLINE void write_extremes(workspace *b, const short_cells *s, uint32_t k) {
    const sr_finish op = b->launch->spec.finish[k];
    const int64_t keep = sr_has_extreme(SR_ACC_ABSOLUTE, op.source) ? INT64_MAX : -1;
    const int64_t flip = sr_has_extreme(SR_ACC_MINIMA, op.source) ? INT64_MIN : 0;
    lookahead none = {(uintptr_t)b, 0};
    tile_row peaks = tile_peaks(&b->x, keep, flip, &none);
    char *to = result_of(b, s, k);
    if (op.kind == SR_OF_EXTREME && op.type == SR_F64 && !s->tile.has_nans) {
        for (int i = 0; i < ACROSS; i++)
            peaks.part[i] = (vector)((mask)peaks.part[i] ^ flip);
        write_lanes(to, &peaks, s->tile.lanes);
        return;
    }
    tile_counts rows = find_rows(&b->x, &peaks, keep, flip, !s->skips);
    for (uint32_t lane = 0, size = sr_dtype_size(op.type); lane < s->tile.lanes; lane++, to += size) {
        sr_extreme best = {SR_RANK_EMPTY, 0, -1};
        uint64_t row = rows.lane[lane];
        if (row < TILE_ROWS)
            best = (sr_extreme){isnan(b->x.row[row].lane[lane]) ? SR_RANK_NAN : sr_rank(peaks.lane[lane]), 0,
                                index_in(b->task, &s->tile, lane, row)};
        sr_finish_extreme(best, op, to);
    }
}

/* False if the tile has too many levels. */
SR_INLINE bool sum_lanes(workspace *b, short_cells *s, int sum) {
    lookahead none = {(uintptr_t)b, 0};
    const tile *first = &b->x;
#if SR_FULL_CELL
    first = sr_factor_of(sum, 0) == SR_WEIGHT ? &b->weights : first;
#endif
    if (sr_has_sum(SR_ACC_PRODUCTS, sum))
        sum_products(&b->levels, first, &b->x, k_for(b->x.rows), &none);
    else
        sum_values(&b->levels, first, sr_has_sum(SR_ACC_ABSOLUTE, sum), k_for(b->x.rows), &none);
    const int count = b->levels.count;
    for (int t = 0; t < LANE_TERMS; t++)
        s->sum[sum].term[t] = t < count && t < 2 ? b->levels.level[t] : (tile_row){0};
    s->terms[sum] = count;
    for (int t = 2; t < count; t++)
        if (lane_expansions_add(&s->sum[sum], &b->levels.level[t]))
            return false;
    for (uint32_t lane = 0; count > SR_TERMS && lane < s->tile.lanes; lane++)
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
    if (op.type != SR_F64 || op.steps & ~SR_DIVIDE || s->terms[op.source] > 2)
        return false;
    tile_row results;
    mask rounded = {0};
    for (int i = 0; i < ACROSS; i++) {
        vector rest, sum = two_sum(term[0].part[i], term[1].part[i], &rest);
        vector nans = (vector)(s->nans.part[i] | (int64_t)sr_bits(0x1p52)) - 0x1p52;
        rounded |= rest != 0;
        sum = op.steps ? sum / ((double)b->x.rows - nans) : sum;
        mask undefined = (sum != sum) | (s->skips ? (mask){0} : nans != 0);
        results.part[i] = (vector)(((mask)sum & ~undefined) | ((int64_t)sr_nan_bits(SR_F64) & undefined));
    }
    if (op.steps && any(rounded))
        return false;
    write_lanes(result_of(b, s, k), &results, s->tile.lanes);
    return true;
}

SR_INLINE void write_sums(workspace *b, short_cells *s, uint32_t k) {
    const sr_spec *spec = &b->launch->spec;
    const sr_finish op = spec->finish[k];
    char *to = result_of(b, s, k);
    for (uint32_t lane = 0, size = sr_dtype_size(op.type); lane < s->tile.lanes; lane++, to += size) {
        uint64_t nans = s->nans.lane[lane], n = b->x.rows - (s->skips ? nans : 0);
        uint32_t saw = sr_result_saw(op, nans && !s->skips ? SR_SAW_NAN : 0, n, spec->ddof);
        sr_expansion own = expansion_of(s, op.source, lane);
        if (saw)
            sr_put_special(to, op.type, saw);
        else if (!sr_finish_by_ball(own, op.steps & SR_CENTRE ? expansion_of(s, SR_SUM, lane) : own, SR_ACC_ALL, op, n,
                                    spec->ddof, to))
            s->unsettled |= 1U << lane;
    }
}

#if SR_FULL_CELL
/* The only ratio that needs no pairs and no third factor. A tile with weights has no NaN that is not skipped. */
SR_INLINE void write_weighted_means(workspace *b, short_cells *s, uint32_t k) {
    const sr_finish op = b->launch->spec.finish[k];
    char *to = result_of(b, s, k);
    for (uint32_t lane = 0, size = sr_dtype_size(op.type); lane < s->tile.lanes; lane++, to += size) {
        sr_ball top = sr_ball_of(expansion_of(s, SR_WEIGHTED_SUM, lane));
        sr_ball bottom = sr_ball_of(expansion_of(s, SR_WEIGHTS, lane));
        uint64_t bits = sr_degenerate_ratio(op, top.high == 0, bottom.high > 0);
        if (sr_ball_is_moderate(top) && sr_ball_is_moderate(bottom) && sr_ball_has_sign(top) &&
            sr_ball_has_sign(bottom) && (top.high == 0 || sr_ball_round(sr_ball_over(top, bottom), op.type, &bits)))
            sr_put_bits(to, op.type, bits);
        else
            s->unsettled |= 1U << lane;
    }
}
#endif

SR_INLINE void write_counts(workspace *b, const short_cells *s, uint32_t k) {
    const int counter = b->launch->spec.finish[k].source;
    const int64_t skips = s->skips ? -1 : 0;
    tile_counts counts = counter == SR_NONZEROS ? tile_nonzeros(&b->x) : (tile_counts){0};
    for (int i = 0; i < ACROSS; i++) {
        if (counter == SR_ELEMENTS)
            counts.part[i] = b->x.rows - (s->nans.part[i] & skips);
        else if (counter != SR_INFINITIES)
            counts.part[i] += counter == SR_NANS ? s->nans.part[i] - s->tile.holes.part[i] : s->nans.part[i] & ~skips;
    }
    write_lanes(result_of(b, s, k), &counts, s->tile.lanes);
}

/* False if the tile has values or a range that it cannot take. It may have written results by then. */
SR_INLINE bool write_short_cells(workspace *b, short_cells *s) {
    const sr_spec *spec = &b->launch->spec;
    if (!load_short_tile(b, &s->tile))
        return false;
    s->skips = spec->skip_nan || s->tile.has_holes;
    for (uint32_t k = 0; spec->accumulators & SR_ACC_EXTREMES && k < spec->ops; k++)
        if (spec->finish[k].kind == SR_OF_EXTREME || spec->finish[k].kind == SR_OF_INDEX)
            write_extremes(b, s, k);
    s->nans = s->tile.has_nans ? tile_drop_nans(&b->x, sr_is_integer(spec->dtype)) : (tile_counts){0};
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
#if SR_FULL_CELL
        else if (spec->finish[k].kind == SR_OF_RATIO)
            write_weighted_means(b, s, k);
#endif
    }
    return true;
}

SR_COLD void reduce_as_cell(workspace *b, const short_tile *s, uint32_t lane) {
    const sr_task *task = b->task;
    const uint32_t accumulators = b->launch->spec.accumulators;
    const uint64_t begin = task->offsets ? s->begin[lane] : 0,
                   length = task->offsets ? s->length.lane[lane] : task->length;
    b->box.base = task->offsets ? s->base[lane] : base_of_cell(task, s->first + lane);
    b->bundled = false;
    sr_cell_start(b->cell, accumulators);
    add_each(b, 0, begin, begin + length, 1);
    b->cell->count[SR_ELEMENTS] = length;
    sr_deliver(b->launch, task, b->cell, accumulators, s->first + lane, spill_of(b, 0));
}

/* Gives the first cell that it could not take, or `end`. Segments that are not short get wrong results, for the caller
 * to write over. */
SR_COLD uint64_t reduce_short_cells(workspace *b, uint64_t first, uint64_t end) {
    short_cells s;
    for (uint32_t row = 0; !b->task->offsets && row < b->task->length; row++)
        s.tile.offset[row] = sr_position_offset(b->task, row);
    for (s.tile.first = first; s.tile.first < end; s.tile.first += s.tile.lanes) {
        s.tile.lanes = (uint32_t)sr_min(TILE_WIDTH, end - s.tile.first);
        s.unsettled = 0;
        if (!write_short_cells(b, &s))
            break;
        for (; s.unsettled; s.unsettled &= s.unsettled - 1)
            reduce_as_cell(b, &s.tile, (uint32_t)__builtin_ctz(s.unsettled));
    }
    return s.tile.first;
}

#endif
