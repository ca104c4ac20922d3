/* The second half of the executor: waiting for a batch, and fetching its results. */
#include "core/reduce/digest.h"
#include "core/reduce/executor.h"

/* A submission that ran out of superaccumulators changed nothing that it reads, and knows how many it asked for. */
static bool await_steps(sr_executor *self, sr_batch *batch, double *seconds) {
    size_t count = self->launches.count;
    const sr_launch *launches = self->launches.at;
    for (*seconds = 0;;) {
        double part;
        if (!self->backend->wait(self->backend, &part, self->error) ||
            !self->backend->fetch(self->backend, &batch->status, self->status.at, sizeof batch->status, self->error))
            return false;
        *seconds += part;
        if (count == 0 || batch->status.spills <= launches->pool.capacity)
            return true;
        if (!sr_batch_restart(self, (uint64_t)batch->status.spills + batch->status.spills / 8))
            return false;
    }
}

static bool fetch_bytes(sr_executor *self, sr_bytes *to, const void *from, size_t size) {
    to->size = 0;
    return sr_bytes_extend(to, size, self->error) &&
           self->backend->fetch(self->backend, to->data, from, size, self->error);
}

static bool fetch_pool(sr_executor *self, sr_batch *batch) {
    uint64_t each = sr_superacc_words(sr_last_entry(batch)->spec->accumulators, SR_SUMS);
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
    sr_entry *entry = sr_last_entry(batch);
    uint64_t streaks = batch->status.streaks;
    if (!fetch_bytes(self, &batch->fetched_keys, self->keys.at, streaks * batch->search.key_size))
        return false;
    if (!entry)
        return fetch_range(self, batch, 0, streaks * sizeof(int64_t)) &&
               fetch_range(self, batch, batch->search.rows * sizeof(int64_t), streaks * sizeof(int64_t));
    entry->task.segments = streaks + 1;
    entry->task.closed = streaks * entry->task.outer * entry->task.columns;
    for (uint32_t k = 0; k < entry->spec->ops; k++)
        if (!fetch_range(self, batch, entry->spec->before[k] * entry->task.capacity,
                         entry->task.closed * sr_dtype_size(entry->spec->finish[k].type)))
            return false;
    return true;
}

static bool fetch_results(sr_executor *self, sr_batch *batch) {
    const sr_entry *last = sr_last_entry(batch);
    if (self->backend->is_gpu && !sr_bytes_reserve(&batch->fetched_room, batch->results_used, self->error))
        return false;
    batch->fetched = self->backend->is_gpu ? batch->fetched_room.data : batch->results.at;
    if (batch->search.keys || !last)
        return fetch_streaks(self, batch);
    return fetch_range(self, batch, 0, batch->results_used) && (!last->spec->partial || fetch_pool(self, batch));
}

sr_block sr_entry_block(const sr_batch *batch, const sr_entry *entry) {
    sr_block block =
        sr_block_of(entry->spec, batch->fetched + entry->results_at, entry->task.capacity, entry->task.closed);
    block.keys = batch->search.keys ? batch->fetched_keys.data : NULL;
    block.pool = (sr_pool){batch->fetched_pool.at, NULL, batch->status.spills, entry->spec->accumulators};
    return block;
}

sr_block sr_streak_block_of(const sr_batch *batch) {
    return (sr_block){
        .cells = batch->status.streaks,
        .column = {batch->fetched_keys.data, batch->fetched, batch->fetched + batch->search.rows * sizeof(int64_t)}};
}

/* Of all that a submission produced: results, and the exact values of the cells that it left open. */
static bool digest_results(sr_executor *self, sr_batch *batch, uint64_t *digest) {
    size_t count = batch->entries.count;
    const sr_entry *entries = batch->entries.at, *last = sr_last_entry(batch);
    *digest = sr_digest_bytes(0, batch->fetched_keys.data, batch->search.keys ? batch->fetched_keys.size : 0);
    if (!last) {
        for (int k = 1; k < 3; k++)
            *digest =
                sr_digest_bytes(*digest, sr_streak_block_of(batch).column[k], batch->status.streaks * sizeof(int64_t));
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        sr_block block = sr_entry_block(batch, &entries[i]);
        *digest = sr_digest_block(*digest, entries[i].spec, &block);
    }
    if (!sr_open_cells(last))
        return true;
    sr_words cells = {0};
    size_t words = sr_open_cells(last) * last->spec->cell_words;
    bool fetched =
        fetch_pool(self, batch) && SR_RESERVE(&cells, words, self->error) &&
        self->backend->fetch(self->backend, cells.at, self->carry_out.at, words * sizeof *cells.at, self->error);
    sr_block block = {.cells = sr_open_cells(last), .states = cells.at, .pool = sr_entry_block(batch, last).pool};
    if (fetched)
        *digest = sr_digest_block(*digest, last->spec, &block);
    SR_FREE(&cells);
    return fetched;
}

static bool trace_runs(sr_executor *self) {
    size_t count = self->launches.count;
    sr_launch *launches = self->launches.at;
    sr_profile *profile = &self->outcome->profile;
    SR_VECTOR(sr_run_record) records = {0};
    bool traced = true;
    for (size_t i = 0; traced && i < count && launches[i].records; i++) {
        traced = SR_RESERVE(&records, launches[i].runs, self->error) &&
                 self->backend->fetch(self->backend, records.at, launches[i].records,
                                      launches[i].runs * sizeof *records.at, self->error);
        for (uint32_t run = 0; traced && run < launches[i].runs && sr_executor_traces(self); run++) {
            sr_traced_run event = {profile->launches + i, run, records.at[run]};
            traced = SR_PUSH(&profile->runs, event, self->error);
        }
        launches[i].records = NULL;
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
    const sr_entry *last = sr_last_entry(batch);
    if (batch->search.keys) {
        self->open_key = batch->status.open_key;
        self->open_length = batch->search.rows - (uint64_t)batch->status.open_row;
    }
    if (!sr_open_cells(last))
        return;
    sr_piece *piece = self->pieces.at + last->piece;
    self->piece_bytes -= piece->cells.size + piece->pool.size;
    piece->count = sr_open_cells(last);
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
    profile->launches += sr_max(1, self->launches.count);
    keep_open_cells(self, batch);
    return sr_findings_report(self, batch);
}
