// The kernel of segments for jobs that compare, choose or weight.
#include "reduce/segments.cuh"

SR_KERNEL(segments_full, SR_FULL_BLOCKS)(sr_launch launch) {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    reduce_run<V, VectorSpan<V>, Segments<V>>(launch);
}
