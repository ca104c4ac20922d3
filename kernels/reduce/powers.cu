// The kernel for jobs with sums of third or fourth powers, or of weighted pairs. Those need more registers and stack,
// which the driver reserves for every thread that the card can hold. So `full` is compiled without them.
#include "reduce/full.cuh"

SR_KERNEL(powers, SR_FULL_BLOCKS)(sr_full_launch argument) {
    reduce_full_cells(argument);
}
