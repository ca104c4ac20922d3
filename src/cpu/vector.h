/* Vectors of LANES doubles, for whichever instruction set the including file is compiled for. */
#ifndef SR_CPU_VECTOR_H
#define SR_CPU_VECTOR_H

#include "exact/number.h"

#if LANES > 2
#include <immintrin.h>
#endif

typedef double vector __attribute__((vector_size(LANES * 8)));
typedef int64_t mask __attribute__((vector_size(LANES * 8))); /* or a vector of integers */

SR_INLINE vector splat(double x) {
    return x - (vector){0};
}

SR_INLINE mask pick(mask where, mask yes, mask no) {
    return (yes & where) | (no & ~where);
}

SR_INLINE vector without(vector x, mask where) {
    return (vector)((mask)x & ~where);
}

SR_INLINE vector size_of(vector x) {
    return (vector)((mask)x & INT64_MAX);
}

SR_INLINE bool any(mask bits) {
#if LANES == 8
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits) != 0;
#elif LANES == 4
    return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
#else
    return (bits[0] | bits[1]) != 0;
#endif
}

/* a * b - c, rounded once. */
SR_INLINE vector multiply_subtract(vector a, vector b, vector c) {
#if LANES == 8
    return _mm512_fmsub_pd(a, b, c);
#elif LANES == 4
    return _mm256_fmsub_pd(a, b, c);
#else
    return (vector){fma(a[0], b[0], -c[0]), fma(a[1], b[1], -c[1])};
#endif
}

/* a - b, on the multipliers, which would otherwise stand idle. */
SR_INLINE vector subtract(vector a, vector b) {
#if LANES > 2
    return multiply_subtract(a, splat(1), b);
#else
    return a - b;
#endif
}

/* As sr_two_sum. */
SR_INLINE vector two_sum(vector a, vector b, vector *rest) {
    vector sum = a + b, b_part = sum - a;
    *rest = subtract(a, subtract(sum, b_part)) + subtract(b, b_part);
    return sum;
}

SR_INLINE vector from_floats(const void *floats) {
#if LANES == 8
    return _mm512_cvtps_pd(_mm256_loadu_ps(floats));
#elif LANES == 4
    return _mm256_cvtps_pd(_mm_loadu_ps(floats));
#else
    float x[2];
    memcpy(x, floats, sizeof x);
    return (vector){x[0], x[1]};
#endif
}

SR_INLINE vector from_doubles(const void *doubles) {
    vector x;
    memcpy(&x, doubles, sizeof x);
    return x;
}

#endif
