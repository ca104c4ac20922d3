// Sums of a few values in registers that know whether they are exact.
#ifndef SR_KERNELS_PROOFS_CUH
#define SR_KERNELS_PROOFS_CUH

#include <device.cuh>

#include "exact/terms.h"

// One sum, taken twice: rounding up and rounding down. The true sum lies between the two, so if they are equal and
// finite, both are it. A NaN or an infinity among the values stays in both.
struct Bracket {
    double up = 0, down = 0;

    SR_MEMBER void add(double x) {
        up = add_up(up, x);
        down = add_down(down, x);
    }

    SR_MEMBER bool exact() const { return up == down && fabs(up) < SR_LARGEST_ADDEND; }
};

// A sum in two doubles: a rounded sum, and the bracketed sum of its rounding errors.
struct Pair {
    double high = 0;
    Bracket low;

    SR_MEMBER void add(double x) {
        high = sr_two_sum(high, x, &x);
        low.add(x);
    }

    SR_MEMBER bool exact() const { return low.exact() && fabs(high) < SR_LARGEST_ADDEND; }
};

// A sum of products of doubles, in three.
struct Triple {
    double high = 0;
    Pair rest;
    bool underflowed = false;

    SR_MEMBER void add_product(double a, double b) {
        double error, product = sr_two_product(a, b, &error);
        underflowed |= fabs(product) <= SR_SMALLEST_PRODUCT && a != 0 && b != 0;
        high = sr_two_sum(high, product, &product);
        rest.add(product);
        rest.add(error);
    }

    SR_MEMBER bool exact() const { return rest.exact() && fabs(high) < SR_LARGEST_ADDEND && !underflowed; }
};

// Each of these gives a batch's exact sum as terms that a cell can take, or returns false.

template <int N>
SR_INLINE bool prove_pair(const double (&x)[N], sr_terms &terms) {
    Pair sum;
    sum.high = x[0];
    SR_UNROLL
    for (int j = 1; j < N; j++)
        sum.add(x[j]);
    terms = {{sum.high, sum.low.up, 0}};
    return sum.exact();
}

template <int N>
SR_INLINE bool prove_sum(const double (&x)[N], sr_terms &terms) {
    return prove_pair(x, terms);
}

// One double holds 16 floats that lie within 25 binades, which nearly all batches of ordinary data do.
template <int N>
SR_INLINE bool prove_sum(const float (&x)[N], sr_terms &terms) {
    Bracket sum = {x[0], x[0]};
    SR_UNROLL
    for (int j = 1; j < N; j++)
        sum.add(x[j]);
    terms = {{sum.up, 0, 0}};
    if (sum.exact())
        return true;
    double wide[N];
    SR_UNROLL
    for (int j = 0; j < N; j++)
        wide[j] = x[j];
    return prove_pair(wide, terms);
}

// A product of floats is a double.
template <int N>
SR_INLINE bool prove_products(const float (&x)[N], const float (&y)[N], sr_terms &terms) {
    double product[N];
    SR_UNROLL
    for (int j = 0; j < N; j++)
        product[j] = (double)x[j] * (double)y[j];
    return prove_pair(product, terms);
}

template <int N>
SR_INLINE bool prove_products(const double (&x)[N], const double (&y)[N], sr_terms &terms) {
    Triple sum;
    SR_UNROLL
    for (int j = 0; j < N; j++)
        sum.add_product(x[j], y[j]);
    terms = {{sum.high, sum.rest.high, sum.rest.low.up}};
    return sum.exact();
}

#endif
