/* Results as NetCDF: a variable for each table and column, on dimensions that keep the names and coordinates of the
 * array's axes. */
#include <stdio.h>

#include "base/tuning.h"
#include "core/exact/round.h"
#include "data/array/chunk_values.h"
#include "data/array/reader.h"
#include "data/formats/grid/netcdf_types.h"
#include "query/output/forms.h"
#include "query/output/key_fields.h"
#include "query/output/netcdf_writer.h"
#include "query/output/words.h"

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_netcdf_writer writer;
    sr_string_table coordinate_names;
    sr_words digests;                        /* of each of those, so that another table's can be held against it */
    SR_VECTOR(const sr_array *) last_copied; /* for each dimension */

    sr_table table;
    uint64_t rows, cells; /* so far */
    sr_spool columns[SR_MOST_OPS], keys;
    bool has_gaps[SR_MOST_OPS];
    uint64_t words[SR_PACK_PIECE], elements[SR_PACK_PIECE];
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

/* What NetCDF does not have is widened. */
static sr_dtype netcdf_dtype(sr_dtype dtype) {
    return sr_netcdf_type(dtype) ? dtype : dtype == SR_BOOL ? SR_U8 : SR_F32;
}

/* Appends elements as netcdf_dtype has them, big-endian. */
static bool spool_elements(exporter *self, sr_spool *spool, sr_dtype dtype, const void *values, uint64_t count,
                           sr_error *error) {
    uint32_t size = sr_dtype_size(netcdf_dtype(dtype));
    bool widens = size != sr_dtype_size(dtype);
    for (uint64_t first = 0, part; first < count; first += part) {
        part = sr_min(SR_PACK_PIECE, count - first);
        for (uint64_t i = 0; i < part; i++) {
            uint64_t bits = widens ? sr_float_bits((float)sr_load(dtype, values, first + i).high)
                                   : sr_bits_at(values, size, first + i);
            bits = sr_as_stored(bits, size, true);
            memcpy((char *)self->elements + i * size, &bits, sizeof bits);
        }
        if (!sr_spool_write(spool, self->elements, part * size, error))
            return false;
    }
    return true;
}

static bool is_gap(sr_column column, const void *values, uint64_t at) {
    return column.type == SR_I192 && ((const sr_i192 *)values)[at].word[2] == SR_I192_NAN;
}

static bool add_column(exporter *self, int k, const void *values, uint64_t count, sr_error *error) {
    sr_column column = self->table.column[k];
    if (column.type == column.stored)
        return spool_elements(self, &self->columns[k], column.type, values, count, error);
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
        if (!spool_elements(self, &self->columns[k], column.stored, self->words, part, error))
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
    if (!table->key_dtype || rows == 0)
        return true;
    if (table->labels)
        return sr_spool_write(&self->keys, block->keys, rows * sizeof(uint32_t), error);
    return spool_elements(self, &self->keys, table->key_dtype, block->keys, rows, error);
}

/* FNV-1a. */
static bool digest_bytes(void *context, const void *data, size_t size, sr_error *error) {
    uint64_t *digest = context;
    (void)error;
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    return true;
}

static bool copy_bytes(void *spool, const void *data, size_t size, sr_error *error) {
    return sr_spool_write(spool, data, size, error);
}

/* The first table that has a coordinate writes it, and any other must have the same. It frees the values. */
static bool add_coordinate(exporter *self, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error) {
    uint64_t digest = 0xcbf29ce484222325U;
    uint32_t number;
    sr_spool copy = {0};
    bool added =
        sr_string_table_intern(&self->coordinate_names, variable->name, strlen(variable->name), &number, error) &&
        sr_spool_pour(values, digest_bytes, &digest, error);
    digest_bytes(&digest, variable->units, variable->units ? strlen(variable->units) : 0, error);
    if (added && number == self->digests.count)
        added = SR_PUSH(&self->digests, digest, error) && sr_spool_pour(values, copy_bytes, &copy, error) &&
                sr_netcdf_add(&self->writer, variable, &copy, error);
    else if (added && self->digests.at[number] != digest)
        added = SR_FAIL(error, "%s: axes called %s clash, with different coordinates; write a file for each, or npz",
                        file_name(self), variable->name);
    sr_spool_free(&copy);
    sr_spool_free(values);
    return added;
}

static bool read_coordinate(exporter *self, sr_array *array, sr_spool *values, sr_error *error) {
    sr_reader *reader = sr_reader_open(array, (sr_selection){0}, error);
    bool read = reader != NULL;
    for (uint64_t got = SR_PACK_PIECE; read && got == SR_PACK_PIECE;)
        read = sr_reader_read(reader, self->words, SR_PACK_PIECE, &got, error) &&
               spool_elements(self, values, array->dtype, self->words, got, error);
    read = read && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    return read;
}

static bool copy_coordinate(exporter *self, const sr_axis *axis, uint32_t dimension, sr_error *error) {
    sr_array *array = axis->coordinate;
    if (self->last_copied.at[dimension] == array)
        return true;
    self->last_copied.at[dimension] = array;
    sr_netcdf_variable variable = {axis->name,  netcdf_dtype(array->dtype), 1,
                                   {dimension}, .units = array->units,      .calendar = array->calendar};
    variable.fill = array->missing_bits;
    variable.has_fill =
        array->has_missing && variable.dtype == array->dtype && variable.fill != sr_netcdf_default_fill(array->dtype);
    sr_spool values = {0};
    bool copied = read_coordinate(self, array, &values, error) && add_coordinate(self, &variable, &values, error);
    sr_spool_free(&values);
    return copied;
}

static bool add_dimension(exporter *self, const char *name, uint64_t length, uint32_t *number, sr_error *error) {
    return sr_netcdf_dimension(&self->writer, name, length, number, error) &&
           (*number < self->last_copied.count || SR_PUSH(&self->last_copied, NULL, error));
}

/* Texts are rows of characters, padded to the longest. */
static bool spell_texts(exporter *self, int field, const uint32_t *labels, sr_netcdf_variable *variable,
                        sr_spool *values, sr_error *error) {
    size_t count = self->keys.size / sizeof *labels, width = 1, length;
    for (size_t i = 0; i < count; i++) {
        sr_key_field_text(&self->table, labels[i], field, &length);
        width = sr_max(width, length);
    }
    char name[32], *zeros = sr_new(width, 1, error);
    snprintf(name, sizeof name, "%s_length", variable->name);
    bool spelt = zeros && add_dimension(self, name, width, &variable->dimensions[variable->rank++], error);
    for (size_t i = 0; spelt && i < count; i++) {
        const char *text = sr_key_field_text(&self->table, labels[i], field, &length);
        spelt = sr_spool_write(values, text, length, error) && sr_spool_write(values, zeros, width - length, error);
    }
    free(zeros);
    return spelt;
}

static bool spell_integers(exporter *self, int field, const uint32_t *labels, sr_spool *values, sr_error *error) {
    for (size_t i = 0; i < self->keys.size / sizeof *labels; i++) {
        uint64_t big = __builtin_bswap64(sr_key_field_integer(&self->table, labels[i], field));
        if (!sr_spool_write(values, &big, sizeof big, error))
            return false;
    }
    return true;
}

static bool add_keys(exporter *self, uint32_t dimension, sr_error *error) {
    const sr_table *table = &self->table;
    sr_netcdf_variable plain = {sr_key_heading(table), netcdf_dtype(table->key_dtype), 1, .dimensions = {dimension}};
    if (!table->labels)
        return add_coordinate(self, &plain, &self->keys, error);
    const uint32_t *labels = sr_spool_map(&self->keys, error);
    bool added = labels != NULL;
    for (int field = 0; added && field < sr_key_fields(table); field++) {
        sr_netcdf_variable variable = {sr_key_field_heading(table, field), sr_key_field_dtype(table, field), 1,
                                       .dimensions = {dimension}};
        sr_spool values = {0};
        added = (variable.dtype ? spell_integers(self, field, labels, &values, error)
                                : spell_texts(self, field, labels, &variable, &values, error)) &&
                add_coordinate(self, &variable, &values, error);
        sr_spool_free(&values);
    }
    sr_spool_free(&self->keys);
    return added;
}

static bool add_cut_axis(exporter *self, uint32_t *dimension, sr_error *error) {
    const sr_table *table = &self->table;
    return add_dimension(self, table->key_dtype ? sr_key_heading(table) : "segment",
                         table->shape.length[table->key_place], dimension, error) &&
           (!table->key_dtype || add_keys(self, *dimension, error));
}

/* A cut puts an axis of its own among those that are kept. */
static bool add_axes(exporter *self, uint32_t *dimensions, sr_error *error) {
    const sr_table *table = &self->table;
    const sr_origin *origin = &table->origin;
    bool is_cut = table->key_dtype || table->shape.rank > sr_shape_pick(&origin->shape, ~origin->reduced).rank;
    for (int k = 0, axis = 0; k < table->shape.rank; k++) {
        if (is_cut && k == table->key_place) {
            if (!add_cut_axis(self, &dimensions[k], error))
                return false;
            continue;
        }
        while (axis < origin->shape.rank && origin->reduced >> axis & 1)
            axis++;
        bool is_named = origin->array && axis < origin->array->shape.rank && sr_array_axis_name(origin->array, axis);
        const sr_axis *own = is_named ? &origin->array->axes[axis] : NULL;
        char number[16];
        snprintf(number, sizeof number, "dim%d", k);
        if (!add_dimension(self, own ? own->name : number, table->shape.length[k], &dimensions[k], error) ||
            (own && own->coordinate && !copy_coordinate(self, own, dimensions[k], error)))
            return false;
        axis++;
    }
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    exporter *self = (exporter *)sink;
    sr_table *table = &self->table;
    if (table->shape.rank && table->shape.length[0] == SR_UNKNOWN)
        table->shape.length[0] = self->cells ? self->cells / sr_shape_product(&table->shape, ~1U) : self->rows;
    char parts[8 * SR_MOST_PARTS] = "", *next = parts;
    for (int field = 0; sr_has_tuple_keys(table) && field < sr_key_fields(table); field++)
        next = stpcpy(stpcpy(next, field ? " " : ""), sr_key_field_heading(table, field));
    sr_netcdf_variable variable = {.rank = table->shape.rank, .coordinates = *parts ? parts : NULL};
    bool added = add_axes(self, variable.dimensions, error);
    for (int k = 0; added && k < table->columns; k++) {
        char *name = sr_result_name(&self->output, table, k, error);
        variable.name = name;
        variable.dtype = table->column[k].stored;
        variable.has_fill = sr_is_float(variable.dtype) || self->has_gaps[k];
        variable.fill =
            sr_is_float(variable.dtype) ? sr_nan_bits(variable.dtype) : sr_netcdf_default_fill(variable.dtype);
        added = name && sr_netcdf_add(&self->writer, &variable, &self->columns[k], error);
        free(name);
    }
    return added;
}

static bool finish(sr_sink *sink, sr_error *error) {
    return sr_netcdf_finish(&((exporter *)sink)->writer, error);
}

static void close_exporter(sr_sink *sink) {
    exporter *self = (exporter *)sink;
    for (int k = 0; k < SR_MOST_OPS; k++)
        sr_spool_free(&self->columns[k]);
    sr_spool_free(&self->keys);
    SR_FREE(&self->last_copied);
    SR_FREE(&self->digests);
    sr_string_table_free(&self->coordinate_names);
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
    return &self->sink;
}
