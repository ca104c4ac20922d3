#include "query/scan/executor.h"

#include <inttypes.h>

#include "base/tuning.h"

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
    return SR_FAIL_IN(self->error, "the card has %" PRIu64 " MiB free, which lowers --memory",
                      self->backend->memory >> 20);
}

static uint64_t memory_left(const sr_executor *self) {
    return sr_max(self->memory, 1 << 20) - sr_min(self->memory, self->piece_bytes);
}

static bool check_limit(const sr_executor *self, uint64_t size, const char *what, const char *cure) {
    return size <= memory_left(self) ||
           SR_FAIL(self->error, "%s need %" PRIu64 " MiB, more than --memory leaves; raise it, or try %s", what,
                   sr_divide_up(size, 1 << 20), cure) ||
           sr_fail_for_memory(self);
}

/* A larger pool is much quicker than a redo, so that is only for when there is no room. */
static bool reserve_spills(sr_executor *self, uint64_t spills) {
    enum { REDO_SPILLS = 4096 };
    if (self->plan.launches.count == 0)
        return true;
    const sr_spec *spec = &sr_plan_launch(&self->plan, 0)->spec;
    uint64_t size = sr_pool_bytes(spec, spills);
    if (size <= self->pool.size && self->pool.at)
        return true;
    self->redoes = size > memory_left(self) && sr_can_redo(&self->work);
    if (self->redoes)
        return reserve(self, &self->pool,
                       sr_max(sr_pool_bytes(spec, SR_LEAST_REDO_SPILLS),
                              sr_min(sr_pool_bytes(spec, REDO_SPILLS), memory_left(self) / 2)));
    return check_limit(self, size, "cells of a wide range", "a smaller --chunk") && reserve(self, &self->pool, size);
}

static bool place_cells(sr_executor *self, sr_batch *batch) {
    sr_view *views = batch->views.at;
    uint64_t carried = 0, open = 0;
    for (size_t i = 0; i < batch->views.count; i++)
        open += sr_stored_words(views[i].spec, sr_open_cells(&views[i]));
    sr_piece *piece = piece_of(self, batch->piece);
    if (!piece || (open && !reserve(self, &self->carry_out, self->schedule->on_plan ? 0 : open * sizeof(uint64_t))))
        return false;
    self->work.carried_pool = piece->pool.at;
    open = 0;
    for (size_t i = 0; i < batch->views.count; i++) {
        sr_task *task = &views[i].task;
        task->results = (uint8_t *)batch->results.at + batch->notes.at[i].results_at;
        task->carry_in = piece->cells.at ? (uint64_t *)piece->cells.at + carried : NULL;
        task->carry_out = self->carry_out.at ? (uint64_t *)self->carry_out.at + open : NULL;
        carried += sr_stored_words(views[i].spec, task->carried);
        open += sr_stored_words(views[i].spec, sr_open_cells(&views[i]));
    }
    return true;
}

bool sr_executor_traces(const sr_executor *self) {
    return self->schedule->trace_runs && self->outcome->profile.runs.count < SR_MOST_TRACED_RUNS;
}

static sr_work work_of(const sr_executor *self, const sr_batch *batch) {
    enum { SHARE_FOR_COPIES = 8 };
    sr_work work = {batch->views.at,
                    batch->views.count,
                    batch->masking,
                    batch->search,
                    batch->sort,
                    .wants_order = self->consumer != NULL,
                    .device = self->schedule->planned_for ? self->schedule->planned_for : self->backend,
                    .runs = self->schedule->runs,
                    .most_copied = self->memory / SHARE_FOR_COPIES,
                    .check_finite = self->check_finite,
                    .seeks_nans = self->seeks_nans && !self->outcome->with_nan,
                    .records_runs = sr_executor_traces(self)};
    work.search.open_key = self->open_key;
    work.search.open_length = work.search.first_row ? self->open_length : 0;
    work.search.starts = batch->results.at;
    work.search.lengths = work.search.starts + (work.view_count ? 0 : work.search.rows);
    return work;
}

static bool plan_work(sr_executor *self) {
    sr_work_plan *plan = &self->plan;
    if (!sr_plan_work(plan, &self->work, self->workspace.at, self->error))
        return false;
    uint64_t size = plan->size - (self->schedule->on_plan ? plan->slot_bytes : 0);
    return size <= self->workspace.size ||
           ((self->schedule->on_plan || check_limit(self, plan->slot_bytes, "the runs' slots", "fewer --runs")) &&
            reserve(self, &self->workspace, size) && sr_plan_work(plan, &self->work, self->workspace.at, self->error));
}

static bool report_plan(sr_executor *self) {
    const sr_schedule *schedule = self->schedule;
    bool done = sr_queue_cuts(&self->plan, self->backend, self->error);
    for (size_t i = 0; i < self->plan.launches.count; i++) {
        const sr_launch *launch = sr_plan_launch(&self->plan, i);
        for (uint32_t run = 0; done && run < launch->runs; run++)
            done = schedule->on_plan(schedule->context, self->outcome->profile.launches + i, run,
                                     sr_plan_of_run(launch, run), self->error);
    }
    return done;
}

bool sr_batch_start(sr_executor *self, sr_batch *batch) {
    if (!sr_batch_has_work(batch))
        return true;
    if (!reserve(self, &batch->results, batch->results_used))
        return false;
    self->work = work_of(self, batch);
    self->redoes = false;
    return place_cells(self, batch) && plan_work(self) &&
           (self->schedule->on_plan ? report_plan(self) : sr_batch_restart(self, SR_LEAST_SPILLS));
}

bool sr_batch_restart(sr_executor *self, uint64_t spills) {
    return (spills == 0 || reserve_spills(self, spills)) &&
           sr_queue_work(&self->plan, self->backend, self->pool.at, self->pool.size, self->redoes, self->error);
}

void sr_executor_free(sr_executor *self) {
    for (size_t i = 0; i < self->pieces.count; i++) {
        sr_buffer_free(self->backend, &self->pieces.at[i].cells);
        sr_buffer_free(self->backend, &self->pieces.at[i].pool);
    }
    sr_buffer_free(self->backend, &self->workspace);
    sr_buffer_free(self->backend, &self->pool);
    sr_buffer_free(self->backend, &self->carry_out);
    sr_work_plan_free(&self->plan);
    SR_FREE(&self->pieces);
    SR_FREE(&self->findings);
    SR_FREE(&self->told);
}
