/* A chunk whose codes lie close together is counted by digit, and any other is hashed. The host gathers what the chunks
 * found in a table for each dtype. */
#include "core/select/tally.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"

static const sr_radix *radix_of(const sr_tallier *self) {
    return &self->of[self->dtype].radix;
}

static bool check_memory(const sr_tallier *self) {
    uint64_t values = 0, bytes = 0;
    for (sr_dtype dtype = SR_F64; dtype < SR_DTYPES; dtype++) {
        values += self->of[dtype].index.count;
        bytes += self->of[dtype].index.count
                     ? sr_key_index_bytes(&self->of[dtype].index) + SR_BYTES_OF(&self->of[dtype].counts)
                     : 0;
    }
    self->selector->has_too_many_values =
        bytes + (self->lists ? values * sizeof(sr_counted) : 0) > self->selector->memory;
    return !self->selector->has_too_many_values ||
           SR_FAIL(self->selector->error, "it has %" PRIu64 " or more different values", values);
}

static bool flush(sr_tallier *self) {
    sr_error *error = self->selector->error;
    sr_key_index *index = &self->of[self->dtype].index;
    sr_words *counts = &self->of[self->dtype].counts;
    size_t count = self->keys.count, known = counts->count;
    if (count == 0)
        return true;
    index->threads = self->selector->backend->threads;
    if (!sr_key_index_number(index, self->keys.at, sizeof(uint64_t), count, self->numbers.at, error) ||
        !SR_RESERVE(counts, index->count, error))
        return false;
    counts->count = index->count;
    memset(counts->at + known, 0, (counts->count - known) * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++)
        counts->at[self->numbers.at[i]] += self->weights.at[i];
    self->keys.count = 0;
    return check_memory(self);
}

static inline bool add(sr_tallier *self, uint64_t key, uint64_t count) {
    self->weights.at[self->keys.count] = count;
    self->keys.at[self->keys.count++] = sr_one_zero(radix_of(self), key);
    return self->keys.count < SR_HASH_PIECE || flush(self);
}

static bool run_pass(sr_tallier *self, sr_pass_kind kind, sr_pass pass, const void *x, uint64_t count) {
    return sr_pass_start(self->selector, &self->counting, kind, pass, count) &&
           sr_pass_add(self->selector, &self->counting, radix_of(self), x, count) &&
           sr_pass_end(self->selector, &self->counting);
}

static bool count_directly(sr_tallier *self, const void *x, uint64_t count, uint64_t least, uint32_t slots) {
    if (!run_pass(self, SR_COUNT_DIGITS, (sr_pass){.slots = slots, .lows = &least, .windows = 1, .digits = slots}, x,
                  count))
        return false;
    const uint64_t *counts = self->counting.totals.at;
    self->nans += counts[slots];
    for (uint32_t slot = 0; slot < slots; slot++)
        if (counts[slot] && !add(self, least + slot, counts[slot]))
            return false;
    return true;
}

static bool hash_on_host(sr_tallier *self, const void *x, uint64_t count) {
    const sr_radix radix = *radix_of(self);
    double start = sr_seconds();
    for (uint64_t i = 0; i < count; i++) {
        uint64_t key = sr_radix_key(&radix, sr_bits_at(x, radix.size, i));
        if (!sr_is_number(&radix, key))
            self->nans++;
        else if (!add(self, key, 1))
            return false;
    }
    sr_selector_charge(self->selector, sr_seconds() - start);
    return true;
}

static bool hash_piece(sr_tallier *self, const void *x, uint32_t count) {
    sr_selector *selector = self->selector;
    sr_backend *backend = selector->backend;
    size_t words = 4 * (size_t)count, table_bytes = (words + 2) * sizeof(uint32_t);
    if (!sr_buffer_reserve(backend, &selector->scratch, table_bytes, selector->error) ||
        !sr_buffer_reserve(backend, &selector->output, 2 * sizeof(uint64_t) * count, selector->error))
        return false;
    sr_hashing job = {*radix_of(self), x, count, selector->scratch.at, selector->output.at};
    uint64_t tiles = sr_divide_up(8 * (uint64_t)count, SR_PASS_TILE);
    const sr_select_step steps[] = {{"hash_values", tiles, &job, NULL}, {"list_values", tiles, &job, NULL}};
    struct {
        uint32_t nans, pairs;
    } found;
    if (!sr_selector_run(selector, steps, 2, table_bytes) ||
        !backend->fetch(backend, &found, job.table + words, sizeof found, selector->error) ||
        !SR_RESERVE(&self->list, 2 * (size_t)found.pairs, selector->error) ||
        !backend->fetch(backend, self->list.at, job.list, 2 * sizeof(uint64_t) * found.pairs, selector->error))
        return false;
    self->nans += found.nans;
    for (size_t i = 0; i < found.pairs; i++)
        if (!add(self, self->list.at[2 * i], self->list.at[2 * i + 1]))
            return false;
    return true;
}

static bool hash_on_device(sr_tallier *self, const void *x, uint64_t count) {
    uint64_t piece = sr_min(SR_DEVICE_HASH_PIECE, sr_max(SR_PASS_TILE, self->selector->memory / 64));
    for (uint64_t first = 0; first < count; first += piece)
        if (!hash_piece(self, (const char *)x + first * radix_of(self)->size, (uint32_t)sr_min(piece, count - first)))
            return false;
    return true;
}

static bool take_chunk(void *context, const sr_chunk_of_cell *chunk) {
    sr_tallier *self = context;
    if (chunk->radix.dtype != self->dtype && !flush(self))
        return false;
    self->dtype = chunk->radix.dtype;
    self->of[self->dtype].radix = chunk->radix;
    if (!run_pass(self, SR_FIND_EXTREMES, (sr_pass){.slots = 1}, chunk->at, chunk->count))
        return false;
    uint64_t least = ~self->counting.totals.at[0], most = self->counting.totals.at[1];
    if (least > most) {
        self->nans += chunk->count;
        return true;
    }
    if (most - least < sr_min(SR_DIRECT_SLOTS, sr_min(2 * chunk->count, self->selector->memory / 64)))
        return count_directly(self, chunk->at, chunk->count, least, (uint32_t)(most - least + 1));
    return (self->selector->backend->is_gpu ? hash_on_device : hash_on_host)(self, chunk->at, chunk->count);
}

bool sr_tallier_add(sr_tallier *self, sr_elements *elements) {
    sr_error *error = self->selector->error;
    return SR_RESERVE(&self->keys, SR_HASH_PIECE, error) && SR_RESERVE(&self->weights, SR_HASH_PIECE, error) &&
           SR_RESERVE(&self->numbers, SR_HASH_PIECE, error) && sr_visit_elements(elements, take_chunk, self);
}

/* Empties a dtype's table into the tally. */
static bool list_values(sr_tallier *self, sr_dtype dtype, sr_tally *tally) {
    sr_key_index *index = &self->of[dtype].index;
    sr_counted *next = SR_EXTEND(&tally->values, index->count, self->selector->error);
    for (uint32_t i = 0; next && i < index->count; i++)
        next[i] = (sr_counted){sr_value_of(&self->of[dtype].radix, index->keys.at[i]), self->of[dtype].counts.at[i]};
    sr_key_index_free(index);
    return next != NULL;
}

/* Only a list shows which values of different dtypes are equal. */
bool sr_tallier_end(sr_tallier *self, sr_tally *tally) {
    if (!flush(self))
        return false;
    tally->nans = self->nans;
    tally->distinct = self->of[self->dtype].index.count;
    for (sr_dtype dtype = SR_F64; dtype < SR_DTYPES; dtype++)
        self->lists |= dtype != self->dtype && self->of[dtype].index.count;
    if (!self->lists)
        return true;
    bool done = check_memory(self);
    for (sr_dtype dtype = SR_F64; done && dtype < SR_DTYPES; dtype++)
        done = list_values(self, dtype, tally);
    if (done)
        sr_tally_sort(tally);
    return done;
}

void sr_tallier_free(sr_tallier *self) {
    for (sr_dtype dtype = SR_F64; dtype < SR_DTYPES; dtype++) {
        sr_key_index_free(&self->of[dtype].index);
        SR_FREE(&self->of[dtype].counts);
    }
    SR_FREE(&self->keys);
    SR_FREE(&self->weights);
    SR_FREE(&self->list);
    SR_FREE(&self->numbers);
    sr_counting_free(self->selector, &self->counting);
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
