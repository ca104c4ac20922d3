/* The few words that differ between C11 and CUDA C++, so that the arithmetic is written once for both. */
#ifndef SR_CORE_EXACT_PORTABLE_H
#define SR_CORE_EXACT_PORTABLE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/common.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(__ASSOCIATIVE_MATH__)
#error "exact arithmetic needs IEEE 754 semantics: build without -ffast-math and its parts"
#endif
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "exact arithmetic needs each double operation rounded to double"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "only little-endian hosts are supported"
#endif

#ifdef __CUDACC__

SR_INLINE uint64_t sr_bits(double x) {
    return (uint64_t)__double_as_longlong(x);
}

SR_INLINE double sr_double(uint64_t bits) {
    return __longlong_as_double((long long)bits);
}

SR_INLINE uint32_t sr_float_bits(float x) {
    return __float_as_uint(x);
}

SR_INLINE float sr_float(uint32_t bits) {
    return __uint_as_float(bits);
}

SR_INLINE int sr_bit_length(uint64_t x) {
    return 64 - __clzll((long long)x);
}

/* Reads what another run or an atomic wrote in this launch, past the multiprocessor's own cache. */
SR_INLINE uint64_t sr_load_fresh(const uint64_t *word) {
    return __ldcg((const unsigned long long *)word);
}

/* Adds to a word of the pool that other threads may be adding to. It does not wait for the old value. */
SR_INLINE void sr_team_add(uint64_t *word, uint64_t value) {
    asm volatile("red.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(word)), "l"(value) : "memory");
}

SR_INLINE uint32_t sr_team_claim(uint32_t *word, uint32_t value) {
    uint32_t old = atomicCAS(word, 0, value);
    __threadfence_block();
    return old;
}

SR_INLINE void sr_team_publish(uint32_t *word, uint32_t value) {
    __threadfence_block();
    atomicExch(word, value);
}

/* Adds to a counter that all runs share, and gives its old value. */
SR_INLINE uint32_t sr_launch_add(uint32_t *counter, uint32_t value) {
    return atomicAdd(counter, value);
}

SR_INLINE void sr_launch_or(uint32_t *word, uint32_t bits) {
    atomicOr(word, bits);
}

/* To at least `value`. */
SR_INLINE void sr_launch_raise(uint64_t *word, uint64_t value) {
    atomicMax((unsigned long long *)word, (unsigned long long)value);
}

#else

SR_INLINE uint64_t sr_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SR_INLINE double sr_double(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

SR_INLINE uint32_t sr_float_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SR_INLINE float sr_float(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

SR_INLINE int sr_bit_length(uint64_t x) {
    return x ? 64 - __builtin_clzll(x) : 0;
}

/* On the host a run is one thread, so only the counters between runs are atomic. */
SR_INLINE uint64_t sr_load_fresh(const uint64_t *word) {
    return *word;
}

SR_INLINE void sr_team_add(uint64_t *word, uint64_t value) {
    *word += value;
}

SR_INLINE uint32_t sr_team_claim(uint32_t *word, uint32_t value) {
    uint32_t old = *word;
    *word = old ? old : value;
    return old;
}

SR_INLINE void sr_team_publish(uint32_t *word, uint32_t value) {
    *word = value;
}

SR_INLINE uint32_t sr_launch_add(uint32_t *counter, uint32_t value) {
    return __atomic_fetch_add(counter, value, __ATOMIC_ACQ_REL);
}

SR_INLINE void sr_launch_or(uint32_t *word, uint32_t bits) {
    if (bits & ~__atomic_load_n(word, __ATOMIC_RELAXED))
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

SR_INLINE void sr_launch_raise(uint64_t *word, uint64_t value) {
    uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

#endif

#define SR_NAN sr_double(0x7ff8000000000000U)
#define SR_INFINITY sr_double(0x7ff0000000000000U)

SR_INLINE bool sr_is_finite(double x) {
    return fabs(x) < SR_INFINITY;
}

#endif
