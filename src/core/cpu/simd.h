/* Vectors of LANES doubles. Every intrinsic is here, beside the plain C that stands in for it at any LANES. */
#ifndef SR_CORE_CPU_SIMD_H
#define SR_CORE_CPU_SIMD_H

#include "core/exact/number.h"

#if LANES == 8 && defined(__AVX512F__)
#define AVX_BITS 512
#elif LANES == 4 && defined(__AVX2__) && defined(__FMA__)
#define AVX_BITS 256
#else
#define AVX_BITS 0
#endif

#if AVX_BITS
#include <immintrin.h>
#endif

typedef double vector __attribute__((vector_size(LANES * 8)));
typedef int64_t mask __attribute__((vector_size(LANES * 8))); /* or a vector of integers */
typedef uint64_t ulongs __attribute__((vector_size(LANES * 8)));

/* These have 2 * LANES elements. */
typedef float floats __attribute__((vector_size(LANES * 8)));
typedef int32_t ints __attribute__((vector_size(LANES * 8)));
typedef uint32_t uints __attribute__((vector_size(LANES * 8)));

SR_INLINE vector splat(double x) {
    return x - (vector){0};
}

SR_INLINE uints pick(ints where, uints yes, uints no) {
    return (yes & (uints)where) | (no & ~(uints)where);
}

SR_INLINE mask pick_counts(mask where, mask yes, mask no) {
    return (yes & where) | (no & ~where);
}

SR_INLINE vector pick_doubles(mask where, vector yes, vector no) {
    return (vector)pick_counts(where, (mask)yes, (mask)no);
}

SR_INLINE mask all_if(bool condition) {
    return (mask){0} - (int64_t)condition;
}

SR_INLINE vector size_of(vector x) {
    return (vector)((mask)x & INT64_MAX);
}

SR_INLINE bool any(mask bits) {
#if AVX_BITS == 512
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)bits) != 0;
#elif AVX_BITS == 256
    return !_mm256_testz_si256((__m256i)bits, (__m256i)bits);
#else
    int64_t all = 0;
    for (int lane = 0; lane < LANES; lane++)
        all |= bits[lane];
    return all != 0;
#endif
}

/* A bit for each lane. */
SR_INLINE uint32_t bits_of(mask lanes) {
#if AVX_BITS == 512
    return _mm512_movepi64_mask((__m512i)lanes);
#elif AVX_BITS == 256
    return (uint32_t)_mm256_movemask_pd((__m256d)lanes);
#else
    uint32_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (uint32_t)(lanes[lane] < 0) << lane;
    return bits;
#endif
}

/* a * b - c, rounded once. */
SR_INLINE vector multiply_subtract(vector a, vector b, vector c) {
#if AVX_BITS == 512
    return _mm512_fmsub_pd(a, b, c);
#elif AVX_BITS == 256
    return _mm256_fmsub_pd(a, b, c);
#else
    for (int lane = 0; lane < LANES; lane++)
        c[lane] = fma(a[lane], b[lane], -c[lane]);
    return c;
#endif
}

SR_INLINE vector square_root(vector x) {
#if AVX_BITS == 512
    return _mm512_sqrt_pd(x);
#elif AVX_BITS == 256
    return _mm256_sqrt_pd(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
#endif
}

/* a - b, on the multipliers, which would otherwise stand idle. */
SR_INLINE vector subtract(vector a, vector b) {
    return AVX_BITS ? multiply_subtract(a, splat(1), b) : a - b;
}

/* As sr_two_sum. */
SR_INLINE vector two_sum(vector a, vector b, vector *rest) {
    vector sum = a + b, b_part = sum - a;
    *rest = subtract(a, subtract(sum, b_part)) + subtract(b, b_part);
    return sum;
}

/* a > b ? a : b, so a NaN in a is passed over. */
SR_INLINE vector larger(vector a, vector b) {
#if AVX_BITS == 512
    return _mm512_max_pd(a, b);
#elif AVX_BITS == 256
    return _mm256_max_pd(a, b);
#else
    return pick_doubles(a > b, a, b);
#endif
}

SR_INLINE uints larger_uints(uints a, uints b) {
#if AVX_BITS == 512
    return (uints)_mm512_max_epu32((__m512i)a, (__m512i)b);
#elif AVX_BITS == 256
    return (uints)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    return pick(a > b, a, b);
#endif
}

/* Writes a[0], b[0], a[1], b[1] and so on. */
SR_INLINE void interleave(void *to, mask a, mask b) {
#if AVX_BITS == 256
    const __m256i even = _mm256_unpacklo_epi64((__m256i)a, (__m256i)b),
                  odd = _mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(even));
    _mm_storeu_si128((__m128i *)to + 1, _mm256_castsi256_si128(odd));
    _mm_storeu_si128((__m128i *)to + 2, _mm256_extracti128_si256(even, 1));
    _mm_storeu_si128((__m128i *)to + 3, _mm256_extracti128_si256(odd, 1));
#else
    SR_UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        memcpy((int64_t *)to + 2 * lane, (int64_t[]){a[lane], b[lane]}, 2 * sizeof(int64_t));
#endif
}

/* 2 * LANES integers of 1 or 2 bytes each, zero-extended. */
SR_INLINE uints widen(const void *from, uint32_t size) {
#if AVX_BITS == 512
    return (uints)(size == 1 ? _mm512_cvtepu8_epi32(_mm_loadu_si128(from))
                             : _mm512_cvtepu16_epi32(_mm256_loadu_si256(from)));
#elif AVX_BITS == 256
    return (uints)(size == 1 ? _mm256_cvtepu8_epi32(_mm_loadl_epi64(from))
                             : _mm256_cvtepu16_epi32(_mm_loadu_si128(from)));
#else
    uints wide = {0};
    SR_UNROLL
    for (int i = 0; i < 2 * LANES; i++)
        wide[i] = size == 1 ? ((const uint8_t *)from)[i] : ((const uint16_t *)from)[i];
    return wide;
#endif
}

SR_INLINE vector from_floats(const void *from) {
#if AVX_BITS == 512
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif AVX_BITS == 256
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    float x __attribute__((vector_size(LANES * 4)));
    memcpy(&x, from, sizeof x);
    return __builtin_convertvector(x, vector);
#endif
}

SR_INLINE vector from_ints(const void *from) {
#if AVX_BITS == 512
    return _mm512_cvtepi32_pd(_mm256_loadu_si256(from));
#elif AVX_BITS == 256
    return _mm256_cvtepi32_pd(_mm_loadu_si128(from));
#else
    int32_t x __attribute__((vector_size(LANES * 4)));
    memcpy(&x, from, sizeof x);
    return __builtin_convertvector(x, vector);
#endif
}

#endif
