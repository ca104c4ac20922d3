// SR_STEP_REDO for basic cells. The kernels of full cells do their own.
#define SR_BASIC_CELL
#include "reduce/redo.cuh"

SR_KERNEL(redo, 2)(sr_launch launch) {
    redo_cells<Config<SR_NO_DTYPE, SR_ACC_ALL>>(launch);
}
