// CUB's reductions and the read-only ceiling, for ctypes. Every argument is a device pointer or a 64-bit count. Every
// call queues its work on the default stream and returns a cudaError_t.
#include <cstdint>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda/std/functional>
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

constexpr int BLOCK = 256, LOADS = 4;

// Allocated once, so that no timed call allocates. CUB refuses a call that needs more.
void *scratch;
size_t scratch_bytes = size_t{256} << 20;

struct square {
    __host__ __device__ float operator()(float x) const { return x * x; }
};

struct product {
    const float *x, *y;
    __host__ __device__ float operator()(int i) const { return x[i] * y[i]; }
};

struct widen {
    __host__ __device__ float operator()(__nv_bfloat16 x) const { return __bfloat162float(x); }
};

// CUB picks its tuned policies by the operator's type, and takes a slower one for a functor that it does not know.
using plus = cuda::std::plus<>;

auto products(const float *x, const float *y) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product{x, y});
}

// The store depends on every load, so none can be dropped, and it almost never happens.
__global__ void read_only(const uint4 *data, size_t count, unsigned *sink) {
    size_t first = size_t{blockIdx.x} * BLOCK * LOADS + threadIdx.x;
    unsigned bits = 0;
#pragma unroll
    for (int k = 0; k < LOADS; k++) {
        uint4 v = first + k * BLOCK < count ? __ldg(data + first + k * BLOCK) : uint4{};
        bits ^= v.x ^ v.y ^ v.z ^ v.w;
    }
    if (bits == 0x9e3779b9U)
        *sink = bits;
}

template <typename In, typename Out>
int sum(In x, Out *out, int64_t n) {
    return cub::DeviceReduce::Sum(scratch, scratch_bytes, x, out, static_cast<int>(n));
}

template <typename In, typename Transform>
int transformed_sum(In x, float *out, int64_t n, Transform transform) {
    return cub::DeviceReduce::TransformReduce(scratch, scratch_bytes, x, out, static_cast<int>(n), plus{}, transform,
                                              0.0F);
}

#if CUB_VERSION >= 300200
template <typename In>
int row_sums(In x, float *out, int64_t rows, int64_t length) {
    return cub::DeviceSegmentedReduce::Sum(scratch, scratch_bytes, x, out, rows, static_cast<int>(length));
}

template <typename T>
int repeatable_sum(const T *x, T *out, int64_t n) {
    return cub::DeviceReduce::Sum(x, out, static_cast<int>(n),
                                  cuda::execution::require(cuda::execution::determinism::gpu_to_gpu));
}
#endif

} // namespace

extern "C" {

int cub_version() {
    return CUB_VERSION;
}

// gpu_to_gpu takes its scratch from the default pool, which must keep its memory between calls for a fair time.
int start() {
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    cudaError_t status = cudaDeviceGetDefaultMemPool(&pool, 0);
    if (status == cudaSuccess)
        status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
    return status == cudaSuccess ? cudaMalloc(&scratch, scratch_bytes) : status;
}

int ceiling(const uint4 *data, int64_t bytes) {
    size_t count = static_cast<size_t>(bytes) / sizeof *data;
    auto blocks = static_cast<unsigned>((count + BLOCK * LOADS - 1) / (BLOCK * LOADS));
    // cppcheck-suppress shiftTooManyBits ; it takes the launch for a shift
    read_only<<<blocks, BLOCK>>>(data, count, static_cast<unsigned *>(scratch));
    return cudaGetLastError();
}

int sum_f32(const float *x, float *out, int64_t n) {
    return sum(x, out, n);
}

int sum_f64(const double *x, double *out, int64_t n) {
    return sum(x, out, n);
}

int sum_bf16(const __nv_bfloat16 *x, float *out, int64_t n) {
    return transformed_sum(x, out, n, widen{});
}

int norm_f32(const float *x, float *out, int64_t n) {
    return transformed_sum(x, out, n, square{});
}

int min_f32(const float *x, float *out, int64_t n) {
    return cub::DeviceReduce::Min(scratch, scratch_bytes, x, out, static_cast<int>(n));
}

int max_f32(const float *x, float *out, int64_t n) {
    return cub::DeviceReduce::Max(scratch, scratch_bytes, x, out, static_cast<int>(n));
}

int dot_f32(const float *x, const float *y, float *out, int64_t n) {
    return sum(products(x, y), out, n);
}

struct extremum {
    int64_t index;
    float value;
};

int argmax_f32(const float *x, extremum *out, int64_t n) {
    return cub::DeviceReduce::ArgMax(scratch, scratch_bytes, x, &out->value, &out->index, n);
}

int segment_sums(const float *x, float *out, int64_t segments, const int64_t *offsets) {
    return cub::DeviceSegmentedReduce::Sum(scratch, scratch_bytes, x, out, segments, offsets, offsets + 1);
}

int reduce_by_key(const int *keys, const float *x, int *out_keys, float *out, int *streaks, int64_t n) {
    return cub::DeviceReduce::ReduceByKey(scratch, scratch_bytes, keys, out_keys, x, out, streaks, plus{},
                                          static_cast<int>(n));
}

// Of the range -5 to 5.
int histogram(const float *x, int *counts, int64_t bins, int64_t n) {
    return cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, x, counts, static_cast<int>(bins) + 1, -5.0F,
                                               5.0F, static_cast<int>(n));
}

int encode(const int *x, int *values, int *lengths, int *streaks, int64_t n) {
    return cub::DeviceRunLengthEncode::Encode(scratch, scratch_bytes, x, values, lengths, streaks, static_cast<int>(n));
}

#if CUB_VERSION >= 300200
int rows_sum_f32(const float *x, float *out, int64_t rows, int64_t length) {
    return row_sums(x, out, rows, length);
}

int rows_norm_f32(const float *x, float *out, int64_t rows, int64_t length) {
    return row_sums(thrust::make_transform_iterator(x, square{}), out, rows, length);
}

int rows_dot_f32(const float *x, const float *y, float *out, int64_t rows, int64_t length) {
    return row_sums(products(x, y), out, rows, length);
}

int rows_argmax_f32(const float *x, cuda::std::pair<int, float> *out, int64_t rows, int64_t length) {
    return cub::DeviceSegmentedReduce::ArgMax(scratch, scratch_bytes, x, out, rows, static_cast<int>(length));
}

int gpu_to_gpu_f32(const float *x, float *out, int64_t n) {
    return repeatable_sum(x, out, n);
}

int gpu_to_gpu_f64(const double *x, double *out, int64_t n) {
    return repeatable_sum(x, out, n);
}
#endif
}
