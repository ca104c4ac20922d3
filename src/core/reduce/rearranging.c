#include "core/reduce/rearranging.h"

#include "base/tuning.h"
#include "core/plan/rearrangement_plan.h"
#include "core/reduce/shapes.h"

enum { ALIGNMENT = 256 };

/* Weights, conditions and gathered partners are found by an element's place, and a vector by its position. */
static bool is_worth_copying(const sr_view *view, const sr_task *task) {
    if (sr_task_elements(task) < SR_LEAST_REARRANGED || !view->spec->ops || view->broadcasts ||
        view->pairing == SR_PAIR_GATHER || task->kept_rank + task->reduced_rank > SR_REARRANGED_AXES)
        return false;
    if (task->order)
        return view->method == SR_SORTED && view->pairing != SR_PAIR_VECTOR && !sr_keeps_indices(view->spec) &&
               !sr_needs_full_cell(view->spec);
    return task->reduced_rank && !sr_suits_stretches(view, task) &&
           (sr_needs_full_cell(view->spec) || task->offsets || task->stretch * task->columns < SR_LONG_STRETCH);
}

/* x and y must come out in one order, which the size of their elements chooses. */
static uint32_t arrays_of(const sr_view *view) {
    if (view->pairing != SR_PAIR_SAME)
        return 1;
    return sr_dtype_size(view->spec->y_dtype) == sr_dtype_size(view->spec->dtype) ? 2 : 0;
}

static uint64_t room_of(const sr_rearrangement *copy) {
    return sr_round_up((uint64_t)copy->units * copy->unit_size, ALIGNMENT);
}

static bool plan_copy(const sr_view *view, const sr_task *task, sr_rearrangement *copy) {
    return is_worth_copying(view, task) && arrays_of(view) &&
           sr_plan_rearrangement(copy, task, view->dims, sr_dtype_size(view->spec->dtype));
}

uint64_t sr_rearranged_bytes(const sr_work_plan *plan, const sr_work *work) {
    sr_rearrangement copy;
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->view_count; i++)
        if (plan_copy(&work->views[i], &plan->arranged.at[i], &copy))
            bytes += arrays_of(&work->views[i]) * room_of(&copy);
    return bytes;
}

bool sr_rearrange_views(sr_work_plan *plan, const sr_work *work, char *room, sr_error *error) {
    for (size_t i = 0; i < work->view_count; i++) {
        const sr_view *view = &work->views[i];
        sr_task *task = &plan->arranged.at[i];
        sr_rearrangement copy;
        if (!plan_copy(view, task, &copy))
            continue;
        sr_rearrange_task(task, sr_dtype_size(view->spec->dtype));
        for (uint32_t k = 0; k < arrays_of(view); k++, room += room_of(&copy)) {
            const void **array = k ? &task->y : &task->x;
            copy.from = *array;
            *array = copy.to = room;
            if (!SR_PUSH(&plan->copies, copy, error))
                return false;
        }
    }
    return true;
}
