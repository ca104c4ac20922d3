/* The records are found first. The engine then works out the other ops and the keys, from the same held arrays, and a
 * sink puts the two together. Where it would have nothing to do, it is not run. */
#include "query/order/statistics.h"

#include "base/tuning.h"
#include "core/select/records.h"
#include "query/scan/engine.h"

typedef struct {
    sr_sink sink, *next;
    const sr_order_request *order;
    int other_ops;
    const sr_array *array; /* that the table is of, or NULL */
    sr_quantiles quantiles;
    sr_dtype dtype;
    sr_table table;
    sr_spool records;
    uint64_t written; /* cells */
    sr_words columns;
} joiner;

static void make_quantiles(joiner *self, const sr_request *request) {
    sr_quantiles *quantiles = &self->quantiles;
    sr_method method = sr_order_method(self->order);
    sr_dtype type = request->out_dtype                                  ? request->out_dtype
                    : method != SR_LINEAR && sr_is_integer(self->dtype) ? SR_I192
                                                                        : SR_F64;
    quantiles->skip_nan = request->skip_nan || request->missing;
    for (const sr_order_op *op = self->order->ops; op < self->order->ops + self->order->op_count; op++) {
        sr_quantile quantile = {op->top, op->bottom, quantiles->record_words, op->bottom ? type : SR_I64, method};
        quantiles->at[quantiles->count++] = quantile;
        quantiles->record_words += (uint32_t)sr_divide_up(sr_dtype_size(quantile.type), sizeof(uint64_t));
        quantiles->has_distinct |= !op->bottom;
        quantiles->has_percentiles |= op->bottom != 0;
    }
}

/* The op of order that has a column, or -1. */
static int op_of_column(const joiner *self, int column) {
    for (int k = 0; k < self->order->op_count; k++)
        if (self->order->ops[k].column == column)
            return k;
    return -1;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    joiner *self = (joiner *)sink;
    self->table = *table;
    self->table.origin.array = self->array;
    self->table.origin.spec = NULL;
    self->table.columns = self->other_ops + self->order->op_count;
    for (int column = 0, other = 0; column < self->table.columns; column++) {
        int k = op_of_column(self, column);
        sr_dtype type = k < 0 ? SR_NO_DTYPE : self->quantiles.at[k].type;
        sr_dtype stored = type != SR_I192 ? type : sr_is_unsigned(self->dtype) ? SR_U64 : SR_I64;
        self->table.column[column] =
            k < 0 ? table->column[other++] : (sr_column){self->order->ops[k].name, type, stored};
    }
    return self->next->begin(self->next, &self->table, error);
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    joiner *self = (joiner *)sink;
    const uint64_t words = self->quantiles.record_words, *records = sr_spool_map(&self->records, error);
    const uint64_t first = self->written * words, end = first + block->cells * words;
    if (!records || !SR_RESERVE(&self->columns, end - first, error))
        return false;
    if (end > self->records.size / sizeof *records)
        return SR_FAIL(error, "%s: its keys or offsets changed while they were read", self->table.name);
    sr_block joined = *block;
    for (int column = 0, other = 0; column < self->table.columns; column++) {
        int k = op_of_column(self, column);
        if (k < 0) {
            joined.column[column] = block->column[other++];
            continue;
        }
        const sr_quantile *quantile = &self->quantiles.at[k];
        char *to = (char *)(self->columns.at + quantile->word * block->cells);
        uint32_t size = sr_dtype_size(quantile->type);
        joined.column[column] = to;
        for (uint64_t at = first + quantile->word; at < end; at += words)
            to = size == sizeof *records ? mempcpy(to, records + at, sizeof *records) : mempcpy(to, records + at, size);
    }
    sr_spool_evict(&self->records, first * sizeof *records, end * sizeof *records);
    self->written += block->cells;
    return self->next->write(self->next, &joined, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    joiner *self = (joiner *)sink;
    return self->next->end(self->next, error);
}

static bool write_alone(joiner *self, const sr_scan *scan, const char *name) {
    const sr_input *input = scan->inputs;
    sr_error *error = scan->worker->error;
    sr_table table = {.name = name, .origin = {.shape = {1, {sr_scan_length(scan)}}, .reduced = 1}};
    if (self->array) {
        table.origin = (sr_origin){.shape = input->x.shape, .reduced = input->item->reduced};
        table.shape = sr_shape_pick(&input->x.shape, ~input->item->reduced);
    }
    bool done = begin(&self->sink, &table, error);
    for (uint64_t cells = sr_shape_elements(&table.shape); done && self->written < cells;)
        done = write_block(&self->sink, &(sr_block){.cells = sr_min(SR_RESULT_PIECE, cells - self->written)}, error);
    return done && end(&self->sink, error);
}

static void add_outcome(sr_outcome *to, const sr_outcome *more) {
    sr_profile *profile = &to->profile;
    to->non_finite |= more->non_finite;
    profile->launches += more->profile.launches;
    for (int phase = 0; phase < SR_PHASES; phase++)
        profile->phase[phase] += phase == SR_COPY ? 0 : more->profile.phase[phase];
    for (size_t i = 0; i < more->profile.reduce_seconds.count; i++)
        profile->reduce_seconds.at[i] += more->profile.reduce_seconds.at[i];
}

static bool write_with_engine(joiner *self, const sr_scan *scan) {
    sr_worker *worker = scan->worker;
    sr_catalog catalog = {.items = sr_new(scan->input_count, sizeof(sr_item), worker->error),
                          .count = scan->input_count};
    if (!catalog.items)
        return false;
    for (size_t i = 0; i < catalog.count; i++)
        catalog.items[i] = sr_input_item(&scan->inputs[i]);
    sr_request request = *worker->request;
    if (request.op_count == 0)
        sr_request_add(&request, sr_op_called("count"));
    sr_schedule schedule = *worker->schedule;
    schedule.on_progress = NULL;
    schedule.trace_runs = false;
    sr_outcome outcome = {0};
    bool done = sr_reduce(&request, &catalog, &schedule, worker->backend, &self->sink, &outcome, worker->error);
    add_outcome(worker->outcome, &outcome);
    sr_profile_free(&outcome.profile);
    free(catalog.items);
    return done;
}

static bool find_records(joiner *self, sr_scan *scan) {
    sr_worker *worker = scan->worker;
    uint64_t record[3 * SR_MOST_OPS];
    if (self->array)
        return sr_input_open(scan->inputs, worker) &&
               sr_find_records(worker, scan->inputs, &self->quantiles, &self->records);
    return sr_large_cell(scan, &self->quantiles, record) &&
           sr_spool_write(&self->records, record, self->quantiles.record_words * sizeof *record, worker->error);
}

bool sr_write_statistics(const sr_order_request *order, sr_scan *scan, const char *name, sr_sink *sink) {
    const sr_request *request = scan->worker->request;
    const sr_item *item = scan->inputs->item;
    joiner self = {{.begin = begin, .write = write_block, .end = end},
                   sink,
                   order,
                   request->op_count,
                   request->total ? NULL : item->array,
                   .dtype = sr_scan_result_dtype(scan)};
    make_quantiles(&self, request);
    bool is_alone = request->op_count == 0 && !request->check_finite && !sr_cuts_rows(request, item);
    bool done = find_records(&self, scan);
    sr_input_rest(scan->inputs);
    sr_worker_shrink(scan->worker);
    done = done && (is_alone ? write_alone(&self, scan, name) : write_with_engine(&self, scan));
    sr_spool_free(&self.records);
    SR_FREE(&self.columns);
    return done;
}
