/* The second half of the executor: waiting for a batch, and fetching its results. */
#include "query/scan/digest.h"
#include "query/scan/executor.h"

/* A submission that ran out of superaccumulators changed nothing that it reads, and knows how many it asked for. */
static bool await_steps(sr_executor *self, sr_batch *batch, double *seconds) {
    for (*seconds = 0;;) {
        double part;
        if (!self->backend->wait(self->backend, &part, self->error) ||
            !self->backend->fetch(self->backend, &batch->status, self->plan.status, sizeof batch->status, self->error))
            return false;
        *seconds += part;
        if (batch->status.spills == 0 || self->redoes ||
            batch->status.spills <= sr_plan_launch(&self->plan, 0)->pool.capacity)
            return true;
        if (!sr_batch_restart(self, sr_more_spills(batch->status.spills)))
            return false;
    }
}

static bool fetch_bytes(sr_executor *self, sr_bytes *to, const void *from, size_t size) {
    to->size = 0;
    return sr_bytes_extend(to, size, self->error) &&
           self->backend->fetch(self->backend, to->data, from, size, self->error);
}

static bool fetch_pool(sr_executor *self, sr_batch *batch) {
    uint64_t each = sr_superacc_words(batch->views.at->spec->accumulators, SR_SUMS);
    uint64_t words = batch->status.spills ? (batch->status.spills + (uint64_t)1) * each : 0;
    return SR_RESERVE(&batch->fetched_pool, words, self->error) &&
           self->backend->fetch(self->backend, batch->fetched_pool.at, self->pool.at, words * sizeof(uint64_t),
                                self->error);
}

static bool fetch_range(sr_executor *self, sr_batch *batch, size_t start, size_t size) {
    return !self->backend->is_gpu || self->backend->fetch(self->backend, batch->fetched_room.data + start,
                                                          (char *)batch->results.at + start, size, self->error);
}

/* After a search, only the start of each column is in use. */
static bool fetch_streaks(sr_executor *self, sr_batch *batch) {
    uint64_t streaks = batch->status.streaks;
    if (!fetch_bytes(self, &batch->fetched_keys, self->plan.search.values, streaks * batch->search.key_size))
        return false;
    if (batch->views.count == 0)
        return fetch_range(self, batch, 0, streaks * sizeof(int64_t)) &&
               fetch_range(self, batch, batch->search.rows * sizeof(int64_t), streaks * sizeof(int64_t));
    for (size_t i = 0; i < batch->views.count; i++) {
        const sr_spec *spec = batch->views.at[i].spec;
        sr_task *task = &batch->views.at[i].task;
        task->segments = streaks + 1;
        task->closed = streaks * task->outer * task->columns;
        for (uint32_t k = 0; k < spec->ops; k++)
            if (!fetch_range(self, batch, batch->notes.at[i].results_at + spec->before[k] * task->capacity,
                             task->closed * sr_dtype_size(spec->finish[k].type)))
                return false;
    }
    return true;
}

static bool fetch_results(sr_executor *self, sr_batch *batch) {
    if (self->backend->is_gpu && !sr_bytes_reserve(&batch->fetched_room, batch->results_used + 1, self->error))
        return false;
    batch->fetched = self->backend->is_gpu ? batch->fetched_room.data : batch->results.at;
    if (batch->search.keys)
        return fetch_streaks(self, batch);
    return fetch_range(self, batch, 0, batch->results_used) &&
           (!batch->views.at[batch->views.count - 1].spec->partial || fetch_pool(self, batch));
}

sr_block sr_view_block(const sr_batch *batch, size_t number) {
    const sr_view *view = &batch->views.at[number];
    const sr_view_note *note = &batch->notes.at[number];
    sr_block block = sr_block_of(view->spec, batch->fetched + note->results_at, view->task.capacity, view->task.closed);
    block.keys = batch->search.keys ? batch->fetched_keys.data : note->key;
    block.pool = (sr_pool){batch->fetched_pool.at, NULL, batch->status.spills, view->spec->accumulators};
    return block;
}

sr_block sr_streak_block_of(const sr_batch *batch) {
    return (sr_block){
        .cells = batch->status.streaks,
        .column = {batch->fetched_keys.data, batch->fetched, batch->fetched + batch->search.rows * sizeof(int64_t)}};
}

static bool digest_open_cells(sr_executor *self, const sr_view *view, sr_pool pool, uint64_t *digest) {
    sr_words cells = {0};
    size_t words = sr_stored_words(view->spec, sr_open_cells(view));
    bool fetched =
        SR_RESERVE(&cells, words, self->error) &&
        self->backend->fetch(self->backend, cells.at, view->task.carry_out, words * sizeof *cells.at, self->error);
    if (fetched)
        *digest = sr_digest_block(*digest, view->spec,
                                  &(sr_block){.cells = sr_open_cells(view), .states = cells.at, .pool = pool});
    SR_FREE(&cells);
    return fetched;
}

/* Of all that a submission produced: results, and the exact values of the cells that it left open. */
static bool digest_results(sr_executor *self, sr_batch *batch, uint64_t *digest) {
    *digest = sr_digest_bytes(0, batch->fetched_keys.data, batch->search.keys ? batch->fetched_keys.size : 0);
    for (int k = 1; batch->views.count == 0 && k < 3; k++)
        *digest =
            sr_digest_bytes(*digest, sr_streak_block_of(batch).column[k], batch->status.streaks * sizeof(int64_t));
    bool done = !sr_batch_open_cells(batch) || fetch_pool(self, batch);
    for (size_t i = 0; done && i < batch->views.count && batch->views.at[i].spec->ops; i++) {
        const sr_view *view = &batch->views.at[i];
        sr_block block = sr_view_block(batch, i);
        *digest = sr_digest_block(*digest, view->spec, &block);
        done = !sr_open_cells(view) || digest_open_cells(self, view, block.pool, digest);
    }
    return done;
}

static bool trace_runs(sr_executor *self) {
    sr_profile *profile = &self->outcome->profile;
    SR_VECTOR(sr_run_record) records = {0};
    bool traced = true;
    for (size_t i = 0; traced && i < self->plan.launches.count && self->work.records_runs; i++) {
        sr_launch *launch = sr_plan_launch(&self->plan, i);
        traced = SR_RESERVE(&records, launch->runs, self->error) &&
                 self->backend->fetch(self->backend, records.at, launch->records, launch->runs * sizeof *records.at,
                                      self->error);
        for (uint32_t run = 0; traced && run < launch->runs && sr_executor_traces(self); run++) {
            sr_traced_run event = {profile->launches + i, run, records.at[run]};
            traced = SR_PUSH(&profile->runs, event, self->error);
        }
        launch->records = NULL;
    }
    SR_FREE(&records);
    return traced;
}

static void swap(sr_buffer *a, sr_buffer *b) {
    sr_buffer old = *a;
    *a = *b;
    *b = old;
}

/* The open cells' handles name places in this submission's pool, so the pool goes with them. */
static void keep_open_cells(sr_executor *self, const sr_batch *batch) {
    if (batch->search.keys) {
        self->open_key = batch->status.open_key;
        self->open_length = batch->search.rows - (uint64_t)batch->status.open_row;
    }
    if (!sr_batch_open_cells(batch))
        return;
    sr_piece *piece = self->pieces.at + batch->piece;
    self->piece_bytes -= piece->cells.size + piece->pool.size;
    piece->count = sr_batch_open_cells(batch);
    swap(&piece->cells, &self->carry_out);
    if (batch->status.spills)
        swap(&piece->pool, &self->pool);
    self->piece_bytes += piece->cells.size + piece->pool.size;
}

static bool queue_again(sr_executor *self) {
    return (!self->backend->flush_cache || self->backend->flush_cache(self->backend, self->error)) &&
           sr_batch_restart(self, 0);
}

bool sr_batch_collect(sr_executor *self, sr_batch *batch) {
    sr_profile *profile = &self->outcome->profile;
    size_t repeats = profile->reduce_seconds.count;
    uint64_t first_digest = 0, digest = 0;
    if (!sr_batch_has_work(batch))
        return true;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        double seconds;
        if ((repeat && !queue_again(self)) || !await_steps(self, batch, &seconds) || !fetch_results(self, batch) ||
            (repeat == 0 && !trace_runs(self)) || (repeats > 1 && !digest_results(self, batch, &digest)))
            return false;
        profile->reduce_seconds.at[repeat] += seconds;
        profile->phase[SR_REDUCE] += seconds;
        if (repeat == 0)
            first_digest = digest;
        if (digest != first_digest)
            return SR_FAIL_DEVICE(self->error,
                                  "%s: repeat %zu gave other bits than the first; the device may be faulty",
                                  self->backend->name, repeat + 1);
    }
    profile->launches += self->consumer ? self->plan.launches.count : sr_max(1, self->plan.launches.count);
    keep_open_cells(self, batch);
    return sr_findings_report(self, batch);
}
