#include "core/select/portions.h"

#include "base/system.h"
#include "base/tuning.h"
#include "core/select/host_steps.h"

static uint64_t segment_start(const sr_portion *portion, uint64_t segment) {
    const sr_task *task = &portion->task;
    return task->offsets ? (uint64_t)portion->host_offsets[segment] * task->row_positions : segment * task->length;
}

bool sr_portions_add(sr_portions *self, const sr_portion *portion, sr_home home, sr_error *error) {
    const sr_task *task = &portion->task;
    if (!SR_PUSH(&self->in[home], *portion, error) || !SR_RESERVE(&self->lengths, task->segments, error))
        return false;
    while (self->lengths.count < task->segments)
        self->lengths.at[self->lengths.count++] = 0;
    for (uint64_t segment = 0; segment < task->segments; segment++)
        self->lengths.at[segment] += segment_start(portion, segment + 1) - segment_start(portion, segment);
    self->segment_cells = task->outer * task->columns;
    return true;
}

void sr_portions_clear(sr_portions *self) {
    self->in[SR_RESIDENT].count = self->in[SR_ON_HOST].count = self->lengths.count = 0;
}

void sr_portions_free(sr_portions *self) {
    SR_FREE(&self->in[SR_RESIDENT]);
    SR_FREE(&self->in[SR_ON_HOST]);
    SR_FREE(&self->lengths);
}

uint64_t sr_cell_length(const sr_portions *self, uint64_t cell) {
    if (cell >= self->lengths.count * self->segment_cells)
        return 0;
    return self->lengths.at[self->lengths.count == 1 ? 0 : sr_divide(cell, self->segment_cells)];
}

uint64_t sr_portion_length(const sr_portion *portion, uint64_t cell) {
    uint64_t segment = sr_divide(cell, portion->task.outer * portion->task.columns);
    return segment < portion->task.segments ? segment_start(portion, segment + 1) - segment_start(portion, segment) : 0;
}

const char *sr_portion_in_place(const sr_portion *portion, const sr_form *form, uint64_t cell) {
    const sr_task *task = &portion->task;
    if (portion->mask || form->dtype != portion->dtype || form->refines || task->order || task->columns > 1 ||
        task->reduced_rank || cell >= sr_task_cells(task))
        return NULL;
    return (const char *)task->x + segment_start(portion, cell) * sr_dtype_size(portion->dtype);
}

void sr_portion_evict(const sr_portion *portion, const void *at, size_t size) {
    if (portion->is_mapped)
        sr_evict_pages(at, size);
}

static bool gather_on_host(sr_selector *self, sr_gathering job, uint64_t bytes) {
    double start = sr_seconds();
    if (!sr_bytes_reserve(&self->picked, bytes + 1, self->error))
        return false;
    job.to = self->picked.data;
    sr_gather_cells(&job, self->backend->threads);
    self->gathering_seconds += sr_seconds() - start;
    return sr_selector_place(self, &self->input, job.to, bytes) != NULL;
}

static bool gather_on_device(sr_selector *self, sr_gathering job) {
    sr_backend *backend = self->backend;
    sr_span *spans = job.spans;
    size_t span_bytes = job.cells * sizeof *spans;
    job.to = self->input.at;
    if (!(job.portions =
              sr_selector_place(self, &self->portions, job.portions, job.portion_count * sizeof *job.portions)) ||
        !(job.spans = sr_selector_place(self, &self->spans, spans, span_bytes)))
        return false;
    uint64_t warps = (uint64_t)job.portion_count * (job.pieces ? job.pieces : job.cells);
    sr_select_step step = {"gather", sr_divide_up(warps, SR_CELLS_A_TILE), &job, sr_gather_cells};
    return sr_selector_prepare(self, (sr_step){SR_STEP_SELECT, .select = &step}) &&
           (!backend->is_gpu || backend->fetch(backend, spans, job.spans, span_bytes, self->error));
}

const void *sr_gather(sr_selector *selector, sr_gathering job, const sr_portion *const first[SR_HOMES],
                      const size_t counts[SR_HOMES], sr_span *spans, uint64_t elements) {
    uint64_t bytes = elements * sr_dtype_size(job.form.dtype);
    job.spans = spans;
    job.turn = (uint32_t)sr_max(1, SR_PICK_PIECE / (elements / job.cells + 1));
    bool done = sr_buffer_reserve(selector->backend, &selector->input, sr_round_up(bytes, 16), selector->error);
    for (int home = SR_ON_HOST; done && elements && home >= SR_RESIDENT; home--) {
        job.portions = first[home];
        job.portion_count = (uint32_t)counts[home];
        if (job.portion_count)
            done = home == SR_ON_HOST ? gather_on_host(selector, job, bytes) : gather_on_device(selector, job);
    }
    return done ? selector->input.at : NULL;
}
