/* Makes a scan of each set of items that share their rows, and says where its cells go. */
#include "query/reduce.h"

#include "query/order/quantiles.h"
#include "query/order/summarizer.h"
#include "query/output/transpose.h"
#include "query/scan/cuts.h"

/* A sink that merges every cell into one. With no cell, it drops them. */
typedef struct {
    sr_sink sink;
    sr_cell_table cell_table;
    sr_spec spec;
} totaller;

typedef struct {
    const sr_order_request *order;
    sr_request request; /* of the scans */
    sr_sink *sink;
    sr_error *error;
    sr_scanner scanner;
    sr_transposer transposer;
    totaller total;
    uint64_t total_elements;

    sr_selector selector;
    sr_keeper keeper;
    sr_quantile_finder quantiles;
    sr_summarizer summarizer;
} reducer;

static bool total_begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)sink, (void)table, (void)error;
    return true;
}

static bool total_write(sr_sink *sink, const sr_block *block, sr_error *error) {
    totaller *self = (totaller *)sink;
    return !self->spec.ops || sr_cell_table_merge(&self->cell_table, 0, block->states, &block->pool, error);
}

static bool total_end(sr_sink *sink, sr_error *error) {
    (void)sink, (void)error;
    return true;
}

static bool summarizes(const reducer *self) {
    return self->order->kind == SR_ORDER_COUNTS || self->order->kind == SR_ORDER_HIST;
}

static bool write_total(reducer *self, const char *name) {
    const sr_spec *spec = &self->total.spec;
    sr_sink *sink = self->sink;
    sr_table table = {.name = name, .origin = {.shape = {1, {self->total_elements}}, .reduced = 1}};
    sr_table_set_ops(&table, &self->request, spec);
    if (self->order->kind == SR_NO_ORDER)
        return sink->begin(sink, &table, self->error) &&
               sr_write_cells(sink, &self->total.cell_table, 0, 1, self->error) && sink->end(sink, self->error);
    sr_i192 results[4 * SR_MOST_SPEC_OPS];
    sr_block block = sr_block_of(spec, results, 4, 1);
    sr_cell_table_finish(&self->total.cell_table, 0, 1, (uint8_t *)results, 4);
    self->quantiles.consumer.add_columns(&self->quantiles.consumer, spec, &table);
    return sr_close_total_quantiles(&self->quantiles, spec, name, &block) && sink->begin(sink, &table, self->error) &&
           sink->write(sink, &block, self->error) && sink->end(sink, self->error);
}

static bool cut_scan(reducer *self, sr_scan *scan) {
    const sr_item *item = scan->item;
    if (scan->members->sink == self->sink && scan->selection.as_stored &&
        sr_shape_long_axes(&item->array->shape, ~scan->reduced) > 1)
        scan->members->sink = &self->transposer.sink;
    if (self->request.op_count == 0 && self->order->kind == SR_NO_ORDER)
        return sr_encode_streaks(scan);
    return item->operand[SR_GROUP]   ? sr_reduce_groups(scan)
           : item->operand[SR_KEYS]  ? sr_reduce_streaks(scan)
           : sr_scan_cuts_rows(scan) ? sr_reduce_segments(scan)
                                     : sr_reduce_axes(scan);
}

/* After a failure, a launch may still be reading what a reader mapped. */
static bool run_scan(reducer *self, const sr_item *items, size_t count, sr_sink *sink) {
    sr_scan scan = {.first_index = self->request.total ? self->total_elements : 0};
    bool done =
        sr_scan_open(&scan, &self->scanner, items, count, sink) && cut_scan(self, &scan) && sr_scan_finish(&scan);
    if (!done)
        sr_pipeline_halt(&self->scanner.pipeline);
    self->total_elements +=
        scan.selection.some_rows ? sr_shape_elements(&items->array->shape) : sr_scan_elements_read(&scan);
    sr_scan_close(&scan);
    return done;
}

/* A total, or the table of `counts` or `hist`: nothing is written until all of its items have been read. */
static bool reduce_into_one(reducer *self, const sr_item *first, const sr_item *end) {
    const char *name = !self->request.total ? first->name : first < end && first->total ? first->total : "total";
    sr_dtypes dtypes = {0};
    uint64_t expected = 0;
    for (const sr_item *item = first; item < end; item++) {
        dtypes = sr_total_dtypes(dtypes, sr_item_dtypes(item));
        expected += sr_min(SR_UNKNOWN - expected, sr_shape_elements(&item->array->shape));
    }
    self->total.spec = sr_spec_of(&self->request, dtypes);
    if (first < end && first->total_lacks_ulps)
        sr_spec_drop_steps(&self->total.spec);
    self->total_elements = 0;
    sr_cell_table_free(&self->total.cell_table);
    bool done = summarizes(self) ? sr_summarizer_begin(&self->summarizer, name, first->array, dtypes, expected)
                                 : sr_cell_table_grow(&self->total.cell_table, 1, self->error);
    for (const sr_item *item = first; done && item < end; item++)
        done = run_scan(self, item, 1, &self->total.sink);
    if (!done || !sr_pipeline_drain(&self->scanner.pipeline))
        return false;
    return summarizes(self) ? sr_summarizer_end(&self->summarizer, first->array, self->sink)
                            : self->scanner.pipeline.schedule->on_plan || write_total(self, name);
}

/* A total of no items is still written. */
static bool reduce_all(reducer *self, const sr_item *first, const sr_item *last) {
    const bool is_total = self->request.total;
    if (first == last)
        return !is_total || reduce_into_one(self, first, last);
    for (const sr_item *end; first < last; first = end) {
        for (end = first + 1; end < last && (is_total ? end->total == first->total : end->shares_rows);)
            end++;
        if (!(is_total || summarizes(self) ? reduce_into_one(self, first, end)
                                           : run_scan(self, first, (size_t)(end - first), self->sink)))
            return false;
        sr_keeper_clear(&self->keeper);
    }
    return sr_pipeline_drain(&self->scanner.pipeline);
}

/* A total's cells must be alike. Only a launch finds NaNs, and tells which groups to list, so those need an op. */
static sr_request request_of_scans(const sr_order_request *order, const sr_request *asked, const sr_catalog *catalog) {
    sr_request request = *asked;
    bool lists_some = false;
    for (size_t i = 0; i < catalog->count; i++)
        lists_some |= catalog->items[i].operand[SR_GROUP] && catalog->items[i].condition_count;
    if (order->kind == SR_ORDER_OPS && request.op_count == 0 && (request.check_finite || lists_some))
        sr_request_add(&request, sr_op_called("count"));
    request.is_filtered |= request.total && sr_catalog_is_filtered(asked, catalog);
    request.counts_elements |= request.is_filtered;
    return request;
}

static bool check_weights(const sr_request *request, sr_error *error) {
    const sr_op *op = sr_unweighted_op(request);
    return !op || SR_FAIL(error,
                          "--weights: %s cannot be weighted; sum, mean, rms, var, std, cov, corr and slope can, and "
                          "count, nans, min, max, argmin and argmax may come along",
                          op->name);
}

static void start(reducer *self, const sr_request *asked, const sr_item *items) {
    sr_scanner *scanner = &self->scanner;
    sr_pipeline *p = &scanner->pipeline;
    sr_profile *profile = &p->outcome->profile;
    self->total.sink = (sr_sink){.begin = total_begin, .write = total_write, .end = total_end};
    self->total.cell_table.spec = &self->total.spec;
    scanner->request = &self->request;
    scanner->columns.pipeline = p;
    scanner->filters = (sr_filter_feed){&scanner->columns, .lists.text = asked->missing};
    scanner->specs = (sr_specs){&self->request, .lists = &scanner->filters.lists};
    sr_transposer_start(&self->transposer, self->sink);
    self->selector = (sr_selector){p->backend,
                                   self->error,
                                   p->memory,
                                   p->schedule->chunk,
                                   profile->reduce_seconds.at,
                                   .repeats = profile->reduce_seconds.count};
    self->keeper.selector = &self->selector;
    self->quantiles = sr_quantile_finder_of(self->order, asked, &self->keeper);
    self->summarizer = sr_summarizer_of(self->order, asked, &self->keeper);
    p->executor.items = items;
    p->executor.check_finite = asked->check_finite;
    p->executor.seeks_nans = !asked->partial && !asked->is_diff;
    p->executor.consumer = summarizes(self)    ? &self->summarizer.consumer
                           : self->order->kind ? &self->quantiles.consumer
                                               : NULL;
}

static void stop(reducer *self) {
    sr_scanner *scanner = &self->scanner;
    sr_pipeline *p = &scanner->pipeline;
    sr_profile *profile = &p->outcome->profile;
    profile->launches += self->selector.launches;
    profile->phase[SR_REDUCE] += self->selector.selecting_seconds;
    profile->phase[SR_READ] += self->selector.gathering_seconds;
    profile->phase[SR_COPY] = p->backend->copy_seconds;
    p->outcome->with_nan = p->outcome->with_nan ? p->outcome->with_nan : self->quantiles.with_nan;
    sr_pipeline_halt(p);
    sr_quantile_finder_free(&self->quantiles);
    sr_summarizer_free(&self->summarizer);
    sr_keeper_clear(&self->keeper);
    sr_selector_free(&self->selector);
    sr_buffer_free(p->backend, &scanner->vector);
    sr_filter_feed_free(&scanner->filters);
    sr_columns_free(&scanner->columns);
    sr_specs_free(&scanner->specs);
    sr_pipeline_free(p);
    sr_transposer_free(&self->transposer);
    sr_cell_table_free(&self->total.cell_table);
}

bool sr_reduce(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
               const sr_schedule *schedule, sr_backend *backend, sr_sink *sink, sr_outcome *outcome, sr_error *error) {
    size_t repeats = sr_max(1, schedule->on_plan ? 1 : schedule->repeat);
    double *seconds = SR_EXTEND(&outcome->profile.reduce_seconds, repeats, error);
    if (!seconds || !check_weights(request, error))
        return false;
    memset(seconds, 0, repeats * sizeof *seconds);
    reducer self = {order, request_of_scans(order, request, catalog), sink, .error = error};
    sr_pipeline_start(&self.scanner.pipeline, backend, schedule, outcome, error);
    start(&self, request, catalog->items);
    bool done = reduce_all(&self, catalog->items, catalog->items + catalog->count);
    stop(&self);
    return done;
}
