/* What all code shares, in C11 and in CUDA C++: how functions are inlined, and a little integer arithmetic. */
#ifndef SR_BASE_COMMON_H
#define SR_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A length or size that only the end of a stream will tell. */
#define SR_UNKNOWN UINT64_MAX

#ifdef __CUDACC__
#define SR_INLINE static __device__ __forceinline__
#define SR_COLD [[maybe_unused]] static __device__ __noinline__
#define SR_UNROLL _Pragma("unroll")
#define SR_ROLLED _Pragma("unroll 1")
#else
#define SR_INLINE static inline __attribute__((always_inline, unused))
#define SR_COLD static __attribute__((noinline, unused))
#define SR_UNROLL _Pragma("GCC unroll 16")
#define SR_ROLLED
#endif

#define SR_RARELY(condition) __builtin_expect(!!(condition), 0)

__extension__ typedef unsigned __int128 sr_u128;
__extension__ typedef __int128 sr_i128;

SR_INLINE uint64_t sr_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

SR_INLINE uint64_t sr_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

SR_INLINE uint64_t sr_divide_up(uint64_t a, uint64_t b) {
    return a / b + (a % b != 0);
}

SR_INLINE uint64_t sr_round_up(uint64_t a, uint64_t multiple) {
    return sr_divide_up(a, multiple) * multiple;
}

#endif
