#include "core/select/records.h"

#include "base/tuning.h"
#include "core/select/host_steps.h"

typedef struct {
    sr_selector *selector;
    const sr_portions *portions;
    const sr_form *form;
    const sr_quantiles *quantiles;
    uint64_t cells;
    const sr_portion *last; /* that is resident, or NULL */
    uint64_t shared;        /* cells that other portions have elements of */

    /* The batch. */
    uint64_t first, elements, longest;
    SR_VECTOR(sr_span) spans;
    sr_words records;
} finder;

/* Where each of the CPU's threads can have a cell of its own, that beats their sharing one even if it is far longer. */
static uint64_t longest_small_cell(const finder *self) {
    enum { STRETCH = 8, BYTES_AN_ELEMENT = 8 * sizeof(uint64_t) };
    const sr_selector *selector = self->selector;
    const uint64_t threads = sr_thread_count(selector->backend->threads);
    if (selector->backend->is_gpu || self->quantiles->has_distinct || sr_dtype_size(self->form->dtype) < 4 ||
        2 * self->cells <= threads + 1)
        return SR_SMALL_CELL;
    return sr_max(SR_SMALL_CELL,
                  sr_min((uint64_t)STRETCH * SR_SMALL_CELL, selector->memory / BYTES_AN_ELEMENT / threads));
}

/* The bytes of a batch, given its longest cell so far. */
static uint64_t batch_bytes(const finder *self) {
    const uint64_t each = sr_max(SR_BATCH_A_THREAD, self->longest * sr_dtype_size(self->form->dtype));
    return sr_selector_chunk(self->selector, each * sr_thread_count(self->selector->backend->threads));
}

/* Takes the small cells from `first` on that fit a chunk, with their spans and records. */
static bool plan_batch(finder *self) {
    const uint64_t size = sr_dtype_size(self->form->dtype), most = longest_small_cell(self);
    uint64_t cell_bytes = sizeof(sr_span) + self->quantiles->record_words * sizeof(uint64_t);
    uint64_t end = self->first < self->shared ? sr_min(self->shared, self->cells) : self->cells;
    self->spans.count = self->elements = self->longest = 0;
    for (uint64_t cell = self->first, bytes = 0, chunk = batch_bytes(self); cell < end && bytes < chunk; cell++) {
        uint64_t length = sr_cell_length(self->portions, cell);
        sr_span span = {(uint32_t)self->elements, (uint32_t)length};
        if (length > most)
            break;
        if (!SR_PUSH(&self->spans, span, self->selector->error))
            return false;
        self->elements += length;
        if (length > self->longest) {
            self->longest = length;
            chunk = batch_bytes(self);
        }
        bytes += length * size + cell_bytes;
    }
    return true;
}

static const void *find_elements(finder *self) {
    const sr_portions *portions = self->portions;
    const char *in_place =
        self->last && self->first >= self->shared ? sr_portion_in_place(self->last, self->form, self->first) : NULL;
    if (in_place)
        return in_place;
    const sr_portion *first[SR_HOMES] = {portions->in[SR_RESIDENT].at, portions->in[SR_ON_HOST].at};
    const size_t counts[SR_HOMES] = {portions->in[SR_RESIDENT].count, portions->in[SR_ON_HOST].count};
    sr_gathering job = {
        .cells = (uint32_t)self->spans.count, .first_cell = self->first, .count = self->longest, .form = *self->form};
    for (size_t i = 0; i < self->spans.count; i++)
        self->spans.at[i].length = 0;
    return sr_gather(self->selector, job, first, counts, self->spans.at, self->elements);
}

static bool select_batch(finder *self) {
    sr_selector *selector = self->selector;
    sr_backend *backend = selector->backend;
    uint64_t affordable = selector->memory / 4 / sizeof(uint64_t) / (self->longest + 1);
    uint64_t shares = sr_min(sr_min(sr_thread_count(backend->threads), affordable),
                             (self->elements + self->spans.count) / SR_PICK_PIECE);
    sr_selecting job = {.radix = sr_form_radix(self->form),
                        .cells = (uint32_t)self->spans.count,
                        .quantile_count = self->quantiles->count,
                        .record_words = self->quantiles->record_words,
                        .shares = (uint32_t)sr_max(1, shares),
                        .longest = (uint32_t)self->longest,
                        .skip_nan = self->quantiles->skip_nan};
    size_t zeroed = backend->is_gpu && self->quantiles->has_distinct ? 2 * sizeof(uint32_t) * self->elements : 0;
    size_t scratch = backend->is_gpu ? zeroed : sizeof(uint64_t) * job.shares * job.longest;
    if (!(job.x = find_elements(self)) ||
        !(job.spans = sr_selector_place(selector, &selector->spans, self->spans.at, SR_BYTES_OF(&self->spans))) ||
        !(job.quantiles =
              sr_selector_place(selector, &selector->quantiles, self->quantiles->at, sizeof self->quantiles->at)) ||
        !sr_buffer_reserve(backend, &selector->scratch, scratch, selector->error) ||
        !sr_buffer_reserve(backend, &selector->output, SR_BYTES_OF(&self->records), selector->error))
        return false;
    job.scratch = selector->scratch.at;
    job.records = selector->output.at;
    const sr_select_step step = {"select_cells", sr_divide_up(job.cells, SR_CELLS_A_TILE), &job, sr_select_cells};
    return sr_selector_run(selector, &step, 1, zeroed) &&
           backend->fetch(backend, self->records.at, job.records, SR_BYTES_OF(&self->records), selector->error);
}

static void clear_marks(const finder *self) {
    const sr_quantiles *quantiles = self->quantiles;
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++) {
        if (quantiles->skip_nan || !sr_is_float(quantile->type))
            continue;
        const uint64_t nan = sr_nan_bits(quantile->type);
        for (uint64_t at = quantile->word; at < self->records.count; at += quantiles->record_words)
            if (self->records.at[at] == (nan | 1)) {
                self->records.at[at] = nan;
                self->selector->saw_nan = true;
            }
    }
}

static void fill_columns(const finder *self, uint64_t count, uint64_t *results) {
    const sr_quantiles *quantiles = self->quantiles;
    for (const sr_quantile *quantile = quantiles->at; quantile < quantiles->at + quantiles->count; quantile++) {
        uint32_t size = sr_dtype_size(quantile->type);
        char *to = (char *)(results + quantile->word * self->cells) + self->first * size;
        const uint64_t *from = self->records.at + quantile->word;
        for (uint64_t i = 0; i < count; i++, from += quantiles->record_words)
            to = size == sizeof *from ? mempcpy(to, from, sizeof *from) : mempcpy(to, from, size);
    }
}

static bool find_next(finder *self, uint64_t *results) {
    if (!plan_batch(self))
        return false;
    uint64_t count = sr_max(1, self->spans.count);
    sr_elements large = {self->selector, self->portions, self->first, .form = *self->form};
    self->records.count = count * self->quantiles->record_words;
    if (!SR_RESERVE(&self->records, self->records.count, self->selector->error) ||
        !(self->spans.count ? select_batch(self) : sr_large_cell(&large, self->quantiles, self->records.at)))
        return false;
    clear_marks(self);
    fill_columns(self, count, results);
    self->first += count;
    return true;
}

bool sr_select_quantiles(sr_selector *selector, const sr_portions *portions, const sr_form *form,
                         const sr_quantiles *quantiles, uint64_t cells, uint64_t *results) {
    finder self = {selector, portions, form, quantiles, .cells = cells};
    size_t resident = portions->in[SR_RESIDENT].count;
    self.last = resident ? &portions->in[SR_RESIDENT].at[resident - 1] : NULL;
    for (sr_home home = SR_RESIDENT; home < SR_HOMES; home++)
        for (size_t i = 0; i < portions->in[home].count; i++)
            if (&portions->in[home].at[i] != self.last)
                self.shared = sr_max(self.shared, sr_task_cells(&portions->in[home].at[i].task));
    bool done = true;
    while (done && self.first < cells)
        done = find_next(&self, results);
    SR_FREE(&self.spans);
    SR_FREE(&self.records);
    return done;
}
