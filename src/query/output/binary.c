/* Results as arrays: a member for each column, and in an .npz file one for each key. Tables go into members of their
 * own if those can carry names, and else stack along a new first axis. */
#include <stdio.h>

#include "base/tuning.h"
#include "data/array/array.h"
#include "query/output/escape.h"
#include "query/output/forms.h"
#include "query/output/key_fields.h"
#include "query/output/npy_writer.h"
#include "query/output/words.h"

typedef struct {
    sr_member member;
    sr_column column;
    bool is_text;
    uint64_t count; /* of values from the present table */
    /* Text keys wait here until the longest is known: each as a uint32_t length and as many uint32_t characters. */
    sr_spool texts;
    uint32_t longest;
} stack;

typedef struct {
    sr_sink sink;
    sr_output output;
    sr_file *file;
    bool separate, stacked;
    sr_zip_writer zip;
    sr_table table;
    uint64_t rows;   /* its indices of axis 0 so far */
    int stack_count; /* 0 while none is open */
    stack stacks[SR_MOST_OPS + SR_MOST_PARTS];
    uint64_t words[SR_PACK_PIECE];
    SR_VECTOR(uint32_t) characters;
} packer;

static int key_members(const packer *self) {
    return self->output.format == SR_TO_NPZ ? sr_key_fields(&self->table) : 0;
}

static bool holds_text(const sr_table *table, int k) {
    return k >= table->columns && !sr_key_field_dtype(table, k - table->columns);
}

static sr_column column_of(const sr_table *table, int k) {
    int field = k - table->columns;
    return field < 0 ? table->column[k]
                     : sr_column_of_elements(sr_key_field_heading(table, field), sr_key_field_dtype(table, field));
}

static sr_shape shape_of(const sr_table *table, int k) {
    return k < table->columns ? table->shape : (sr_shape){1, {SR_UNKNOWN}};
}

/* The shape that each table of a stack has. */
static sr_shape layer_of(const packer *self, const stack *own) {
    return sr_shape_pick(&own->member.shape, self->stacked ? ~1U : ~0U);
}

/* A path that the user typed stays as it is. */
static char *member_name(const packer *self, const char *heading, sr_error *error) {
    const sr_array *array = self->table.origin.array;
    size_t inner = !array ? SIZE_MAX : array->name ? strlen(array->name) : 0;
    return self->separate ? sr_zip_member_name(self->table.name, inner, heading, error)
                          : sr_format(error, "%s.npy", heading);
}

static bool open_stack(packer *self, int k, sr_error *error) {
    stack *own = &self->stacks[k];
    sr_member *member = &own->member;
    sr_shape layer = shape_of(&self->table, k);
    own->column = column_of(&self->table, k);
    own->is_text = holds_text(&self->table, k);
    if (own->column.stored == SR_BF16 && self->output.format != SR_TO_RAW)
        return SR_FAIL(error, "%s: NumPy has no bf16; write raw, text or json, or use another --out-dtype",
                       sr_file_name(self->file));
    if (layer.rank + self->stacked > SR_MOST_AXES)
        return SR_FAIL(error, "%s: stacked results would be past the limit of %d axes", sr_file_name(self->file),
                       SR_MOST_AXES);
    *member = (sr_member){.file = self->file,
                          .has_header = self->output.format != SR_TO_RAW,
                          .shape = {layer.rank + self->stacked, {self->output.tables}}};
    memcpy(member->shape.length + self->stacked, layer.length, (size_t)layer.rank * sizeof *layer.length);
    if (member->has_header)
        snprintf(member->code, sizeof member->code, "%s", sr_dtype_code(own->column.stored));
    if (self->output.format == SR_TO_NPZ) {
        member->zip = &self->zip;
        member->name = member_name(self, own->column.heading, error);
        if (!member->name)
            return false;
    }
    return sr_member_start(member, k == 0, error);
}

static bool check_shape(const packer *self, const stack *own, const sr_shape *shape, sr_error *error) {
    sr_shape layer = layer_of(self, own);
    return sr_shapes_match(&layer, shape) ||
           SR_FAIL(
               error,
               "%s: results of shape (%s) from %s do not stack on those of shape (%s); write text, or npz with names",
               sr_file_name(self->file), sr_shape_spell(shape).text, self->table.name, sr_shape_spell(&layer).text);
}

static bool extend_stack(packer *self, int k, sr_error *error) {
    stack *own = &self->stacks[k];
    sr_column column = column_of(&self->table, k);
    sr_shape shape = shape_of(&self->table, k);
    bool is_key = k >= self->table.columns;
    if (column.stored != own->column.stored || own->is_text != holds_text(&self->table, k))
        return SR_FAIL(error,
                       "%s: the %s of %s has another type than those before, so they do not stack; %s npz with names",
                       sr_file_name(self->file), column.heading, self->table.name,
                       is_key ? "write" : "use --out-dtype f64, or write");
    own->column = column;
    own->count = 0;
    return check_shape(self, own, &shape, error);
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    packer *self = (packer *)sink;
    bool is_first = self->stack_count == 0;
    self->table = *table;
    self->rows = 0;
    if (is_first && table->key_dtype && !key_members(self))
        sr_say(SR_NOTICE, "%s: the keys are left out; npz output has them", sr_file_name(self->file));
    self->stack_count = table->columns + key_members(self);
    for (int k = 0; k < self->stack_count; k++)
        if (!(is_first ? open_stack : extend_stack)(self, k, error))
            return false;
    return true;
}

static bool add_numbers(packer *self, stack *own, const void *values, uint64_t count, sr_error *error) {
    if (own->column.type == own->column.stored)
        return sr_member_write(&own->member, values, count * sr_dtype_size(own->column.type), error);
    for (uint64_t first = 0; first < count; first += SR_PACK_PIECE) {
        uint64_t part = sr_min(SR_PACK_PIECE, count - first),
                 done = sr_to_words(self->words, own->column, values, first, part);
        if (done < part)
            return sr_refuse_word(self->file, &self->table, own->column, values, first + done, own->count, error);
        if (!sr_member_write(&own->member, self->words, part * sizeof *self->words, error))
            return false;
    }
    return true;
}

static bool add_integer_parts(packer *self, stack *own, int field, const uint32_t *labels, uint64_t count,
                              sr_error *error) {
    for (uint64_t first = 0; first < count; first += SR_PACK_PIECE) {
        uint64_t part = sr_min(SR_PACK_PIECE, count - first);
        for (uint64_t i = 0; i < part; i++)
            self->words[i] = sr_key_field_integer(&self->table, labels[first + i], field);
        if (!sr_member_write(&own->member, self->words, part * sizeof *self->words, error))
            return false;
    }
    return true;
}

static bool add_texts(packer *self, stack *own, int field, const uint32_t *labels, uint64_t count, sr_error *error) {
    for (uint64_t i = 0; i < count; i++) {
        size_t bytes;
        const char *text = sr_key_field_text(&self->table, labels[i], field, &bytes),
                   *end = bytes ? text + bytes : text;
        if (!SR_RESERVE(&self->characters, bytes + 1, error))
            return false;
        uint32_t *record = self->characters.at, length = 0;
        while (text < end)
            record[++length] = sr_next_character(&text, end);
        record[0] = length;
        own->longest = length > own->longest ? length : own->longest;
        if (!sr_spool_write(&own->texts, record, (length + 1) * sizeof *record, error))
            return false;
    }
    return true;
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    packer *self = (packer *)sink;
    uint64_t rows = sr_block_rows(&self->table, block);
    self->rows += rows;
    for (int k = 0; k < self->stack_count; k++) {
        stack *own = &self->stacks[k];
        bool is_key = k >= self->table.columns;
        const void *values = is_key ? block->keys : block->column[k];
        uint64_t count = is_key ? rows : block->cells;
        bool added =
            count == 0 || (is_key && self->table.labels ? (own->is_text ? add_texts : add_integer_parts)(
                                                              self, own, k - self->table.columns, values, count, error)
                                                        : add_numbers(self, own, values, count, error));
        if (!added)
            return false;
        own->count += count;
    }
    return true;
}

static bool pad_texts(packer *self, stack *own, sr_error *error) {
    size_t width = sr_max(1, own->longest), bytes = width * sizeof(uint32_t);
    const uint32_t *record = sr_spool_map(&own->texts, error);
    if (!record || !SR_RESERVE(&self->characters, bytes / sizeof *record, error))
        return false;
    snprintf(own->member.code, sizeof own->member.code, "U%zu", width);
    for (const uint32_t *end = record + own->texts.size / sizeof *record; record < end; record += *record + 1) {
        memset(self->characters.at, 0, bytes);
        memcpy(self->characters.at, record + 1, *record * sizeof *record);
        if (!sr_member_write(&own->member, self->characters.at, bytes, error))
            return false;
    }
    return true;
}

static void free_stacks(packer *self) {
    for (stack *own = self->stacks; own < self->stacks + self->stack_count; own++) {
        sr_member_free(&own->member);
        sr_spool_free(&own->texts);
        own->count = own->longest = 0;
    }
    self->stack_count = 0;
}

static bool end_stacks(packer *self, sr_error *error) {
    for (stack *own = self->stacks; own < self->stacks + self->stack_count; own++)
        if ((own->is_text && !pad_texts(self, own, error)) || !sr_member_end(&own->member, error))
            return false;
    free_stacks(self);
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    packer *self = (packer *)sink;
    for (int k = 0; k < self->stack_count; k++) {
        stack *own = &self->stacks[k];
        sr_shape shape = shape_of(&self->table, k);
        if (shape.rank == 0)
            continue;
        if (shape.length[0] == SR_UNKNOWN)
            shape.length[0] = self->rows;
        if (!check_shape(self, own, &shape, error))
            return false;
        own->member.shape.length[self->stacked] = shape.length[0];
    }
    return !self->separate || end_stacks(self, error);
}

static bool finish(sr_sink *sink, sr_error *error) {
    packer *self = (packer *)sink;
    return end_stacks(self, error) &&
           (self->output.format != SR_TO_NPZ || sr_zip_writer_finish(&self->zip, self->file, error)) &&
           sr_file_commit(self->file, error);
}

static void close_packer(sr_sink *sink) {
    packer *self = (packer *)sink;
    free_stacks(self);
    sr_file_close(self->file);
    sr_zip_writer_free(&self->zip);
    SR_FREE(&self->characters);
    free(self);
}

sr_sink *sr_binary_open(const sr_output *output, sr_file *file, sr_error *error) {
    packer *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin, write_block, end, finish, close_packer};
    self->output = *output;
    self->file = file;
    self->separate = output->format == SR_TO_NPZ && sr_output_has_names(output);
    self->stacked = !self->separate && (output->tables > 1 || sr_output_has_names(output));
    return &self->sink;
}
