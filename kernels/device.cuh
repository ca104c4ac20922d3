// Every intrinsic that the kernels use beyond those of core/exact/portable.h. The emulator has its own copy of this
// file.
#ifndef SR_KERNELS_DEVICE_CUH
#define SR_KERNELS_DEVICE_CUH

#include "core/exact/portable.h"
#include "tuning.h"

// The threads that a multiprocessor holds.
#if __CUDA_ARCH__ == 750
#define SR_RESIDENT_THREADS 1024
#elif __CUDA_ARCH__ <= 800 || (__CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1010) || __CUDA_ARCH__ == 1030
#define SR_RESIDENT_THREADS 2048
#else
#define SR_RESIDENT_THREADS 1536
#endif
#define SR_RESIDENT(blocks) ((blocks) < SR_RESIDENT_THREADS / SR_BLOCK ? (blocks) : SR_RESIDENT_THREADS / SR_BLOCK)

#define SR_KERNEL(name, blocks) extern "C" __global__ void __launch_bounds__(SR_BLOCK, SR_RESIDENT(blocks)) name
#define SR_SHARED __shared__
#define SR_MEMBER __device__ __forceinline__

struct alignas(16) Vector {
    uint32_t word[4];
};

SR_INLINE uint32_t thread_number() {
    return threadIdx.x;
}

SR_INLINE uint32_t block_number() {
    return blockIdx.x;
}

SR_INLINE uint32_t block_count() {
    return gridDim.x;
}

SR_INLINE void sync_block() {
    __syncthreads();
}

// A barrier too.
SR_INLINE bool any_in_block(bool vote) {
    return __syncthreads_or(vote);
}

SR_INLINE void sync_warp() {
    __syncwarp();
}

// Orders this thread's accesses, and those it has synchronised with, for the whole device.
SR_INLINE void fence() {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

SR_INLINE uint32_t warp_ballot(bool vote) {
    return __ballot_sync(SR_ALL_LANES, vote);
}

// The lanes that hold the same value as this one.
SR_INLINE uint32_t match_any(uint32_t value) {
    return __match_any_sync(SR_ALL_LANES, value);
}

template <class T>
SR_INLINE T shuffle(T value, uint32_t lane) {
    return __shfl_sync(SR_ALL_LANES, value, (int)lane);
}

// From `distance` lanes up; the top lanes get their own value back.
template <class T>
SR_INLINE T shuffle_down(T value, uint32_t distance) {
    return __shfl_down_sync(SR_ALL_LANES, value, distance);
}

template <class T>
SR_INLINE T shuffle_up(T value, uint32_t distance) {
    return __shfl_up_sync(SR_ALL_LANES, value, distance);
}

// Atomic, on shared or global memory; gives the old value.
SR_INLINE uint32_t fetch_add(uint32_t *word, uint32_t value) {
    return atomicAdd(word, value);
}

SR_INLINE void atomic_add(uint64_t *word, uint64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long *>(word), value);
}

SR_INLINE void atomic_xor(uint32_t *word, uint32_t value) {
    atomicXor(word, value);
}

// The low word of high:low >> shift % 32.
SR_INLINE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_r(low, high, shift);
}

SR_INLINE uint32_t reverse_bits(uint32_t bits) {
    return __brev(bits);
}

SR_INLINE uint32_t count_bits(uint32_t bits) {
    return (uint32_t)__popc(bits);
}

SR_INLINE uint32_t lowest_bit(uint32_t bits) {
    return (uint32_t)__ffs((int)bits) - 1;
}

SR_INLINE double add_up(double a, double b) {
    return __dadd_ru(a, b);
}

SR_INLINE double add_down(double a, double b) {
    return __dadd_rd(a, b);
}

SR_INLINE double fma_up(double a, double b, double c) {
    return __fma_ru(a, b, c);
}

SR_INLINE double fma_down(double a, double b, double c) {
    return __fma_rd(a, b, c);
}

// These pass over a NaN, and put -0 below +0, which C's fmax does not promise.
SR_INLINE float larger(float a, float b) {
    asm("max.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

SR_INLINE double larger(double a, double b) {
    asm("max.f64 %0, %0, %1;" : "+d"(a) : "d"(b));
    return a;
}

// The compiler can then work out nothing from it ahead of time, and so keeps nothing of the kind in registers.
SR_INLINE double opaque(double x) {
    asm volatile("" : "+d"(x));
    return x;
}

SR_INLINE float from_half(uint32_t bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((uint16_t)bits));
    return x;
}

// Reads global memory that no thread writes during the launch.
template <class T>
SR_INLINE T read_only(const T *address) {
    return __ldg(address);
}

SR_INLINE Vector read_only(const Vector *address) {
    uint4 v = __ldg(reinterpret_cast<const uint4 *>(address));
    return {{v.x, v.y, v.z, v.w}};
}

// The same for what is read only once. The caches give it up first, and so keep the code, slots and gathered vectors.
template <class T>
SR_INLINE T read_once(const T *address) {
    return __ldcs(address);
}

SR_INLINE Vector read_once(const Vector *address) {
    uint4 v = __ldcs(reinterpret_cast<const uint4 *>(address));
    return {{v.x, v.y, v.z, v.w}};
}

// From global to shared memory. The vector is there once this thread has finished its copies.
SR_INLINE void start_copy(Vector *to, const Vector *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint32_t)__cvta_generic_to_shared(to)),
                 "l"(__cvta_generic_to_global(from)));
#else
    *to = read_only(from);
#endif
}

SR_INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

SR_INLINE void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

SR_INLINE uint64_t nanoseconds() {
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

#endif
