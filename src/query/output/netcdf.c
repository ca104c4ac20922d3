/* Results as NetCDF: a variable for each table and column, on dimensions that keep the array's grid. */
#include "base/tuning.h"
#include "core/exact/round.h"
#include "data/formats/grid/netcdf_types.h"
#include "query/output/forms.h"
#include "query/output/netcdf_axes.h"
#include "query/output/netcdf_meaning.h"
#include "query/output/words.h"

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_netcdf_writer writer;
    sr_netcdf_coordinates coordinates;

    sr_table table;
    uint64_t rows, cells; /* so far */
    sr_spool columns[SR_MOST_OPS], keys;
    bool has_gaps[SR_MOST_OPS];
    uint64_t words[SR_PACK_PIECE];
} exporter;

static const char *file_name(const exporter *self) {
    return sr_file_name(self->writer.file);
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    exporter *self = (exporter *)sink;
    self->table = *table;
    self->rows = self->cells = 0;
    for (int k = 0; k < table->columns; k++) {
        self->has_gaps[k] = false;
        if (!sr_netcdf_type(table->column[k].stored))
            return SR_FAIL(error, "%s: NetCDF has no %s; use --out-dtype f32", file_name(self),
                           sr_dtype_name(table->column[k].stored));
    }
    return true;
}

static bool is_gap(sr_column column, const void *values, uint64_t at) {
    return column.type == SR_I192 && ((const sr_i192 *)values)[at].word[2] == SR_I192_NAN;
}

static bool add_column(exporter *self, int k, const void *values, uint64_t count, sr_error *error) {
    sr_column column = self->table.column[k];
    if (column.type == column.stored)
        return sr_netcdf_spool(&self->columns[k], column.type, values, count, error);
    for (uint64_t first = 0, part; first < count; first += part) {
        part = sr_min(SR_PACK_PIECE, count - first);
        for (uint64_t done = 0;
             (done += sr_to_words(self->words + done, column, values, first + done, part - done)) < part;) {
            if (!is_gap(column, values, first + done))
                return sr_refuse_word(self->writer.file, &self->table, column, values, first + done, self->cells,
                                      error);
            self->words[done++] = sr_netcdf_default_fill(column.stored);
            self->has_gaps[k] = true;
        }
        if (!sr_netcdf_spool(&self->columns[k], column.stored, self->words, part, error))
            return false;
    }
    return true;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    exporter *self = (exporter *)sink;
    const sr_table *table = &self->table;
    uint64_t rows = sr_block_rows(table, block);
    for (int k = 0; k < table->columns; k++)
        if (!add_column(self, k, block->column[k], block->cells, error))
            return false;
    self->rows += block->bare_rows;
    self->cells += block->cells;
    return !table->key_dtype || rows == 0 ||
           sr_spool_write(&self->keys, block->keys, rows * sr_dtype_size(table->key_dtype), error);
}

/* `variable` has the table's axes. */
static bool add_result(exporter *self, int k, sr_netcdf_variable variable, sr_error *error) {
    char *name = sr_result_name(&self->output, &self->table, k, error);
    sr_bytes methods = {0};
    variable.name = name;
    variable.dtype = self->table.column[k].stored;
    variable.has_fill = sr_is_float(variable.dtype) || self->has_gaps[k];
    variable.fill = sr_is_float(variable.dtype) ? sr_nan_bits(variable.dtype) : sr_netcdf_default_fill(variable.dtype);
    bool added = name && sr_netcdf_add_meaning(&variable, &self->table, k, &methods, error) &&
                 sr_netcdf_add(&self->writer, &variable, &self->columns[k], error);
    sr_bytes_free(&methods);
    free(name);
    return added;
}

static bool end(sr_sink *sink, sr_error *error) {
    exporter *self = (exporter *)sink;
    sr_table *table = &self->table;
    if (table->shape.rank && table->shape.length[0] == SR_UNKNOWN)
        table->shape.length[0] = self->cells ? self->cells / sr_shape_product(&table->shape, ~1U) : self->rows;
    sr_netcdf_variable variable = {0};
    const void *keys = sr_spool_map(&self->keys, error);
    bool added = keys && sr_netcdf_add_axes(&self->coordinates, table, keys, &variable, error);
    sr_spool_free(&self->keys);
    for (int k = 0; added && k < table->columns; k++)
        added = add_result(self, k, variable, error);
    return added;
}

static bool finish(sr_sink *sink, sr_error *error) {
    exporter *self = (exporter *)sink;
    return sr_netcdf_add_waiting(&self->coordinates, error) && sr_netcdf_finish(&self->writer, error);
}

static void close_exporter(sr_sink *sink) {
    exporter *self = (exporter *)sink;
    for (int k = 0; k < SR_MOST_OPS; k++)
        sr_spool_free(&self->columns[k]);
    sr_spool_free(&self->keys);
    sr_netcdf_coordinates_free(&self->coordinates);
    sr_netcdf_free(&self->writer);
    free(self);
}

sr_sink *sr_netcdf_open(const sr_output *output, sr_file *file, sr_error *error) {
    exporter *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin, write_block, end, finish, close_exporter};
    self->output = *output;
    self->writer.file = file;
    self->coordinates.writer = &self->writer;
    return &self->sink;
}
