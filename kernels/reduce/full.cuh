// A kernel of full cells is one for all shapes, so what they share is compiled once.
#ifndef SR_KERNELS_REDUCE_FULL_CUH
#define SR_KERNELS_REDUCE_FULL_CUH

#include "reduce/columns.cuh"
#include "reduce/full_launch.h"
#include "reduce/redo.cuh"
#include "reduce/rows.cuh"
#include "reduce/segments.cuh"

SR_INLINE void reduce_full_cells(const sr_full_launch &argument) {
    using V = Config<SR_NO_DTYPE, SR_ACC_ALL>;
    const sr_launch &launch = argument.launch;
    if (argument.redoes)
        redo_cells<V>(launch);
    else if (launch.shape == SR_SHAPE_ROWS)
        reduce_run<V, VectorSpan<V>, WholeRows<V>>(launch);
    else if (launch.shape == SR_SHAPE_SEGMENTS)
        reduce_run<V, VectorSpan<V>, Segments<V>>(launch);
    else
        reduce_run<V, StridedSpan<V, true>, Columns<V>>(launch);
}

#endif
