#include "data/catalog/degrees.h"

#include "core/exact/round.h"

enum { WHOLE = SR_FIXED_WORDS - 1, POINT = 64 * WHOLE };

static bool is_negative(sr_fixed a) {
    return a.word[WHOLE] >> 63;
}

sr_fixed sr_fixed_whole(int64_t whole) {
    return (sr_fixed){.word[WHOLE] = (uint64_t)whole};
}

static sr_fixed add_with_carry(sr_fixed a, sr_fixed b, uint64_t flip) {
    sr_u128 carry = flip & 1;
    for (int i = 0; i < SR_FIXED_WORDS; i++, carry >>= 64)
        a.word[i] = (uint64_t)(carry += (sr_u128)a.word[i] + (b.word[i] ^ flip));
    return a;
}

sr_fixed sr_fixed_add(sr_fixed a, sr_fixed b) {
    return add_with_carry(a, b, 0);
}

sr_fixed sr_fixed_subtract(sr_fixed a, sr_fixed b) {
    return add_with_carry(a, b, UINT64_MAX);
}

static sr_fixed negated_if(bool negates, sr_fixed a) {
    return negates ? sr_fixed_subtract(sr_fixed_whole(0), a) : a;
}

sr_fixed sr_fixed_size(sr_fixed a) {
    return negated_if(is_negative(a), a);
}

sr_fixed sr_fixed_half(sr_fixed a) {
    for (int i = 0; i < WHOLE; i++)
        a.word[i] = a.word[i] >> 1 | a.word[i + 1] << 63;
    a.word[WHOLE] = (uint64_t)((int64_t)a.word[WHOLE] >> 1);
    return a;
}

int sr_fixed_compare(sr_fixed a, sr_fixed b) {
    return memcmp(&a, &b, sizeof a) == 0 ? 0 : is_negative(sr_fixed_subtract(a, b)) ? -1 : 1;
}

sr_fixed sr_fixed_modulo_360(sr_fixed a) {
    a.word[WHOLE] = (uint64_t)(((int64_t)a.word[WHOLE] % 360 + 360) % 360);
    return a;
}

bool sr_fixed_of(double value, sr_fixed *fixed) {
    *fixed = sr_fixed_whole(0);
    if (!(fabs(value) >= 0x1p-88 && fabs(value) <= 0x1p24))
        return value == 0;
    int exponent;
    uint64_t mantissa = sr_mantissa(value, &exponent);
    int bit = POINT + exponent;
    sr_u128 shifted = (sr_u128)mantissa << bit % 64;
    fixed->word[bit / 64] = (uint64_t)shifted;
    fixed->word[bit / 64 + 1] = (uint64_t)(shifted >> 64);
    *fixed = negated_if(value < 0, *fixed);
    return true;
}

/* Of numbers that are not negative. Most words of `b` are 0 if it was a double. */
static void multiply(const sr_fixed *a, const sr_fixed *b, uint64_t product[2 * SR_FIXED_WORDS]) {
    memset(product, 0, 2 * sizeof *a);
    for (int k = 0; k < SR_FIXED_WORDS; k++) {
        sr_u128 carry = 0;
        for (int i = 0; b->word[k] && i < SR_FIXED_WORDS; i++, carry >>= 64)
            product[k + i] = (uint64_t)(carry += (sr_u128)a->word[i] * b->word[k] + product[k + i]);
        product[k + SR_FIXED_WORDS] = (uint64_t)carry;
    }
}

static sr_fixed times(sr_fixed a, sr_fixed b) {
    uint64_t product[2 * SR_FIXED_WORDS];
    multiply(&a, &b, product);
    memcpy(a.word, product + WHOLE, sizeof a);
    return a;
}

static sr_fixed over(sr_fixed a, uint64_t divisor) {
    sr_u128 rest = 0;
    for (int i = WHOLE; i >= 0; rest %= divisor, i--) {
        rest = rest << 64 | a.word[i];
        a.word[i] = (uint64_t)(rest / divisor);
    }
    return a;
}

/* Taylor's series. It has under 40 terms, each a few units of 2^-320 off, and the angle is under 100 units off. */
static sr_fixed sine(sr_fixed degrees) {
    static const sr_fixed radians_a_degree = {{0x95b7b08b3c0c88a4, 0xc728154da64a6428, 0xc805bd77a80daf35,
                                               0x70762fb374a42e26, 0x0477d1a894a74e45, 0x0000000000000000}};
    const sr_fixed angle = times(radians_a_degree, sr_fixed_size(degrees)), square = times(angle, angle);
    sr_fixed sum = angle, term = angle;
    for (uint64_t n = 2; sr_fixed_compare(term, sr_fixed_whole(0)); n += 2) {
        term = over(times(term, square), n * (n + 1));
        sum = sr_fixed_add(sum, negated_if(n & 2, term));
    }
    return negated_if(is_negative(degrees), sum);
}

/* The rational differences are multiples of 1/2, and rounding off the last word restores them. They are the only ones
 * whose product with a width can be a tie. Any other that is not 0 keeps over 100 bits. */
sr_fixed sr_sine_difference(sr_fixed a, sr_fixed b) {
    sr_fixed difference = sr_fixed_size(sr_fixed_subtract(sine(a), sine(b)));
    difference = sr_fixed_add(difference, (sr_fixed){{(uint64_t)1 << 63}});
    difference.word[0] = 0;
    return difference;
}

double sr_fixed_product(const sr_fixed *a, const sr_fixed *b) {
    uint64_t product[2 * SR_FIXED_WORDS], rest = 0;
    const sr_fixed sizes[] = {sr_fixed_size(*a), sr_fixed_size(*b)};
    multiply(&sizes[0], &sizes[1], product);
    int top = 2 * SR_FIXED_WORDS - 1;
    while (top > 1 && !product[top])
        top--;
    if (!product[top])
        return 0;
    int shift = __builtin_clzll(product[top]);
    sr_u128 leading = ((sr_u128)product[top] << 64 | product[top - 1]) << shift;
    for (int i = 0; i < top - 1; i++)
        rest |= product[i];
    return sr_double(sr_round(is_negative(*a) != is_negative(*b), (uint64_t)(leading >> 64),
                              64 * top - shift - 2 * POINT, rest || (uint64_t)leading, SR_F64));
}
