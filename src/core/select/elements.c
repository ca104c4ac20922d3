#include "core/select/elements.h"

#include "base/tuning.h"

enum { VECTOR_BYTES = 16 }; /* that a pass on a GPU starts at a multiple of */

typedef struct {
    sr_elements *elements;
    sr_chunk_taker *take;
    void *context;
    sr_home home;
    const sr_portion *next, *end;
} visit;

static sr_form form_for(const visit *self, const sr_portion *portion) {
    sr_form form = self->elements->form;
    form.dtype = form.dtype ? form.dtype : sr_step_dtype(portion->dtype);
    return form;
}

static bool hand_over(const visit *self, const sr_form *form, const void *at, uint64_t count) {
    sr_elements *elements = self->elements;
    elements->chunks++;
    elements->last = (sr_chunk_of_cell){at, count, sr_form_radix(form)};
    return at && (count == 0 || self->take(self->context, &elements->last));
}

static uint64_t chunk_elements(const visit *self, const sr_form *form, uint64_t on_cpu) {
    return sr_selector_chunk(self->elements->selector, on_cpu) / VECTOR_BYTES * VECTOR_BYTES /
           sr_dtype_size(form->dtype);
}

/* A short stretch is better gathered with those of other portions. */
static const char *place_to_read(const visit *self, const sr_portion *portion, const sr_form *form) {
    const sr_elements *elements = self->elements;
    const char *at = sr_portion_in_place(portion, form, elements->cell);
    uint64_t length = sr_portion_length(portion, elements->cell);
    bool is_aligned =
        self->home == SR_ON_HOST || !elements->selector->backend->is_gpu || (uintptr_t)at % VECTOR_BYTES == 0;
    return is_aligned && (length >= SR_SMALL_CELL || length == sr_cell_length(elements->portions, elements->cell))
               ? at
               : NULL;
}

static bool visit_in_place(const visit *self, const sr_form *form, const char *at) {
    sr_selector *selector = self->elements->selector;
    uint64_t length = sr_portion_length(self->next, self->elements->cell), size = sr_dtype_size(form->dtype);
    for (uint64_t count; length; length -= count, at += count * size) {
        count = sr_min(length, chunk_elements(self, form, SR_MAPPED_SCAN));
        if (!hand_over(self, form,
                       self->home == SR_ON_HOST ? sr_selector_place(selector, &selector->input, at, count * size) : at,
                       count))
            return false;
        sr_portion_evict(self->next, at, count * size);
    }
    return true;
}

/* Positions from `first` on of so many portions, of which the longest gives `longest`, and all give `total`. */
static bool visit_gathered(const visit *self, const sr_form *form, size_t portions, uint64_t first, uint64_t longest,
                           uint64_t total) {
    const sr_portion *starts[SR_HOMES] = {self->next, self->next};
    size_t counts[SR_HOMES] = {0};
    sr_span span = {0, 0};
    sr_gathering job = {.cells = 1,
                        .pieces = (uint32_t)sr_divide_up(longest, SR_GATHERED_PIECE),
                        .first_cell = self->elements->cell,
                        .first = first,
                        .count = longest,
                        .form = *form};
    counts[self->home] = portions;
    const void *at = sr_gather(self->elements->selector, job, starts, counts, &span, total);
    return hand_over(self, form, at, span.length);
}

static void evict_whole(const sr_portion *portion) {
    uint64_t elements = sr_task_elements(&portion->task);
    sr_portion_evict(portion, portion->task.x, elements * sr_dtype_size(portion->dtype));
    if (portion->mask && portion->mask_is_mapped)
        sr_evict_pages(portion->mask, elements);
}

/* Takes as many portions as make a chunk, or one that is longer in several. */
static bool visit_next(visit *self) {
    const sr_form form = form_for(self, self->next);
    const uint64_t cell = self->elements->cell, most = chunk_elements(self, &form, SR_COPIED_SCAN);
    const char *in_place = place_to_read(self, self->next, &form);
    uint64_t total = sr_portion_length(self->next, cell), longest = total;
    const sr_portion *end = self->next + 1;
    for (uint64_t length; !in_place && end < self->end; total += length, longest = sr_max(longest, length), end++) {
        length = sr_portion_length(end, cell);
        if (total + length > most || form_for(self, end).dtype != form.dtype || place_to_read(self, end, &form))
            break;
    }
    bool done = !in_place || visit_in_place(self, &form, in_place);
    for (uint64_t first = 0; done && !in_place && first < longest; first += most)
        done = visit_gathered(self, &form, (size_t)(end - self->next), first, sr_min(most, longest - first),
                              sr_min(most, total));
    for (; self->next < end; self->next++)
        if (!in_place && sr_task_cells(&self->next->task) == 1)
            evict_whole(self->next);
    return done;
}

bool sr_visit_elements(sr_elements *elements, sr_chunk_taker *take, void *context) {
    if (elements->chunks == 1)
        return elements->last.count == 0 || take(context, &elements->last);
    elements->chunks = 0;
    for (sr_home home = SR_RESIDENT; home < SR_HOMES; home++) {
        const sr_portion *first = elements->portions->in[home].at;
        size_t count = elements->portions->in[home].count;
        for (visit self = {elements, take, context, home, first, count ? first + count : first}; self.next < self.end;)
            if (!visit_next(&self))
                return false;
    }
    return true;
}
