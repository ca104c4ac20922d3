#include "query/order/summary.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "core/keys/key_index.h"
#include "data/io/log.h"

static void say_strays(const sr_summary *self) {
    uint64_t nans = self->tally.nans, outside = self->outside;
    const char *plural = nans == 1 ? "" : "s", *others = outside == 1 ? "element" : "elements";
    if (nans && outside)
        sr_say(SR_NOTICE, "%s: not counted: %" PRIu64 " NaN%s, and %" PRIu64 " %s outside the bins", self->name, nans,
               plural, outside, others);
    else if (nans)
        sr_say(SR_NOTICE, "%s: not counted: %" PRIu64 " NaN%s", self->name, nans, plural);
    else if (outside)
        sr_say(SR_NOTICE, "%s: not counted: %" PRIu64 " %s outside the bins", self->name, outside, others);
}

static bool write_hist(const sr_summary *self, sr_sink *sink, sr_error *error) {
    sr_table table = {
        .name = self->name,
        .shape = {1, {self->bins.count}},
        .columns = 3,
        .column = {{"low", SR_F64, SR_F64, 0}, {"high", SR_F64, SR_F64, 0}, {"count", SR_I64, SR_I64, 0}}};
    say_strays(self);
    if (!sink->begin(sink, &table, error))
        return false;
    if (self->bins.count) {
        sr_block block = {.cells = self->bins.count, .column = {self->edges.at, self->edges.at + 1, self->bins.at}};
        if (!sink->write(sink, &block, error))
            return false;
    }
    return sink->end(sink, error);
}

static bool write_numbers(const sr_summary *self, sr_sink *sink, sr_error *error) {
    const sr_tally *tally = &self->tally;
    const sr_quantile form = {.type = self->dtype == SR_F64 ? SR_F64 : SR_I192};
    const uint64_t lines = tally->values.count + (tally->nans > 0), words = sr_dtype_size(form.type) / sizeof(uint64_t);
    sr_table table = {.name = self->name,
                      .shape = {1, {lines}},
                      .columns = 2,
                      .column = {sr_column_scaled((sr_column){"value", form.type, self->dtype, 0}, self->scale),
                                 {"count", SR_I64, SR_I64, 0}}};
    const uint64_t piece = sr_min(lines, SR_RESULT_PIECE);
    uint64_t *counts = sr_new(piece, (1 + words) * sizeof *counts, error);
    bool done = counts && sink->begin(sink, &table, error);
    for (uint64_t first = 0; done && first < lines; first += piece) {
        sr_block block = {.cells = sr_min(piece, lines - first), .column = {counts + piece, counts}};
        for (uint64_t i = 0; i < block.cells; i++) {
            sr_counted line = first + i < tally->values.count ? tally->values.at[first + i]
                                                              : (sr_counted){sr_number_of(SR_NAN), tally->nans};
            sr_put_element(&form, line.value, counts + piece + i * words);
            counts[i] = line.count;
        }
        done = sink->write(sink, &block, error);
    }
    free(counts);
    return done && sink->end(sink, error);
}

static bool write_sorted_texts(const sr_summary *self, const uint32_t *order, sr_sink *sink, sr_error *error) {
    const size_t lines = self->tally.values.count;
    sr_table table = {.name = self->name,
                      .shape = {1, {lines}},
                      .key_dtype = SR_U32,
                      .key_heading = "value",
                      .labels = self->labels,
                      .columns = 1,
                      .column = {{"count", SR_I64, SR_I64, 0}}};
    uint64_t *counts = sr_new(lines, sizeof(uint64_t) + sizeof(uint32_t), error);
    if (!counts)
        return false;
    uint32_t *keys = (uint32_t *)(counts + lines);
    for (size_t i = 0; i < lines; i++) {
        keys[i] = (uint32_t)self->tally.values.at[order[i]].value.high;
        counts[i] = self->tally.values.at[order[i]].count;
    }
    sr_block block = {.cells = lines, .keys = keys, .column = {counts}};
    bool done = sink->begin(sink, &table, error) && (!lines || sink->write(sink, &block, error));
    free(counts);
    return done && sink->end(sink, error);
}

static bool write_texts(const sr_summary *self, sr_sink *sink, sr_error *error) {
    sr_key_index index = {.count = (uint32_t)self->tally.values.count};
    if (!SR_RESERVE(&index.keys, index.count, error))
        return false;
    for (uint32_t i = 0; i < index.count; i++)
        index.keys.at[i] = (uint64_t)self->tally.values.at[i].value.high;
    uint32_t *order = sr_key_index_order(&index, SR_U32, self->labels, error);
    bool done = order && write_sorted_texts(self, order, sink, error);
    free(order);
    sr_key_index_free(&index);
    return done;
}

bool sr_summary_write(const sr_summary *self, sr_sink *sink, sr_error *error) {
    return (self->is_hist ? write_hist : self->labels ? write_texts : write_numbers)(self, sink, error);
}

void sr_summary_free(sr_summary *self) {
    SR_FREE(&self->tally.values);
    SR_FREE(&self->edges);
    SR_FREE(&self->bins);
}
