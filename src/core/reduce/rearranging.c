/* A GPU takes sorted groups and short stretches one element at a time. Copying them into order first costs two more
 * passes over memory, which is far less. */
#include "base/tuning.h"
#include "core/plan/rearrangement_plan.h"
#include "core/reduce/executor.h"

enum { ALIGNMENT = 256, SHARE_OF_MEMORY = 8 };

static bool keeps_indices(const sr_spec *spec) {
    return sr_gives_indices(spec) || (spec->partial && spec->accumulators & SR_ACC_EXTREMES);
}

/* Weights, conditions and gathered partners are found by an element's place, and a vector by its position. */
static bool is_worth_copying(const sr_batch *batch, const sr_entry *entry) {
    const sr_task *task = &entry->task;
    if (task->outer * task->length * task->columns < SR_LEAST_REARRANGED || sr_item_broadcasts(entry->item) ||
        entry->pairing == SR_PAIR_GATHER || task->kept_rank + task->reduced_rank > SR_REARRANGED_AXES)
        return false;
    if (task->order)
        return batch->sort.method == SR_SORTED && entry->pairing != SR_PAIR_VECTOR && !keeps_indices(entry->spec) &&
               !sr_needs_full_cell(entry->spec);
    return task->reduced_rank &&
           (sr_needs_full_cell(entry->spec) || task->offsets || task->stretch * task->columns < SR_LONG_STRETCH);
}

/* x and y must come out in one order, which the size of their elements chooses. */
static uint32_t arrays_of(const sr_entry *entry) {
    if (entry->pairing != SR_PAIR_SAME)
        return 1;
    return sr_dtype_size(entry->spec->y_dtype) == sr_dtype_size(entry->spec->dtype) ? 2 : 0;
}

static uint64_t room_of(const sr_rearrangement *copy) {
    return sr_round_up((uint64_t)copy->units * copy->unit_size, ALIGNMENT);
}

static bool plan_copy(const sr_batch *batch, const sr_entry *entry, sr_rearrangement *copy) {
    return is_worth_copying(batch, entry) && arrays_of(entry) &&
           sr_plan_rearrangement(copy, &entry->task, entry->dims, sr_dtype_size(entry->spec->dtype));
}

bool sr_rearrange_batch(sr_executor *self, sr_batch *batch) {
    sr_entry *entries = batch->entries.at, *end = entries + batch->entries.count;
    sr_rearrangement copy;
    uint64_t bytes = 0;
    for (const sr_entry *entry = entries; entry < end; entry++)
        bytes += plan_copy(batch, entry, &copy) ? arrays_of(entry) * room_of(&copy) : 0;
    if (bytes == 0 || bytes > self->memory / SHARE_OF_MEMORY)
        return true;
    if (!self->schedule->on_plan && !sr_buffer_reserve(self->backend, &self->rearranged, bytes, self->error))
        return false;
    char *to = self->rearranged.at;
    for (sr_entry *entry = entries; entry < end; entry++) {
        if (!plan_copy(batch, entry, &copy))
            continue;
        sr_rearrange_task(&entry->task, sr_dtype_size(entry->spec->dtype));
        for (uint32_t k = 0; k < arrays_of(entry) && !self->schedule->on_plan; k++, to += room_of(&copy)) {
            const void **array = k ? &entry->task.y : &entry->task.x;
            copy.from = *array;
            *array = copy.to = to;
            if (!SR_PUSH(&self->copies, copy, self->error))
                return false;
        }
    }
    return true;
}
