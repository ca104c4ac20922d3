/* An interval in each lane: see core/exact/interval_arithmetic.h. What a step cannot vouch for gets an infinite radius,
 * and a result that is undefined is a NaN with no radius. */
#ifndef SR_CORE_CPU_LANE_INTERVALS_H
#define SR_CORE_CPU_LANE_INTERVALS_H

#include "core/cpu/tile.h"

typedef struct {
    vector high, low, radius;
} intervals;

typedef struct {
    intervals part[ACROSS];
} tile_intervals;

#include "core/cpu/interval_of_vectors.h"

#include "core/exact/interval_arithmetic.h"

#include "core/exact/interval_end.h"

SR_INLINE intervals vouched_for(intervals x, mask sure) {
    x.radius = pick_doubles(sure, x.radius, splat(SR_INFINITY));
    return x;
}

SR_INLINE intervals undefined_at(intervals x, mask where) {
    return intervals_pick(where, intervals_exact(splat(NAN)), x);
}

/* The low part may outgrow the high one, until the interval is normalized. */
SR_INLINE void add_to_intervals(intervals *to, vector x) {
    to->high = two_sum(to->high, x, &x);
    intervals_add_low(to, x);
}

SR_INLINE intervals intervals_of_sum(vector a, vector b) {
    return intervals_normalized((intervals){a, b, splat(0)});
}

/* a + b as a double that rounds to `format` as the sum does: see sr_round_pair. */
SR_INLINE vector sum_for(sr_dtype format, vector a, vector b) {
    if (format == SR_F64)
        return a + b;
    vector rest, sum = two_sum(a, b, &rest);
    ulongs towards_zero = (ulongs)sum - (((ulongs)sum ^ (ulongs)rest) >> 63);
    return pick_doubles(size_of(rest) > 0, (vector)(towards_zero | 1), sum);
}

/* One end of each interval. `side` is 1 or -1. A low part of -0 keeps a zero's sign. */
SR_INLINE vector end_of_intervals(intervals x, double side, sr_dtype format) {
    return sum_for(format, x.high, pick_doubles(x.radius == 0, x.low, x.low + side * intervals_slack(x)));
}

#endif
