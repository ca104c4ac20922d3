#include "diff.h"

enum { COUNT, DIFFER, MAXDIFF, ARGDIFF, ULPS, RELDIST, COLUMNS };

void add_diff_ops(sr_request *request) {
    static const char *const names[COLUMNS] = {"count", "differ", "maxdiff", "argdiff", "ulps", "reldist"};
    for (int k = 0; k < COLUMNS; k++)
        sr_request_add(request, sr_op_called(names[k]));
    request->is_diff = true;
}

bool needs_equal_pairs(const options *parsed) {
    return parsed->all || parsed->request.total || parsed->request.check_finite || parsed->thresholds.list.count;
}

typedef struct {
    const char *name;
    const sr_item *first, *end; /* its pair, or those of its total */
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
    sr_thresholds *thresholds; /* or NULL */
    const sr_catalog *catalog;
    bool shows_all, shows_place, *differs;
    row open;
    SR_VECTOR(row) rows;
} diff_sink;

/* Tables come in the order of the items. */
static bool begin_pair(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)error;
    const sr_catalog *catalog = ((diff_sink *)sink)->catalog;
    row *open = &((diff_sink *)sink)->open;
    const sr_item *first = open->end, *end = first, *last = catalog->items + catalog->count;
    while (end < last && (end == first || (first->total && end->total == first->total)))
        end++;
    *open = (row){table->name, first, .end = end};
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

static sr_table table_of(const row *pair, sr_block *block) {
    const sr_array *array = pair->first->total ? NULL : pair->first->array;
    sr_table table = {.name = pair->name, .columns = COLUMNS};
    table.origin = (sr_origin){.array = array, .shape = pair->first->array->shape, .reduced = UINT32_MAX};
    *block = (sr_block){.cells = 1};
    for (int k = 0; k < COLUMNS; k++) {
        table.column[k] = pair->column[k];
        block->column[k] = &pair->value[k];
    }
    return table;
}

/* A total of no pairs says nothing. */
static bool end_pair(sr_sink *sink, sr_error *error) {
    diff_sink *self = (diff_sink *)sink;
    if (self->open.first == self->open.end)
        return true;
    sr_block block;
    sr_table table = table_of(&self->open, &block);
    bool differs = self->thresholds ? sr_thresholds_fail(self->thresholds, &table, &block)
                                    : self->open.value[DIFFER].wide.word[0] != 0;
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

/* A new string: where argdiff lies on each axis, and for a total, in which array. It is empty if there is none. */
static char *place_of(const row *pair, sr_error *error) {
    uint64_t flat = pair->value[ARGDIFF].wide.word[0];
    const sr_item *item = pair->first;
    for (; item < pair->end && flat >= sr_shape_elements(&item->array->shape); item++)
        flat -= sr_shape_elements(&item->array->shape);
    if (item == pair->end)
        return sr_format(error, "%s", "");
    sr_shape place = item->array->shape;
    for (int axis = place.rank - 1; axis >= 0; flat /= item->array->shape.length[axis--])
        place.length[axis] = flat % item->array->shape.length[axis];
    return sr_format(error, "%s%s%s", item->total ? item->name : "", item->total ? ":" : "",
                     sr_shape_spell(&place).text);
}

static bool show_row(const diff_sink *self, const row *pair, sr_error *error) {
    sr_sink *sink = self->shown;
    sr_block block;
    sr_table table = table_of(pair, &block);
    char *place = self->shows_place ? place_of(pair, error) : NULL;
    table.at = place;
    table.at_is_named = pair->first->total != NULL;
    bool shown = (place || !self->shows_place) && sink->begin(sink, &table, error) &&
                 sink->write(sink, &block, error) && sink->end(sink, error);
    free(place);
    return shown;
}

static bool show_rows(sr_sink *sink, sr_error *error) {
    diff_sink *self = (diff_sink *)sink;
    sr_output_format format;
    self->output.tables = self->rows.count;
    if (!sr_output_choose(&self->output, &format, error))
        return false;
    self->shows_place = self->output.index && !sr_output_is_binary(format);
    self->output.index &= !self->shows_place;
    if (!(self->shown = sr_output_open(&self->output, error)))
        return false;
    for (row *pair = self->rows.at; pair < self->rows.at + self->rows.count; pair++) {
        if (sr_output_is_binary(format))
            make_ulps_real(pair);
        if (!show_row(self, pair, error))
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

sr_sink *open_diff_sink(const options *parsed, const sr_catalog *catalog, bool *differs, sr_error *error) {
    diff_sink *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin_pair, write_pair, end_pair, show_rows, close_diff};
    self->output = parsed->output;
    self->output.with_name |= (parsed->request.total ? catalog->totals : catalog->diff.pairs) > 1;
    self->output.thresholds = NULL;
    self->thresholds = parsed->output.thresholds;
    self->catalog = catalog;
    self->open.end = catalog->items;
    self->shows_all = parsed->all;
    self->differs = differs;
    return &self->sink;
}
