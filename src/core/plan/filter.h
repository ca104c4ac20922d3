/* Which elements take part in a job of full cells, and with what weight. The loaders apply it. */
#ifndef SR_CORE_PLAN_FILTER_H
#define SR_CORE_PLAN_FILTER_H

#include "core/ops/full_cell.h"
#include "core/plan/line.h"

/* The values of an array that are missing. */
typedef struct {
    sr_number own; /* that its file declares; NaN if there is none, or with `own_nans` */
    bool own_nans;
    uint32_t listed_count; /* of --missing, which also sets skip_nan */
    const sr_number *listed;
} sr_missing;

/* How a value may stand to a condition's. */
enum { SR_BELOW = 1, SR_SAME = 2, SR_ABOVE = 4 };

/* A weight or a condition. Element `at` of a task is number `first` + `at` in `dims`, whose strides are the operand's:
 * 0 along the axes where it has a length of 1. */
typedef struct {
    const void *data; /* NULL for no weights, or a condition on the element itself */
    const sr_dim *dims;
    uint64_t first;
    uint32_t rank;
    sr_dtype dtype;
    sr_missing missing;

    sr_number value;
    uint32_t accepts;
    bool is_absolute; /* |x| is compared */
    bool admits;      /* a group is listed only if some element of it passes all of these */
} sr_broadcast;

typedef struct sr_filter {
    sr_missing x, y;
    sr_broadcast weights;
    const sr_broadcast *conditions;
    uint32_t condition_count;
} sr_filter;

SR_INLINE bool sr_is_own_missing(const sr_missing *missing, sr_number x) {
    return x.high != x.high ? missing->own_nans : x.high == missing->own.high && x.low == missing->own.low;
}

SR_INLINE bool sr_is_listed(const sr_missing *missing, sr_number x) {
    bool listed = false;
    SR_ROLLED
    for (uint32_t i = 0; i < missing->listed_count; i++)
        listed |= x.high == missing->listed[i].high && x.low == missing->listed[i].low;
    return listed;
}

SR_INLINE bool sr_is_missing(const sr_missing *missing, sr_number x) {
    return sr_is_own_missing(missing, x) || sr_is_listed(missing, x);
}

SR_INLINE uint64_t sr_broadcast_offset(const sr_broadcast *operand, uint64_t at) {
    at += operand->first;
    return operand->rank == 1 ? at * operand->dims[0].stride : sr_dims_offset(operand->dims, operand->rank, at);
}

SR_COLD sr_number sr_load_any(sr_dtype dtype, const void *array, uint64_t at) {
    return sr_load(dtype, array, at);
}

SR_INLINE sr_number sr_load_broadcast(const sr_broadcast *operand, uint64_t at) {
    return sr_load_any(operand->dtype, operand->data, sr_broadcast_offset(operand, at));
}

SR_INLINE bool sr_passes(const sr_broadcast *condition, sr_number x) {
    sr_number own = condition->is_absolute ? sr_size_of(x) : x, bound = condition->value;
    double a = own.high == bound.high ? own.low : own.high, b = own.high == bound.high ? bound.low : bound.high;
    uint32_t stands = a < b ? SR_BELOW : a > b ? SR_ABOVE : a == b ? SR_SAME : 0;
    return stands & condition->accepts && !sr_is_missing(&condition->missing, x);
}

SR_INLINE bool sr_passes_all(const sr_filter *filter, sr_cell *cell, sr_number x, uint64_t at) {
    bool passes = true;
    SR_ROLLED
    for (uint32_t i = 0; i < filter->condition_count; i++) {
        const sr_broadcast *test = &filter->conditions[i];
        if (sr_passes(test, test->data ? sr_load_broadcast(test, at) : x))
            continue;
        if (test->admits)
            return false;
        passes = false;
    }
    cell->flags |= SR_ADMITTED;
    return passes;
}

/* False if the weight leaves its element out, as a bad one does once it has been reported. */
SR_INLINE bool sr_weigh(const sr_spec *spec, const sr_task *task, uint64_t at, sr_number *weight) {
    *weight = sr_load_broadcast(&task->filter->weights, at);
    double w = weight->high;
    if (w == 0 || (w != w && spec->skip_nan) || sr_is_missing(&task->filter->weights.missing, *weight))
        return false;
    if (w > 0 && sr_is_finite(w))
        return true;
    sr_launch_raise(&task->findings->bad_weight, ~at);
    return false;
}

SR_INLINE sr_side sr_load_side(sr_dtype dtype, const void *array, uint64_t at) {
    uint32_t size = sr_dtype_size(dtype);
    sr_side side = {sr_load_any(dtype, array, at), size == 8   ? ((const uint64_t *)array)[at]
                                                   : size == 4 ? ((const uint32_t *)array)[at]
                                                   : size == 2 ? ((const uint16_t *)array)[at]
                                                               : ((const uint8_t *)array)[at]};
    side.bits &= ~((uint64_t)sr_is_negative(side) << (8 * size - 1));
    return side;
}

/* The definition of a job of full cells. Element `at` of the task has that index, and that partner in y. */
SR_COLD void sr_add_filtered(const sr_spec *spec, const sr_task *task, sr_cell *cell, uint64_t at, uint64_t partner,
                             int64_t index, sr_spill spill) {
    const sr_filter *filter = task->filter;
    uint32_t accumulators = spec->accumulators;
    sr_side x = sr_load_side(spec->dtype, task->x, at), y = {{0, 0}, 0};
    sr_number weight = {1, 0};
    if (!sr_passes_all(filter, cell, x.value, at) || (filter->weights.data && !sr_weigh(spec, task, at, &weight))) {
        cell->count[SR_LEFT_OUT]++;
        return;
    }
    bool missing = sr_is_missing(&filter->x, x.value);
    if (missing && spec->flags_missing && sr_is_own_missing(&filter->x, x.value))
        cell->flags |= SR_SAW_MISSING;
    if (missing && !spec->missing_is_nan && !spec->skip_nan) {
        cell->count[SR_NANS]++;
        cell->count[SR_LEFT_OUT]++;
        return;
    }
    x.value = missing ? sr_number_of(SR_NAN) : spec->absolute ? sr_size_of(x.value) : x.value;
    if (accumulators & SR_ACC_PAIRED) {
        y = sr_load_side(spec->y_dtype, task->y, partner);
        missing = sr_is_missing(&filter->y, y.value);
        accumulators &= missing && !spec->missing_is_nan ? ~(uint32_t)SR_ACC_PAIRED : accumulators;
    }
    if (x.value.high != x.value.high)
        sr_cell_add_nan(cell, accumulators & SR_ACC_BASIC, spec, index);
    else
        sr_cell_add_number(cell, accumulators & SR_ACC_BASIC, spec, x.value, y.value, index, spill);
    if (accumulators & SR_ACC_FULL_SUMS && sr_is_finite(x.value.high))
        sr_cell_add_factors(cell, accumulators & SR_ACC_FULL_SUMS, sr_factors_of(x.value, weight, weight), spill);
    if (accumulators & SR_ACC_COMPARING) {
        y.value = missing ? sr_number_of(SR_NAN) : y.value;
        sr_cell_add_pair(cell, spec, x, y, weight, index, spill);
    }
}

#endif
