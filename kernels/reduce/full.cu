// The kernel for jobs that compare, choose or weight.
#define SR_WITHOUT_POWERS
#include "reduce/full.cuh"

SR_KERNEL(full, SR_FULL_BLOCKS)(sr_full_launch argument) {
    reduce_full_cells(argument);
}
