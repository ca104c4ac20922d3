#include "diff.h"

enum { COUNT, DIFFER, MAXDIFF, ARGDIFF, ULPS, RELDIST, COLUMNS };

void add_diff_ops(sr_request *request) {
    static const char *const names[COLUMNS] = {"count", "differ", "maxdiff", "argdiff", "ulps", "reldist"};
    for (int k = 0; k < COLUMNS; k++)
        sr_request_add(request, sr_op_called(names[k]));
    request->is_diff = true;
}

typedef struct {
    const char *name;
    const sr_array *array;
    sr_column column[COLUMNS];
    union {
        sr_i192 wide;
        double real;
    } value[COLUMNS]; /* each starts with a value of its column's type */
} row;

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_sink *shown;
    bool shows_all, *differs;
    row open;
    SR_VECTOR(row) rows;
} diff_sink;

static bool begin_pair(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)error;
    row *open = &((diff_sink *)sink)->open;
    *open = (row){.name = table->name, .array = table->origin.array};
    memcpy(open->column, table->column, sizeof open->column);
    return true;
}

static bool write_pair(sr_sink *sink, const sr_block *block, sr_error *error) {
    (void)error;
    row *open = &((diff_sink *)sink)->open;
    for (int k = 0; block->cells && k < COLUMNS; k++)
        memcpy(&open->value[k], block->column[k], sr_dtype_size(open->column[k].type));
    return true;
}

static bool end_pair(sr_sink *sink, sr_error *error) {
    diff_sink *self = (diff_sink *)sink;
    bool differs = self->open.value[DIFFER].wide.word[0] != 0;
    *self->differs |= differs;
    return !(differs || self->shows_all) || SR_PUSH(&self->rows, self->open, error);
}

/* The integers of a binary form have no NaN, which ulps is where the dtypes differ. */
static void make_ulps_real(row *pair) {
    if (pair->column[ULPS].type != SR_I192)
        return;
    sr_i192 steps = pair->value[ULPS].wide;
    pair->value[ULPS].real = steps.word[2] == SR_I192_NAN ? SR_NAN : (double)steps.word[0];
    pair->column[ULPS].type = pair->column[ULPS].stored = SR_F64;
}

static bool show_row(sr_sink *sink, const row *pair, sr_error *error) {
    sr_table table = {.name = pair->name, .columns = COLUMNS};
    table.origin = (sr_origin){.array = pair->array, .shape = pair->array->shape, .reduced = UINT32_MAX};
    sr_block block = {.cells = 1};
    for (int k = 0; k < COLUMNS; k++) {
        table.column[k] = pair->column[k];
        block.column[k] = &pair->value[k];
    }
    return sink->begin(sink, &table, error) && sink->write(sink, &block, error) && sink->end(sink, error);
}

static bool show_rows(sr_sink *sink, sr_error *error) {
    diff_sink *self = (diff_sink *)sink;
    sr_output_format format;
    self->output.tables = self->rows.count;
    if (!sr_output_choose(&self->output, &format, error) || !(self->shown = sr_output_open(&self->output, error)))
        return false;
    for (row *pair = self->rows.at; pair < self->rows.at + self->rows.count; pair++) {
        if (sr_output_is_binary(format))
            make_ulps_real(pair);
        if (!show_row(self->shown, pair, error))
            return false;
    }
    return self->shown->finish(self->shown, error);
}

static void close_diff(sr_sink *sink) {
    diff_sink *self = (diff_sink *)sink;
    if (self->shown)
        self->shown->close(self->shown);
    SR_FREE(&self->rows);
    free(self);
}

sr_sink *open_diff_sink(const options *parsed, size_t pairs, bool *differs, sr_error *error) {
    diff_sink *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin_pair, write_pair, end_pair, show_rows, close_diff};
    self->output = parsed->output;
    self->output.with_name |= pairs > 1;
    self->shows_all = parsed->all;
    self->differs = differs;
    return &self->sink;
}
