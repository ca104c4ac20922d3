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

/* As sr_two_sum. Half of the subtractions go to the multipliers, which would otherwise stand idle. */
SR_INLINE vector two_sum(vector a, vector b, vector *rest) {
    vector sum = a + b, b_part = sum - a;
#if LANES > 2
    *rest = multiply_subtract(a, splat(1), sum - b_part) + multiply_subtract(b, splat(1), b_part);
#else
    *rest = (a - (sum - b_part)) + (b - b_part);
#endif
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
