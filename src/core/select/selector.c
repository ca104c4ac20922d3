#include "core/select/selector.h"

#include "base/tuning.h"
#include "core/select/host_steps.h"

enum { LEAST_CHUNK = 4096, MOST_CHUNK = 1 << 30, MOST_STEPS = 2 };

void sr_selector_free(sr_selector *self) {
    sr_buffer *buffers[] = {&self->input,   &self->spans,  &self->portions, &self->quantiles,
                            &self->scratch, &self->output, &self->mask};
    for (size_t i = 0; i < sizeof buffers / sizeof(sr_buffer *); i++)
        sr_buffer_free(self->backend, buffers[i]);
    sr_bytes_free(&self->picked);
}

uint64_t sr_selector_chunk(const sr_selector *self, uint64_t on_cpu) {
    uint64_t usual = self->backend->is_gpu ? SR_GPU_CHUNK : on_cpu;
    uint64_t room = sr_max(LEAST_CHUNK, sr_min(self->memory / 4, self->backend->memory / 16));
    return sr_min(self->chunk ? self->chunk : usual, sr_min(room, MOST_CHUNK));
}

void *sr_selector_place(sr_selector *self, sr_buffer *buffer, const void *data, size_t size) {
    if (!self->backend->is_gpu)
        return (void *)data;
    bool sent = sr_buffer_reserve(self->backend, buffer, sr_round_up(size, 16), self->error) &&
                sr_backend_send(self->backend, buffer->at, data, size, self->error);
    return sent ? buffer->at : NULL;
}

void sr_selector_charge(sr_selector *self, double seconds) {
    self->selecting_seconds += seconds;
    for (size_t repeat = 0; repeat < self->repeats; repeat++)
        self->repeat_seconds[repeat] += seconds;
}

bool sr_selector_run(sr_selector *self, const sr_select_step *steps, size_t count, size_t zeroed) {
    sr_backend *backend = self->backend;
    sr_step list[MOST_STEPS];
    for (size_t i = 0; i < count; i++)
        list[i] = (sr_step){SR_STEP_SELECT, .select = &steps[i]};
    for (size_t repeat = 0; repeat < self->repeats; repeat++) {
        double seconds;
        if ((zeroed && !backend->zero(backend, self->scratch.at, zeroed, self->error)) ||
            (repeat && backend->flush_cache && !backend->flush_cache(backend, self->error)) ||
            !backend->execute(backend, list, count, self->error) || !backend->wait(backend, &seconds, self->error))
            return false;
        self->repeat_seconds[repeat] += seconds;
        self->selecting_seconds += seconds;
    }
    self->launches++;
    return true;
}

bool sr_selector_prepare(sr_selector *self, sr_step step) {
    sr_backend *backend = self->backend;
    double seconds;
    if (!backend->execute(backend, &step, 1, self->error) || !backend->wait(backend, &seconds, self->error))
        return false;
    self->gathering_seconds += seconds;
    return true;
}

bool sr_selector_mask(sr_selector *self, sr_portion *portion) {
    const sr_task *task = &portion->task;
    if (!sr_buffer_reserve(self->backend, &self->mask, sr_task_elements(task), self->error))
        return false;
    sr_masking masking = {task->filter, task->x, portion->dtype, sr_task_elements(task), self->mask.at};
    portion->mask = masking.mask;
    return sr_selector_prepare(self, (sr_step){SR_STEP_MASK, .masking = &masking});
}

static size_t counter_bytes(const sr_pass *pass) {
    return (size_t)pass->shares * (pass->slots + 1) * sizeof(uint64_t);
}

bool sr_pass_start(sr_selector *self, sr_counting *counting, sr_pass_kind kind, sr_pass pass, uint64_t expected) {
    sr_backend *backend = self->backend;
    uint64_t words = pass.slots + 1, affordable = self->memory / 4 / sizeof(uint64_t) / words;
    uint64_t shares =
        sr_min(sr_thread_count(backend->threads), sr_min(affordable, expected / sr_max(SR_LEAST_PASS_SHARE, words)));
    pass.shares = backend->is_gpu ? 1 : (uint32_t)sr_max(1, shares);
    if (pass.lows &&
        !(pass.lows = sr_selector_place(self, &counting->table, pass.lows, pass.windows * sizeof(uint64_t))))
        return false;
    if (pass.edges && !(pass.edges = sr_selector_place(self, &counting->table, pass.edges, words * sizeof(double))))
        return false;
    if (!sr_buffer_reserve(backend, &counting->counts, counter_bytes(&pass), self->error))
        return false;
    pass.counts = counting->counts.at;
    counting->kind = kind;
    counting->pass = pass;
    return backend->zero(backend, pass.counts, counter_bytes(&pass), self->error);
}

bool sr_pass_add(sr_selector *self, sr_counting *counting, const sr_radix *radix, const void *on_device,
                 uint64_t count) {
    static const sr_select_step steps[] = {[SR_FIND_EXTREMES] = {"find_extremes", .on_host = sr_find_extremes},
                                           [SR_COUNT_DIGITS] = {"count_digits", .on_host = sr_count_digits},
                                           [SR_COUNT_BINS] = {"count_bins", .on_host = sr_count_bins}};
    sr_select_step step = steps[counting->kind];
    sr_pass pass = counting->pass;
    pass.radix = *radix;
    pass.x = on_device;
    pass.count = count;
    pass.shares = (uint32_t)sr_min(pass.shares, sr_divide_up(count, SR_LEAST_PASS_SHARE));
    step.argument = &pass;
    step.tiles = sr_divide_up(count, SR_PASS_TILE);
    return count == 0 || sr_selector_run(self, &step, 1, 0);
}

/* Each repeat has added the same counts again. */
static bool undo_repeats(const sr_selector *self, uint64_t *totals, uint64_t words) {
    for (uint64_t *count = totals; self->repeats > 1 && count < totals + words; count++) {
        if (*count % self->repeats)
            return SR_FAIL_DEVICE(self->error, "%s: the repeats gave different counts; the device may be faulty",
                                  self->backend->name);
        *count /= self->repeats;
    }
    return true;
}

bool sr_pass_end(sr_selector *self, sr_counting *counting) {
    const sr_pass *pass = &counting->pass;
    const bool finds_extremes = counting->kind == SR_FIND_EXTREMES;
    uint64_t words = pass->slots + 1;
    if (!SR_RESERVE(&counting->totals, words, self->error) ||
        !self->backend->fetch(self->backend, counting->totals.at, pass->counts, words * sizeof(uint64_t), self->error))
        return false;
    uint64_t *totals = counting->totals.at;
    for (const uint64_t *own = pass->counts + words; own < pass->counts + pass->shares * words; own += words)
        for (uint64_t i = 0; i < words; i++)
            totals[i] = finds_extremes ? sr_max(totals[i], own[i]) : totals[i] + own[i];
    return finds_extremes || undo_repeats(self, totals, words);
}

void sr_counting_free(sr_selector *self, sr_counting *counting) {
    sr_buffer_free(self->backend, &counting->table);
    sr_buffer_free(self->backend, &counting->counts);
    SR_FREE(&counting->totals);
}
