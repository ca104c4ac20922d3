#include "query/order/summary_state.h"

#include <inttypes.h>

#include "query/state/merge.h"
#include "query/state/tallies.h"
#include "query/state/writer.h"

static void emit_value(sr_emitter *out, const sr_summary *summary, sr_number value) {
    size_t length;
    const char *text = summary->labels ? sr_string_at(summary->labels, (uint64_t)value.high, &length) : NULL;
    if (summary->labels)
        sr_emit_text(out, text, length);
    else
        sr_emit_tally_value(out, value);
}

static bool write_tally(sr_sink *state, const sr_summary *summary, const sr_array_header *header, const sr_array *array,
                        sr_error *error) {
    sr_emitter *out = sr_state_begin_tally(state, *header, array, error);
    const sr_tally *tally = &summary->tally;
    size_t lines = summary->is_hist ? summary->bins.count : tally->values.count;
    sr_emit_tally_head(out, (sr_tally_head){tally->nans, summary->outside, lines});
    for (size_t i = 0; i < summary->edges.count && sr_state_drain(state); i++)
        sr_emit_edge(out, summary->edges.at[i]);
    for (size_t i = 0; i < lines && sr_state_drain(state); i++) {
        if (!summary->is_hist)
            emit_value(out, summary, tally->values.at[i].value);
        sr_emit_count(out, summary->is_hist ? summary->bins.at[i] : tally->values.at[i].count);
    }
    return sr_state_drain(state);
}

/* A total, or a single value, counts as one axis of unknown length. */
bool sr_summary_state_add(sr_sink *state, const sr_summary *summary, const sr_array *array, sr_error *error) {
    sr_array_header header = {.missing = sr_number_of(SR_NAN), .shape = {.rank = 1}};
    header.key_dtype = summary->labels ? SR_U32 : summary->dtype;
    header.dtype = array ? array->dtype : header.key_dtype;
    header.scales.x = summary->is_hist ? header.scales.x : summary->scale;
    sr_set_text_keys(&header, summary->labels);
    if (array && array->shape.rank)
        header.shape = array->shape;
    if (sr_shape_unknown_axis(&header.shape) >= 0)
        header.shape.length[sr_shape_unknown_axis(&header.shape)] = 0;
    header.reduced = sr_all_axes(&header.shape);
    return write_tally(state, summary, &header, array, error);
}

typedef struct {
    sr_state_set *set;
    sr_string_table labels;
    const char *first; /* the name of the state that the current table began with */
} merger;

static bool add_count(const merger *self, uint64_t *count, uint64_t more) {
    *count += more;
    return *count <= INT64_MAX || SR_FAIL(self->set->error, "%s: joined, a count passes 2^63", self->set->reader.name);
}

static bool add_bins(const merger *self, sr_wire_reader *in, uint64_t bins, sr_summary *to) {
    bool is_new = to->edges.count == 0, is_alike = is_new || bins == to->bins.count;
    for (uint64_t i = 0; is_alike && i <= bins && !in->failed; i++) {
        double edge = sr_get_edge(in);
        if (is_new && !(SR_PUSH(&to->edges, edge, in->error) && (i == 0 || SR_PUSH(&to->bins, 0, in->error))))
            return false;
        is_alike = edge == to->edges.at[i];
    }
    if (!is_alike && !in->failed)
        return SR_FAIL(in->error, "%s: a state of a different job: the edges of its bins are not those of %s", in->name,
                       self->first);
    for (uint64_t i = 0; i < bins && !in->failed; i++)
        if (!add_count(self, &to->bins.at[i], sr_get_count(in, INT64_MAX)))
            return false;
    return !in->failed;
}

static bool get_value(merger *self, sr_wire_reader *in, const sr_array_header *header, sr_number *value) {
    uint32_t number;
    *value = sr_get_tally_value(in, header);
    if (in->failed || !*header->text_keys)
        return !in->failed;
    self->labels.empty_is_null |= header->empty_is_null;
    if (!sr_string_table_intern(&self->labels, in->text.data, in->text.size, &number, in->error))
        return false;
    *value = sr_number_of(number);
    return true;
}

static bool add_values(merger *self, sr_wire_reader *in, const sr_array_header *header, uint64_t lines, sr_summary *to,
                       uint64_t *elements) {
    for (; lines > 0; lines--) {
        sr_counted next;
        if (!get_value(self, in, header, &next.value))
            return false;
        next.count = sr_get_count(in, INT64_MAX);
        if (SR_BYTES_OF(&to->tally.values) >= self->set->memory)
            return SR_FAIL(in->error, "%s: the different values need more than the %" PRIu64 " bytes of --memory",
                           in->name, self->set->memory);
        if (!add_count(self, elements, next.count) || !SR_PUSH(&to->tally.values, next, in->error))
            return false;
    }
    return !in->failed;
}

/* Sorting takes most of the time, so it waits until the values have trebled, or memory runs short. */
static void sort_values(const merger *self, sr_tally *tally, bool is_last) {
    if (tally->distinct == 0 && !is_last)
        tally->distinct = tally->values.count;
    else if (is_last || tally->values.count > 3 * tally->distinct ||
             SR_BYTES_OF(&tally->values) > self->set->memory / 4)
        sr_tally_sort(tally);
}

static bool add_parts(merger *self, const sr_joined *array, sr_summary *to) {
    const sr_array_header *header = &array->header;
    const sr_state_part *part = sr_state_set_part(self->set, array->first_part);
    uint64_t elements = 0;
    *to = (sr_summary){header->names.label, self->set->job.kind == SR_STATE_OF_HIST,
                       .dtype = *header->text_keys ? SR_U64 : header->key_dtype,
                       .labels = *header->text_keys ? &self->labels : NULL, .scale = header->scales.x};
    self->first = sr_state_set_state(self->set, part->state)->name;
    for (size_t next = array->first_part; next != SIZE_MAX; next = part->following) {
        part = sr_state_set_part(self->set, next);
        sr_wire_reader *in = sr_state_set_read(self->set, part);
        sr_tally_head head = sr_get_tally_head(in);
        if (!add_count(self, &to->tally.nans, head.nans) || !add_count(self, &to->outside, head.outside) ||
            !(to->is_hist ? add_bins(self, in, head.lines, to)
                          : add_values(self, in, header, head.lines, to, &elements)) ||
            !sr_state_set_is_unchanged(self->set, part))
            return false;
        sort_values(self, &to->tally, part->following == SIZE_MAX);
    }
    return true;
}

static bool write_all(const sr_state_set *set, const sr_joined_list *joined, const sr_summary *summaries,
                      sr_sink *sink) {
    bool done = sink != NULL;
    for (size_t i = 0; done && i < joined->count; i++)
        done = set->job.request.partial
                   ? write_tally(sink, &summaries[i], &joined->at[i].header, joined->at[i].header.grid, set->error)
                   : sr_summary_write(&summaries[i], sink, set->error);
    done = done && sink->finish(sink, set->error);
    if (sink)
        sink->close(sink);
    return done;
}

/* Edges are compared as they are read, so all tables are added up before any is written. */
bool sr_merge_summaries(sr_state_set *set, const sr_joined_list *joined, sr_output output, sr_sink_opener *open) {
    const sr_order_request order = {.kind = set->job.kind == SR_STATE_OF_HIST ? SR_ORDER_HIST : SR_ORDER_COUNTS};
    merger self = {set, .labels.most_bytes = set->memory};
    sr_summary *summaries = sr_new(joined->count, sizeof *summaries, set->error);
    bool done = summaries != NULL;
    for (size_t i = 0; done && i < joined->count; i++)
        done = add_parts(&self, &joined->at[i], &summaries[i]);
    output.tables = joined->count;
    output.columns = sr_order_columns(&order, &set->job.request);
    done = done && write_all(set, joined, summaries,
                             set->job.request.partial ? sr_merged_state_open(set, joined, output.path)
                                                      : open(&output, set->error));
    for (size_t i = 0; summaries && i < joined->count; i++)
        sr_summary_free(&summaries[i]);
    free(summaries);
    sr_string_table_free(&self.labels);
    return done;
}
