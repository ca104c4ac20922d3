/* Interval arithmetic: double-double numbers that carry a bound on their own error. The true value is within `radius`
 * of high + low, but for the radius' own few roundings, for which `slack` doubles it. The bound is made of the residues
 * that really arose, so it stays 0 while all steps are exact, and exact ties and zeros are settled here too.
 *
 * This file is a template, so that each bound has one proof. core/exact/interval.h includes it for doubles, and
 * cpu/lane_intervals.h for vectors of them, with these defined:
 *
 *   INTERVAL, INTERVAL_OP(name)        the type, with members high, low and radius; the name of a function
 *   REAL, TRUTH                a double or a vector; what comparing two gives, which & and | combine
 *   EVERY(x), PICK(t, a, b)    x in each lane; a where t holds, and else b
 *   ANY(t), ALWAYS             whether t holds in some lane; the TRUTH that holds in all
 *   ABS, SQRT, TWO_SUM         as fabs, sqrt and sr_two_sum
 *   MULTIPLY_SUBTRACT(a, b, c) a b - c, rounded once */

SR_INLINE INTERVAL INTERVAL_OP(exact)(REAL x) {
    INTERVAL interval = {x, EVERY(0), EVERY(0)};
    return interval;
}

SR_INLINE INTERVAL INTERVAL_OP(pick)(TRUTH where, INTERVAL yes, INTERVAL no) {
    INTERVAL interval = {PICK(where, yes.high, no.high), PICK(where, yes.low, no.low),
                         PICK(where, yes.radius, no.radius)};
    return interval;
}

/* Leaves the low part at most half a unit in the last place of the high one. */
SR_INLINE INTERVAL INTERVAL_OP(normalized)(INTERVAL x) {
    x.high = TWO_SUM(x.high, x.low, &x.low);
    return x;
}

SR_INLINE INTERVAL INTERVAL_OP(negated)(INTERVAL x) {
    INTERVAL interval = {-x.high, -x.low, x.radius};
    return interval;
}

SR_INLINE TRUTH INTERVAL_OP(part_is_moderate)(REAL x) {
    return (x == 0) | ((ABS(x) > 0x1p-280) & (ABS(x) < 0x1p280));
}

/* The steps below need moderate intervals to start from. Every nonzero value in them is then a multiple of 2^-664 until
 * it is divided by at most 2^106, which keeps each product and remainder exact and each bound above underflow. */
SR_INLINE TRUTH INTERVAL_OP(is_moderate)(INTERVAL x) {
    return INTERVAL_OP(part_is_moderate)(x.high) & INTERVAL_OP(part_is_moderate)(x.low) &
           INTERVAL_OP(part_is_moderate)(x.radius);
}

/* Whether it is exact, or well clear of 0. */
SR_INLINE TRUTH INTERVAL_OP(has_sign)(INTERVAL x) {
    return (x.radius == 0) | (ABS(x.high) > 0x1p20 * x.radius);
}

SR_INLINE void INTERVAL_OP(add_low)(INTERVAL *interval, REAL x) {
    interval->low = TWO_SUM(interval->low, x, &x);
    interval->radius += ABS(x);
}

/* Adds a product that is of the order of the interval's low part. */
SR_INLINE void INTERVAL_OP(add_low_product)(INTERVAL *interval, REAL a, REAL b) {
    REAL product = a * b;
    INTERVAL_OP(add_low)(interval, product);
    interval->radius += ABS(MULTIPLY_SUBTRACT(a, b, product));
}

SR_INLINE INTERVAL INTERVAL_OP(minus)(INTERVAL a, INTERVAL b) {
    INTERVAL result = {EVERY(0), EVERY(0), a.radius + b.radius};
    result.high = TWO_SUM(a.high, -b.high, &result.low);
    INTERVAL_OP(add_low)(&result, a.low);
    INTERVAL_OP(add_low)(&result, -b.low);
    return INTERVAL_OP(normalized)(result);
}

/* Of the four products of the parts, only that of the low ones is dropped. */
SR_INLINE INTERVAL INTERVAL_OP(times)(INTERVAL a, INTERVAL b) {
    INTERVAL result;
    result.high = a.high * b.high;
    result.low = MULTIPLY_SUBTRACT(a.high, b.high, result.high);
    result.radius = ABS(a.high) * b.radius + a.radius * (ABS(b.high) + b.radius) + ABS(a.low * b.low);
    INTERVAL_OP(add_low_product)(&result, a.high, b.low);
    INTERVAL_OP(add_low_product)(&result, a.low, b.high);
    return INTERVAL_OP(normalized)(result);
}

/* n * squares - sum^2, in half the steps that `times` and `minus` would take. */
SR_INLINE INTERVAL INTERVAL_OP(spread)(REAL n, INTERVAL squares, INTERVAL sum) {
    INTERVAL result;
    REAL first = n * squares.high, second = -sum.high * sum.high;
    result.high = TWO_SUM(first, second, &result.low);
    result.radius = n * squares.radius + sum.radius * (3 * ABS(sum.high) + sum.radius) + sum.low * sum.low;
    INTERVAL_OP(add_low)(&result, MULTIPLY_SUBTRACT(n, squares.high, first));
    INTERVAL_OP(add_low)(&result, MULTIPLY_SUBTRACT(-sum.high, sum.high, second));
    INTERVAL_OP(add_low_product)(&result, n, squares.low);
    if (ANY(sum.low != 0))
        INTERVAL_OP(add_low_product)(&result, -2 * sum.high, sum.low);
    return INTERVAL_OP(normalized)(result);
}

/* x / d, for a double d above 0. The remainder of a rounded quotient is a double, so both are found exactly, and a
 * quotient that is a tie keeps a radius of 0. */
SR_INLINE INTERVAL INTERVAL_OP(divide)(INTERVAL x, REAL d) {
    INTERVAL result;
    REAL rest, remainder;
    result.high = x.high / d;
    remainder = TWO_SUM(-MULTIPLY_SUBTRACT(result.high, d, x.high), x.low, &rest);
    result.low = remainder / d;
    REAL lost = x.radius + ABS(rest) + ABS(MULTIPLY_SUBTRACT(result.low, d, remainder));
    result.radius = PICK(lost == 0, EVERY(0), lost / d);
    return INTERVAL_OP(normalized)(result);
}

/* For a moderate a, and a b that is well above 0 and at most a product of two moderate intervals. With e = b.low /
 * b.high, which is under 2^-50 in size, a / b is q (1 - e) to within 2^-100 of it, where q = a / b.high. Working out q
 * e loses as much again. */
SR_INLINE INTERVAL INTERVAL_OP(over)(INTERVAL a, INTERVAL b) {
    INTERVAL q = INTERVAL_OP(divide)(a, b.high);
    REAL inverse = 1 / b.high;
    INTERVAL_OP(add_low)(&q, -q.high * (b.low * inverse));
    q.radius += ABS(q.high) * (b.radius * inverse + PICK(b.low != 0, EVERY(0x1p-98), EVERY(0)));
    return INTERVAL_OP(normalized)(q);
}

/* One Newton step from the rounded root r. The step is under 2^-51 r, so its own rounding and the series' next term
 * are together under 2^-50 of it. False where the interval comes near zero without being it. */
SR_INLINE TRUTH INTERVAL_OP(root)(INTERVAL *x) {
    TRUTH is_zero = (x->high == 0) & (x->radius == 0), is_clear = x->high > 8 * x->radius;
    if (ANY(is_clear)) {
        REAL rest, root = SQRT(x->high), inverse = 0.5 / root;
        REAL step = TWO_SUM(-MULTIPLY_SUBTRACT(root, root, x->high), x->low, &rest) * inverse;
        INTERVAL result = {root, step, ABS(step) * 0x1p-50 + 2 * (x->radius + ABS(rest)) * inverse};
        *x = INTERVAL_OP(pick)(is_clear, result, *x);
    }
    return is_zero | is_clear;
}

/* The true value lies between high + (low - slack) and high + (low + slack), even as those inner sums are rounded. */
SR_INLINE REAL INTERVAL_OP(slack)(INTERVAL x) {
    return PICK(x.radius == 0, EVERY(0), 2 * x.radius + ABS(x.low) * 0x1p-51);
}
