// The kernel for jobs that compare, choose or weight.
#define SR_WITHOUT_POWERS
#include "reduce/full.cuh"

SR_KERNEL(full, SR_FULL_BLOCKS)(sr_launch launch) {
    reduce_full_cells(launch);
}

SR_KERNEL(redo_full, SR_FULL_BLOCKS)(sr_launch launch) {
    redo_cells<Config<SR_NO_DTYPE, SR_ACC_ALL>>(launch);
}
