#include "order/summary_state.h"

#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/tuning.h"
#include "output/file.h"
#include "state/dtypes.h"
#include "state/wire.h"

#define MAGIC "\x89SRTALLY"

enum { MAGIC_BYTES = sizeof MAGIC - 1, VERSION = 1, CHECKSUM_BYTES = 4, MOST_LOW = 1024 };

static const char text_type[] = "text";

typedef struct {
    sr_sink sink;
    sr_file *file;
    sr_bytes bytes; /* not yet written */
    uLong checksum;
    bool is_sharded, failed;
    sr_error *error;
} writer;

static bool flush(writer *self) {
    self->checksum = crc32_z(self->checksum, (const Bytef *)self->bytes.data, self->bytes.size);
    self->failed = self->failed || !sr_file_write(self->file, self->bytes.data, self->bytes.size, self->error);
    self->bytes.size = 0;
    return !self->failed;
}

static void put_count(writer *self, uint64_t count) {
    if (self->bytes.size > SR_RESULT_PIECE)
        flush(self);
    self->failed = self->failed || !sr_append_count(&self->bytes, count, self->error);
}

static void put_text(writer *self, const char *text, size_t length) {
    self->failed = self->failed || !sr_append_text(&self->bytes, text, length, self->error);
}

static void put_string(writer *self, const char *text) {
    put_text(self, text, strlen(text));
}

static void put_value(writer *self, const sr_summary *summary, sr_number value) {
    if (summary->labels) {
        size_t length;
        const char *text = sr_string_at(summary->labels, (uint64_t)value.high, &length);
        put_text(self, text, length);
        return;
    }
    put_count(self, __builtin_bswap64(sr_bits(value.high)));
    put_count(self, (uint64_t)(value.low + MOST_LOW));
}

static bool put_table(writer *self, const sr_kept_summary *table) {
    const sr_summary *summary = &table->summary;
    put_string(self, summary->name);
    put_string(self, table->own_name);
    put_string(self, table->type);
    put_string(self, summary->labels ? text_type : sr_state_dtype_of(summary->dtype)->name);
    put_count(self, self->is_sharded ? table->rows : 0);
    put_count(self, summary->tally.nans);
    put_count(self, summary->outside);
    put_count(self, summary->is_hist ? summary->bins.count : summary->tally.values.count);
    for (size_t i = 0; i < summary->edges.count; i++)
        put_count(self, __builtin_bswap64(sr_bits(summary->edges.at[i])));
    for (size_t i = 0; i < summary->bins.count; i++)
        put_count(self, summary->bins.at[i]);
    for (size_t i = 0; i < summary->tally.values.count; i++) {
        put_value(self, summary, summary->tally.values.at[i].value);
        put_count(self, summary->tally.values.at[i].count);
    }
    return !self->failed;
}

static bool finish(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    uint8_t checksum[CHECKSUM_BYTES];
    if (!flush(self))
        return false;
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        checksum[i] = (uint8_t)(self->checksum >> 8 * i);
    return sr_file_write(self->file, checksum, sizeof checksum, error) && sr_file_commit(self->file, error);
}

static void close_writer(sr_sink *sink) {
    writer *self = (writer *)sink;
    sr_file_close(self->file);
    sr_bytes_free(&self->bytes);
    free(self);
}

static bool start(writer *self, const sr_summary_job *job, const sr_words *shards, const char *path) {
    if (!(self->file = sr_file_open(path, self->error)))
        return false;
    if (sr_file_is_terminal(self->file))
        return SR_FAIL(self->error, "%s: a state is not written to a terminal; use -o FILE, or a pipe",
                       sr_file_name(self->file));
    self->failed = !sr_bytes_append(&self->bytes, MAGIC, MAGIC_BYTES, self->error);
    put_count(self, VERSION);
    put_count(self, job->is_hist);
    put_string(self, job->choices);
    put_count(self, job->shards);
    put_count(self, job->tables);
    put_count(self, job->shards ? shards->count : 0);
    for (size_t i = 0; job->shards && i < shards->count; i++)
        put_count(self, shards->at[i]);
    return !self->failed;
}

static writer *open_writer(const sr_summary_job *job, const sr_words *shards, const char *path, sr_error *error) {
    writer *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (writer){{.finish = finish, .close = close_writer}, .is_sharded = job->shards > 0, .error = error};
    if (start(self, job, shards, path))
        return self;
    close_writer(&self->sink);
    return NULL;
}

/* The operands of conditions are files, whose names are no part of a job. */
static char *spell_choices(const sr_request *request, const sr_item *item, sr_error *error) {
    static const char *const signs[] = {[SR_EQUAL] = "==",   [SR_UNEQUAL] = "!=", [SR_LESS] = "<",
                                        [SR_AT_MOST] = "<=", [SR_GREATER] = ">",  [SR_AT_LEAST] = ">="};
    char *text = sr_format(error, "%s%s%s%s", request->total ? " --total" : "", request->absolute ? " --abs" : "",
                           request->missing    ? " --missing "
                           : request->skip_nan ? " --skip-nan"
                                               : "",
                           request->missing ? request->missing : "");
    for (size_t i = 0; text && i < item->condition_count; i++) {
        const sr_condition *condition = &item->conditions[i];
        char *longer = sr_format(error, "%s --where %s%s%s", text, condition->array ? "SRC" : "",
                                 signs[condition->comparison], condition->value);
        free(text);
        text = longer;
    }
    return text;
}

sr_sink *sr_summary_state_open(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
                               const sr_output *output, sr_error *error) {
    uint64_t shard = request->shard;
    sr_summary_job job = {order->kind == SR_ORDER_HIST, spell_choices(request, catalog->items, error), request->shards,
                          output->tables};
    writer *self = job.choices ? open_writer(&job, &(sr_words){&shard, 1, 1}, output->path, error) : NULL;
    free(job.choices);
    return self ? &self->sink : NULL;
}

bool sr_summary_state_add(sr_sink *state, const sr_summary *summary, const sr_array *array, sr_error *error) {
    sr_shape row = array ? sr_shape_pick(&array->shape, ~1U) : (sr_shape){0};
    sr_kept_summary table = {*summary, .own_name = array && array->name ? array->name : "",
                             .rows = array ? array->shape.length[0] : 0};
    table.type = sr_format(error, "%s (%s)", array ? sr_array_type_name(array) : "total", sr_shape_spell(&row).text);
    bool added = table.type && put_table((writer *)state, &table);
    free(table.type);
    return added;
}

bool sr_is_summary_state(sr_source *source) {
    sr_error met_again_later;
    size_t got;
    const uint8_t *head = sr_source_peek(source, MAGIC_BYTES, &got, &met_again_later);
    return head && got == MAGIC_BYTES && memcmp(head, MAGIC, MAGIC_BYTES) == 0;
}

static char *scan_string(sr_scanner *in) {
    const char *text = sr_scan_text(in);
    char *copy = in->failed ? NULL : sr_format(in->error, "%s", text);
    in->failed = !copy;
    return copy;
}

static double scan_double(sr_scanner *in) {
    double x = sr_double(__builtin_bswap64(sr_scan_count(in, UINT64_MAX)));
    sr_scan_require(in, !isnan(x), "a value is NaN");
    return x;
}

static bool refuse_job(const sr_summary_merger *self, const sr_scanner *in, const char *what) {
    return SR_FAIL(self->error, "%s: it is a state of another job than %s: they differ in %s", in->name, self->first,
                   what);
}

static bool scan_job(sr_summary_merger *self, sr_scanner *in, bool is_first) {
    uint64_t version = sr_scan_count(in, UINT64_MAX);
    if (!in->failed && version != VERSION)
        return SR_FAIL(self->error, "%s: the state has format %" PRIu64 ", which needs a newer splitred", in->name,
                       version);
    sr_summary_job job = {sr_scan_count(in, 1), .choices = NULL};
    job.choices = scan_string(in);
    job.shards = sr_scan_count(in, UINT32_MAX);
    job.tables = sr_scan_count(in, in->end);
    if (is_first) {
        self->job = job;
        return !in->failed;
    }
    const char *difference = in->failed                                    ? NULL
                             : job.is_hist != self->job.is_hist            ? "the command"
                             : strcmp(job.choices, self->job.choices) != 0 ? "the options that choose elements"
                             : job.shards != self->job.shards              ? "the number of shards"
                             : job.tables != self->job.tables              ? "the number of arrays"
                                                                           : NULL;
    free(job.choices);
    return !in->failed && (!difference || refuse_job(self, in, difference));
}

/* They are kept rising. */
static bool scan_shards(sr_summary_merger *self, sr_scanner *in) {
    sr_words *shards = &self->shards;
    for (uint64_t left = sr_scan_count(in, self->job.shards); left > 0; left--) {
        uint64_t shard = sr_scan_count(in, self->job.shards - 1);
        if (in->failed || !SR_PUSH(shards, shard, self->error))
            return false;
        uint64_t *at = shards->at + shards->count - 1;
        for (; at > shards->at && at[-1] > shard; at--)
            at[0] = at[-1];
        *at = shard;
        if (at > shards->at && at[-1] == shard)
            return SR_FAIL(self->error, "%s: shard %" PRIu64 "/%" PRIu64 " is repeated; give each once", in->name,
                           shard, self->job.shards);
    }
    return !in->failed;
}

static void free_table(sr_kept_summary *table) {
    sr_summary_free(&table->summary);
    free(table->name);
    free(table->own_name);
    free(table->type);
}

static bool scan_head(sr_summary_merger *self, sr_scanner *in, sr_kept_summary *table) {
    sr_summary *summary = &table->summary;
    summary->is_hist = self->job.is_hist;
    summary->name = table->name = scan_string(in);
    table->own_name = scan_string(in);
    table->type = scan_string(in);
    const char *type = sr_scan_text(in);
    summary->labels = strcmp(type, text_type) == 0 ? &self->labels : NULL;
    summary->dtype = summary->labels ? SR_U64 : sr_state_dtype_named(type);
    table->rows = sr_scan_count(in, UINT64_MAX);
    return sr_scan_require(in, summary->dtype == SR_F64 || summary->dtype == SR_I64 || summary->dtype == SR_U64,
                           "a type is unknown");
}

/* The table that `head` adds to: that of its own name, and among several of one name, that in its place. */
static sr_summary *match_table(sr_summary_merger *self, const sr_scanner *in, const sr_kept_summary *head,
                               size_t place) {
    sr_kept_summary *table = &self->tables.at[place];
    for (size_t i = 0; strcmp(table->own_name, head->own_name) != 0 && i < self->tables.count; i++)
        table = &self->tables.at[i];
    const char *difference = strcmp(table->own_name, head->own_name) != 0 ? "the names of the arrays"
                             : strcmp(table->type, head->type) != 0 || table->summary.dtype != head->summary.dtype ||
                                     table->summary.labels != head->summary.labels
                                 ? "a dtype or a shape"
                             : table->rows != head->rows ? "the rows that were cut into shards"
                                                         : NULL;
    return !difference || refuse_job(self, in, difference) ? &table->summary : NULL;
}

static void add_count(sr_scanner *in, uint64_t *count) {
    *count += sr_scan_count(in, INT64_MAX - *count);
}

static bool scan_bins(sr_summary_merger *self, sr_scanner *in, sr_summary *to) {
    uint64_t bins = sr_scan_count(in, sr_min(in->end, UINT32_MAX));
    bool is_new = to->edges.count == 0, is_alike = is_new || bins == to->bins.count;
    sr_scan_require(in, bins > 0, "it has no bins");
    for (uint64_t i = 0; is_alike && i <= bins && !in->failed; i++) {
        double edge = scan_double(in);
        if (is_new && !(SR_PUSH(&to->edges, edge, self->error) && (i == 0 || SR_PUSH(&to->bins, 0, self->error))))
            return false;
        is_alike = edge == to->edges.at[i];
    }
    for (uint64_t i = 0; is_alike && i < bins && !in->failed; i++)
        add_count(in, &to->bins.at[i]);
    return !in->failed && (is_alike || refuse_job(self, in, "the edges of the bins"));
}

/* A total of several dtypes may hold any 64-bit integer, signed or not, whatever type it counts as. */
static bool is_of_dtype(sr_number x, sr_dtype dtype) {
    if (dtype == SR_F64 && x.low == 0)
        return true;
    if (fabs(x.high) > 0x1p64 || x.high != floor(x.high) || x.high + x.low != x.high)
        return false;
    sr_i128 whole = sr_number_to_integer(x);
    return whole >= INT64_MIN && whole <= UINT64_MAX;
}

static bool scan_value(sr_summary_merger *self, sr_scanner *in, const sr_summary *to, sr_number *value) {
    if (to->labels) {
        uint32_t number;
        sr_scan_text(in);
        if (in->failed || !sr_string_table_intern(&self->labels, in->text.data, in->text.size, &number, self->error))
            return false;
        *value = sr_number_of(number);
        return true;
    }
    value->high = scan_double(in);
    value->low = (double)sr_scan_count(in, 2 * (uint64_t)MOST_LOW) - MOST_LOW;
    return !in->failed && sr_scan_require(in, is_of_dtype(*value, to->dtype), "a value is not of its table's type");
}

static bool scan_values(sr_summary_merger *self, sr_scanner *in, sr_summary *to) {
    sr_scan_require(in, to->dtype == SR_F64 || to->tally.nans == 0, "a value is not of its table's type");
    for (uint64_t left = sr_scan_count(in, in->end); left > 0; left--) {
        sr_counted next = {0};
        if (!scan_value(self, in, to, &next.value))
            return false;
        add_count(in, &next.count);
        if (SR_BYTES_OF(&to->tally.values) >= self->memory)
            return SR_FAIL(self->error, "%s: the different values need more than the %" PRIu64 " bytes of --memory",
                           in->name, self->memory);
        if (!SR_PUSH(&to->tally.values, next, self->error))
            return false;
    }
    sr_tally_sort(&to->tally);
    return !in->failed;
}

static bool scan_table(sr_summary_merger *self, sr_scanner *in, size_t place) {
    sr_kept_summary head = {0};
    bool is_new = place == self->tables.count;
    if (!scan_head(self, in, &head) || (is_new && !SR_PUSH(&self->tables, head, self->error))) {
        free_table(&head);
        return false;
    }
    sr_summary *to = match_table(self, in, &head, place);
    if (!is_new)
        free_table(&head);
    if (!to)
        return false;
    add_count(in, &to->tally.nans);
    add_count(in, &to->outside);
    return (to->is_hist ? scan_bins : scan_values)(self, in, to);
}

static bool scan_state(sr_summary_merger *self, sr_scanner *in, uint64_t size) {
    bool is_first = !self->first;
    uint64_t end = size - CHECKSUM_BYTES;
    if (size < MAGIC_BYTES + CHECKSUM_BYTES || crc32_z(0, in->held, end) != sr_little(in->held + end, CHECKSUM_BYTES))
        return SR_FAIL(self->error, "%s: the state is damaged or cut short (its checksum is wrong)", in->name);
    sr_scan_from(in, (sr_mark){MAGIC_BYTES, 0}, end);
    if ((is_first && !(self->first = sr_format(self->error, "%s", in->name))) || !scan_job(self, in, is_first) ||
        !scan_shards(self, in))
        return false;
    for (size_t place = 0; place < self->job.tables; place++)
        if (!scan_table(self, in, place))
            return false;
    return sr_scan_require(in, sr_scan_mark(in).offset == end, "something follows its last table");
}

bool sr_summary_merger_add(sr_summary_merger *self, sr_source *state) {
    const uint8_t *bytes = sr_source_map(state, self->error);
    if (!bytes)
        return false;
    sr_scanner in = {.name = state->name, .held = bytes, .error = self->error};
    self->labels.most_bytes = self->memory;
    bool added = scan_state(self, &in, state->size);
    sr_bytes_free(&in.text);
    return added;
}

/* A whole set of shards is kept as a state of no shards. */
bool sr_summary_merger_keep(sr_summary_merger *self, const char *path) {
    sr_summary_job job = self->job;
    job.shards = self->shards.count < job.shards ? job.shards : 0;
    writer *state = open_writer(&job, &self->shards, path, self->error);
    if (!state)
        return false;
    for (size_t i = 0; i < self->tables.count; i++)
        put_table(state, &self->tables.at[i]);
    bool kept = finish(&state->sink, self->error);
    close_writer(&state->sink);
    return kept;
}

bool sr_summary_merger_check(sr_summary_merger *self) {
    uint64_t missing = 0;
    while (missing < self->shards.count && self->shards.at[missing] == missing)
        missing++;
    return missing == self->job.shards ||
           SR_FAIL(self->error, "merge: shard %" PRIu64 "/%" PRIu64 " is missing; give them all, or write --partial",
                   missing, self->job.shards);
}

void sr_summary_merger_free(sr_summary_merger *self) {
    for (size_t i = 0; i < self->tables.count; i++)
        free_table(&self->tables.at[i]);
    SR_FREE(&self->tables);
    SR_FREE(&self->shards);
    sr_string_table_free(&self->labels);
    free(self->job.choices);
    free(self->first);
}
