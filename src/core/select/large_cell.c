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
    sr_elements *elements;
    sr_counting *counting;
    target targets[SR_MOST_WINDOWS];
    uint32_t target_count, bits_left;
    uint64_t lows[SR_MOST_WINDOWS];
    sr_pass pass; /* the last one */
} search;

static search search_of(sr_elements *elements, sr_counting *counting) {
    return (search){elements, counting, .bits_left = 8 * sr_dtype_size(elements->form.dtype)};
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

static uint64_t length_of(const search *self) {
    return sr_cell_length(self->elements->portions, self->elements->cell);
}

/* The digits that are left are spread evenly over the fewest passes. One thread clears and adds up the counters of all,
 * so they must be few beside the elements. */
static uint32_t digit_bits(const search *self, uint32_t windows) {
    const sr_selector *selector = self->elements->selector;
    uint64_t slots = selector->backend->is_gpu ? SR_SHARED_SLOTS : sr_min(SR_HOST_SLOTS, selector->memory / 64);
    const uint64_t threads = selector->backend->is_gpu ? 1 : sr_thread_count(selector->backend->threads);
    slots = sr_min(slots, sr_max(SR_SHARED_SLOTS / 8, length_of(self) / threads / threads));
    uint64_t most = sr_min(SR_HOST_DIGIT, (uint64_t)sr_bit_length(sr_max(2, slots / windows)) - 1);
    return (uint32_t)(self->target_count ? sr_divide_up(self->bits_left, sr_divide_up(self->bits_left, most))
                                         : sr_min(most, self->bits_left));
}

static bool count_chunk(void *context, const sr_chunk_of_cell *chunk) {
    search *self = context;
    return sr_pass_add(self->elements->selector, self->counting, &chunk->radix, chunk->at, chunk->count);
}

static bool count_digits(search *self) {
    uint32_t windows = list_windows(self), bits = digit_bits(self, windows);
    self->bits_left -= bits;
    self->pass = (sr_pass){.slots = windows << bits,
                           .lows = self->lows,
                           .windows = windows,
                           .digits = 1U << bits,
                           .shift = self->bits_left};
    sr_selector *selector = self->elements->selector;
    return sr_pass_start(selector, self->counting, SR_COUNT_DIGITS, self->pass, length_of(self)) &&
           sr_visit_elements(self->elements, count_chunk, self) && sr_pass_end(selector, self->counting);
}

static bool narrow(search *self) {
    for (target *next = self->targets; next < self->targets + self->target_count; next++) {
        const uint64_t *counts = self->counting->totals.at + sr_digit_slot(&self->pass, self->lows, next->key);
        uint64_t digit = 0;
        while (digit < self->pass.digits && next->position >= counts[digit])
            next->position -= counts[digit++];
        if (digit == self->pass.digits)
            return SR_FAIL(self->elements->selector->error,
                           "it changed while it was read; run again once it is complete");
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

static bool has_rounded_integers(const sr_elements *elements) {
    for (sr_home home = SR_RESIDENT; elements->form.dtype == SR_F64 && home < SR_HOMES; home++)
        for (size_t i = 0; i < elements->portions->in[home].count; i++)
            if (elements->portions->in[home].at[i].dtype == SR_I64 ||
                elements->portions->in[home].at[i].dtype == SR_U64)
                return true;
    return false;
}

/* In a cell of several dtypes, large integers may share a key. Their low parts then tell them apart. */
static bool value_of(const search *whole, target found, sr_number *value) {
    const sr_elements *elements = whole->elements;
    sr_radix radix = sr_form_radix(&elements->form);
    *value = sr_value_of(&radix, found.key);
    if (fabs(value->high) < 0x1p53 || fabs(value->high) > 0x1p64 || !has_rounded_integers(elements))
        return true;
    sr_elements lows = {elements->selector, elements->portions, elements->cell, .form = elements->form};
    lows.form.refines = true;
    lows.form.high = value->high;
    search self = search_of(&lows, whole->counting);
    if (!count_digits(&self))
        return false;
    self.targets[self.target_count++] = (target){0, found.position};
    if (!find_targets(&self))
        return false;
    radix = sr_form_radix(&lows.form);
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
        if (!value_of(self, *next++, &a) || (rest && !value_of(self, *next++, &b)))
            return false;
        sr_put_percentile(quantile, a, b, rest, record);
    }
    return true;
}

static bool find_percentiles(sr_elements *elements, sr_counting *counting, const sr_quantiles *quantiles,
                             uint64_t *record) {
    search self = search_of(elements, counting);
    if (!count_digits(&self))
        return false;
    const uint64_t *counts = counting->totals.at;
    uint64_t count = 0;
    for (uint32_t slot = 0; slot < self.pass.slots; slot++)
        count += counts[slot];
    bool has_nan = counts[self.pass.slots] && !quantiles->skip_nan, is_nan = count == 0 || has_nan;
    elements->selector->saw_nan |= has_nan;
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

static bool count_distinct(const sr_elements *elements, const sr_quantiles *quantiles, uint64_t *record) {
    sr_elements unconverted = {elements->selector, elements->portions, elements->cell,
                               .form.absolute = elements->form.absolute};
    sr_tally tally = {0};
    sr_tallier tallier = {elements->selector, .lists = false};
    bool done = sr_tallier_add(&tallier, &unconverted) && sr_tallier_end(&tallier, &tally);
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++)
        if (!quantile->bottom)
            record[quantile->word] = tally.distinct + (tally.nans && !quantiles->skip_nan);
    sr_tallier_free(&tallier);
    SR_FREE(&tally.values);
    return done;
}

bool sr_large_cell(sr_elements *elements, const sr_quantiles *quantiles, uint64_t *record) {
    sr_counting counting = {0};
    bool done = (!quantiles->has_distinct || count_distinct(elements, quantiles, record)) &&
                (!quantiles->has_percentiles || find_percentiles(elements, &counting, quantiles, record));
    sr_counting_free(elements->selector, &counting);
    return done;
}
