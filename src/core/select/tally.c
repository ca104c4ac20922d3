/* A chunk whose keys lie close together is counted by digit, and any other is hashed. The host lists what the chunks
 * found, for each dtype, and merges the lists whenever they have grown enough. */
#include "core/select/tally.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"

enum {
    BYTES_A_KEY = 2 * sizeof(sr_key_count), /* while it is merged */
    BYTES_A_VALUE = BYTES_A_KEY * 3 / 2,    /* which leaves room for keys to wait, and for the tally */
    LEAP = 64,                              /* of the lists between two merges, where nearly all keys are new */
    LONGEST_LEAP = SR_TUNED(1 << 24, 500),  /* keys; past it they grow by GROWTH */
    GROWTH = 4
};

static const sr_radix *radix_of(const sr_tallier *self) {
    return &self->of[self->dtype].radix;
}

static sr_key_counts *keys_of(sr_tallier *self) {
    return &self->of[self->dtype].keys;
}

static bool merge(sr_tallier *self) {
    sr_selector *selector = self->selector;
    const double start = sr_seconds();
    uint64_t listed = 0;
    self->values = 0;
    for (sr_dtype dtype = SR_F64; dtype < SR_DTYPES; dtype++) {
        listed += self->of[dtype].keys.count;
        if (!sr_key_counts_merge(&self->of[dtype].keys, selector->backend->threads, selector->error))
            return false;
        self->values += self->of[dtype].keys.count;
    }
    sr_selector_charge(selector, sr_seconds() - start);
    selector->has_too_many_values = self->values * BYTES_A_VALUE > selector->memory;
    if (selector->has_too_many_values)
        return SR_FAIL(selector->error, "it has %" PRIu64 " or more different values", self->values);
    const uint64_t leap = sr_min(LEAP * self->values, sr_max(LONGEST_LEAP, GROWTH * self->values));
    const uint64_t wanted = sr_max((uint64_t)SR_HASH_PIECE * sr_thread_count(selector->backend->threads),
                                   self->values > listed - listed / 4 ? leap : 2 * self->values);
    self->until_merge = sr_min(wanted, selector->memory / BYTES_A_KEY - self->values + 1);
    return true;
}

static bool note_listed(sr_tallier *self, uint64_t count) {
    self->until_merge -= sr_min(self->until_merge, count);
    return self->until_merge || merge(self);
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
    sr_key_counts *keys = keys_of(self);
    const size_t known = keys->count;
    if (!SR_RESERVE(keys, known + slots, self->selector->error))
        return false;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (counts[slot])
            keys->at[keys->count++] = (sr_key_count){sr_one_zero(radix_of(self), least + slot), counts[slot]};
    return note_listed(self, keys->count - known);
}

static bool hash_on_host(sr_tallier *self, const void *x, uint64_t count) {
    sr_selector *selector = self->selector;
    const uint64_t least_piece = sr_min((uint64_t)SR_HASH_PIECE * sr_thread_count(selector->backend->threads),
                                        selector->memory / BYTES_A_KEY / GROWTH + 1);
    for (uint64_t first = 0, piece; first < count; first += piece) {
        const size_t known = keys_of(self)->count;
        const double start = sr_seconds();
        piece = sr_min(count - first, sr_max(least_piece, self->until_merge));
        if (!sr_key_counts_add(keys_of(self), radix_of(self), (const char *)x + first * radix_of(self)->size, piece,
                               self->values, &self->nans, selector->backend->threads, selector->error))
            return false;
        sr_selector_charge(selector, sr_seconds() - start);
        if (!note_listed(self, keys_of(self)->count - known))
            return false;
    }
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
    sr_key_count *keys;
    if (!sr_selector_run(selector, steps, 2, table_bytes) ||
        !backend->fetch(backend, &found, job.table + words, sizeof found, selector->error) ||
        !(keys = SR_EXTEND(keys_of(self), found.pairs, selector->error)) ||
        !backend->fetch(backend, keys, job.list, found.pairs * sizeof *keys, selector->error))
        return false;
    self->nans += found.nans;
    for (size_t i = 0; i < found.pairs; i++)
        keys[i].key = sr_one_zero(radix_of(self), keys[i].key);
    return note_listed(self, found.pairs);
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
    self->dtype = chunk->radix.dtype;
    self->of[self->dtype].radix = chunk->radix;
    if (chunk->radix.size == 1)
        return count_directly(self, chunk->at, chunk->count, 0, UINT8_MAX + 1);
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
    return sr_visit_elements(elements, take_chunk, self);
}

typedef struct {
    const sr_radix *radix;
    const sr_key_counts *keys;
    sr_counted *values;
} listing;

static void list_piece(void *context, uint64_t piece) {
    const listing *job = context;
    for (uint64_t i = piece * SR_PICK_PIECE, end = sr_min(job->keys->count, i + SR_PICK_PIECE); i < end; i++)
        job->values[i] = (sr_counted){sr_value_of(job->radix, job->keys->at[i].key), job->keys->at[i].count};
}

/* Empties a dtype's list into the tally. */
static bool list_values(sr_tallier *self, sr_dtype dtype, sr_tally *tally) {
    sr_key_counts *keys = &self->of[dtype].keys;
    listing job = {&self->of[dtype].radix, keys, SR_EXTEND(&tally->values, keys->count, self->selector->error)};
    if (!job.values)
        return false;
    sr_run_loop(self->selector->backend->threads, sr_divide_up(keys->count, SR_PICK_PIECE), list_piece, &job);
    SR_FREE(keys);
    return true;
}

/* Only their values show which keys of different dtypes are equal. */
bool sr_tallier_end(sr_tallier *self, sr_tally *tally) {
    if (!merge(self))
        return false;
    const bool is_mixed = keys_of(self)->count < self->values;
    tally->nans = self->nans;
    tally->distinct = self->values;
    for (sr_dtype dtype = SR_F64; (self->lists || is_mixed) && dtype < SR_DTYPES; dtype++)
        if (!list_values(self, dtype, tally))
            return false;
    if (is_mixed)
        sr_tally_sort(tally);
    return true;
}

void sr_tallier_free(sr_tallier *self) {
    for (sr_dtype dtype = SR_F64; dtype < SR_DTYPES; dtype++)
        SR_FREE(&self->of[dtype].keys);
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
