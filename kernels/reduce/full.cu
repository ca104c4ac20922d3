// The kernel for jobs that compare, choose or weight. It is one for all shapes, so what they share is compiled once.
#include "reduce/columns.cuh"
#include "reduce/rows.cuh"
#include "reduce/segments.cuh"

SR_KERNEL(full, SR_FULL_BLOCKS)(sr_launch launch) {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    if (launch.shape == SR_SHAPE_ROWS)
        reduce_run<V, VectorSpan<V>, WholeRows<V>>(launch);
    else if (launch.shape == SR_SHAPE_SEGMENTS)
        reduce_run<V, VectorSpan<V>, Segments<V>>(launch);
    else
        reduce_run<V, StridedSpan<V>, Columns<V>>(launch);
}
