// The kernel for short cells of one array.
#define SR_BASIC_CELL
#include "reduce/short_cells.cuh"

SR_KERNEL(short_cells, SR_SHORT_BLOCKS)(sr_launch launch) {
    reduce_short_cells(launch);
}
