/* The superaccumulator, which holds any sum of doubles or of their products, and the pool that cells take it from.
 *
 * It is a fixed-point number with one signed 64-bit word for each 26-bit digit. An addend changes three words by less
 * than 2^26 each and carries nothing, so the order of additions is free and a word is safe for 2^37 of them. An
 * element makes at most 8 additions to a sum, or 128 in a full cell. That bounds a launch, and merging carries. */
#ifndef SR_CORE_OPS_SUPERACCUMULATOR_H
#define SR_CORE_OPS_SUPERACCUMULATOR_H

#include "core/ops/spec.h"

#define SR_LAUNCH_ELEMENTS ((uint64_t)1 << 33)
#define SR_FULL_LAUNCH_ELEMENTS ((uint64_t)1 << 30)

enum {
    SR_DIGIT_BITS = 26,
    SR_DIGIT_MASK = (1 << SR_DIGIT_BITS) - 1,
    SR_SUM_POINT = 42,  /* digits below 1: down to 2^-1092 */
    SR_SUM_DIGITS = 85, /* up to 2^1118, past 2^63 times the largest double */
    SR_PRODUCT_POINT = 2 * SR_SUM_POINT,
    SR_PRODUCT_DIGITS = 2 * SR_SUM_DIGITS,
    SR_MOST_SUM_DIGITS = SR_MOST_FACTORS * SR_SUM_DIGITS
};

/* A handle names the superaccumulators of one cell. When the pool is empty, cells get SR_DUMP, whose contents mean
 * nothing: the host sees *used > capacity and runs the launch again. */
enum { SR_NO_HANDLE, SR_DUMP, SR_FIRST_HANDLE };
#define SR_CLAIMED UINT32_MAX

typedef struct {
    uint64_t *words; /* room for capacity + 1 cells, the dump first; it need not start zeroed */
    uint32_t *used;
    uint32_t capacity, accumulators;
} sr_pool;

/* Where a cell puts what its terms cannot hold. The threads that work on one cell share the handle. */
typedef struct {
    const sr_pool *pool;
    uint32_t *handle;
} sr_spill;

SR_INLINE int sr_superacc_digits(int sum) {
    return sr_factor_count(sum) * SR_SUM_DIGITS;
}

SR_INLINE int sr_superacc_point(int sum) {
    return sr_factor_count(sum) * SR_SUM_POINT;
}

/* The words that a cell has before those of `sum`; with SR_SUMS, all of them. */
SR_INLINE uint32_t sr_superacc_words(uint32_t accumulators, int sum) {
    uint32_t words = 0;
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        words += k < sum && sr_has_sum(accumulators, k) ? (uint32_t)sr_superacc_digits(k) : 0;
    return words;
}

SR_INLINE uint64_t *sr_superacc_of(const sr_pool *pool, uint32_t handle, int sum) {
    return pool->words + (uint64_t)(handle - 1) * sr_superacc_words(pool->accumulators, SR_SUMS) +
           sr_superacc_words(pool->accumulators, sum);
}

SR_COLD void sr_superacc_clear(const sr_pool *pool, uint32_t handle) {
    uint64_t *words = sr_superacc_of(pool, handle, 0);
    SR_ROLLED
    for (uint32_t i = sr_superacc_words(pool->accumulators, SR_SUMS); i > 0 && handle != SR_DUMP; i--)
        words[i - 1] = 0;
}

/* The first thread to spill takes accumulators from the pool, while others of its run wait for the handle. */
SR_INLINE uint32_t sr_spill_open(sr_spill spill) {
    uint32_t handle;
    do {
        handle = sr_team_claim(spill.handle, SR_CLAIMED);
        if (handle == SR_NO_HANDLE) {
            uint32_t taken = sr_launch_add(spill.pool->used, 1);
            handle = taken < spill.pool->capacity ? SR_FIRST_HANDLE + taken : (uint32_t)SR_DUMP;
            sr_superacc_clear(spill.pool, handle);
            sr_team_publish(spill.handle, handle);
        }
    } while (handle == SR_CLAIMED);
    return handle;
}

/* Cuts x * 2^scale into three signed digits, and returns the place of the lowest. */
SR_INLINE int sr_digits_of(double x, int scale, int point, int32_t digit[3]) {
    int exponent;
    uint64_t mantissa = sr_mantissa(x, &exponent);
    int bit = exponent + scale + point * SR_DIGIT_BITS;
    if (bit < 0) { /* no product has a bit below the lowest digit, so these are zeros */
        mantissa >>= -bit;
        bit = 0;
    }
    int place = bit / SR_DIGIT_BITS, shift = bit % SR_DIGIT_BITS, sign = x < 0 ? -1 : 1;
    uint64_t upper = mantissa >> (SR_DIGIT_BITS - shift);
    digit[0] = sign * (int32_t)(mantissa << shift & SR_DIGIT_MASK);
    digit[1] = sign * (int32_t)(upper & SR_DIGIT_MASK);
    digit[2] = sign * (int32_t)(upper >> SR_DIGIT_BITS);
    return place;
}

/* Adds x * 2^scale, for finite x other than 0. */
SR_COLD void sr_spill_add(sr_spill spill, int sum, double x, int scale) {
    uint32_t handle = sr_spill_open(spill);
    if (handle == SR_DUMP)
        return;
    int32_t digit[3];
    uint64_t *words = sr_superacc_of(spill.pool, handle, sum) + sr_digits_of(x, scale, sr_superacc_point(sum), digit);
    SR_UNROLL
    for (int i = 0; i < 3; i++)
        sr_team_add(words + i, (uint64_t)(int64_t)digit[i]);
}

/* a * b = (result + *rest) * 2^*scale, for any finite a and b: as whole numbers, the mantissas multiply without
 * overflow or underflow. */
SR_INLINE double sr_whole_product(double a, double b, double *rest, int *scale) {
    int a_exponent, b_exponent;
    double a_whole = (double)sr_mantissa(a, &a_exponent), b_whole = (double)sr_mantissa(b, &b_exponent);
    *scale = a_exponent + b_exponent;
    return sr_two_product((a < 0) != (b < 0) ? -a_whole : a_whole, b_whole, rest);
}

/* Adds a * b * 2^scale, for finite a and b other than 0. */
SR_COLD void sr_spill_add_product(sr_spill spill, int sum, double a, double b, int scale) {
    int own_scale;
    double rest, product = sr_whole_product(a, b, &rest, &own_scale);
    sr_spill_add(spill, sum, product, own_scale + scale);
    if (rest != 0)
        sr_spill_add(spill, sum, rest, own_scale + scale);
}

/* Splits a word into a digit in [-2^25, 2^25) and a carry. With digits of both signs, a negative number does not
 * fill the words above it. */
SR_INLINE int32_t sr_take_digit(int64_t *word) {
    int64_t carry = (*word + (1 << (SR_DIGIT_BITS - 1))) >> SR_DIGIT_BITS;
    int32_t digit = (int32_t)(*word - carry * (1 << SR_DIGIT_BITS));
    *word = carry;
    return digit;
}

/* All sizes of accumulator are whole groups of words. A group is loaded at once, to pay one memory latency. */
enum { SR_WORD_GROUP = 5 };

SR_INLINE bool sr_superacc_load_group(const uint64_t *words, int64_t group[SR_WORD_GROUP]) {
    int64_t any = 0;
    SR_UNROLL
    for (int i = 0; i < SR_WORD_GROUP; i++) {
        group[i] = (int64_t)sr_load_fresh(words + i);
        any |= group[i];
    }
    return any != 0;
}

/* Adds the accumulators of another cell. No carry leaves a sum's top digit, so the sums are taken as one row. */
SR_COLD void sr_spill_merge(sr_spill spill, const sr_pool *pool, uint32_t other) {
    uint32_t handle = sr_spill_open(spill), count = sr_superacc_words(pool->accumulators, SR_SUMS);
    if (handle == SR_DUMP || other == SR_DUMP)
        return;
    const uint64_t *from = sr_superacc_of(pool, other, 0);
    uint64_t *to = sr_superacc_of(spill.pool, handle, 0);
    int64_t carry = 0, group[SR_WORD_GROUP];
    SR_ROLLED
    for (uint32_t first = 0; first < count; first += SR_WORD_GROUP) {
        if (!sr_superacc_load_group(from + first, group) && carry == 0)
            continue;
        SR_UNROLL
        for (int i = 0; i < SR_WORD_GROUP; i++) {
            carry += group[i];
            int64_t digit = sr_take_digit(&carry);
            if (digit)
                sr_team_add(to + first + i, (uint64_t)digit);
        }
    }
}

#endif
