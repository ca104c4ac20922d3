#include "core/reduce/shapes.h"

#include "base/tuning.h"
#include "core/plan/gpu_shapes.h"
#include "core/plan/line.h"

enum {
    LEAST_SHORT_CELLS = SR_TUNED(256, 8),
    STRETCH_BYTES = 64,                        /* the least that uses most of each sector that is read */
    STRETCHED_ELEMENTS = SR_TUNED(1 << 14, 1), /* the least of a box that is worth a whole block */
};

/* Pairs have a kernel of their own, which leaves whatever a filter drops to the exact path. */
static bool has_short_kernel(const sr_view *view) {
    const sr_spec *spec = view->spec;
    if (spec->partial || spec->divides || spec->dtype == SR_I64 || spec->dtype == SR_U64)
        return false;
    if (!(spec->accumulators & SR_ACC_PAIRED))
        return !sr_needs_full_cell(spec);
    return view->pairing == SR_PAIR_SAME && spec->y_dtype == spec->dtype && !view->broadcasts && !spec->absolute &&
           !spec->skip_nan && spec->missing.high != spec->missing.high &&
           !(spec->accumulators & (SR_ACC_POWERS | SR_ACC_MAX_STEPS));
}

/* The kernels of rows and columns are quicker at plain sums of floats, and those of rows at dot products. */
static bool is_short_sum(const sr_spec *spec, const sr_task *task) {
    if (spec->accumulators == SR_ACC_DOT)
        return task->columns == 1 && (spec->dtype == SR_F32 || spec->dtype == SR_F64);
    return spec->accumulators == SR_ACC_SUM && spec->dtype == SR_F32 && sr_is_dense_task(task) &&
           sr_dtype_size(spec->finish[0].type) > 2 && (task->columns > 1 || task->length <= 4);
}

/* Whether all of its elements have 32-bit numbers. A stride may be negative. */
static bool is_compact(const sr_task *task) {
    const double reach = fabs((double)(int64_t)sr_outer_stride(task)) * (double)(task->outer - 1) +
                         fabs((double)(int64_t)sr_position_stride(task)) * (double)(task->length - 1) +
                         fabs((double)(int64_t)sr_column_offset(task, task->columns));
    return (double)task->lead + reach < INT32_MAX;
}

static bool has_short_cells(const sr_view *view, const sr_task *task) {
    return task->length > 0 && task->length <= SR_FEW_ELEMENTS && !task->offsets && !task->reduced_rank &&
           !task->kept_rank && task->carried == 0 && task->closed == sr_task_cells(task) &&
           task->closed >= LEAST_SHORT_CELLS && has_short_kernel(view) && is_compact(task) &&
           !is_short_sum(view->spec, task);
}

static bool can_skip_stretches(const sr_view *view, const sr_task *task) {
    return sr_skips_stretches(task) && !(view->spec->accumulators & (SR_ACC_FULL | SR_ACC_PAIRED));
}

bool sr_suits_stretches(const sr_view *view, const sr_task *task) {
    return can_skip_stretches(view, task) && task->length * task->columns >= (uint64_t)STRETCHED_ELEMENTS &&
           task->stretch * task->columns * sr_dtype_size(view->spec->dtype) >= STRETCH_BYTES;
}

/* Long stretches of narrow elements are better read in vectors, as rows are. */
sr_shape_class sr_shape_of_view(const sr_work *work, const sr_view *view, const sr_task *task) {
    if (work->device->is_gpu && work->runs == 0 && has_short_cells(view, task))
        return SR_SHAPE_SHORT;
    if (work->device->is_gpu && can_skip_stretches(view, task) &&
        (task->stretch < SR_LONG_STRETCH || sr_dtype_size(view->spec->dtype) > 2))
        return SR_SHAPE_COLUMNS;
    return sr_shape_class_of(task);
}
