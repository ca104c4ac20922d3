/* Double-double arithmetic that carries a bound on its own error. The bound is made of the residues that really
 * arose, so it stays 0 while all steps are exact, and exact ties and zeros are settled here too. */
#ifndef SR_EXACT_BALL_H
#define SR_EXACT_BALL_H

#include "exact/round.h"

/* The true value is within `radius` of high + low, but for the radius' own few roundings: sr_ball_round doubles it. */
typedef struct {
    double high, low, radius;
} sr_ball;

SR_INLINE sr_ball sr_ball_of(sr_expansion sum) {
    sr_ball ball = {0, 0, 0};
    if (sum.term[2] == 0) {
        ball.high = sr_two_sum(sum.term[0], sum.term[1], &ball.low);
        return ball;
    }
    double small, middle = sr_two_sum(sum.term[1], sum.term[2], &small);
    double high = sr_two_sum(sum.term[0], middle, &middle), low = sr_two_sum(middle, small, &small);
    ball.high = sr_two_sum(high, low, &ball.low);
    ball.radius = fabs(small);
    return ball;
}

SR_INLINE bool sr_is_moderate(double x) {
    return x == 0 || (fabs(x) > 0x1p-280 && fabs(x) < 0x1p280);
}

/* The steps below need moderate balls to start from. Every nonzero value in them is then a multiple of 2^-664 until
 * it is divided by at most 2^106, which keeps each product and remainder exact and each bound above underflow. */
SR_INLINE bool sr_ball_is_moderate(sr_ball x) {
    return sr_is_moderate(x.high) && sr_is_moderate(x.low) && sr_is_moderate(x.radius);
}

SR_INLINE void sr_ball_add_low(sr_ball *ball, double x) {
    ball->low = sr_two_sum(ball->low, x, &x);
    ball->radius += fabs(x);
}

/* Adds a product that is of the order of the ball's low part. */
SR_INLINE void sr_ball_add_low_product(sr_ball *ball, double a, double b) {
    double rest;
    sr_ball_add_low(ball, sr_two_product(a, b, &rest));
    ball->radius += fabs(rest);
}

/* n * squares - sum^2 */
SR_INLINE sr_ball sr_ball_spread(double n, sr_ball squares, sr_ball sum) {
    sr_ball result = {0, 0, 0};
    double first_rest, second_rest;
    double first = sr_two_product(n, squares.high, &first_rest);
    double second = sr_two_product(-sum.high, sum.high, &second_rest);
    result.high = sr_two_sum(first, second, &result.low);
    result.radius = n * squares.radius + sum.radius * (3 * fabs(sum.high) + sum.radius) + sum.low * sum.low;
    sr_ball_add_low(&result, first_rest);
    sr_ball_add_low(&result, second_rest);
    sr_ball_add_low_product(&result, n, squares.low);
    if (sum.low != 0)
        sr_ball_add_low_product(&result, -2 * sum.high, sum.low);
    result.high = sr_two_sum(result.high, result.low, &result.low);
    return result;
}

/* x / n for a whole number n >= 1. The remainder of a rounded quotient is a double, so both fma are exact. */
SR_INLINE sr_ball sr_ball_divide(sr_ball x, double n) {
    sr_ball result;
    double rest, high = x.high / n;
    double remainder = sr_two_sum(fma(-high, n, x.high), x.low, &rest), low = remainder / n;
    double lost = x.radius + fabs(rest) + fabs(fma(-low, n, remainder));
    result.high = sr_two_sum(high, low, &result.low);
    result.radius = lost == 0 ? 0 : lost / n;
    return result;
}

/* One Newton step from the rounded root r. The step is under 2^-51 r, so its own rounding and the series' next term
 * are together under 2^-50 of it. False if the ball comes near zero without being it. */
SR_INLINE bool sr_ball_root(sr_ball *x) {
    if (x->high == 0 && x->radius == 0)
        return true;
    if (!(x->high > 8 * x->radius))
        return false;
    double rest, root = sqrt(x->high), inverse = 0.5 / root;
    double step = sr_two_sum(fma(-root, root, x->high), x->low, &rest) * inverse;
    x->radius = fabs(step) * 0x1p-50 + 2 * (x->radius + fabs(rest)) * inverse;
    x->high = root;
    x->low = step;
    return true;
}

/* Whether it is exactly 0, or well clear of 0. */
SR_INLINE bool sr_ball_has_sign(sr_ball x) {
    return x.radius == 0 || fabs(x.high) > 0x1p20 * x.radius;
}

/* The next three take balls whose low part is at most a unit in the last place of the high one, and whose results are
 * between 2^-900 and 2^900 in size, or 0. What they drop or round is then under 2^-100 of the largest value. */
SR_INLINE sr_ball sr_ball_times(sr_ball a, sr_ball b) {
    sr_ball result;
    double rest, product = sr_two_product(a.high, b.high, &rest), cross = a.high * b.low + a.low * b.high;
    result.high = sr_two_sum(product, rest + cross, &result.low);
    result.radius = fabs(a.high) * b.radius + a.radius * (fabs(b.high) + b.radius) +
                    (a.low == 0 && b.low == 0 ? 0 : fabs(product) * 0x1p-100);
    return result;
}

SR_INLINE sr_ball sr_ball_minus(sr_ball a, sr_ball b) {
    sr_ball result = {0, 0, a.radius + b.radius};
    result.high = sr_two_sum(a.high, -b.high, &result.low);
    sr_ball_add_low(&result, a.low);
    sr_ball_add_low(&result, -b.low);
    result.high = sr_two_sum(result.high, result.low, &result.low);
    return result;
}

/* For a divisor that is well above 0. */
SR_INLINE sr_ball sr_ball_over(sr_ball a, sr_ball b) {
    sr_ball result;
    double high = a.high / b.high, remainder = fma(-high, b.high, a.high);
    bool exact = remainder == 0 && a.low == 0 && b.low == 0;
    result.high = sr_two_sum(high, (remainder + a.low - high * b.low) / b.high, &result.low);
    result.radius = 2 * (a.radius + fabs(high) * b.radius) / b.high + (exact ? 0 : fabs(high) * 0x1p-100);
    return result;
}

/* True if the whole ball rounds to the same bits. The slack also covers the rounding of low +- slack. */
SR_INLINE bool sr_ball_round(sr_ball x, sr_dtype format, uint64_t *bits) {
    double slack = x.radius == 0 ? 0 : 2 * x.radius + fabs(x.low) * 0x1p-51;
    *bits = sr_round_pair(x.high, x.low + slack, format);
    return slack == 0 || *bits == sr_round_pair(x.high, x.low - slack, format);
}

#endif
