// The kernel for jobs with sums of third or fourth powers, or of weighted pairs. Those need more registers and stack,
// which the driver reserves for every thread that the card can hold. So `full` is compiled without them.
#include "reduce/full.cuh"

SR_KERNEL(powers, SR_POWERS_BLOCKS)(sr_launch launch) {
    reduce_full_cells(launch);
}

SR_KERNEL(redo_powers, SR_POWERS_BLOCKS)(sr_launch launch) {
    redo_cells<Config<SR_NO_DTYPE, SR_ACC_ALL>>(launch);
}
