#include "query/order/summarizer.h"

#include <inttypes.h>

#include "query/order/quantiles.h"
#include "query/order/summary_state.h"

enum { BYTES_A_BIN = 32 /* its edge, and its count on the device, fetched and in all */ };

static sr_selector *selector_of(const sr_summarizer *self) {
    return self->consumer.keeper->selector;
}

/* Each portion's elements keep their dtype. */
static sr_elements elements_of(const sr_summarizer *self, const sr_portions *portions) {
    return (sr_elements){selector_of(self), portions, .form.absolute = self->request->absolute};
}

static bool is_below(sr_number a, sr_number b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
}

static bool find_extremes(void *context, const sr_chunk_of_cell *chunk) {
    sr_summarizer *self = context;
    sr_selector *selector = selector_of(self);
    sr_radix radix = chunk->radix;
    if (sr_is_float(radix.dtype)) { /* the infinities are left out as NaNs are */
        radix.least++;
        radix.span -= 2;
    }
    if (!sr_pass_start(selector, &self->counting, SR_FIND_EXTREMES, (sr_pass){.slots = 1}, chunk->count) ||
        !sr_pass_add(selector, &self->counting, &radix, chunk->at, chunk->count) ||
        !sr_pass_end(selector, &self->counting))
        return false;
    const uint64_t *found = self->counting.totals.at;
    if (~found[0] > found[1])
        return true;
    sr_number low = sr_value_of(&radix, ~found[0]), high = sr_value_of(&radix, found[1]);
    self->least = is_below(low, self->least) ? low : self->least;
    self->most = is_below(self->most, high) ? high : self->most;
    return true;
}

/* Without edges there is no finite element, and one bin that holds nothing tells the NaNs from the rest. */
static bool start_bins(sr_summarizer *self, uint64_t expected) {
    static const double no_edges[] = {0, 0};
    const sr_edges *edges = &self->summary.edges;
    if (self->summary.scale.places) {
        if (!sr_edges_in_units(&self->in_units, edges, self->summary.scale.places, selector_of(self)->error))
            return false;
        edges = &self->in_units;
    }
    sr_pass pass = {.slots = edges->count ? (uint32_t)edges->count - 1 : 1,
                    .edges = edges->count ? edges->at : no_edges};
    pass.scale = pass.slots / (pass.edges[pass.slots] - pass.edges[0]);
    return sr_pass_start(selector_of(self), &self->counting, SR_COUNT_BINS, pass, expected);
}

static bool count_bins(void *context, const sr_chunk_of_cell *chunk) {
    sr_summarizer *self = context;
    self->elements += chunk->count;
    return sr_pass_add(selector_of(self), &self->counting, &chunk->radix, chunk->at, chunk->count);
}

static bool count_portion(sr_summarizer *self, const sr_portion *portion) {
    sr_portions one = {0};
    sr_elements elements = elements_of(self, &one);
    bool done =
        sr_portions_add(&one, portion, SR_RESIDENT, selector_of(self)->error) &&
        (!self->summary.is_hist
             ? sr_tallier_add(&self->tallier, &elements)
             : sr_visit_elements(&elements, sr_order_has_edges(self->order) ? count_bins : find_extremes, self));
    sr_portions_free(&one);
    return done;
}

static bool take(sr_consumer *consumer, const sr_delivery *delivery, sr_block *block) {
    sr_summarizer *self = (sr_summarizer *)consumer;
    sr_portion portion;
    block->cells = 0;
    self->skips_nan = delivery->spec->skip_nan;
    if (!sr_portion_of(consumer->keeper, delivery, &portion))
        return false;
    if (portion.task.segments && !count_portion(self, &portion))
        return sr_fail_selecting(selector_of(self), delivery->title);
    return !self->summary.is_hist || sr_order_has_edges(self->order) ||
           (sr_keep_portion(consumer->keeper, delivery, portion, false, &self->waiting) &&
            sr_keeper_end_batch(consumer->keeper, 0, false));
}

sr_summarizer sr_summarizer_of(const sr_order_request *order, const sr_request *request, sr_keeper *keeper) {
    return (sr_summarizer){{take, .keeper = keeper}, order, request, .tallier = {keeper->selector, .lists = true}};
}

bool sr_summarizer_begin(sr_summarizer *self, const char *name, const sr_array *first, sr_dtypes dtypes,
                         uint64_t expected) {
    const sr_order_request *order = self->order;
    sr_selector *selector = selector_of(self);
    uint64_t bytes = (uint64_t)order->bins * BYTES_A_BIN;
    self->summary =
        (sr_summary){name, order->kind == SR_ORDER_HIST, sr_total_dtypes(dtypes, (sr_dtypes){.x = SR_U64}).x,
                     .labels = first->labels, .scale = dtypes.scales.x};
    self->least = sr_number_of(INFINITY);
    self->most = sr_number_of(-INFINITY);
    if (bytes > selector->memory)
        return SR_FAIL(selector->error, "--bins: %" PRIu32 " bins take %" PRIu64 " bytes, but --memory allows %" PRIu64,
                       order->bins, bytes, selector->memory);
    return !sr_order_has_edges(order) ||
           (sr_order_edges(order, &self->summary.edges, selector->error) && start_bins(self, expected));
}

static bool replay_into_bins(sr_summarizer *self) {
    sr_elements all = elements_of(self, &self->waiting);
    return (is_below(self->most, self->least) ||
            sr_edges_between(&self->summary.edges, self->least, self->most, self->summary.scale.places,
                             sr_order_bins(self->order), selector_of(self)->error)) &&
           start_bins(self, sr_cell_length(&self->waiting, 0)) && sr_visit_elements(&all, count_bins, self);
}

static bool end_bins(sr_summarizer *self) {
    sr_summary *summary = &self->summary;
    if ((!sr_order_has_edges(self->order) && !replay_into_bins(self)) ||
        !sr_pass_end(selector_of(self), &self->counting))
        return false;
    summary->bins = self->counting.totals;
    self->counting.totals = (sr_words){0};
    summary->bins.count = summary->edges.count ? summary->edges.count - 1 : 0;
    summary->tally.nans = summary->bins.at[self->counting.pass.slots];
    summary->outside = self->elements - summary->tally.nans;
    for (size_t bin = 0; bin < summary->bins.count; bin++)
        summary->outside -= summary->bins.at[bin];
    return true;
}

bool sr_summarizer_end(sr_summarizer *self, const sr_array *first, sr_sink *sink) {
    sr_summary *summary = &self->summary;
    sr_error *error = selector_of(self)->error;
    if (!(summary->is_hist ? end_bins(self) : sr_tallier_end(&self->tallier, &summary->tally)))
        return sr_fail_selecting(selector_of(self), first->title);
    summary->tally.nans = self->skips_nan ? 0 : summary->tally.nans;
    bool written = self->request->partial
                       ? sr_summary_state_add(sink, summary, self->request->total ? NULL : first, error)
                       : sr_summary_write(summary, sink, error);
    sr_summarizer_free(self);
    return written;
}

void sr_summarizer_free(sr_summarizer *self) {
    sr_summary_free(&self->summary);
    sr_portions_free(&self->waiting);
    SR_FREE(&self->in_units);
    sr_tallier_free(&self->tallier);
    sr_counting_free(selector_of(self), &self->counting);
    *self = sr_summarizer_of(self->order, self->request, self->consumer.keeper);
}
