/* Each pass counts the next digit of the keys that share the digits so far of some wanted position. The passes needed
 * depend only on the dtype, and never on ties or on the order of the input. */
#include "core/select/large_cell.h"

#include "base/tuning.h"
#include "core/select/tally.h"

/* A position among the keys that start as `key` does. */
typedef struct {
    uint64_t key, position;
} target;

typedef struct {
    sr_scan *scan;
    target targets[SR_MOST_WINDOWS];
    uint32_t target_count, bits_left;
    uint64_t lows[SR_MOST_WINDOWS];
    sr_pass pass; /* the last one */
} search;

static search search_of(sr_scan *scan) {
    return (search){scan, .bits_left = 8 * sr_dtype_size(scan->form.dtype)};
}

/* The first pass has no targets yet, and one window of all keys. */
static uint32_t list_windows(search *self) {
    uint32_t count = 0;
    for (const target *next = self->targets; next < self->targets + self->target_count; next++) {
        uint32_t at = 0;
        while (at < count && self->lows[at] < next->key)
            at++;
        if (at < count && self->lows[at] == next->key)
            continue;
        memmove(self->lows + at + 1, self->lows + at, (count++ - at) * sizeof *self->lows);
        self->lows[at] = next->key;
    }
    return count ? count : 1;
}

/* The digits that are left are spread evenly over the fewest passes. */
static uint32_t digit_bits(const search *self, uint32_t windows) {
    const sr_worker *worker = self->scan->worker;
    uint64_t slots = worker->backend->is_gpu ? SR_SHARED_SLOTS : sr_min(SR_HOST_SLOTS, worker->schedule->memory / 64);
    slots = sr_min(slots, sr_max(SR_SHARED_SLOTS / 8, sr_scan_length(self->scan)));
    uint64_t most = sr_min(SR_HOST_DIGIT, (uint64_t)sr_bit_length(sr_max(2, slots / windows)) - 1);
    return (uint32_t)(self->target_count ? sr_divide_up(self->bits_left, sr_divide_up(self->bits_left, most))
                                         : sr_min(most, self->bits_left));
}

static bool count_digits(search *self) {
    uint32_t windows = list_windows(self), bits = digit_bits(self, windows);
    self->bits_left -= bits;
    self->pass = (sr_pass){.slots = windows << bits,
                           .lows = self->lows,
                           .windows = windows,
                           .digits = 1U << bits,
                           .shift = self->bits_left};
    return sr_scan_pass(self->scan, SR_COUNT_DIGITS, self->pass, NULL);
}

static bool narrow(search *self) {
    sr_worker *worker = self->scan->worker;
    for (target *next = self->targets; next < self->targets + self->target_count; next++) {
        const uint64_t *counts = worker->counts.at + sr_digit_slot(&self->pass, self->lows, next->key);
        uint64_t digit = 0;
        while (digit < self->pass.digits && next->position >= counts[digit])
            next->position -= counts[digit++];
        if (digit == self->pass.digits)
            return SR_FAIL(worker->error, "%s: it changed while it was read; run again once it is complete",
                           self->scan->inputs->item->array->title);
        next->key += digit << self->bits_left;
    }
    return true;
}

/* After the first pass, and once the targets are set. */
static bool find_targets(search *self) {
    bool done = narrow(self);
    while (done && self->bits_left)
        done = count_digits(self) && narrow(self);
    return done;
}

static bool has_rounded_integers(const sr_scan *scan) {
    for (size_t i = 0; scan->form.dtype == SR_F64 && i < scan->input_count; i++)
        if (scan->inputs[i].item->array->dtype == SR_I64 || scan->inputs[i].item->array->dtype == SR_U64)
            return true;
    return false;
}

/* In a total of several dtypes, large integers may share a key. Their low parts then tell them apart. */
static bool value_of(const sr_scan *scan, target found, sr_number *value) {
    sr_radix radix = sr_scan_radix(scan);
    *value = sr_value_of(&radix, found.key);
    if (fabs(value->high) < 0x1p53 || fabs(value->high) > 0x1p64 || !has_rounded_integers(scan))
        return true;
    sr_scan lows = *scan;
    lows.form.refines = true;
    lows.form.high = value->high;
    search self = search_of(&lows);
    if (!count_digits(&self))
        return false;
    self.targets[self.target_count++] = (target){0, found.position};
    if (!find_targets(&self))
        return false;
    radix = sr_scan_radix(&lows);
    value->low = sr_value_of(&radix, self.targets[0].key).high;
    return true;
}

static bool put_percentiles(const search *self, const sr_quantiles *quantiles, uint64_t count, uint64_t *record) {
    const target *next = self->targets;
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++) {
        if (!quantile->bottom)
            continue;
        uint64_t rest = sr_place_of(quantile, count).rest;
        sr_number a, b = {0, 0};
        if (!value_of(self->scan, *next++, &a) || (rest && !value_of(self->scan, *next++, &b)))
            return false;
        sr_put_percentile(quantile, a, b, rest, record);
    }
    return true;
}

static bool find_percentiles(sr_scan *scan, const sr_quantiles *quantiles, uint64_t *record) {
    search self = search_of(scan);
    if (!count_digits(&self))
        return false;
    const uint64_t *counts = scan->worker->counts.at;
    uint64_t count = 0;
    for (uint32_t slot = 0; slot < self.pass.slots; slot++)
        count += counts[slot];
    bool is_nan = count == 0 || (counts[self.pass.slots] && !quantiles->skip_nan);
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++) {
        if (quantile->bottom && is_nan) {
            sr_put_nan(quantile, record);
        } else if (quantile->bottom) {
            sr_place place = sr_place_of(quantile, count);
            self.targets[self.target_count++] = (target){0, place.position};
            if (place.rest)
                self.targets[self.target_count++] = (target){0, place.position + 1};
        }
    }
    return is_nan || (find_targets(&self) && put_percentiles(&self, quantiles, count, record));
}

bool sr_large_cell(sr_scan *scan, const sr_quantiles *quantiles, uint64_t *record) {
    sr_tally tally = {0};
    bool done = !quantiles->has_distinct || sr_tally_values(&tally, scan, false);
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++)
        if (!quantile->bottom)
            record[quantile->word] = tally.distinct + (tally.nans && !quantiles->skip_nan);
    SR_FREE(&tally.values);
    return done && (!quantiles->has_percentiles || find_percentiles(scan, quantiles, record));
}
