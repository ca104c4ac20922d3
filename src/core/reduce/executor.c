#include "core/reduce/executor.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "core/ops/stored_cell.h"

static uint64_t spill_bytes(uint32_t accumulators) {
    return sr_superacc_words(accumulators, SR_SUMS) * sizeof(uint64_t);
}

static bool reserve(sr_executor *self, sr_buffer *buffer, size_t size) {
    return sr_buffer_reserve(self->backend, buffer, size, self->error);
}

static sr_piece *piece_of(sr_executor *self, uint64_t number) {
    const sr_piece empty = {0};
    while (self->pieces.count <= number)
        if (!SR_PUSH(&self->pieces, empty, self->error))
            return NULL;
    return self->pieces.at + number;
}

bool sr_fail_for_memory(const sr_executor *self) {
    if (self->memory == self->schedule->memory)
        return false;
    self->error->status = SR_BAD_DEVICE;
    return SR_FAIL_IN(self->error, "the card has %" PRIu64 " MiB free, which lowers --memory (try --device cpu)",
                      self->backend->memory >> 20);
}

static bool reserve_within_limit(sr_executor *self, sr_buffer *buffer, uint64_t size, const char *what,
                                 const char *cure) {
    if (size > buffer->size && size > sr_max(self->memory, 1 << 20) - sr_min(self->memory, self->piece_bytes))
        return SR_FAIL(self->error, "%s need %" PRIu64 " MiB, more than --memory leaves; raise it, or try %s", what,
                       sr_divide_up(size, 1 << 20), cure) ||
               sr_fail_for_memory(self);
    return reserve(self, buffer, size);
}

static bool reserve_spills(sr_executor *self, uint64_t spills) {
    size_t count = self->launches.count;
    sr_launch *launches = self->launches.at;
    uint32_t accumulators = launches[0].spec.accumulators;
    if (!reserve_within_limit(self, &self->pool, (spills + 1) * spill_bytes(accumulators), "cells of a wide range",
                              "a smaller --chunk"))
        return false;
    uint32_t capacity = (uint32_t)sr_min(self->pool.size / sr_max(1, spill_bytes(accumulators)) - 1, INT32_MAX);
    for (size_t i = 0; i < count; i++)
        launches[i].pool = (sr_pool){self->pool.at, &((sr_status *)self->status.at)->spills, capacity, accumulators};
    return true;
}

/* Gives the streak search and the group sort their memory, and points the entry at what they will write. */
static bool prepare_ragged(sr_executor *self, sr_batch *batch) {
    sr_streak_search *search = &batch->search;
    sr_group_sort *sort = &batch->sort;
    sr_entry *entry = sr_last_entry(batch);
    uint64_t segments = search->keys ? search->rows + 1 : sort->count;
    if (!search->keys && !sort->groups)
        return true;
    if (!reserve(self, &self->scratch, search->keys ? sr_streak_scratch(search->rows) : sr_sort_scratch(sort)) ||
        (entry && !reserve(self, &self->offsets, (segments + 1) * sizeof(int64_t))))
        return false;
    if (entry)
        entry->task.offsets = self->offsets.at;
    if (sort->groups) {
        if (!entry || !reserve(self, &self->order, sort->method == SR_SORTED ? sort->rows * sizeof *sort->order : 0))
            return false;
        sort->scratch = self->scratch.at;
        sort->offsets = self->offsets.at;
        entry->task.order = sort->order = self->order.at;
        return true;
    }
    if (!reserve(self, &self->keys, search->rows * search->key_size))
        return false;
    search->values = self->keys.at;
    search->scratch = self->scratch.at;
    search->status = self->status.at;
    search->open_key = self->open_key;
    search->open_length = search->first_row ? self->open_length : 0;
    search->offsets = entry ? self->offsets.at : NULL;
    search->starts = batch->results.at;
    search->lengths = search->starts + (entry ? 0 : search->rows);
    return true;
}

static bool place_cells(sr_executor *self, sr_batch *batch) {
    size_t count = batch->entries.count;
    sr_entry *entries = batch->entries.at, *last = sr_last_entry(batch);
    for (size_t i = 0; i < count; i++)
        entries[i].task.results = (uint8_t *)batch->results.at + entries[i].results_at;
    if (!last || (!last->task.carried && !sr_open_cells(last)))
        return true;
    sr_piece *piece = piece_of(self, last->piece);
    uint64_t size = sr_open_cells(last) * last->spec->cell_words * sizeof(uint64_t);
    if (!piece || !reserve(self, &self->carry_out, self->schedule->on_plan ? 0 : size))
        return false;
    last->task.carry_in = piece->cells.at;
    last->task.carry_out = self->carry_out.at;
    return true;
}

static bool belongs(const sr_entry *entry, const sr_entry *first) {
    return entry->spec == first->spec && entry->pairing == first->pairing && !entry->task.order == !first->task.order &&
           sr_shape_class_of(&entry->task) == sr_shape_class_of(&first->task);
}

static sr_backend *planned_device(const sr_executor *self) {
    return self->schedule->planned_for ? self->schedule->planned_for : self->backend;
}

/* Appends a launch of `first` and all later entries that can share it. launch.tasks is set later. */
static bool plan_launch(sr_executor *self, const sr_batch *batch, const sr_entry *first, bool *planned) {
    sr_backend *device = planned_device(self);
    sr_launch launch = {.spec = *first->spec,
                        .status = self->status.at,
                        .shape = sr_shape_class_of(&first->task),
                        .pairing = first->pairing,
                        .check_finite = self->check_finite,
                        .indirect = first->task.order != NULL};
    size_t start = self->tasks.count;
    for (const sr_entry *entry = first; entry <= sr_last_entry(batch); entry++, planned++) {
        if (*planned || !belongs(entry, first))
            continue;
        if (!SR_PUSH(&self->tasks, entry->task, self->error))
            return false;
        if (entry->task.carried)
            launch.carried_pool = (sr_pool){self->pieces.at[entry->piece].pool.at, NULL, 0, launch.spec.accumulators};
        launch.task_count++;
        *planned = true;
    }
    sr_task *tasks = self->tasks.at + start;
    sr_plan(&launch, tasks, device->occupancy(device, &launch), self->schedule->runs);
    return SR_PUSH(&self->launches, launch, self->error);
}

static bool plan_launches(sr_executor *self, const sr_batch *batch) {
    size_t count = batch->entries.count;
    const sr_entry *entries = batch->entries.at;
    bool *planned = sr_new(count, sizeof *planned, self->error), done = planned != NULL;
    self->launches.count = self->tasks.count = 0;
    for (size_t i = 0; done && i < count; i++)
        done = planned[i] || plan_launch(self, batch, &entries[i], &planned[i]);
    free(planned);
    return done;
}

bool sr_executor_traces(const sr_executor *self) {
    return self->schedule->trace_runs && self->outcome->profile.runs.count < SR_MOST_TRACED_RUNS;
}

/* The launches run one after another, so they share slots and counters. */
static bool equip_launches(sr_executor *self, sr_batch *batch) {
    size_t count = self->launches.count;
    sr_launch *launches = self->launches.at;
    uint64_t slot_bytes = 0, most_runs = 0, all_runs = 0, tasks = 0;
    for (const sr_launch *l = launches; l < launches + count; l++) {
        slot_bytes = sr_max(slot_bytes, (uint64_t)2 * l->runs * l->slot_width * l->spec.cell_words * sizeof(uint64_t));
        most_runs = sr_max(most_runs, l->runs);
        all_runs += l->runs;
    }
    uint64_t counter_bytes = most_runs * SR_RUN_COUNTERS * sizeof(uint32_t);
    if (counter_bytes > self->counters.size &&
        (!reserve(self, &self->counters, counter_bytes) ||
         !self->backend->zero(self->backend, self->counters.at, self->counters.size, self->error)))
        return false;
    if (!reserve_within_limit(self, &self->slots, self->schedule->on_plan ? 0 : slot_bytes, "the runs' slots",
                              "fewer --runs") ||
        !reserve(self, &self->records, sr_executor_traces(self) ? all_runs * sizeof(sr_run_record) : 0) ||
        !reserve(self, &self->device_tasks, SR_BYTES_OF(&self->tasks)) || !reserve_spills(self, SR_LEAST_SPILLS))
        return false;
    all_runs = 0;
    for (sr_launch *l = launches; l < launches + count; all_runs += l->runs, tasks += l->task_count, l++) {
        l->tasks = (sr_task *)self->device_tasks.at + tasks;
        l->slots = self->slots.at;
        l->counters = self->counters.at;
        l->records = sr_executor_traces(self) ? (sr_run_record *)self->records.at + all_runs : NULL;
    }
    batch->search.task = self->device_tasks.at;
    return sr_backend_send(self->backend, self->device_tasks.at, self->tasks.at, SR_BYTES_OF(&self->tasks),
                           self->error);
}

static bool report_plan(const sr_executor *self, const sr_launch *launch, uint64_t number) {
    for (uint32_t run = 0; run < launch->runs; run++)
        if (!self->schedule->on_plan(self->schedule->context, number, run, sr_plan_of_run(launch, run), self->error))
            return false;
    return true;
}

static bool list_steps(sr_executor *self, const sr_batch *batch) {
    self->steps.count = 0;
    if (batch->search.keys &&
        !SR_PUSH(&self->steps, ((sr_step){SR_STEP_FIND_STREAKS, .search = &batch->search}), self->error))
        return false;
    if (batch->sort.groups &&
        !SR_PUSH(&self->steps, ((sr_step){SR_STEP_SORT_GROUPS, .sort = &batch->sort}), self->error))
        return false;
    for (size_t i = 0; i < self->copies.count; i++)
        if (!SR_PUSH(&self->steps, ((sr_step){SR_STEP_REARRANGE, .copy = &self->copies.at[i]}), self->error))
            return false;
    for (size_t i = 0; i < self->launches.count && !self->schedule->on_plan; i++)
        if (!SR_PUSH(&self->steps, ((sr_step){SR_STEP_REDUCE, .launch = &self->launches.at[i]}), self->error))
            return false;
    return true;
}

static bool submit_steps(sr_executor *self) {
    size_t findings = SR_BYTES_OF(&self->fetched_findings);
    if (findings && !self->backend->zero(self->backend, self->findings.at, findings, self->error))
        return false;
    if (!self->backend->zero(self->backend, self->status.at, sizeof(sr_status), self->error) ||
        !self->backend->execute(self->backend, self->steps.at, self->steps.count, self->error))
        return false;
    for (size_t i = 0; i < self->launches.count && self->schedule->on_plan; i++)
        if (!report_plan(self, &self->launches.at[i], self->outcome->profile.launches + i))
            return false;
    return true;
}

bool sr_batch_start(sr_executor *self, sr_batch *batch) {
    if (!sr_batch_has_work(batch))
        return true;
    if (!reserve(self, &self->status, sizeof(sr_status)) || !reserve(self, &batch->results, batch->results_used))
        return false;
    self->copies.count = 0;
    if (!prepare_ragged(self, batch) || (planned_device(self)->is_gpu && !sr_rearrange_batch(self, batch)) ||
        !place_cells(self, batch) || !sr_findings_prepare(self, batch) || !plan_launches(self, batch))
        return false;
    if (batch->entries.count && !equip_launches(self, batch))
        return false;
    return list_steps(self, batch) && submit_steps(self);
}

bool sr_batch_restart(sr_executor *self, uint64_t spills) {
    return (spills == 0 || reserve_spills(self, spills)) && submit_steps(self);
}

void sr_executor_free(sr_executor *self) {
    for (size_t i = 0; i < self->pieces.count; i++) {
        sr_buffer_free(self->backend, &self->pieces.at[i].cells);
        sr_buffer_free(self->backend, &self->pieces.at[i].pool);
    }
    sr_buffer *buffers[] = {&self->device_tasks, &self->slots,     &self->counters,  &self->status,  &self->records,
                            &self->pool,         &self->carry_out, &self->scratch,   &self->offsets, &self->order,
                            &self->keys,         &self->findings,  &self->rearranged};
    for (size_t i = 0; i < sizeof buffers / sizeof(sr_buffer *); i++)
        sr_buffer_free(self->backend, buffers[i]);
    SR_FREE(&self->launches);
    SR_FREE(&self->tasks);
    SR_FREE(&self->pieces);
    SR_FREE(&self->copies);
    SR_FREE(&self->steps);
    SR_FREE(&self->fetched_findings);
}
