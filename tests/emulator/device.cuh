// Takes the place of kernels/device.cuh. Threads switch only where they meet, so plain accesses are atomic.
#ifndef SR_KERNELS_DEVICE_CUH
#define SR_KERNELS_DEVICE_CUH

#include <cfenv>
#include <ctime>

#include "core/exact/portable.h"
#include "emulator.h"
#include "tuning.h"

#define SR_KERNEL(name, blocks) SR_NAMED(name)
#define SR_NAMED(name)                                                                                                 \
    static const bool name##_named = emulator::name_kernel(#name);                                                     \
    SR_PARAMETER
#define SR_PARAMETER(parameter) SR_EXPANDED(parameter, __COUNTER__)
#define SR_EXPANDED(parameter, number) SR_NUMBERED(parameter, number)
#define SR_NUMBERED(parameter, number)                                                                                 \
    static void kernel_##number(parameter);                                                                            \
    static const bool defined_##number = emulator::define_kernel(kernel_##number);                                     \
    static void kernel_##number(parameter)

#define SR_SHARED __attribute__((section("block_memory")))
#define SR_MEMBER inline

struct alignas(16) Vector {
    uint32_t word[4];
};

SR_INLINE uint32_t thread_number() {
    return emulator::place.thread;
}

SR_INLINE uint32_t block_number() {
    return emulator::place.block;
}

SR_INLINE uint32_t block_count() {
    return emulator::place.blocks;
}

SR_INLINE void sync_block(int line = __builtin_LINE()) {
    emulator::meet_block(line);
}

SR_INLINE bool any_in_block(bool vote, int line = __builtin_LINE()) {
    static SR_SHARED bool any;
    any = false;
    emulator::meet_block(line);
    any |= vote;
    emulator::meet_block(line);
    bool result = any;
    emulator::meet_block(line);
    return result;
}

SR_INLINE void sync_warp(int line = __builtin_LINE()) {
    emulator::meet_warp(0, line);
}

SR_INLINE void fence() {}

SR_COLD uint32_t lanes_holding(uint64_t own, uint64_t wanted, int line) {
    const uint64_t *values = emulator::meet_warp(own, line);
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < SR_WARP; lane++)
        lanes |= values[lane] == wanted ? 1U << lane : 0;
    return lanes;
}

SR_INLINE uint32_t warp_ballot(bool vote, int line = __builtin_LINE()) {
    return lanes_holding(vote, true, line);
}

SR_INLINE uint32_t match_any(uint32_t value, int line = __builtin_LINE()) {
    return lanes_holding(value, value, line);
}

template <class T>
SR_INLINE T shuffle(T value, uint32_t lane, int line = __builtin_LINE()) {
    static_assert(sizeof value <= sizeof(uint64_t));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, emulator::meet_warp(bits, line) + lane % SR_WARP, sizeof value);
    return value;
}

template <class T>
SR_INLINE T shuffle_down(T value, uint32_t distance, int line = __builtin_LINE()) {
    uint32_t lane = thread_number() % SR_WARP;
    return shuffle(value, lane + distance < SR_WARP ? lane + distance : lane, line);
}

template <class T>
SR_INLINE T shuffle_up(T value, uint32_t distance, int line = __builtin_LINE()) {
    uint32_t lane = thread_number() % SR_WARP;
    return shuffle(value, lane >= distance ? lane - distance : lane, line);
}

SR_INLINE uint32_t fetch_add(uint32_t *word, uint32_t value) {
    return (*word += value) - value;
}

SR_INLINE void atomic_add(uint64_t *word, uint64_t value) {
    *word += value;
}

SR_INLINE void atomic_xor(uint32_t *word, uint32_t value) {
    *word ^= value;
}

SR_INLINE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift % 32);
}

SR_INLINE uint32_t reverse_bits(uint32_t bits) {
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

SR_INLINE uint32_t count_bits(uint32_t bits) {
    return (uint32_t)__builtin_popcount(bits);
}

SR_INLINE uint32_t lowest_bit(uint32_t bits) {
    return (uint32_t)__builtin_ffs((int)bits) - 1;
}

// The larger addend comes first, so that no step of finding the rounding error can overflow.
SR_COLD double add_up(double a, double b) {
    double sum = a + b;
    if (!sr_is_finite(sum))
        return sum < 0 && sr_is_finite(a) && sr_is_finite(b) ? -DBL_MAX : sum;
    double error = fabs(a) >= fabs(b) ? b - (sum - a) : a - (sum - b);
    return error > 0 ? nextafter(sum, SR_INFINITY) : sum;
}

// This also gives -0 where the addends cancel, as IEEE 754 asks when rounding down.
SR_INLINE double add_down(double a, double b) {
    return -add_up(-a, -b);
}

SR_COLD double fma_toward(int direction, volatile double a, double b, double c) {
    fesetround(direction);
    volatile double result = fma(a, b, c);
    fesetround(FE_TONEAREST);
    return result;
}

SR_INLINE double fma_up(double a, double b, double c) {
    return fma_toward(FE_UPWARD, a, b, c);
}

SR_INLINE double fma_down(double a, double b, double c) {
    return fma_toward(FE_DOWNWARD, a, b, c);
}

SR_COLD double larger(double a, double b) {
    return a != a || b > a || (b == a && signbit(a)) ? b : a;
}

SR_INLINE float larger(float a, float b) {
    return (float)larger((double)a, (double)b);
}

SR_COLD double opaque(double x) {
    return x;
}

SR_COLD float from_half(uint32_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? ldexpf((float)fraction, -24)
                                 : ldexpf((float)(1024 + fraction), exponent - 25);
    return bits & 0x8000 ? -size : size;
}

template <class T>
SR_INLINE T read_only(const T *address) {
    if (reinterpret_cast<uintptr_t>(address) % sizeof(T))
        emulator::fault("a misaligned load of %zu bytes", sizeof(T));
    return *address;
}

template <class T>
SR_INLINE T read_once(const T *address) {
    return read_only(address);
}

SR_INLINE void start_copy(Vector *to, const Vector *from) {
    *to = read_only(from);
}

SR_INLINE void finish_copies() {}

SR_INLINE void prefetch(const void *) {}

SR_COLD uint64_t nanoseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
