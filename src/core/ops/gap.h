/* How far apart two finite numbers are, exactly. */
#ifndef SR_CORE_OPS_GAP_H
#define SR_CORE_OPS_GAP_H

#include "core/ops/big_integer.h"

/* |x - y| in three terms, each the nearest double to what those before it leave, so gaps order as their terms do. Only
 * a 64-bit integer beside a float needs the third. If the first would overflow, half of it is held. */
typedef struct {
    double high, low, tail;
    bool halved;
} sr_gap;

/* a + b = result + *rest, with no overflow on the way (Dekker). */
SR_INLINE double sr_ordered_sum(double a, double b, double *rest) {
    double sum = a + b;
    *rest = fabs(a) < fabs(b) ? a - (sum - b) : b - (sum - a);
    return sum;
}

/* Low parts are small whole numbers, so their difference is exact. The rounded sum of three is Boldo and Melquiond's.
 * It differs from `first` only if `second` is about half a unit of that, so what is left of both is a double. */
SR_INLINE sr_gap sr_difference_of_longs(sr_number x, sr_number y) {
    sr_gap gap = {0, 0, 0, false};
    double third, second, first = sr_ordered_sum(-y.high, x.low - y.low, &third);
    first = sr_ordered_sum(x.high, first, &second);
    gap.high = first + sr_odd_sum(second, third);
    second = sr_two_sum(second, third, &third);
    gap.low = sr_two_sum((first - gap.high) + second, third, &gap.tail);
    return gap;
}

SR_INLINE sr_gap sr_gap_of(sr_number x, sr_number y) {
    sr_gap gap = {0, 0, 0, !sr_is_finite(x.high - y.high)};
    if (SR_RARELY(gap.halved)) {
        gap.high = sr_ordered_sum(x.high / 2, -y.high / 2, &gap.low);
        gap.low *= 2;
    } else if (SR_RARELY(x.low != 0 || y.low != 0)) {
        gap = sr_difference_of_longs(x, y);
    } else {
        gap.high = sr_ordered_sum(x.high, -y.high, &gap.low);
    }
    double sign = gap.high < 0 ? -1 : 1;
    gap.high = fabs(gap.high);
    gap.low = sign * gap.low + 0.0; /* never -0 */
    gap.tail = sign * gap.tail + 0.0;
    return gap;
}

/* A gap's rank is the bits of its first term, with one binade more than a double has, lowered to leave room above. */
#define SR_RANK_NO_GAP (-((int64_t)1 << 62))
#define SR_RANK_INFINITE_GAP (INT64_MAX - 1)

SR_INLINE int64_t sr_gap_rank(sr_gap gap) {
    return SR_RANK_NO_GAP + (int64_t)sr_bits(gap.high) + ((int64_t)gap.halved << 52);
}

SR_INLINE sr_gap sr_gap_of_rank(int64_t rank, double low, double tail) {
    uint64_t bits = (uint64_t)(rank - SR_RANK_NO_GAP);
    bool halved = bits >> 52 == 0x7ff;
    sr_gap gap = {sr_double(bits - ((uint64_t)halved << 52)), low, tail, halved};
    return gap;
}

/* Adds a * b, for any finite a and b, to a big integer with the digits of a sum of products. */
SR_COLD void sr_big_add_doubles(sr_big *big, double a, double b) {
    int scale;
    double part[2];
    part[0] = sr_whole_product(a, b, &part[1], &scale);
    SR_ROLLED
    for (int k = 0; k < 2; k++)
        if (part[k] != 0)
            sr_big_add_double(big, part[k], scale);
}

SR_COLD bool sr_is_close_exactly(sr_gap gap, sr_number size, double atol, double rtol) {
    int32_t room[SR_PRODUCT_DIGITS];
    sr_big slack = {room, 0, 0, SR_PRODUCT_POINT, false};
    sr_big_add_doubles(&slack, atol, 1);
    sr_big_add_doubles(&slack, rtol, size.high);
    sr_big_add_doubles(&slack, rtol, size.low);
    sr_big_add_doubles(&slack, gap.high, gap.halved ? -2 : -1);
    sr_big_add_doubles(&slack, gap.low, -1);
    sr_big_add_doubles(&slack, gap.tail, -1);
    sr_big_normalize(&slack);
    return !slack.negative;
}

/* A rounded gap and a rounded tolerance decide if they are apart by this share of either, and by SR_LEAST_MARGIN, which
 * covers underflow. */
#define SR_MARGIN 0x1p-50
#define SR_LEAST_MARGIN 0x1p-1020

/* Whether gap <= atol + rtol * size. Either tolerance may be infinite, but no share of 0 is more than 0. */
SR_INLINE bool sr_is_close(sr_gap gap, sr_number size, double atol, double rtol) {
    if (rtol == 0 || size.high == 0)
        return gap.halved ? !sr_is_finite(atol) : gap.high < atol || (gap.high == atol && gap.low <= 0);
    if (gap.high == 0 || !sr_is_finite(atol) || !sr_is_finite(rtol))
        return true;
    double bound = atol + rtol * size.high;
    if (!gap.halved && fabs(gap.high - bound) > bound * SR_MARGIN + SR_LEAST_MARGIN)
        return gap.high < bound;
    return sr_is_close_exactly(gap, size, atol, rtol);
}

#endif
