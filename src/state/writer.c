#include "state/writer.h"

#include <unistd.h>

#include "base/tuning.h"
#include "codec/codec.h"
#include "io/spool.h"
#include "output/file.h"
#include "plan/choosing.h"
#include "state/cells.h"

typedef struct {
    sr_sink sink;
    sr_file *file;
    uint32_t crc;
    sr_bytes pending; /* not yet in the file or the spool */
    sr_request job;
    sr_state_names *names; /* of each table */
    size_t tables;         /* that have begun */

    /* The current table. While a length is unknown its header cannot be written, and its cells wait in the spool. */
    sr_array_header header;
    sr_cell_form form;
    const sr_spec *spec;
    const sr_string_table *labels;
    int unknown_axis;
    uint64_t elements;
    sr_spool spool;
} writer;

static bool emit(void *context, const void *data, size_t size, sr_error *error) {
    writer *self = context;
    if (size == 0)
        return true;
    self->crc = sr_crc32(self->crc, data, size);
    return sr_file_write(self->file, data, size, error);
}

static bool flush(writer *self, sr_error *error) {
    size_t size = self->pending.size;
    self->pending.size = 0;
    return self->unknown_axis >= 0 ? sr_spool_write(&self->spool, self->pending.data, size, error)
                                   : emit(self, self->pending.data, size, error);
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    writer *self = (writer *)sink;
    const sr_origin *origin = &table->origin;
    if (!flush(self, error))
        return false;
    self->spec = origin->spec;
    self->labels = table->labels;
    self->header = (sr_array_header){.names = self->names[self->tables++],
                                     .dtype = origin->spec->dtype,
                                     .y_dtype = origin->spec->y_dtype,
                                     .weight_dtype = origin->spec->weight_dtype,
                                     .missing = origin->spec->missing,
                                     .shape = origin->shape,
                                     .reduced = origin->reduced,
                                     .key_dtype = table->key_dtype,
                                     .keys = sr_shape_elements(&table->shape) ? table->shape.length[0] : 0};
    sr_set_text_keys(&self->header, table->labels);
    self->form = sr_cell_form_of(&self->job, &self->header);
    self->elements = 0;
    self->unknown_axis = sr_shape_unknown_axis(&origin->shape);
    return self->unknown_axis >= 0 || sr_append_array_header(&self->pending, &self->job, &self->header, error);
}

static bool append_key(writer *self, const void *keys, uint64_t at, uint64_t elements, sr_error *error) {
    sr_dtype dtype = self->header.key_dtype;
    sr_i128 key = sr_number_to_integer(sr_load(dtype, keys, at));
    uint8_t bytes[2 * SR_MOST_COUNT_BYTES], *next = bytes;
    if (self->labels) {
        size_t length;
        const char *text = sr_string_at(self->labels, (uint64_t)key, &length);
        if (!sr_append_text(&self->pending, text, length, error))
            return false;
    } else {
        next = sr_is_unsigned(dtype) ? sr_encode_count(next, (uint64_t)key) : sr_encode_signed(next, (int64_t)key);
    }
    next = sr_encode_count(next, elements);
    return sr_bytes_append(&self->pending, bytes, (size_t)(next - bytes), error);
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    writer *self = (writer *)sink;
    sr_bytes *pending = &self->pending;
    uint64_t key_cells = self->header.key_dtype ? sr_shape_product(&self->header.shape, ~self->header.reduced) : 0;
    for (uint64_t i = 0; i < block->cells; i++) {
        sr_cell cell;
        sr_cell_start(&cell, SR_ACC_ALL);
        uint32_t handle =
            sr_cell_unpack(&cell, self->spec->accumulators, block->states + i * self->spec->cell_words, false);
        self->elements += cell.count[SR_ELEMENTS];
        if ((key_cells && i % key_cells == 0 &&
             !append_key(self, block->keys, i / key_cells, cell.count[SR_ELEMENTS], error)) ||
            !sr_bytes_reserve(pending, pending->size + SR_MOST_CELL_BYTES, error))
            return false;
        uint8_t *first = (uint8_t *)pending->data;
        pending->size =
            (size_t)(sr_encode_cell(first + pending->size, &self->form, &cell, &block->pool, handle) - first);
        if (pending->size >= SR_STATE_BUFFER && !flush(self, error))
            return false;
    }
    return true;
}

static bool end(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    sr_shape *shape = &self->header.shape;
    int axis = self->unknown_axis;
    if (axis < 0)
        return true;
    shape->length[axis] = self->elements / sr_max(1, sr_shape_product(shape, ~(1U << axis)));
    bool spooled = flush(self, error);
    self->unknown_axis = -1;
    bool done = spooled && sr_append_array_header(&self->pending, &self->job, &self->header, error) &&
                flush(self, error) && sr_spool_pour(&self->spool, emit, self, error);
    sr_spool_free(&self->spool);
    return done;
}

static bool finish(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    if (!sr_append_count(&self->pending, SR_STATE_END, error) || !flush(self, error))
        return false;
    uint32_t crc = self->crc;
    const uint8_t checksum[] = {(uint8_t)crc, (uint8_t)(crc >> 8), (uint8_t)(crc >> 16), (uint8_t)(crc >> 24)};
    return sr_file_write(self->file, checksum, sizeof checksum, error) && sr_file_commit(self->file, error);
}

static void close_writer(sr_sink *sink) {
    writer *self = (writer *)sink;
    sr_file_close(self->file);
    sr_bytes_free(&self->pending);
    free(self->names);
    sr_spool_free(&self->spool);
    free(self);
}

sr_sink *sr_state_writer(const sr_state_job *job, const sr_state_names *names, size_t tables, const char *path,
                         sr_error *error) {
    writer *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->sink = (sr_sink){begin, write_block, end, finish, close_writer};
    self->job = job->request;
    self->unknown_axis = -1;
    self->file = sr_file_open(path, error);
    if (self->file &&
        (!sr_file_is_terminal(self->file) ||
         SR_FAIL(error, "--partial: a state is binary and is not written to a terminal; give -o FILE")) &&
        (self->names = sr_new(tables, sizeof *names, error)) && sr_append_job(&self->pending, job, error)) {
        memcpy(self->names, names, tables * sizeof *names);
        return &self->sink;
    }
    close_writer(&self->sink);
    return NULL;
}

/* The size of a group, and a length that only a stream's end tells, are taken from the cells. */
static bool must_count(const sr_catalog *catalog) {
    bool must = false;
    for (const sr_item *item = catalog->items; item < catalog->items + catalog->count; item++)
        must |= item->operand[SR_GROUP] || sr_shape_unknown_axis(&item->array->shape) >= 0;
    return must;
}

/* A line for each condition, with no name of a file or an array, and one for a list of missing values. */
static bool spell_choices(sr_bytes *to, const sr_request *request, const sr_choices *choices, sr_error *error) {
    for (size_t i = 0; i < choices->condition_count; i++) {
        const char *text = choices->conditions[i], *test = strpbrk(text, "=!<>");
        bool is_own = test == text + strspn(text, " ");
        test = test && access(text, F_OK) != 0 ? test : "!=0";
        if (!sr_bytes_append(to, is_own ? "x" : "c", 1, error) || !sr_bytes_append(to, test, strlen(test), error) ||
            !sr_bytes_append(to, "\n", 1, error))
            return false;
    }
    if (request->missing && strchr(request->missing, ',') &&
        !(sr_bytes_append(to, "m", 1, error) && sr_bytes_append(to, request->missing, strlen(request->missing), error)))
        return false;
    return sr_bytes_append(to, "", 1, error);
}

/* They need version 2, which is that of full cells. */
static bool has_tuples(const sr_catalog *catalog) {
    const sr_array *keys = catalog->count ? catalog->items->operand[SR_GROUP] : NULL;
    return keys && keys->labels && *keys->labels->parts;
}

static sr_sink *open_writer(const sr_state_job *job, const sr_catalog *catalog, const char *path, sr_error *error) {
    sr_state_names *names = sr_new(catalog->count, sizeof *names, error);
    if (!names)
        return NULL;
    for (size_t i = 0; i < catalog->count; i++) {
        const sr_array *array = catalog->items[i].array;
        names[i] = (sr_state_names){catalog->items[i].name, (array->parts ? array->parts[0] : array)->name};
    }
    sr_sink *sink = sr_state_writer(job, names, catalog->count, path, error);
    free(names);
    return sink;
}

sr_sink *sr_state_open(sr_request *request, const sr_catalog *catalog, const sr_output *output, sr_error *error) {
    sr_shard_range range = {request->shard, request->shard + 1};
    sr_bytes choices = {0};
    request->chooses = sr_catalog_chooses(request, catalog) || has_tuples(catalog);
    bool spelt = spell_choices(&choices, request, &catalog->choices, error);
    sr_state_job job = {*request, {.at = &range, .count = request->shards > 0}, choices.data};
    job.request.skip_nan |= request->missing != NULL;
    sr_sink *sink = spelt ? open_writer(&job, catalog, output->path, error) : NULL;
    sr_bytes_free(&choices);
    request->total = false;
    if (must_count(catalog))
        sr_request_add(request, sr_op_called("count"));
    return sink;
}
