/* Finishing in big integers: slow, and right for every cell. */
#ifndef SR_CORE_OPS_BIG_INTEGER_H
#define SR_CORE_OPS_BIG_INTEGER_H

#include "core/exact/round.h"
#include "core/ops/superaccumulator.h"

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

SR_INLINE void sr_big_start(sr_big *big, int32_t *room, int point) {
    big->digit = room;
    big->low = big->high = 0;
    big->point = point;
    big->negative = false;
}

/* Adds x * 2^scale, for finite x other than 0, to digits that are yet to be normalized. */
SR_INLINE void sr_big_add_double(sr_big *big, double x, int scale) {
    int32_t digit[3];
    int place = sr_digits_of(x, scale, big->point, digit);
    sr_big_cover(big, place, place + 3);
    SR_UNROLL
    for (int i = 0; i < 3; i++)
        big->digit[place + i] += digit[i];
}

/* The exact value of a cell's sum. `superacc` may be NULL; `room` has sr_superacc_digits(sum) digits. */
SR_COLD void sr_big_of(sr_big *big, int32_t *room, int sum, const sr_expansion *terms, const uint64_t *superacc) {
    sr_big_start(big, room, sr_superacc_point(sum));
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
    for (int t = 0; t < SR_TERMS; t++)
        if (terms->term[t] != 0)
            sr_big_add_double(big, terms->term[t], 0);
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

/* Divides by 10^places, of which there are at most 36. Those take under 5 digits, so the quotient still has digits
 * below the leading ones, and the lowest of them stands for any remainder. There must be room for them: a number of
 * 2^-1074 or more has it among products, and a whole number among sums. */
SR_COLD void sr_big_divide_by_tens(sr_big *big, int places) {
    if (big->low == big->high)
        return;
    sr_big_cover(big, big->high - SR_LEADING_DIGITS - 6, big->high);
    bool inexact = false;
    SR_ROLLED
    for (; places > 0; places--) {
        int32_t rest = 0;
        SR_ROLLED
        for (int i = big->high - 1; i >= big->low; i--) {
            rest = rest << SR_DIGIT_BITS | big->digit[i];
            big->digit[i] = rest / 10;
            rest %= 10;
        }
        inexact |= rest != 0;
    }
    big->digit[big->low] |= inexact;
    sr_big_normalize(big);
}

/* It grows by a digit for every 7 places. */
SR_COLD void sr_big_multiply_by_tens(sr_big *big, int places) {
    SR_ROLLED
    for (; places > 0; places--) {
        SR_ROLLED
        for (int i = big->low; i < big->high; i++)
            big->digit[i] *= 10;
        sr_big_normalize(big);
    }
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

/* Rounds it, or its root. It has more than 114 bits. */
SR_INLINE uint64_t sr_leading_round(sr_leading *x, bool negative, bool root, sr_dtype format) {
    sr_u128 top = sr_leading_top(x, root ? 114 : 64);
    if (!root)
        return sr_round(negative, (uint64_t)top, x->exponent, x->inexact, format);
    uint64_t mantissa = sr_integer_root(top);
    return sr_round(negative, mantissa, x->exponent / 2, x->inexact || (sr_u128)mantissa * mantissa != top, format);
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
    return sr_leading_round(&x, big->negative, root, format);
}

/* `room` has SR_SUM_DIGITS digits. */
SR_INLINE void sr_big_of_number(sr_big *big, int32_t *room, sr_number x) {
    sr_big_start(big, room, SR_SUM_POINT);
    if (x.high != 0)
        sr_big_add_double(big, x.high, 0);
    if (x.low != 0)
        sr_big_add_double(big, x.low, 0);
    sr_big_normalize(big);
}

/* Rounds x / 10^places, for a whole x. */
SR_COLD uint64_t sr_round_decimal(sr_number x, int places, sr_dtype format) {
    int32_t room[SR_SUM_DIGITS];
    sr_big big;
    sr_big_of_number(&big, room, x);
    sr_big_divide_by_tens(&big, places);
    return sr_big_round(&big, 1, 1, false, format);
}

/* Room for a whole number; for a product of sums with SR_MOST_DEGREE factors of an element, as the divisor of a
 * weighted correlation has, and their counts; and for one with half as many. */
enum {
    SR_WHOLE_DIGITS = 3,
    SR_MOST_DEGREE = SR_ACC_ALL & SR_ACC_POWERS ? 8 : 4,
    SR_RATIO_DIGITS = SR_MOST_DEGREE * SR_SUM_DIGITS + 20,
    SR_FIRST_DIVISOR_DIGITS = SR_RATIO_DIGITS / 2
};

SR_INLINE void sr_big_of_whole(sr_big *big, int32_t *room, uint64_t x) {
    sr_big_start(big, room, 0);
    for (; x; x >>= SR_DIGIT_BITS)
        room[big->high++] = (int32_t)(x & SR_DIGIT_MASK);
}

SR_INLINE bool sr_big_is_positive(const sr_big *big) {
    return big->low < big->high && !big->negative;
}

/* Adds or subtracts a * b, to digits that are yet to be normalized and whose point is no lower than the product's. A
 * column is under 360 * 2^52. */
SR_COLD void sr_big_add_product(sr_big *to, const sr_big *a, const sr_big *b, bool subtracts) {
    if (a->low == a->high || b->low == b->high)
        return;
    int shift = to->point - a->point - b->point, sign = subtracts != (a->negative != b->negative) ? -1 : 1;
    sr_big_cover(to, a->low + b->low + shift, a->high + b->high + shift);
    int64_t carry = 0;
    SR_ROLLED
    for (int i = a->low + b->low; i < a->high + b->high; i++, carry >>= SR_DIGIT_BITS) {
        SR_ROLLED
        for (int j = i - b->high < a->low ? a->low : i - b->high + 1; j < a->high && i - j >= b->low; j++)
            carry += (int64_t)a->digit[j] * b->digit[i - j];
        to->digit[i + shift] += sign * (int32_t)(carry & SR_DIGIT_MASK);
    }
}

SR_INLINE void sr_big_multiply(sr_big *product, int32_t *room, const sr_big *a, const sr_big *b) {
    sr_big_start(product, room, a->point + b->point);
    sr_big_add_product(product, a, b, false);
    sr_big_normalize(product);
}

/* Digits `top` - 4 to `top` + 1, in units of digit `top`. */
SR_INLINE double sr_big_estimate(const sr_big *big, int top) {
    double x = 0;
    SR_ROLLED
    for (int i = top - 4; i <= top + 1; i++)
        x = x * (1.0 / (1 << SR_DIGIT_BITS)) + sr_big_digit(big, i);
    return x * (1 << SR_DIGIT_BITS);
}

/* Takes `times` the size of `other`, moved up by `shift` digits, from the size of `big`. The sign flips if that was too
 * much. */
SR_COLD void sr_big_take(sr_big *big, const sr_big *other, int64_t times, int shift) {
    sr_big_cover(big, other->low + shift, other->high + shift + 1);
    int64_t carry = 0;
    SR_ROLLED
    for (int i = other->low; i <= other->high; i++, carry >>= SR_DIGIT_BITS) {
        carry += times * sr_big_digit(other, i);
        big->digit[i + shift] -= (int32_t)(carry & SR_DIGIT_MASK);
    }
    sr_big_normalize(big);
}

/* The quotient of the sizes of two numbers other than 0, in 7 digits of which the first may be 0: 130 bits or more.
 * `rest` has SR_RATIO_DIGITS of room, at whose top it becomes the remainder. A digit's estimate is off by under 2^-20,
 * so taken a little high it is right or one too large. */
SR_COLD void sr_big_divide(sr_leading *quotient, sr_big *rest, const sr_big *divisor) {
    const int digits = 7, up = SR_RATIO_DIGITS - 2 - rest->high;
    SR_ROLLED
    for (int i = rest->high - 1; i >= rest->low; i--)
        rest->digit[i + up] = rest->digit[i];
    rest->low += up;
    rest->high += up;
    rest->negative = false;
    int shift = rest->high - divisor->high;
    double estimate = sr_big_estimate(divisor, divisor->high - 1);
    quotient->exponent = (shift - digits + 1 - up - rest->point + divisor->point) * SR_DIGIT_BITS;
    SR_ROLLED
    for (int i = SR_LEADING_DIGITS - 1; i >= 0; i--) {
        int64_t digit = 0;
        if (i < digits) {
            double share = sr_big_estimate(rest, divisor->high - 1 + shift) / estimate;
            digit = (int64_t)(share + 0x1p-10);
            sr_big_take(rest, divisor, digit, shift);
            if (rest->negative) { /* it is now the size of what is lacking, and one divisor more makes that up */
                sr_big_take(rest, divisor, 1, shift);
                rest->negative = false;
                digit--;
            }
            shift--;
        }
        quotient->digit[i] = (uint32_t)digit;
    }
    quotient->inexact = rest->low < rest->high;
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
