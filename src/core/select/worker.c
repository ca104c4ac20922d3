#include "core/select/worker.h"

#include "base/tuning.h"
#include "core/select/host_steps.h"
#include "data/io/threads.h"

enum { LEAST_CHUNK = 4096, MOST_CHUNK = 1 << 30, MOST_STEPS = 2 };

void sr_worker_shrink(sr_worker *self) {
    sr_buffer *buffers[] = {&self->input,     &self->transposed, &self->table,
                            &self->quantiles, &self->scratch,    &self->output};
    for (size_t i = 0; i < sizeof buffers / sizeof(sr_buffer *); i++)
        sr_buffer_free(self->backend, buffers[i]);
    sr_bytes_free(&self->read);
    sr_bytes_free(&self->picked);
    SR_FREE(&self->counts);
}

void sr_worker_free(sr_worker *self) {
    sr_worker_shrink(self);
    sr_missing_lists_free(&self->lists);
}

uint64_t sr_worker_chunk(const sr_worker *self, uint64_t on_cpu) {
    uint64_t asked = self->schedule->chunk, usual = self->backend->is_gpu ? SR_GPU_CHUNK : on_cpu;
    uint64_t room = sr_max(LEAST_CHUNK, sr_min(self->schedule->memory / 4, self->backend->memory / 16));
    return sr_min(asked ? asked : usual, sr_min(room, MOST_CHUNK));
}

const void *sr_worker_place(sr_worker *self, sr_buffer *buffer, const void *data, size_t size) {
    if (!self->backend->is_gpu)
        return data;
    bool sent = sr_buffer_reserve(self->backend, buffer, sr_round_up(size, 16), self->error) &&
                sr_backend_send(self->backend, buffer->at, data, size, self->error);
    return sent ? buffer->at : NULL;
}

void sr_worker_charge(sr_worker *self, double seconds) {
    sr_profile *profile = &self->outcome->profile;
    profile->phase[SR_REDUCE] += seconds;
    for (size_t repeat = 0; repeat < profile->reduce_seconds.count; repeat++)
        profile->reduce_seconds.at[repeat] += seconds;
}

bool sr_worker_run(sr_worker *self, const sr_order_step *steps, size_t count, size_t zeroed) {
    sr_backend *backend = self->backend;
    sr_profile *profile = &self->outcome->profile;
    sr_step list[MOST_STEPS];
    for (size_t i = 0; i < count; i++)
        list[i] = (sr_step){SR_STEP_ORDER, .order = &steps[i]};
    for (size_t repeat = 0; repeat < profile->reduce_seconds.count; repeat++) {
        double seconds;
        if ((zeroed && !backend->zero(backend, self->scratch.at, zeroed, self->error)) ||
            (repeat && backend->flush_cache && !backend->flush_cache(backend, self->error)) ||
            !backend->execute(backend, list, count, self->error) || !backend->wait(backend, &seconds, self->error))
            return false;
        profile->reduce_seconds.at[repeat] += seconds;
        profile->phase[SR_REDUCE] += seconds;
    }
    profile->launches++;
    return true;
}

static size_t counter_bytes(const sr_pass *pass) {
    return (size_t)pass->shares * (pass->slots + 1) * sizeof(uint64_t);
}

bool sr_pass_start(sr_worker *self, sr_pass *pass, uint64_t expected) {
    sr_backend *backend = self->backend;
    uint64_t words = pass->slots + 1, affordable = self->schedule->memory / 4 / sizeof(uint64_t) / words;
    uint64_t shares = sr_min(sr_threads(), sr_min(affordable, expected / sr_max(SR_LEAST_PASS_SHARE, words)));
    pass->shares = backend->is_gpu ? 1 : (uint32_t)sr_max(1, shares);
    if (pass->lows && !(pass->lows = sr_worker_place(self, &self->table, pass->lows, pass->windows * sizeof(uint64_t))))
        return false;
    if (pass->edges && !(pass->edges = sr_worker_place(self, &self->table, pass->edges, words * sizeof(double))))
        return false;
    if (!sr_buffer_reserve(backend, &self->output, counter_bytes(pass), self->error))
        return false;
    pass->counts = self->output.at;
    return backend->zero(backend, pass->counts, counter_bytes(pass), self->error);
}

bool sr_pass_add(sr_worker *self, sr_pass_kind kind, sr_pass *pass, const void *on_device, uint64_t count) {
    static const sr_order_step steps[] = {[SR_FIND_EXTREMES] = {"find_extremes", .on_host = sr_find_extremes},
                                          [SR_COUNT_DIGITS] = {"count_digits", .on_host = sr_count_digits},
                                          [SR_COUNT_BINS] = {"count_bins", .on_host = sr_count_bins}};
    sr_order_step step = steps[kind];
    pass->x = on_device;
    pass->count = count;
    step.argument = pass;
    step.tiles = sr_divide_up(count, SR_PASS_TILE);
    return count == 0 || sr_worker_run(self, &step, 1, 0);
}

/* Each repeat has added the same counts again. */
static bool undo_repeats(sr_worker *self, uint64_t words) {
    uint64_t repeats = self->outcome->profile.reduce_seconds.count;
    for (uint64_t *count = self->counts.at; repeats > 1 && count < self->counts.at + words; count++) {
        if (*count % repeats)
            return SR_FAIL_DEVICE(self->error, "%s: the repeats gave different counts; the device may be faulty",
                                  self->backend->name);
        *count /= repeats;
    }
    return true;
}

bool sr_pass_end(sr_worker *self, sr_pass_kind kind, const sr_pass *pass) {
    uint64_t words = pass->slots + 1;
    if (!SR_RESERVE(&self->counts, words, self->error) ||
        !self->backend->fetch(self->backend, self->counts.at, pass->counts, words * sizeof(uint64_t), self->error))
        return false;
    uint64_t *totals = self->counts.at;
    for (const uint64_t *own = pass->counts + words; own < pass->counts + pass->shares * words; own += words)
        for (uint64_t i = 0; i < words; i++)
            totals[i] = kind == SR_FIND_EXTREMES ? sr_max(totals[i], own[i]) : totals[i] + own[i];
    return kind == SR_FIND_EXTREMES || undo_repeats(self, words);
}
