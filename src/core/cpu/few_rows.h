/* Sums and means down a few long rows of narrow numbers, as in the average of models. One double mostly holds such a
 * sum exactly, and then no interval is needed.
 *
 * The mean s / n is rounded to a double first. That cannot make a tie t of a narrower format: t * n is a double, so any
 * other s is an ulp or more from it, which is over 2^-53 of it; and half an ulp of t is at most 2^-53 of t. */
#ifndef SR_CORE_CPU_FEW_ROWS_H
#define SR_CORE_CPU_FEW_ROWS_H

#include "core/cpu/dense.h"
#include "core/cpu/lane_cells.h"
#include "core/cpu/workspace.h"

/* More rows are seldom exact in f32, and gain little, since their cells' finishing costs less than their elements. */
enum { MOST_FEW_ROWS = 16 };

/* Extremes are for short_peaks.h, and sums of 8-byte elements for few_longs.h. */
SR_INLINE bool suits_few_rows(sr_dtype dtype, const sr_task *task, sr_finish op) {
    const uint32_t size = sr_dtype_size(dtype);
    if (op.kind == SR_OF_EXTREME)
        return sr_is_integer(dtype) ? op.type == SR_I192 : size > 1 && (op.type == SR_F64 || op.type == SR_F32);
    return op.kind == SR_OF_SUM && op.source == SR_SUM && !(op.steps & ~SR_DIVIDE) && task->length <= MOST_FEW_ROWS &&
           (size == 8 ? op.type == SR_F64 || op.type == SR_I192 : op.type != SR_I192 && task->columns > 1);
}

SR_INLINE bool has_few_rows(const sr_spec *spec, const sr_task *task) {
    for (uint32_t k = 0; k < spec->ops; k++)
        if (!suits_few_rows(spec->dtype, task, spec->finish[k]))
            return false;
    return isnan(spec->missing.high) && !task->offsets && !task->order && !task->reduced_rank;
}

SR_INLINE void load_row(const workspace *b, tile *t, uint32_t groups, uint64_t first, uint64_t position) {
    const uint64_t size = sr_dtype_size(b->launch->spec.dtype);
    const char *from = (const char *)b->task->x + (first + position * b->task->columns) * size;
    lookahead ahead = {(uintptr_t)from + size * TILE_ROWS * TILE_WIDTH, size * TILE_WIDTH};
    tile_load(t, b->launch->spec.dtype, from, TILE_WIDTH, groups, &ahead);
}

/* True if the exponents show that every sum is exact. */
SR_INLINE bool add_few_rows(workspace *b, tile *sums, uint32_t groups, uint64_t first) {
    load_row(b, sums, groups, first, 0);
    int top = sums->range.top, unit = sums->range.unit;
    for (uint64_t position = 1; position < b->task->length; position++) {
        load_row(b, &b->x, groups, first, position);
        top = larger_int(top, b->x.range.top);
        unit = smaller_int(unit, b->x.range.unit);
        for (uint32_t group = 0; group < groups; group++) {
            SR_UNROLL
            for (int i = 0; i < ACROSS; i++)
                sums->row[group].part[i] += b->x.row[group].part[i];
        }
    }
    return top != NOT_FINITE && top + sr_bit_length(b->task->length - 1) - unit <= 53;
}

/* Adds them again, and gives a bit for each group in which a sum is not exact, or not finite. */
SR_INLINE uint64_t find_inexact_sums(workspace *b, tile *sums, uint32_t groups, uint64_t first) {
    uint64_t inexact = 0;
    memset(sums->row, 0, groups * sizeof *sums->row);
    for (uint64_t position = 0; position < b->task->length; position++) {
        load_row(b, &b->x, groups, first, position);
        for (uint32_t group = 0; group < groups; group++) {
            mask lost = {0};
            SR_UNROLL
            for (int i = 0; i < ACROSS; i++) {
                vector rest;
                sums->row[group].part[i] = two_sum(sums->row[group].part[i], b->x.row[group].part[i], &rest);
                lost |= rest != 0;
            }
            inexact |= (uint64_t)any(lost) << group;
        }
    }
    return inexact;
}

/* Adding 0 makes an exact zero positive. */
SR_INLINE void write_quotients(char *to, const tile *sums, double divisor, sr_dtype type) {
    const size_t row_bytes = (size_t)TILE_WIDTH * sr_dtype_size(type);
    for (uint32_t row = 0; row < sums->rows; row++) {
        tile_row quotients;
        rounded_row rounded;
        SR_UNROLL
        for (int i = 0; i < ACROSS; i++)
            quotients.part[i] = (sums->row[row].part[i] + 0.0) / divisor;
        round_row(&rounded, &quotients, type);
        memcpy(to + row * row_bytes, &rounded, row_bytes);
    }
}

SR_INLINE void sum_few_rows(workspace *b, sr_short_groups *cells, uint64_t start) {
    const sr_spec *spec = cells->spec;
    tile sums;
    if (!add_few_rows(b, &sums, cells->groups, start))
        cells->wrong |= find_inexact_sums(b, &sums, cells->groups, start);
    for (uint32_t k = 0; k < spec->ops; k++) {
        const sr_finish op = spec->finish[k];
        SR_UNROLL
        for (sr_dtype constant = SR_F64; constant <= SR_BF16; constant++)
            if (op.kind == SR_OF_SUM && op.type == constant)
                write_quotients(results_of_op(cells, k), &sums, op.steps ? (double)b->task->length : 1, constant);
    }
}

/* Reduces up to a tile of cells from `first` on, in groups of TILE_WIDTH, and gives how many groups. Those with a bit
 * in *wrong must be written over. */
SR_COLD uint32_t reduce_few_rows(workspace *b, uint64_t first, uint64_t end, uint64_t *wrong) {
    const sr_spec *spec = &b->launch->spec;
    const sr_task *task = b->task;
    const uint64_t outer = sr_divide(first, task->columns), column = first - outer * task->columns;
    const uint64_t count = sr_min(end - first, task->columns > 1 ? task->columns - column : UINT64_MAX);
    const uint64_t start = sr_outer_offset(task, outer) + column, size = sr_dtype_size(spec->dtype);
    sr_short_groups cells = {spec, task, (const char *)task->x + start * size, first,
                             .groups = (uint32_t)sr_min(TILE_ROWS, count / TILE_WIDTH)};
    if (cells.groups && spec->accumulators & SR_ACC_EXTREMES)
        DENSE(sr_find_short_peaks)(&cells);
    if (cells.groups && spec->accumulators & SR_ACC_SUM) {
        if (size == 8)
            DENSE(sr_sum_few_longs)(&cells);
        else
            sum_few_rows(b, &cells, start);
    }
    *wrong = cells.wrong;
    return cells.groups;
}

#endif
