#include "output/output.h"

#include <stdio.h>

#include "base/decimal.h"
#include "base/spool.h"
#include "layout/dtype.h"
#include "output/file.h"

typedef struct {
    sr_sink sink;
    sr_output options;
    sr_file *file;
    sr_table table;
    sr_spool values;
} writer;

static size_t print_integer(char *text, sr_i192 x) {
    char digits[64], *first = digits + sizeof digits;
    bool negative = x.word[2] >> 63;
    if (x.word[2] == SR_I192_NAN)
        return sr_print_double(text, SR_NAN);
    for (int i = 0, carry = 1; negative && i < 3; i++)
        carry = (x.word[i] = ~x.word[i] + (uint64_t)carry) == 0 && carry;
    do {
        sr_u128 rest = 0;
        for (int i = 2; i >= 0; i--) {
            rest = rest << 64 | x.word[i];
            x.word[i] = (uint64_t)(rest / 10);
            rest %= 10;
        }
        *--first = (char)('0' + (int)rest);
    } while (x.word[0] | x.word[1] | x.word[2]);
    if (negative)
        *--first = '-';
    memcpy(text, first, (size_t)(digits + sizeof digits - first));
    return (size_t)(digits + sizeof digits - first);
}

static size_t print_value(char *text, sr_dtype type, const void *column, uint64_t at) {
    if (type == SR_I192)
        return print_integer(text, ((const sr_i192 *)column)[at]);
    sr_number value = sr_load(type, column, at);
    return sr_is_float(type) ? sr_print_double(text, value.high)
                             : print_integer(text, sr_i192_of(sr_number_to_integer(value)));
}

static bool write_text(writer *self, const sr_block *block, sr_error *error) {
    const sr_table *table = &self->table;
    for (uint64_t cell = 0; cell < block->cells; cell++) {
        char line[64 * (SR_OPS + 1)], *next = line;
        if (sr_output_has_names(&self->options) &&
            (!sr_file_write(self->file, table->name, strlen(table->name), error) ||
             !sr_file_write(self->file, "\t", 1, error)))
            return false;
        if (table->key_dtype) {
            next += print_value(next, table->key_dtype, block->keys, cell / sr_shape_product(&table->shape, ~1U));
            *next++ = '\t';
        }
        for (int k = 0; k < table->columns; k++) {
            next += print_value(next, table->column[k].type, block->column[k], cell);
            *next++ = k + 1 < table->columns ? '\t' : '\n';
        }
        if (!sr_file_write(self->file, line, (size_t)(next - line), error))
            return false;
    }
    return true;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    writer *self = (writer *)sink;
    self->table = *table;
    if (self->options.format != SR_TO_TEXT && table->column[0].type != table->column[0].stored)
        return SR_FAIL(error, "integer results are written as text only; use --out-dtype f64");
    return true;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    writer *self = (writer *)sink;
    size_t size = block->cells * sr_dtype_size(self->table.column[0].type);
    if (self->options.format == SR_TO_TEXT)
        return write_text(self, block, error);
    return self->options.format == SR_TO_RAW ? sr_file_write(self->file, block->column[0], size, error)
                                             : sr_spool_write(&self->values, block->column[0], size, error);
}

static bool end(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    sr_shape *shape = &self->table.shape;
    sr_dtype type = self->table.column[0].type;
    if (self->options.format != SR_TO_NPY)
        return true;
    if (shape->length[0] == SR_UNKNOWN)
        shape->length[0] = self->values.size / sr_dtype_size(type) / sr_max(1, sr_shape_product(shape, ~1U));
    char header[1024] = "\x93NUMPY\x01";
    size_t size = 10 + (size_t)snprintf(header + 10, sizeof header - 10,
                                        "{'descr': '<%s', 'fortran_order': False, 'shape': (%s%s)}",
                                        sr_dtype_code(type), sr_shape_spell(shape).text, shape->rank == 1 ? "," : "");
    while (size % 64 != 63)
        header[size++] = ' ';
    header[size++] = '\n';
    header[8] = (char)((size - 10) & 0xff);
    header[9] = (char)((size - 10) >> 8);
    const void *values = sr_spool_map(&self->values, error);
    return values && sr_file_write(self->file, header, size, error) &&
           sr_file_write(self->file, values, self->values.size, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    return sr_file_commit(((writer *)sink)->file, error);
}

static void close_writer(sr_sink *sink) {
    sr_file_close(((writer *)sink)->file);
    sr_spool_free(&((writer *)sink)->values);
    free(sink);
}

sr_sink *sr_output_open(const sr_output *output, sr_error *error) {
    const char *ending = output->path ? strrchr(output->path, '.') : NULL;
    sr_output_format format = output->format                          ? output->format
                              : ending && strcmp(ending, ".npy") == 0 ? SR_TO_NPY
                                                                      : SR_TO_TEXT;
    if (format == SR_TO_JSON || format == SR_TO_NPZ ||
        (format != SR_TO_TEXT && (output->columns > 1 || sr_output_has_names(output)))) {
        sr_error_set(error, SR_BAD_INPUT, "%s: this form takes one op of one array",
                     output->path ? output->path : "--to");
        return NULL;
    }
    writer *self = sr_new(1, sizeof *self, error);
    if (!self || !(self->file = sr_file_open(output->path, error))) {
        free(self);
        return NULL;
    }
    self->sink = (sr_sink){begin, write_block, end, finish, close_writer};
    self->options = *output;
    self->options.format = format;
    return &self->sink;
}
