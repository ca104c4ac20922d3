/* Sums and means of cells of a few f64 or 64-bit integers. Two doubles, high and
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
SR_INLINE few_sums sum_few_integers(few_cells of, uint64_t offset) {
    few_sums s = {.unsure = {0}};
    for (uint64_t position = 0; position < of.length; position++) {
        const ulongs x = load_position(of, position) ^ offset;
        s.upper += x >> 32;
        s.lower += x & UINT32_MAX;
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

/* The cells from `cell` on, of those in the groups. Gives the lanes that are unsure. */
SR_INLINE mask sum_few_cells(const sr_short_groups *cells, few_cells of, uint32_t cell, double n, double inverse,
                             bool are_doubles) {
    const sr_spec *spec = cells->spec;
    const uint64_t offset = spec->dtype == SR_I64 ? (uint64_t)1 << 63 : 0;
    few_sums s = are_doubles ? sum_few_doubles(of) : sum_few_integers(of, offset);
    for (uint32_t k = 0; k < spec->ops; k++) {
        const sr_finish op = spec->finish[k];
        if (op.kind == SR_OF_SUM && op.type == SR_F64) {
            const vector result = op.steps ? mean_of_few(&s, n, inverse) : s.high;
            memcpy((double *)results_of_op(cells, k) + cell, &result, sizeof result);
        } else if (op.kind == SR_OF_SUM && !are_doubles) {
            sr_i192 *to = (sr_i192 *)results_of_op(cells, k) + cell;
            SR_UNROLL
            for (int lane = 0; lane < LANES; lane++)
                to[lane] =
                    sr_i192_of(((sr_i128)s.upper[lane] << 32) + s.lower[lane] - (sr_i128)((sr_u128)of.length * offset));
        }
    }
    return s.unsure;
}

void DENSE(sr_sum_few_longs)(sr_short_groups *cells) {
    few_cells of = {(const uint64_t *)cells->x, cells->task->length, cells->task->columns};
    const uint64_t step = LANES * (of.pitch > 1 ? 1 : of.length);
    const double n = (double)of.length, inverse = 1 / n;
    for (uint32_t group = 0, cell = 0; group < cells->groups; group++) {
        mask unsure = {0};
        for (int i = 0; i < ACROSS; i++, cell += LANES, of.x += step)
            unsure |= cells->spec->dtype == SR_F64 ? sum_few_cells(cells, of, cell, n, inverse, true)
                                                   : sum_few_cells(cells, of, cell, n, inverse, false);
        cells->wrong |= (uint64_t)any(unsure) << group;
    }
}

#endif
