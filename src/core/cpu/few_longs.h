/* Sums and means of cells of a few f64 or 64-bit integers, and the extremes of such integers. Two doubles, high and
 * low, mostly hold such a sum exactly, and then no interval is needed.
 *
 * Take any q within a few ulps of high / n. Then high - q n is a double, and if u, its sum with low, is one too, the
 * mean is q + u / n. Rounding u / n first cannot make a tie: the step from q to a tie has only a few bits, so
 * few_rows.h has the proof. */
#ifndef SR_CORE_CPU_FEW_LONGS_H
#define SR_CORE_CPU_FEW_LONGS_H

#include "core/cpu/dense.h"
#include "core/cpu/tile.h"
#include "core/ops/finish.h"
#include "core/plan/line.h"

enum { LONGS_AHEAD = 1024 }; /* bytes */

/* LANES neighbouring cells. Their elements lie `pitch` apart, and so either they do or each cell's are side by side. */
typedef struct {
    const uint64_t *x;
    uint64_t length, pitch;
} few_cells;

typedef struct {
    vector high, low;
    mask unsure;
    ulongs upper, lower; /* of integers, which are made unsigned: the sums of their halves */
    mask least, most;    /* and, made signed, their extremes */
} few_sums;

SR_INLINE ulongs load_position(few_cells of, uint64_t position) {
    const uint64_t *from = of.x + position * of.pitch;
    ulongs bits = {0};
    look_ahead(&(lookahead){(uintptr_t)from + (of.pitch > 1 ? LONGS_AHEAD : PAGE + position * (LANES - 1) * 8), 0});
    if (of.pitch > 1)
        return (ulongs)load_longs(SR_F64, (const char *)from);
    SR_UNROLL
    for (uint64_t lane = 0; lane < LANES; lane++)
        bits[lane] = from[lane * of.length];
    return bits;
}

SR_INLINE few_sums sum_few_doubles(few_cells of) {
    vector high = (vector)load_position(of, 0), low = splat(0), rest;
    mask lost = {0};
    for (uint64_t position = 1; position < of.length; position++) {
        high = two_sum(high, (vector)load_position(of, position), &rest);
        low = two_sum(low, rest, &rest);
        lost |= (mask)rest;
    }
    high = two_sum(high, low, &low);
    const mask is_moderate = (high == 0) | ((size_of(high) > 0x1p-800) & (size_of(high) < 0x1p1000));
    return (few_sums){high, low, .unsure = (lost & INT64_MAX) | ~is_moderate};
}

SR_INLINE vector from_unsigned(ulongs under_2_52) {
    return (vector)(under_2_52 | sr_bits(0x1p52)) - 0x1p52;
}

/* `offset` is 2^63 for signed integers, and else 0. */
SR_INLINE few_sums sum_few_integers(few_cells of, uint64_t offset, bool with_extremes) {
    few_sums s = {.least = (mask){0} + INT64_MAX, .most = (mask){0} + INT64_MIN};
    for (uint64_t position = 0; position < of.length; position++) {
        const ulongs x = load_position(of, position) ^ offset;
        const mask key = (mask)x ^ INT64_MIN;
        s.upper += x >> 32;
        s.lower += x & UINT32_MAX;
        if (with_extremes) {
            s.least = pick_counts(key < s.least, key, s.least);
            s.most = pick_counts(key > s.most, key, s.most);
        }
    }
    s.high = two_sum((from_unsigned(s.upper) - (double)(int64_t)(of.length * (offset >> 32))) * 0x1p32,
                     from_unsigned(s.lower), &s.low);
    return s;
}

SR_INLINE vector mean_of_few(few_sums *s, double n, double inverse) {
    vector rest;
    const vector q = s->high * inverse, u = two_sum(-multiply_subtract(q, splat(n), s->high), s->low, &rest);
    s->unsure |= (mask)rest & INT64_MAX;
    return q + u / n;
}

SR_INLINE void write_few_integers(sr_i192 *to, const few_sums *s, sr_finish op, uint64_t length, uint64_t offset) {
    const mask peak = op.source == SR_MIN ? s->least : s->most;
    SR_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        to[lane] = sr_i192_of(op.kind == SR_OF_SUM ? ((sr_i128)s->upper[lane] << 32) + s->lower[lane] -
                                                         (sr_i128)((sr_u128)length * offset)
                                                   : (sr_i128)(uint64_t)(peak[lane] ^ INT64_MIN) - offset);
}

/* Gives the lanes that are unsure. */
SR_INLINE mask reduce_few_cells(const sr_spec *spec, const sr_task *task, few_cells of, uint64_t cell, double n,
                                double inverse, bool are_doubles) {
    const uint64_t offset = spec->dtype == SR_I64 ? (uint64_t)1 << 63 : 0;
    few_sums s = are_doubles ? sum_few_doubles(of) : sum_few_integers(of, offset, spec->accumulators & SR_ACC_EXTREMES);
    for (uint32_t k = 0; k < spec->ops; k++) {
        const sr_finish op = spec->finish[k];
        void *column = task->results + spec->before[k] * task->capacity;
        if (!are_doubles && op.type == SR_I192) {
            write_few_integers((sr_i192 *)column + cell, &s, op, of.length, offset);
        } else {
            const vector result = op.steps ? mean_of_few(&s, n, inverse) : s.high;
            memcpy((double *)column + cell, &result, sizeof result);
        }
    }
    return s.unsure;
}

uint32_t DENSE(sr_reduce_few_longs)(const sr_spec *spec, const sr_task *task, uint64_t first, uint64_t end,
                                    uint64_t *wrong) {
    const uint64_t outer = sr_divide(first, task->columns), column = first - outer * task->columns;
    const uint64_t cells = sr_min(end - first, task->columns > 1 ? task->columns - column : UINT64_MAX);
    const uint32_t groups = (uint32_t)sr_min(TILE_ROWS, cells / TILE_WIDTH);
    const uint64_t step = LANES * (task->columns > 1 ? 1 : task->length);
    const double n = (double)task->length, inverse = 1 / n;
    few_cells of = {(const uint64_t *)task->x + outer * task->length * task->columns + column, task->length,
                    task->columns};
    *wrong = 0;
    for (uint32_t group = 0; group < groups; group++) {
        mask unsure = {0};
        for (int i = 0; i < ACROSS; i++, first += LANES, of.x += step)
            unsure |= spec->dtype == SR_F64 ? reduce_few_cells(spec, task, of, first, n, inverse, true)
                                            : reduce_few_cells(spec, task, of, first, n, inverse, false);
        *wrong |= (uint64_t)any(unsure) << group;
    }
    return groups;
}

#endif
