/* Results as safetensors: a tensor for each table and column. The header comes first, but only the end tells all
 * shapes. So it is given room for the most that it can take, and blanks fill the rest. The data lie column by column,
 * the widest first, which keeps each aligned; the first column goes straight to a file that can be patched. */
#include "data/formats/model/safetensors.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "data/io/spool.h"
#include "query/output/escape.h"
#include "query/output/forms.h"
#include "query/output/words.h"

/* An entry has 52 bytes of keys and marks, an op of up to 32, two offsets of 19 digits, and a shape. Its lengths have a
 * product under 2^63 with any 0 taken as 1, and so at most 19 digits and two more bytes an axis. */
enum { LENGTH_BYTES = 8, ENTRY_ROOM = 52 + 32 + 2 * 19 + 19 + 2 * SR_MOST_AXES };

/* Transformers loads no file that lacks this. */
static const char opening[] = "{\"__metadata__\":{\"format\":\"pt\"}";

typedef struct {
    int column;
    sr_dtype dtype;
    uint64_t begin, end; /* among the column's bytes */
    size_t shape_at;     /* of its text, in `shapes` */
} tensor;

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_file *file;
    uint64_t room; /* for the header; 0 if it takes just what it needs */
    int order[SR_MOST_OPS], columns;
    bool streams; /* the first in that order */
    sr_spool spools[SR_MOST_OPS];
    uint64_t sizes[SR_MOST_OPS];
    SR_VECTOR(tensor) tensors;
    sr_string_table names; /* of those, as JSON */
    sr_bytes shapes, text;

    sr_table table;
    uint64_t rows, cells; /* so far */
    uint64_t words[SR_PACK_PIECE];
} writer;

uint64_t sr_name_room(const char *name) {
    uint64_t room = 0;
    for (; *name; name++)
        room += *name >= ' ' && *name <= '~' && *name != '"' && *name != '\\' ? 1 : SR_ESCAPED_BYTES(1);
    return room;
}

static bool write_blanks(writer *self, uint64_t count, sr_error *error) {
    memset(self->words, ' ', sizeof self->words);
    for (uint64_t some; (some = sr_min(count, sizeof self->words)) > 0; count -= some)
        if (!sr_file_write(self->file, self->words, some, error))
            return false;
    return true;
}

/* A column's width is the same in all tables: 8 bytes, or that of --out-dtype. */
static void order_columns(writer *self) {
    const sr_table *table = &self->table;
    for (int is_wide = 1; is_wide >= 0; is_wide--)
        for (int k = 0; k < table->columns; k++)
            if ((sr_dtype_size(table->column[k].stored) == sizeof(uint64_t)) == is_wide)
                self->order[self->columns++] = k;
}

/* The room depends only on the results, so that a file and a pipe get the same bytes. */
static bool start_file(writer *self, sr_error *error) {
    const sr_output *output = &self->output;
    char *name = sr_result_name(output, &self->table, 0, error);
    if (!name)
        return false;
    uint64_t names = output->tables == 1 ? sr_name_room(name) : output->name_bytes;
    free(name);
    order_columns(self);
    uint64_t room = sr_round_up(sizeof opening + (names + output->tables * ENTRY_ROOM) * (uint64_t)self->columns, 8);
    self->room = names && room <= SR_MOST_SAFETENSORS_HEADER ? room : 0;
    self->streams = self->room && sr_file_can_patch(self->file);
    if (self->table.key_dtype)
        sr_say(SR_NOTICE, "%s: the keys are left out; npz output has them", sr_file_name(self->file));
    return !self->streams || write_blanks(self, LENGTH_BYTES + self->room, error);
}

static bool add_name(writer *self, const char *name, sr_error *error) {
    uint32_t number;
    if (!sr_bytes_reserve(&self->text, SR_ESCAPED_BYTES(strlen(name)), error))
        return false;
    const char *end = sr_escape(self->text.data, name, strlen(name), SR_AS_JSON);
    return sr_string_table_intern(&self->names, self->text.data, (size_t)(end - self->text.data), &number, error) &&
           ((number == self->tensors.count && strcmp(name, "__metadata__") != 0) ||
            SR_FAIL(error, "%s: the name '%s' is taken; give --rename, or write a file for each array",
                    sr_file_name(self->file), name));
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    writer *self = (writer *)sink;
    self->table = *table;
    self->rows = self->cells = 0;
    bool begun = self->columns || start_file(self, error);
    for (int k = 0; begun && k < table->columns; k++) {
        char *name = sr_result_name(&self->output, table, k, error);
        tensor own = {k, table->column[k].stored, self->sizes[k], .shape_at = self->shapes.size};
        begun = name && add_name(self, name, error) && SR_PUSH(&self->tensors, own, error);
        free(name);
    }
    return begun;
}

static bool add_bytes(writer *self, int k, const void *data, size_t size, sr_error *error) {
    self->sizes[k] += size;
    return self->streams && k == *self->order ? sr_file_write(self->file, data, size, error)
                                              : sr_spool_write(&self->spools[k], data, size, error);
}

static bool add_column(writer *self, int k, const void *values, uint64_t count, sr_error *error) {
    sr_column column = self->table.column[k];
    if (column.type == column.stored)
        return add_bytes(self, k, values, count * sr_dtype_size(column.type), error);
    for (uint64_t first = 0, part; first < count; first += part) {
        part = sr_min(SR_PACK_PIECE, count - first);
        uint64_t done = sr_to_words(self->words, column, values, first, part);
        if (done < part)
            return sr_refuse_word(self->file, &self->table, column, values, first + done, self->cells, error);
        if (!add_bytes(self, k, self->words, part * sizeof *self->words, error))
            return false;
    }
    return true;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    writer *self = (writer *)sink;
    for (int k = 0; block->cells && k < self->table.columns; k++)
        if (!add_column(self, k, block->column[k], block->cells, error))
            return false;
    self->rows += sr_block_rows(&self->table, block);
    self->cells += block->cells;
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    sr_shape *shape = &self->table.shape;
    if (shape->rank && shape->length[0] == SR_UNKNOWN)
        shape->length[0] = self->rows;
    for (int k = 0; k < self->table.columns; k++)
        self->tensors.at[self->tensors.count - (size_t)(self->table.columns - k)].end = self->sizes[k];
    sr_shape_text spelt = sr_shape_spell(shape);
    return sr_bytes_append(&self->shapes, spelt.text, strlen(spelt.text) + 1, error);
}

static bool spell_entry(writer *self, size_t number, uint64_t start, sr_error *error) {
    const tensor *own = &self->tensors.at[number];
    size_t length;
    const char *name = sr_string_at(&self->names, number, &length);
    char *entry = sr_format(error, ",%.*s:{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}",
                            (int)length, name, sr_safetensors_tag(own->dtype), self->shapes.data + own->shape_at,
                            start + own->begin, start + own->end);
    bool spelt = entry && sr_bytes_append(&self->text, entry, strlen(entry), error);
    free(entry);
    return spelt;
}

/* Leaves all that comes before the data in `text`. */
static bool spell_header(writer *self, sr_error *error) {
    uint64_t starts[SR_MOST_OPS] = {0};
    for (int i = 1; i < self->columns; i++)
        starts[self->order[i]] = starts[self->order[i - 1]] + self->sizes[self->order[i - 1]];
    self->text.size = 0;
    bool spelt = sr_bytes_extend(&self->text, LENGTH_BYTES, error) &&
                 sr_bytes_append(&self->text, opening, strlen(opening), error);
    for (size_t i = 0; spelt && i < self->tensors.count; i++)
        spelt = spell_entry(self, i, starts[self->tensors.at[i].column], error);
    if (!spelt || !sr_bytes_append(&self->text, "}", 1, error))
        return false;
    uint64_t used = self->text.size - LENGTH_BYTES, length = self->room ? self->room : sr_round_up(used, 8);
    if (used > sr_min(length, SR_MOST_SAFETENSORS_HEADER))
        return SR_FAIL(error, "%s: the header is past the limit of %" PRIu64 " bytes; write npz",
                       sr_file_name(self->file), sr_min(length, SR_MOST_SAFETENSORS_HEADER));
    char *blanks = sr_bytes_extend(&self->text, length - used, error);
    if (!blanks)
        return false;
    memset(blanks, ' ', length - used);
    memcpy(self->text.data, &length, LENGTH_BYTES);
    return true;
}

static bool pour(void *file, const void *data, size_t size, sr_error *error) {
    return sr_file_write(file, data, size, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    if (!spell_header(self, error) ||
        !(self->streams ? sr_file_patch(self->file, 0, self->text.data, self->text.size, error)
                        : sr_file_write(self->file, self->text.data, self->text.size, error)))
        return false;
    for (int i = self->streams; i < self->columns; i++)
        if (!sr_spool_pour(&self->spools[self->order[i]], pour, self->file, error))
            return false;
    return sr_file_commit(self->file, error);
}

static void close_writer(sr_sink *sink) {
    writer *self = (writer *)sink;
    for (int k = 0; k < SR_MOST_OPS; k++)
        sr_spool_free(&self->spools[k]);
    SR_FREE(&self->tensors);
    sr_string_table_free(&self->names);
    sr_bytes_free(&self->shapes);
    sr_bytes_free(&self->text);
    sr_file_close(self->file);
    free(self);
}

sr_sink *sr_safetensors_open(const sr_output *output, sr_file *file, sr_error *error) {
    writer *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin, write_block, end, finish, close_writer};
    self->output = *output;
    self->file = file;
    return &self->sink;
}
