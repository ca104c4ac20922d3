/* A chunk whose codes lie close together is counted by digit, and any other is hashed. The host gathers what the chunks
 * found in a table for each dtype. */
#include "core/select/tally.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"
#include "core/keys/key_index.h"

typedef struct {
    sr_tally *tally;
    sr_worker *worker;
    const char *title;
    bool lists;
    sr_radix radix;
    sr_key_index index; /* of codes */
    sr_words counts;    /* by their numbers */
    sr_words codes, weights, list;
    SR_VECTOR(uint32_t) numbers;
} counter;

static bool check_memory(const counter *self) {
    uint64_t values = self->index.count + self->tally->values.count, limit = self->worker->schedule->memory;
    uint64_t table = sr_key_index_bytes(&self->index) + SR_BYTES_OF(&self->counts);
    return table + (self->lists ? values * sizeof(sr_counted) : 0) <= limit ||
           SR_FAIL(self->worker->error,
                   "%s: it has %" PRIu64 " or more different values, which need more than the %" PRIu64
                   " bytes of --memory; raise it, or use hist",
                   self->title, values, limit);
}

static bool flush(counter *self) {
    sr_error *error = self->worker->error;
    size_t count = self->codes.count, known = self->counts.count;
    if (!sr_key_index_number(&self->index, self->codes.at, sizeof(uint64_t), count, self->numbers.at, error) ||
        !SR_RESERVE(&self->counts, self->index.count, error))
        return false;
    self->counts.count = self->index.count;
    memset(self->counts.at + known, 0, (self->counts.count - known) * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++)
        self->counts.at[self->numbers.at[i]] += self->weights.at[i];
    self->codes.count = 0;
    return check_memory(self);
}

static inline bool add(counter *self, uint64_t code, uint64_t count) {
    self->weights.at[self->codes.count] = count;
    self->codes.at[self->codes.count++] = sr_one_zero(&self->radix, code);
    return self->codes.count < SR_HASH_PIECE || flush(self);
}

static bool run_pass(counter *self, sr_pass_kind kind, sr_pass pass, const void *x, uint64_t count) {
    pass.radix = self->radix;
    return sr_pass_start(self->worker, &pass, count) && sr_pass_add(self->worker, kind, &pass, x, count) &&
           sr_pass_end(self->worker, kind, &pass);
}

static bool count_directly(counter *self, const void *x, uint64_t count, uint64_t least, uint32_t slots) {
    if (!run_pass(self, SR_COUNT_DIGITS, (sr_pass){.slots = slots, .lows = &least, .windows = 1, .digits = slots}, x,
                  count))
        return false;
    const uint64_t *counts = self->worker->counts.at;
    self->tally->nans += counts[slots];
    for (uint32_t slot = 0; slot < slots; slot++)
        if (counts[slot] && !add(self, least + slot, counts[slot]))
            return false;
    return true;
}

static bool hash_on_host(counter *self, const void *x, uint64_t count) {
    double start = sr_seconds();
    for (uint64_t i = 0; i < count; i++) {
        uint64_t code = sr_radix_key(&self->radix, sr_bits_at(x, self->radix.size, i));
        if (!sr_is_number(&self->radix, code))
            self->tally->nans++;
        else if (!add(self, code, 1))
            return false;
    }
    sr_worker_charge(self->worker, sr_seconds() - start);
    return true;
}

static bool hash_piece(counter *self, const void *x, uint32_t count) {
    sr_worker *worker = self->worker;
    sr_backend *backend = worker->backend;
    size_t words = 4 * (size_t)count, table_bytes = (words + 2) * sizeof(uint32_t);
    if (!sr_buffer_reserve(backend, &worker->scratch, table_bytes, worker->error) ||
        !sr_buffer_reserve(backend, &worker->output, 2 * sizeof(uint64_t) * count, worker->error))
        return false;
    sr_hashing job = {self->radix, x, count, worker->scratch.at, worker->output.at};
    uint64_t tiles = sr_divide_up(8 * (uint64_t)count, SR_PASS_TILE);
    const sr_order_step steps[] = {{"hash_values", tiles, &job, NULL}, {"list_values", tiles, &job, NULL}};
    struct {
        uint32_t nans, pairs;
    } found;
    if (!sr_worker_run(worker, steps, 2, table_bytes) ||
        !backend->fetch(backend, &found, job.table + words, sizeof found, worker->error) ||
        !SR_RESERVE(&self->list, 2 * (size_t)found.pairs, worker->error) ||
        !backend->fetch(backend, self->list.at, job.list, 2 * sizeof(uint64_t) * found.pairs, worker->error))
        return false;
    self->tally->nans += found.nans;
    for (size_t i = 0; i < found.pairs; i++)
        if (!add(self, self->list.at[2 * i], self->list.at[2 * i + 1]))
            return false;
    return true;
}

static bool hash_on_device(counter *self, const void *x, uint64_t count) {
    uint64_t piece = sr_min(SR_DEVICE_HASH_PIECE, sr_max(SR_PASS_TILE, self->worker->schedule->memory / 64));
    for (uint64_t first = 0; first < count; first += piece)
        if (!hash_piece(self, (const char *)x + first * self->radix.size, (uint32_t)sr_min(piece, count - first)))
            return false;
    return true;
}

static bool take_chunk(void *context, const void *x, uint64_t count) {
    counter *self = context;
    if (!run_pass(self, SR_FIND_EXTREMES, (sr_pass){.slots = 1}, x, count))
        return false;
    uint64_t least = ~self->worker->counts.at[0], most = self->worker->counts.at[1];
    if (least > most) {
        self->tally->nans += count;
        return true;
    }
    if (most - least < sr_min(SR_DIRECT_SLOTS, sr_min(2 * count, self->worker->schedule->memory / 64)))
        return count_directly(self, x, count, least, (uint32_t)(most - least + 1));
    return (self->worker->backend->is_gpu ? hash_on_device : hash_on_host)(self, x, count);
}

/* Empties the table into the tally. */
static bool list_values(counter *self) {
    if (!flush(self))
        return false;
    sr_counted *next = SR_EXTEND(&self->tally->values, self->lists ? self->index.count : 0, self->worker->error);
    for (uint32_t i = 0; next && self->lists && i < self->index.count; i++)
        next[i] = (sr_counted){sr_value_of(&self->radix, self->index.keys.at[i]), self->counts.at[i]};
    self->tally->distinct = self->index.count;
    self->counts.count = 0;
    sr_key_index_free(&self->index);
    return next != NULL;
}

static bool count_dtype(counter *self, sr_scan *scan, sr_dtype dtype) {
    bool any = false;
    for (size_t i = 0; i < scan->input_count; i++) {
        sr_scan part = sr_scan_part(scan, i);
        if (part.form.dtype != dtype)
            continue;
        any = true;
        self->radix = sr_scan_radix(&part);
        self->title = part.inputs->item->array->title;
        if (!sr_scan_chunks(scan->cells ? scan : &part, take_chunk, self))
            return false;
    }
    return !any || list_values(self);
}

bool sr_tally_values(sr_tally *tally, sr_scan *scan, bool lists) {
    sr_error *error = scan->worker->error;
    counter self = {tally, scan->worker, .lists = lists};
    for (size_t i = 1; i < scan->input_count; i++)
        self.lists |= scan->inputs[i].item->array->dtype != scan->inputs->item->array->dtype;
    bool done = SR_RESERVE(&self.codes, SR_HASH_PIECE, error) && SR_RESERVE(&self.weights, SR_HASH_PIECE, error) &&
                SR_RESERVE(&self.numbers, SR_HASH_PIECE, error);
    for (sr_dtype dtype = SR_F64; done && dtype < SR_DTYPES; dtype++)
        done = count_dtype(&self, scan, dtype);
    sr_key_index_free(&self.index);
    SR_FREE(&self.counts);
    SR_FREE(&self.codes);
    SR_FREE(&self.weights);
    SR_FREE(&self.list);
    SR_FREE(&self.numbers);
    if (done && self.lists)
        sr_tally_sort(tally);
    return done;
}

static int compare_values(const void *left, const void *right) {
    sr_number a = ((const sr_counted *)left)->value, b = ((const sr_counted *)right)->value;
    return a.high != b.high ? (a.high > b.high) - (a.high < b.high) : (a.low > b.low) - (a.low < b.low);
}

void sr_tally_sort(sr_tally *tally) {
    sr_counted *values = tally->values.at;
    size_t kept = 0;
    if (tally->values.count)
        qsort(values, tally->values.count, sizeof *values, compare_values);
    for (size_t i = 0; i < tally->values.count; i++) {
        if (kept && compare_values(&values[kept - 1], &values[i]) == 0)
            values[kept - 1].count += values[i].count;
        else
            values[kept++] = values[i];
    }
    tally->distinct = tally->values.count = kept;
}
