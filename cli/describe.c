#include "describe.h"

#include <ctype.h>

#include "data/catalog/complex_parts.h"
#include "data/catalog/passed_over.h"
#include "data/catalog/read_plan.h"
#include "describe_table.h"
#include "messages.h"
#include "query/output/escape.h"
#include "terminal.h"

void add_describe_ops(sr_request *request) {
    for (field which = COUNT; which < FIELDS; which++)
        sr_request_add(request, sr_op_called(field_names[which]));
    request->skip_nan = true;
}

typedef struct {
    sr_sink sink;
    const options *parsed;
    const sr_catalog *catalog;
    sr_output_format format;
    sr_file *file;
    described *rows, *open; /* one for each of the catalog's `described` */
    sr_bytes line;
} describer;

static described *end_of_rows(const describer *self) {
    return self->rows + self->catalog->described.count;
}

static bool begin_array(sr_sink *sink, const sr_table *table, sr_error *error) {
    describer *self = (describer *)sink;
    (void)error;
    while (!sr_array_has_elements(self->open->item->array))
        self->open++;
    self->open->end = sr_array_has_numbers(self->open->item->array) ? FIELDS : MIN;
    memcpy(self->open->column, table->column, sizeof self->open->column);
    return true;
}

static bool write_array(sr_sink *sink, const sr_block *block, sr_error *error) {
    described *row = ((describer *)sink)->open;
    (void)error;
    for (int k = 0; block->cells && k < RESULTS; k++)
        memcpy(&row->value[k], block->column[k], sr_dtype_size(row->column[k].type));
    return true;
}

/* The counts tell the length of a stream. */
static bool end_array(sr_sink *sink, sr_error *error) {
    described *row = ((describer *)sink)->open++;
    (void)error;
    row->shape = row->item->array->shape;
    int unknown = sr_shape_unknown_axis(&row->shape);
    uint64_t elements = row->value[0].count + row->value[NANS - COUNT].count;
    if (unknown >= 0)
        row->shape.length[unknown] = elements / sr_max(1, sr_shape_product(&row->shape, ~(1U << unknown)));
    return true;
}

/* Numbers that were not read may hold NaNs, so those have no count. */
static bool count_unread(described *row, sr_error *error) {
    sr_array *array = row->item->array;
    if (!sr_array_find_length(array, error))
        return false;
    if (array->unreadable)
        sr_say(SR_NOTICE, "%s: only counted: %s", array->title, sr_why_unreadable(array));
    if (sr_is_complex(array->dtype))
        sr_say(SR_NOTICE, "%s: only counted, as it is complex; for its parts, give --select '*real' --select '*imag'",
               array->title);
    row->shape = array->shape;
    row->end = array->unreadable || array->dtype ? NANS : MIN;
    row->column[0] = row->column[NANS - COUNT] = sr_column_of_elements(NULL, SR_I64);
    row->value[0].count = sr_shape_elements(&array->shape);
    return true;
}

static bool add_text(describer *self, const char *text, sr_error *error) {
    return sr_bytes_append(&self->line, text, strlen(text), error);
}

static bool needs_no_quotes(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (length && text[length] && strchr("_.:/-", text[length])))
        length++;
    return !text[length];
}

static bool add_escaped(describer *self, const char *text, sr_error *error) {
    sr_bytes *line = &self->line;
    sr_spelling spelling = self->format == SR_TO_JSON                            ? SR_AS_JSON
                           : self->format == SR_TO_CSV && !needs_no_quotes(text) ? SR_AS_CSV
                                                                                 : SR_AS_TEXT;
    if (!sr_bytes_reserve(line, line->size + SR_ESCAPED_BYTES(strlen(text)), error))
        return false;
    line->size = (size_t)(sr_escape(line->data + line->size, text, strlen(text), spelling) - line->data);
    return true;
}

static bool add_field(describer *self, const described *row, field which, sr_error *error) {
    bool is_json = self->format == SR_TO_JSON;
    sr_notation notation = is_json ? SR_JSON_NUMBER : self->parsed->output.hex ? SR_HEXADECIMAL : SR_DECIMAL;
    if (is_json && !(add_escaped(self, field_names[which], error) && add_text(self, ":", error)))
        return false;
    if (which == NAME || which == DTYPE)
        return add_escaped(self, which == NAME ? row->item->name : sr_array_type_name(row->item->array), error);
    if (which == SHAPE && is_json)
        return add_text(self, "[", error) && add_text(self, sr_shape_spell(&row->shape).text, error) &&
               add_text(self, "]", error);
    if (which == SHAPE)
        return add_escaped(self, sr_shape_spell(&row->shape).text, error);
    return add_text(self, is_json && which >= row->end ? "null" : spell_result(row, which, notation).text, error);
}

/* A NULL row is the header. */
static bool write_line(describer *self, const described *row, sr_error *error) {
    bool is_json = self->format == SR_TO_JSON;
    const char *separator = self->format == SR_TO_TEXT ? "\t" : ",", *ending = is_json ? "}\n" : "\n";
    self->line.size = 0;
    bool added = !is_json || add_text(self, "{", error);
    for (field which = self->parsed->output.no_name ? DTYPE : NAME; added && which < FIELDS; which++)
        added = (row ? add_field(self, row, which, error) : add_text(self, field_names[which], error)) &&
                add_text(self, which + 1 < FIELDS ? separator : ending, error);
    return added && sr_file_write(self->file, self->line.data, self->line.size, error);
}

static bool write_lines(describer *self, sr_error *error) {
    bool written = !self->parsed->output.header || self->format == SR_TO_JSON || write_line(self, NULL, error);
    for (const described *row = self->rows; written && row < end_of_rows(self); row++)
        written = write_line(self, row, error);
    return written;
}

static bool finish(sr_sink *sink, sr_error *error) {
    describer *self = (describer *)sink;
    const sr_output *output = &self->parsed->output;
    for (described *row = self->rows; row < end_of_rows(self); row++)
        if (!sr_array_has_elements(row->item->array) && !count_unread(row, error))
            return false;
    return (is_shown_on_terminal(output)
                ? show_table(self->rows, self->catalog->described.count, output, self->file, error)
                : write_lines(self, error)) &&
           sr_file_commit(self->file, error);
}

static void close_describer(sr_sink *sink) {
    describer *self = (describer *)sink;
    sr_file_close(self->file);
    sr_bytes_free(&self->line);
    free(self->rows);
    free(self);
}

sr_sink *open_describe_sink(const options *parsed, const sr_catalog *catalog, sr_error *error) {
    describer *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (describer){{begin_array, write_array, end_array, finish, close_describer}, parsed, .catalog = catalog};
    self->open = self->rows = sr_new(catalog->described.count, sizeof *self->rows, error);
    if (!self->rows || !sr_output_choose(&parsed->output, &self->format, error) ||
        !(self->file = sr_output_file(parsed->output.path, false, error))) {
        close_describer(&self->sink);
        return NULL;
    }
    for (size_t i = 0; i < catalog->described.count; i++)
        self->rows[i].item = &catalog->described.at[i];
    return &self->sink;
}

/* Takes the one block of a histogram. */
typedef struct {
    sr_sink sink;
    described *row;
} sketcher;

static bool begin_sketch(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)sink, (void)table, (void)error;
    return true;
}

static bool write_sketch(sr_sink *sink, const sr_block *block, sr_error *error) {
    described *row = ((sketcher *)sink)->row;
    (void)error;
    row->has_bins = block->cells == SKETCH_BINS;
    if (row->has_bins)
        memcpy(row->bins, block->column[2], sizeof row->bins);
    return true;
}

static bool end_sketch(sr_sink *sink, sr_error *error) {
    (void)sink, (void)error;
    return true;
}

static bool has_histogram(const described *row) {
    result_text least = spell_result(row, MIN, SR_DECIMAL), most = spell_result(row, MAX, SR_DECIMAL);
    bool is_too_long = row->item->array->places && sr_max(strlen(least.text), strlen(most.text)) > SR_BINNED_DIGITS + 1;
    return strcmp(least.text, most.text) != 0 && !is_too_long;
}

/* With an infinity, it is left to hist to find the range of the rest. */
static bool sketch(const describer *self, described *row, sr_backend *device, sr_error *error) {
    result_text least = spell_result(row, MIN, SR_DECIMAL), most = spell_result(row, MAX, SR_DECIMAL);
    char range[2 * SR_NUMBER_TEXT];
    snprintf(range, sizeof range, "%s,%s", least.text, most.text);
    sr_order_request hist = {SR_ORDER_HIST, .range = strstr(range, "inf") ? NULL : range, .bins = SKETCH_BINS};
    sr_request request = {.skip_nan = true, .missing = self->parsed->request.missing};
    sr_schedule schedule = {.chunk = self->parsed->schedule.chunk, .memory = self->parsed->schedule.memory};
    sr_item item = *row->item;
    sr_catalog alone = *self->catalog;
    alone.items = &item;
    alone.count = 1;
    sketcher to = {{.begin = begin_sketch, .write = write_sketch, .end = end_sketch}, row};
    sr_outcome outcome = {0};
    bool done = sr_reduce(&hist, &request, &alone, &schedule, device, &to.sink, &outcome, error);
    sr_profile_free(&outcome.profile);
    return done;
}

static bool has_pipe(const sr_sources *sources) {
    for (size_t i = 0; i < sources->count; i++)
        if (sources->at[i]->once)
            return true;
    return false;
}

/* Without a plan, a compressed container would be decoded from its start for each array. */
static bool plan_second_pass(const describer *self, sr_error *error) {
    sr_item *items = sr_new(self->catalog->count, sizeof *items, error);
    size_t count = 0;
    if (!items)
        return false;
    for (const described *row = self->rows; row < end_of_rows(self); row++)
        if (has_histogram(row))
            items[count++] = (sr_item){.array = row->item->array};
    sr_read_plan_again(items, count, &self->catalog->store.sources, self->parsed->schedule.memory / 4);
    free(items);
    return true;
}

bool sketch_arrays(sr_sink *sink, sr_backend *device, sr_error *error) {
    const describer *self = (describer *)sink;
    const options *parsed = self->parsed;
    if (!is_shown_on_terminal(&parsed->output) || has_pipe(&self->catalog->store.sources))
        return true;
    bool done = plan_second_pass(self, error);
    listen_to_library(true, false);
    for (described *row = self->rows; done && row < end_of_rows(self); row++)
        done = !has_histogram(row) || sketch(self, row, device, error);
    listen_to_library(parsed->quiet, parsed->verbose);
    return done;
}
