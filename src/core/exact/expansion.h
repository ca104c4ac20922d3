/* Error-free sums and products of doubles, and the compact accumulator that is built from them. */
#ifndef SR_CORE_EXACT_EXPANSION_H
#define SR_CORE_EXACT_EXPANSION_H

#include "core/exact/portable.h"

enum { SR_TERMS = 3 };

/* Addends stay below this, so that 2^70 of them cannot overflow a term. */
#define SR_LARGEST_ADDEND 0x1p900
/* A product's rounding error is a multiple of 2^-106 of it; above this bound that is no subnormal. */
#define SR_SMALLEST_PRODUCT 0x1p-900

/* Stands for the unrounded sum of its terms, which need not be ordered or disjoint. */
typedef struct {
    double term[SR_TERMS];
} sr_expansion;

/* a + b = result + *rest, unless the sum overflows, in which case *rest is NaN (Knuth). */
SR_INLINE double sr_two_sum(double a, double b, double *rest) {
    double sum = a + b, b_part = sum - a;
    *rest = (a - (sum - b_part)) + (b - b_part);
    return sum;
}

/* a * b = result + *rest, if the result's size is between SR_SMALLEST_PRODUCT and infinity. */
SR_INLINE double sr_two_product(double a, double b, double *rest) {
    double product = a * b;
    *rest = fma(a, b, -product);
    return product;
}

/* Adds x, and returns the part of it that the terms could not hold. */
SR_INLINE double sr_expansion_add(sr_expansion *sum, double x) {
    sum->term[0] = sr_two_sum(sum->term[0], x, &x);
    if (x != 0) {
        sum->term[1] = sr_two_sum(sum->term[1], x, &x);
        if (x != 0)
            sum->term[2] = sr_two_sum(sum->term[2], x, &x);
    }
    return x;
}

/* |x| = mantissa * 2^*exponent, for finite x. */
SR_INLINE uint64_t sr_mantissa(double x, int *exponent) {
    uint64_t bits = sr_bits(x), fraction = bits & (((uint64_t)1 << 52) - 1);
    int field = (int)(bits >> 52 & 0x7ff);
    *exponent = (field ? field : 1) - 1075;
    return field ? fraction | (uint64_t)1 << 52 : fraction;
}

#endif
