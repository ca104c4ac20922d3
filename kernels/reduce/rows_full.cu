// The kernel of rows for jobs that compare, choose or weight.
#include "reduce/rows.cuh"

SR_KERNEL(rows_full, SR_FULL_BLOCKS)(sr_launch launch) {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    reduce_run<V, VectorSpan<V>, WholeRows<V>>(launch);
}
