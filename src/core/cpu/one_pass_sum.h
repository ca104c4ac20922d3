/* Plain sums of f32 and f64 in one pass, with no tile. The levels are chosen for the range of the tile before, and
 * stand only if the range that this pass finds allows them. lane_sums.h has the bounds. */
#ifndef SR_CORE_CPU_ONE_PASS_SUM_H
#define SR_CORE_CPU_ONE_PASS_SUM_H

#include "core/cpu/lane_sums.h"

/* Below it, a bias might not be a normal number. */
enum { LEAST_TOP = -900 };

/* Whether one level of f32 holds a range, or two of f64 that are biased for `top`. */
SR_INLINE bool holds_directly(sr_dtype dtype, int top, range r, int k) {
    if (dtype == SR_F32)
        return r.top != NOT_FINITE && r.top + k - r.unit <= 53;
    return r.top <= top && top >= LEAST_TOP && top <= MOST_TOP && top - (52 - k) + k - r.unit <= 53;
}

SR_INLINE range add_directly(levels *to, sr_dtype dtype, const char *from, uint64_t pitch, uint32_t rows, double bias,
                             lookahead ahead) {
    const size_t size = sr_dtype_size(dtype);
    sizes seen = {{0}, {0}};
    vector total[ACROSS], plain[ACROSS];
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        total[i] = splat(bias);
        plain[i] = splat(0);
    }
    ahead.step = CACHE_LINE;
    for (uint32_t j = 0; j < rows; j++, from += pitch * size) {
        SR_UNROLL
        for (size_t i = 0; i < ACROSS; i++) {
            const char *at = from + i * LANES * size;
            if (i * LANES * size % CACHE_LINE == 0)
                look_ahead(&ahead);
            if (dtype == SR_F32) {
                if (i % 2 == 0)
                    note_floats(&seen, load_words(dtype, at));
                plain[i] += from_floats(at);
            } else {
                vector x = load_longs(dtype, at), next = total[i] + x;
                note_doubles(&seen, x);
                plain[i] += subtract(x, next - total[i]);
                total[i] = next;
            }
        }
    }
    to->count = dtype == SR_F32 ? 1 : 2;
    SR_UNROLL
    for (int i = 0; i < ACROSS; i++) {
        to->level[0].part[i] = total[i] - bias;
        to->level[to->count - 1].part[i] = plain[i];
    }
    return range_of(seen, dtype, precision_of(dtype), false);
}

/* False if the levels mean nothing. `expected` is the range of the tile before, and becomes that of this one. */
SR_COLD bool sum_directly(levels *to, sr_dtype dtype, const void *from, uint64_t pitch, uint32_t rows, int k,
                          range *expected, lookahead ahead) {
    int top = expected->top + 1;
    if (!holds_directly(dtype, top, *expected, k))
        return false;
    *expected = dtype == SR_F32 ? add_directly(to, SR_F32, from, pitch, rows, 0, ahead)
                                : add_directly(to, SR_F64, from, pitch, rows, 3 * power_of_two(top + k), ahead);
    return holds_directly(dtype, top, *expected, k);
}

#endif
