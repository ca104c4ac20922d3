// The reducing kernel SR_NAME: one row of the registry.
#define SR_BASIC_CELL

#include "reduce/columns.cuh"
#include "reduce/rows.cuh"
#include "reduce/segments.cuh"
#include "registry.h"

struct KernelRow {
    sr_shape_class shape;
    sr_dtype dtype;
    uint32_t accumulators, blocks;
};

#define SR_ROW(name, shape, dtype, accumulators, blocks)                                                               \
    [[maybe_unused]] constexpr KernelRow name = {SR_SHAPE_##shape, dtype, accumulators, blocks};
namespace registry {
SR_REDUCTION_KERNELS(SR_ROW)
}

constexpr sr_shape_class kernel_shape = registry::SR_NAME.shape;
using KernelConfig = Config<registry::SR_NAME.dtype, registry::SR_NAME.accumulators>;

static_assert(registry::SR_NAME.blocks >= 1 && registry::SR_NAME.blocks <= 4, "a thread needs 64 registers");
static_assert(!KernelConfig::tuned || KernelConfig::flexible || kernel_shape != SR_SHAPE_SEGMENTS ||
                  !(KernelConfig::accumulators & SR_ACC_EXTREMES),
              "segments do not keep the origins that indices need");
static_assert(!KernelConfig::tuned || kernel_shape != SR_SHAPE_COLUMNS || !(KernelConfig::accumulators & SR_ACC_PAIRED),
              "columns load no y");

template <class V>
using KernelSpan = std::conditional_t<kernel_shape == SR_SHAPE_COLUMNS, StridedSpan<V, true>, VectorSpan<V>>;
template <class V>
using KernelCells = std::conditional_t<kernel_shape == SR_SHAPE_ROWS, WholeRows<V>,
                                       std::conditional_t<kernel_shape == SR_SHAPE_SEGMENTS, Segments<V>, Columns<V>>>;

template <class V>
SR_INLINE void prepare_loader(sr_dtype dtype) {
    if constexpr (V::flexible)
        V::prepare(dtype);
}

SR_KERNEL(SR_NAME, registry::SR_NAME.blocks)(sr_launch launch) {
    prepare_loader<KernelConfig>(launch.spec.dtype);
    reduce_run<KernelConfig, KernelSpan<KernelConfig>, KernelCells<KernelConfig>>(launch);
}
