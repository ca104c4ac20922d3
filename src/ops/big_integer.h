/* Finishing in big integers: slow, and right for every cell. */
#ifndef SR_OPS_BIG_INTEGER_H
#define SR_OPS_BIG_INTEGER_H

#include "exact/round.h"
#include "ops/superaccumulator.h"

/* The value is the sum of digit[i] * 2^(26 (i - point)) over low <= i < high, with the sign apart. Digits outside
 * that range are 0 and are never read. */
typedef struct {
    int32_t *digit;
    int low, high, point;
    bool negative;
} sr_big;

/* 11 digits have 261 bits or more. Dividing by two counts leaves 135, and their root 67: more than rounding needs. */
enum { SR_LEADING_DIGITS = 11 };

/* The leading digits of a size, the lowest of weight 2^exponent; `inexact` if anything was cut below them. */
typedef struct {
    uint32_t digit[SR_LEADING_DIGITS];
    int exponent;
    bool inexact;
} sr_leading;

SR_INLINE int32_t sr_big_digit(const sr_big *big, int i) {
    return i >= big->low && i < big->high ? big->digit[i] : 0;
}

/* Widens the range to hold digits low to high - 1. */
SR_COLD void sr_big_cover(sr_big *big, int low, int high) {
    if (big->low == big->high)
        big->low = big->high = low;
    SR_ROLLED
    while (big->low > low)
        big->digit[--big->low] = 0;
    SR_ROLLED
    while (big->high < high)
        big->digit[big->high++] = 0;
}

/* Turns digits of either sign, under 2^30 in size, into a sign and digits in [0, 2^26) with no zeros at the ends. */
SR_COLD void sr_big_normalize(sr_big *big) {
    for (;;) {
        int32_t carry = 0;
        SR_ROLLED
        for (int i = big->low; i < big->high; i++) {
            carry += big->digit[i];
            big->digit[i] = carry & SR_DIGIT_MASK;
            carry >>= SR_DIGIT_BITS;
        }
        if (carry >= 0) {
            if (carry)
                big->digit[big->high++] = carry;
            break;
        }
        big->digit[big->high - 1] += carry * (1 << SR_DIGIT_BITS);
        SR_ROLLED
        for (int i = big->low; i < big->high; i++)
            big->digit[i] = -big->digit[i];
        big->negative = !big->negative;
    }
    while (big->high > big->low && big->digit[big->high - 1] == 0)
        big->high--;
    while (big->low < big->high && big->digit[big->low] == 0)
        big->low++;
}

/* The exact value of a cell's sum. `superacc` may be NULL; `room` has sr_superacc_digits(sum) digits. */
SR_COLD void sr_big_of(sr_big *big, int32_t *room, int sum, const sr_expansion *terms, const uint64_t *superacc) {
    big->digit = room;
    big->low = big->high = 0;
    big->point = sr_superacc_point(sum);
    big->negative = false;
    int64_t carry = 0, group[SR_WORD_GROUP];
    SR_ROLLED
    for (int first = 0; superacc && first < sr_superacc_digits(sum); first += SR_WORD_GROUP) {
        if (!sr_superacc_load_group(superacc + first, group) && carry == 0)
            continue;
        sr_big_cover(big, first, first + SR_WORD_GROUP);
        SR_UNROLL
        for (int i = 0; i < SR_WORD_GROUP; i++) {
            carry += group[i];
            room[first + i] = sr_take_digit(&carry);
        }
    }
    SR_ROLLED
    for (int t = 0; t < SR_TERMS; t++) {
        if (terms->term[t] == 0)
            continue;
        int32_t digit[3];
        int place = sr_digits_of(terms->term[t], 0, big->point, digit);
        sr_big_cover(big, place, place + 3);
        SR_UNROLL
        for (int i = 0; i < 3; i++)
            room[place + i] += digit[i];
    }
    sr_big_normalize(big);
}

/* squares = n * squares - sum^2. Both products are under 2^2174, which the digits hold, and the difference is never
 * negative. A column of the square is under 85 * 2^52. */
SR_COLD void sr_big_spread(sr_big *squares, uint64_t n, const sr_big *sum) {
    if (sum->low < sum->high)
        sr_big_cover(squares, 2 * sum->low, 2 * sum->high - 1);
    sr_i128 carry = 0;
    int i = squares->low;
    SR_ROLLED
    for (; i < squares->high || (carry > 0 && i < SR_PRODUCT_DIGITS); i++) {
        int64_t column = 0;
        SR_ROLLED
        for (int j = i - sum->high < sum->low ? sum->low : i - sum->high + 1; j < sum->high && i - j >= sum->low; j++)
            column += (int64_t)sum->digit[j] * sum->digit[i - j];
        carry += (sr_i128)n * sr_big_digit(squares, i) - column;
        squares->digit[i] = (int32_t)(carry & SR_DIGIT_MASK);
        carry >>= SR_DIGIT_BITS;
    }
    squares->high = i;
    sr_big_normalize(squares);
}

SR_INLINE void sr_big_leading(const sr_big *big, sr_leading *leading) {
    int first = big->high - SR_LEADING_DIGITS;
    SR_ROLLED
    for (int i = 0; i < SR_LEADING_DIGITS; i++)
        leading->digit[i] = (uint32_t)sr_big_digit(big, first + i);
    leading->exponent = (first - big->point) * SR_DIGIT_BITS;
    leading->inexact = big->low < first;
}

/* Cutting and dividing are both floors, and a floor of a floor is the floor of the whole quotient. */
SR_COLD void sr_leading_divide(sr_leading *x, uint64_t divisor) {
    uint64_t remainder = 0;
    SR_ROLLED
    for (int i = SR_LEADING_DIGITS - 1; i >= 0; i--) {
        /* The estimate is under 2^26 with a relative error under 2^-50, so it is off by at most one. */
        sr_i128 rest = (sr_i128)remainder << SR_DIGIT_BITS | x->digit[i];
        uint32_t digit = (uint32_t)(((double)remainder * (1 << SR_DIGIT_BITS) + x->digit[i]) / (double)divisor);
        rest -= (sr_i128)digit * divisor;
        int error = rest < 0 ? -1 : rest >= divisor;
        x->digit[i] = digit + (uint32_t)error;
        remainder = (uint64_t)(rest - (sr_i128)error * divisor);
    }
    x->inexact |= remainder != 0;
}

/* The top `bits` or `bits` - 1 bits, whichever leaves the exponent even. The value has more than that. */
SR_COLD sr_u128 sr_leading_top(sr_leading *x, int bits) {
    int i = SR_LEADING_DIGITS - 1;
    while (i > 0 && x->digit[i] == 0)
        i--;
    int cut = (i * SR_DIGIT_BITS + sr_bit_length(x->digit[i]) - bits + 1) & ~1;
    sr_u128 top = 0;
    SR_ROLLED
    for (; i >= 0; i--) {
        int below = cut - i * SR_DIGIT_BITS;
        below = below < 0 ? 0 : below > SR_DIGIT_BITS ? (int)SR_DIGIT_BITS : below;
        top = top << (SR_DIGIT_BITS - below) | x->digit[i] >> below;
        x->inexact |= (x->digit[i] & ((1U << below) - 1)) != 0;
    }
    x->exponent += cut;
    return top;
}

/* The floor of the root of x < 2^114. The estimate is off by less than 2^6. */
SR_INLINE uint64_t sr_integer_root(sr_u128 x) {
    uint64_t root = (uint64_t)sqrt((double)(uint64_t)(x >> 64) * 0x1p64 + (double)(uint64_t)x) - 64;
    SR_ROLLED
    for (uint64_t step = 64; step; step >>= 1)
        root += (sr_u128)(root + step) * (root + step) <= x ? step : 0;
    return root;
}

/* Rounds big / (first * second), or its root. */
SR_COLD uint64_t sr_big_round(const sr_big *big, uint64_t first, uint64_t second, bool root, sr_dtype format) {
    if (big->low == big->high)
        return 0;
    sr_leading x;
    sr_big_leading(big, &x);
    if (first > 1)
        sr_leading_divide(&x, first);
    if (second > 1)
        sr_leading_divide(&x, second);
    sr_u128 top = sr_leading_top(&x, root ? 114 : 64);
    if (!root)
        return sr_round(big->negative, (uint64_t)top, x.exponent, x.inexact, format);
    uint64_t mantissa = sr_integer_root(top);
    return sr_round(false, mantissa, x.exponent / 2, x.inexact || (sr_u128)mantissa * mantissa != top, format);
}

/* The value of a whole number under 2^191 in size. */
SR_COLD sr_i192 sr_big_to_integer(const sr_big *big) {
    uint64_t low = 0;
    sr_u128 high = 0;
    SR_ROLLED
    for (int i = big->high - 1; i >= big->point; i--) {
        high = high << SR_DIGIT_BITS | low >> (64 - SR_DIGIT_BITS);
        low = low << SR_DIGIT_BITS | (uint64_t)sr_big_digit(big, i);
    }
    if (big->negative) {
        high = ~high + (low == 0);
        low = 0 - low;
    }
    sr_i192 result = {{low, (uint64_t)high, (uint64_t)(high >> 64)}};
    return result;
}

#endif
