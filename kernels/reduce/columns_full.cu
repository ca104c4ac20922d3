// The kernel of columns for jobs that compare, choose or weight.
#include "reduce/columns.cuh"

SR_KERNEL(columns_full, SR_FULL_BLOCKS)(sr_launch launch) {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    reduce_run<V, StridedSpan<V>, Columns<V>>(launch);
}
