#include "query/order/quantiles.h"

#include <inttypes.h>

#include "core/select/records.h"

bool sr_fail_selecting(const sr_selector *selector, const char *title) {
    const sr_error cause = *selector->error;
    if (selector->has_too_many_values)
        return SR_FAIL(selector->error,
                       "%s: %s, which need more than the %" PRIu64 " bytes of --memory; raise it, or use hist", title,
                       cause.message, selector->memory);
    return cause.status == SR_BAD_INPUT && SR_FAIL_IN(selector->error, "%s", title);
}

static sr_quantiles quantiles_of(const sr_quantile_finder *self, const sr_spec *spec) {
    sr_quantiles all = {.skip_nan = spec->skip_nan};
    sr_method method = sr_order_method(self->order);
    sr_dtype type = self->request->out_dtype                            ? self->request->out_dtype
                    : method != SR_LINEAR && sr_is_integer(spec->dtype) ? SR_I192
                                                                        : SR_F64;
    for (const sr_order_op *op = self->order->ops; op < self->order->ops + self->order->op_count; op++) {
        sr_quantile quantile = {op->top, op->bottom,           all.record_words, op->bottom ? type : SR_I64,
                                method,  spec->scales.x.places};
        all.at[all.count++] = quantile;
        all.record_words += (uint32_t)sr_divide_up(sr_dtype_size(quantile.type), sizeof(uint64_t));
        all.has_distinct |= !op->bottom;
        all.has_percentiles |= op->bottom != 0;
    }
    return all;
}

/* The ops of order rise by column, so each can push the later columns aside. An op that the user did not ask for comes
 * last, and is dropped. */
static void add_columns(sr_consumer *consumer, const sr_spec *spec, sr_table *table) {
    const sr_quantile_finder *self = (sr_quantile_finder *)consumer;
    const sr_quantiles quantiles = quantiles_of(self, spec);
    table->columns = self->request->op_count;
    for (int k = 0; k < self->order->op_count; k++, table->columns++) {
        sr_column *column = &table->column[self->order->ops[k].column];
        sr_dtype type = quantiles.at[k].type, stored = type != SR_I192               ? type
                                                       : sr_is_unsigned(spec->dtype) ? SR_U64
                                                                                     : SR_I64;
        memmove(column + 1, column, (size_t)(table->column + table->columns - column) * sizeof *column);
        *column = (sr_column){self->order->ops[k].name, type, stored, 0};
        *column = quantiles.at[k].bottom ? sr_column_scaled(*column, spec->scales.x) : *column;
    }
}

static void add_to_block(const sr_quantile_finder *self, const sr_quantiles *quantiles, sr_block *block) {
    block->states = NULL;
    for (int k = 0; k < self->order->op_count; k++) {
        const void **column = &block->column[self->order->ops[k].column];
        memmove(column + 1, column, (size_t)(block->column + self->request->op_count + k - column) * sizeof *column);
        *column = self->results.at + quantiles->at[k].word * block->cells;
    }
}

static sr_portions *open_cells_of(sr_quantile_finder *self, uint64_t number) {
    while (self->open.count <= number)
        if (!SR_PUSH(&self->open, (sr_portions){0}, self->consumer.keeper->selector->error))
            return NULL;
    return &self->open.at[number];
}

static void note_nan(sr_quantile_finder *self, const char *title) {
    if (self->consumer.keeper->selector->saw_nan && !self->with_nan)
        self->with_nan = title;
}

static bool close_cells(sr_quantile_finder *self, const sr_delivery *delivery, sr_portions *portions, sr_block *block) {
    sr_selector *selector = self->consumer.keeper->selector;
    const sr_quantiles quantiles = quantiles_of(self, delivery->spec);
    const sr_form form = {sr_step_dtype(delivery->spec->dtype), .absolute = delivery->spec->absolute};
    if (!SR_RESERVE(&self->results, block->cells * quantiles.record_words, selector->error) ||
        !sr_select_quantiles(selector, portions, &form, &quantiles, block->cells, self->results.at))
        return sr_fail_selecting(selector, delivery->title);
    note_nan(self, delivery->title);
    sr_portions_clear(portions);
    add_to_block(self, &quantiles, block);
    return true;
}

/* Whenever cells close, all that were open before are among them. */
static bool take(sr_consumer *consumer, const sr_delivery *delivery, sr_block *block) {
    sr_quantile_finder *self = (sr_quantile_finder *)consumer;
    sr_keeper *keeper = consumer->keeper;
    const bool closes = block->cells && !self->request->total;
    sr_portions *portions = open_cells_of(self, delivery->piece * delivery->members + delivery->member);
    sr_portion portion;
    if (!portions || !sr_portion_of(keeper, delivery, &portion))
        return false;
    if (closes &&
        ((portion.task.segments && !sr_portions_add(portions, &portion, SR_RESIDENT, keeper->selector->error)) ||
         !close_cells(self, delivery, portions, block)))
        return false;
    return ((closes && block->cells == sr_task_cells(&delivery->task)) ||
            sr_keep_portion(keeper, delivery, portion, closes, portions)) &&
           (delivery->member + 1 < delivery->members || sr_keeper_end_batch(keeper, delivery->piece, closes));
}

sr_quantile_finder sr_quantile_finder_of(const sr_order_request *order, const sr_request *request, sr_keeper *keeper) {
    return (sr_quantile_finder){
        {take, add_columns, (uint64_t)order->op_count * sizeof(uint64_t), keeper}, order, .request = request};
}

/* A dtype that orders the elements of all portions. Only f64 can stand for both u64 and signed integers. */
static sr_dtype common_dtype(const sr_portions *portions, sr_dtype of_total) {
    sr_dtype first = SR_NO_DTYPE;
    bool are_alike = true, has_u64 = false, fit_f32 = true;
    for (sr_home home = SR_RESIDENT; home < SR_HOMES; home++)
        for (size_t i = 0; i < portions->in[home].count; i++) {
            sr_dtype dtype = portions->in[home].at[i].dtype;
            first = first ? first : dtype;
            are_alike &= dtype == first;
            has_u64 |= dtype == SR_U64;
            fit_f32 &= dtype == SR_F32 || sr_dtype_size(dtype) <= 2;
        }
    return first && are_alike              ? sr_step_dtype(first)
           : fit_f32                       ? SR_F32
           : has_u64 && of_total == SR_I64 ? SR_F64
                                           : of_total;
}

bool sr_close_total_quantiles(sr_quantile_finder *self, const sr_spec *spec, const char *title, sr_block *block) {
    sr_selector *selector = self->consumer.keeper->selector;
    const sr_quantiles quantiles = quantiles_of(self, spec);
    sr_portions *portions = open_cells_of(self, 0);
    if (!portions || !SR_RESERVE(&self->results, quantiles.record_words, selector->error))
        return false;
    sr_elements all = {selector, portions, .form = {common_dtype(portions, spec->dtype), .absolute = spec->absolute}};
    if (!sr_large_cell(&all, &quantiles, self->results.at))
        return sr_fail_selecting(selector, title);
    note_nan(self, title);
    sr_portions_clear(portions);
    add_to_block(self, &quantiles, block);
    return true;
}

void sr_quantile_finder_free(sr_quantile_finder *self) {
    for (size_t i = 0; i < self->open.count; i++)
        sr_portions_free(&self->open.at[i]);
    SR_FREE(&self->open);
    SR_FREE(&self->results);
}
