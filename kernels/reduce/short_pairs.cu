// The kernel for short cells of two arrays.
#define SR_WITHOUT_POWERS
#include "reduce/short_cells.cuh"

SR_KERNEL(short_pairs, SR_SHORT_PAIR_BLOCKS)(sr_launch launch) {
    reduce_short_cells(launch);
}
