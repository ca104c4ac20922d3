/* The balls of exact/ball.h, one in each lane and with no branches. The bounds are argued there. What a step cannot
 * vouch for gets an infinite radius, and a result that is undefined is a NaN with no radius. */
#ifndef SR_BACKEND_CPU_LANE_BALLS_H
#define SR_BACKEND_CPU_LANE_BALLS_H

#include "backend/cpu/tile.h"

typedef struct {
    vector high, low, radius;
} balls;

typedef struct {
    balls part[ACROSS];
} tile_balls;

SR_INLINE balls exact_balls(vector x) {
    return (balls){x, splat(0), splat(0)};
}

SR_INLINE balls pick_balls(mask where, balls yes, balls no) {
    return (balls){pick_doubles(where, yes.high, no.high), pick_doubles(where, yes.low, no.low),
                   pick_doubles(where, yes.radius, no.radius)};
}

SR_INLINE balls vouched_for(balls x, mask sure) {
    x.radius = pick_doubles(sure, x.radius, splat(SR_INFINITY));
    return x;
}

SR_INLINE balls undefined_at(balls x, mask where) {
    return pick_balls(where, exact_balls(splat(NAN)), x);
}

SR_INLINE mask is_moderate(vector x) {
    return ((size_of(x) > 0x1p-280) & (size_of(x) < 0x1p280)) | (x == 0);
}

SR_INLINE mask are_moderate(balls x) {
    return is_moderate(x.high) & is_moderate(x.low) & is_moderate(x.radius);
}

SR_INLINE mask have_signs(balls x) {
    return (x.radius == 0) | (size_of(x.high) > 0x1p20 * x.radius);
}

SR_INLINE void add_low(balls *to, vector x) {
    to->low = two_sum(to->low, x, &x);
    to->radius += size_of(x);
}

SR_INLINE void add_low_product(balls *to, vector a, vector b) {
    vector product = a * b;
    add_low(to, product);
    to->radius += size_of(multiply_subtract(a, b, product));
}

/* The low part may outgrow the high one, until `normalized` puts that right. */
SR_INLINE void add_to_balls(balls *to, vector x) {
    to->high = two_sum(to->high, x, &x);
    add_low(to, x);
}

SR_INLINE balls normalized(balls x) {
    x.high = two_sum(x.high, x.low, &x.low);
    return x;
}

SR_INLINE balls balls_of_sum(vector a, vector b) {
    return normalized((balls){a, b, splat(0)});
}

/* For moderate balls. */
SR_INLINE balls balls_times(balls a, balls b) {
    balls result = {.high = a.high * b.high};
    result.low = multiply_subtract(a.high, b.high, result.high);
    result.radius = size_of(a.high) * b.radius + a.radius * (size_of(b.high) + b.radius) + size_of(a.low * b.low);
    add_low_product(&result, a.high, b.low);
    add_low_product(&result, a.low, b.high);
    return normalized(result);
}

SR_INLINE balls balls_minus(balls a, balls b) {
    balls result = {.radius = a.radius + b.radius};
    result.high = two_sum(a.high, -b.high, &result.low);
    add_low(&result, a.low);
    add_low(&result, -b.low);
    return normalized(result);
}

/* Where b is one double, this is sr_ball_divide, so a quotient that is a tie stays exact. Otherwise a must be moderate,
 * and b well above 0 and at most a product of two moderate balls. */
SR_INLINE balls balls_over(balls a, balls b) {
    vector rest, high = a.high / b.high;
    vector remainder = two_sum(-multiply_subtract(high, b.high, a.high), a.low, &rest);
    remainder = -multiply_subtract(high, b.low, remainder);
    vector low = remainder / b.high;
    vector of_divisor = size_of(high) * b.radius + size_of(a.high) * 0x1p-100;
    vector lost = a.radius + size_of(rest) + size_of(multiply_subtract(low, b.high, remainder)) +
                  pick_doubles((b.low != 0) | (b.radius != 0), of_divisor, splat(0));
    return normalized((balls){high, low, lost / b.high});
}

SR_INLINE balls balls_root(balls x) {
    vector rest, root = square_root(x.high), inverse = 0.5 / root;
    vector step = two_sum(-multiply_subtract(root, root, x.high), x.low, &rest) * inverse;
    balls result = {root, step, size_of(step) * 0x1p-50 + 2 * (x.radius + size_of(rest)) * inverse};
    return pick_balls((x.high == 0) & (x.radius == 0), x, vouched_for(result, x.high > 8 * x.radius));
}

/* a + b as a double that rounds to `format` as the sum does: see sr_round_pair. */
SR_INLINE vector sum_for(sr_dtype format, vector a, vector b) {
    if (format == SR_F64)
        return a + b;
    vector rest, sum = two_sum(a, b, &rest);
    ulongs towards_zero = (ulongs)sum - (((ulongs)sum ^ (ulongs)rest) >> 63);
    return pick_doubles(size_of(rest) > 0, (vector)(towards_zero | 1), sum);
}

/* One end of each ball, as in sr_ball_round. `side` is 1 or -1. A low part of -0 keeps a zero's sign. */
SR_INLINE vector end_of_balls(balls x, double side, sr_dtype format) {
    vector slack = 2 * x.radius + size_of(x.low) * 0x1p-51;
    return sum_for(format, x.high, pick_doubles(x.radius == 0, x.low, x.low + side * slack));
}

#endif
