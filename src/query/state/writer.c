#include "query/state/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/tuning.h"
#include "core/state/cells.h"
#include "data/array/join_axis.h"
#include "data/codec/codec.h"
#include "data/io/spool.h"
#include "query/filters.h"
#include "query/output/file.h"
#include "query/state/grid.h"

typedef struct {
    sr_sink sink;
    sr_file *file;
    uint32_t crc;
    sr_emitter pending; /* not yet in the file or the spool */
    sr_state_job job;   /* without its ranges and choices */
    sr_state_entry *entries;
    size_t arrays; /* that have begun */
    sr_grid_writer grids;

    /* The current table. While a length is unknown its header cannot be written, and its cells wait in the spool. */
    sr_array_header header;
    sr_cell_form form;
    const sr_spec *spec;
    const sr_array *array;
    const sr_string_table *labels;
    int unknown_axis;
    uint64_t elements, group_size;
    sr_spool spool;
} writer;

static bool emit(void *context, const void *data, size_t size, sr_error *error) {
    writer *self = context;
    if (size == 0)
        return true;
    self->crc = sr_crc32(self->crc, data, size);
    return sr_file_write(self->file, data, size, error);
}

static bool flush(writer *self) {
    sr_emitter *out = &self->pending;
    size_t size = out->bytes.size;
    out->bytes.size = 0;
    out->failed =
        out->failed || !(self->unknown_axis >= 0 ? sr_spool_write(&self->spool, out->bytes.data, size, out->error)
                                                 : emit(self, out->bytes.data, size, out->error));
    return !out->failed;
}

bool sr_state_drain(sr_sink *state) {
    writer *self = (writer *)state;
    return self->pending.bytes.size < SR_STATE_BUFFER ? !self->pending.failed : flush(self);
}

static writer *writer_of(sr_sink *sink, sr_error *error) {
    writer *self = (writer *)sink;
    self->pending.error = error;
    return self;
}

static void take_entry(writer *self, sr_array_header *header) {
    const sr_state_entry *entry = &self->entries[self->arrays++];
    header->names = entry->names;
    header->join_axis = entry->join_axis;
}

static void emit_grid(sr_emitter *out, uint64_t tag, void *context) {
    writer *self = context;
    sr_emit_grid(out, &self->grids, self->array, self->header.reduced, tag);
}

/* Any coordinates that the state does not have yet come first. */
static void emit_header(writer *self) {
    bool has_grid = self->array && sr_has_grid(self->array);
    if (has_grid)
        sr_emit_coordinates(&self->pending, &self->grids, self->array, self->header.reduced, SR_COORDINATE_FIELD);
    sr_emit_array_header(&self->pending, &self->header, has_grid ? emit_grid : NULL, self);
}

sr_emitter *sr_state_begin_tally(sr_sink *state, sr_array_header header, const sr_array *array, sr_error *error) {
    writer *self = writer_of(state, error);
    self->header = header;
    self->array = array;
    take_entry(self, &self->header);
    emit_header(self);
    return &self->pending;
}

static bool begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    writer *self = writer_of(sink, error);
    const sr_origin *origin = &table->origin;
    int unknown_axis = sr_shape_unknown_axis(&origin->shape);
    self->spec = origin->spec;
    self->array = origin->array;
    self->labels = table->labels;
    self->header = (sr_array_header){.dtype = origin->spec->dtype,
                                     .y_dtype = origin->spec->y_dtype,
                                     .weight_dtype = origin->spec->weight_dtype,
                                     .scales = origin->spec->scales,
                                     .missing = origin->spec->missing,
                                     .shape = origin->shape,
                                     .reduced = origin->reduced,
                                     .key_dtype = table->key_dtype,
                                     .keys = sr_shape_elements(&table->shape) ? table->shape.length[0] : 0,
                                     .cut_axis = origin->array ? origin->array->cut_axis : 0};
    take_entry(self, &self->header);
    sr_set_text_keys(&self->header, table->labels);
    self->form = sr_cell_form_of(&self->job, &self->header);
    self->elements = 0;
    if (unknown_axis < 0)
        emit_header(self);
    bool done = unknown_axis < 0 ? sr_state_drain(sink) : flush(self);
    self->unknown_axis = unknown_axis;
    return done;
}

static void emit_key(writer *self, const void *keys, uint64_t at, uint64_t elements) {
    sr_dtype dtype = self->header.key_dtype;
    sr_i128 key = sr_number_to_integer(sr_load(dtype, keys, at));
    if (self->labels) {
        size_t length;
        const char *text = sr_string_at(self->labels, (uint64_t)key, &length);
        sr_emit_text(&self->pending, text, length);
    } else if (sr_is_unsigned(dtype)) {
        sr_emit_count(&self->pending, (uint64_t)key);
    } else {
        sr_emit_signed(&self->pending, (int64_t)key);
    }
    sr_emit_count(&self->pending, elements);
}

/* A group's cells have one size, unless inputs with other keys were merged side by side. */
static bool enter_group(writer *self, const sr_block *block, uint64_t cell, uint64_t key_cells, uint64_t elements) {
    if (cell % key_cells == 0) {
        emit_key(self, block->keys, cell / key_cells, elements);
        self->group_size = elements;
    }
    return elements == self->group_size ||
           SR_FAIL(self->pending.error, "%s: the states' keys differ along a kept axis; merge them without --partial",
                   self->header.names.label);
}

static bool write_block(sr_sink *sink, const sr_block *block, sr_error *error) {
    writer *self = writer_of(sink, error);
    sr_bytes *pending = &self->pending.bytes;
    uint64_t key_cells = self->header.key_dtype ? sr_shape_product(&self->header.shape, ~self->header.reduced) : 0;
    for (uint64_t i = 0; i < block->cells; i++) {
        sr_cell cell;
        sr_cell_start(&cell, SR_ACC_ALL);
        uint32_t handle =
            sr_cell_unpack(&cell, self->spec->accumulators, block->states + i * self->spec->cell_words, false);
        self->elements += cell.count[SR_ELEMENTS];
        if (key_cells && !enter_group(self, block, i, key_cells, cell.count[SR_ELEMENTS]))
            return false;
        if (!sr_bytes_reserve(pending, pending->size + SR_MOST_CELL_BYTES, error))
            return false;
        uint8_t *first = (uint8_t *)pending->data;
        pending->size =
            (size_t)(sr_encode_cell(first + pending->size, &self->form, &cell, &block->pool, handle) - first);
        if (pending->size >= SR_STATE_BUFFER && !flush(self))
            return false;
    }
    return !self->pending.failed;
}

static bool end(sr_sink *sink, sr_error *error) {
    writer *self = writer_of(sink, error);
    sr_shape *shape = &self->header.shape;
    int axis = self->unknown_axis;
    if (axis < 0)
        return true;
    shape->length[axis] = self->elements / sr_max(1, sr_shape_product(shape, ~(1U << axis)));
    flush(self);
    self->unknown_axis = -1;
    emit_header(self);
    bool done = flush(self) && sr_spool_pour(&self->spool, emit, self, error);
    sr_spool_free(&self->spool);
    return done;
}

static bool finish(sr_sink *sink, sr_error *error) {
    writer *self = writer_of(sink, error);
    sr_emit_count(&self->pending, SR_STATE_END);
    flush(self);
    sr_emit_word(&self->pending, self->crc);
    return flush(self) && sr_file_commit(self->file, error);
}

static void close_writer(sr_sink *sink) {
    writer *self = (writer *)sink;
    sr_file_close(self->file);
    sr_bytes_free(&self->pending.bytes);
    free(self->entries);
    sr_grid_writer_free(&self->grids);
    sr_spool_free(&self->spool);
    free(self);
}

sr_sink *sr_state_writer(const sr_state_job *job, sr_state_entry *entries, const char *path, sr_error *error) {
    writer *self = entries ? sr_new(1, sizeof *self, error) : NULL;
    if (!self) {
        free(entries);
        return NULL;
    }
    self->sink = (sr_sink){begin, write_block, end, finish, close_writer};
    self->job = (sr_state_job){.request = job->request, .version = SR_STATE_VERSION};
    self->entries = entries;
    self->unknown_axis = -1;
    self->pending.error = error;
    sr_emit_job(&self->pending, job);
    if (!self->pending.failed && (self->file = sr_file_open(path, error)) &&
        (!sr_file_is_terminal(self->file) ||
         SR_FAIL(error, "--partial: a state is binary and is not written to a terminal; give -o FILE")))
        return &self->sink;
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

/* A line for each condition, with no name of a file or an array, one for the unit of durations, one for the
 * units of each time that counts as its numbers, and one for a list of missing values. The header of an array with
 * cells holds a single such value instead. */
static void spell_choices(sr_emitter *out, const sr_state_job *job, const sr_catalog *catalog) {
    const char *missing = job->request.missing;
    for (size_t i = 0; i < catalog->choices.condition_count; i++) {
        const char *text = catalog->choices.conditions[i], *test = strpbrk(text, "=!<>");
        bool is_own = test == text + strspn(text, " ");
        test = test && access(text, F_OK) != 0 ? test : "!=0";
        sr_emit_bytes(out, catalog->items->conditions[i].is_absolute ? "a" : is_own ? "x" : "c", 1);
        sr_emit_bytes(out, test, strlen(test));
        sr_emit_bytes(out, "\n", 1);
    }
    if (catalog->duration_unit) {
        char line[sizeof "d0123456789abcdef0123456789abcdef\n"];
        int length = snprintf(line, sizeof line, "d%016" PRIx64 "%016" PRIx64 "\n",
                              (uint64_t)(catalog->duration_unit >> 64), (uint64_t)catalog->duration_unit);
        sr_emit_bytes(out, line, (size_t)length);
    }
    for (size_t i = 0; i < catalog->time_units.count; i++) {
        sr_emit_bytes(out, "t", 1);
        sr_emit_bytes(out, catalog->time_units.at[i], strlen(catalog->time_units.at[i]));
        sr_emit_bytes(out, "\n", 1);
    }
    if (missing && (job->kind != SR_STATE_OF_OPS || strchr(missing, ','))) {
        sr_emit_bytes(out, "m", 1);
        sr_emit_bytes(out, missing, strlen(missing));
    }
    sr_emit_bytes(out, "", 1);
}

/* Keys may have moved the input's first axis, along which it is joined for want of a better one. */
static int join_axis_of(const sr_state_job *job, const sr_array *array) {
    int axis = sr_join_axis(array);
    bool grows = axis != 0 || sr_time_axes(array) || (array->axes && array->shape.rank && array->axes->is_unlimited);
    return grows && !job->stacks && !job->no_align ? axis : sr_first_input_axis(array->cut_axis);
}

static sr_state_entry *entries_of(const sr_state_job *job, const sr_catalog *catalog, sr_error *error) {
    static char total[] = "total";
    sr_state_entry *entries = sr_new(catalog->count, sizeof *entries, error);
    for (size_t i = 0; entries && i < catalog->count; i++) {
        const sr_array *array = catalog->items[i].array;
        entries[i].names = (sr_state_names){catalog->items[i].name, (array->parts ? array->parts[0] : array)->name};
        entries[i].join_axis = join_axis_of(job, array);
    }
    if (entries && job->kind != SR_STATE_OF_OPS && job->request.total)
        entries[0] = (sr_state_entry){.names.label = total};
    return entries;
}

sr_sink *sr_state_open_as(sr_state_kind kind, const sr_request *request, const sr_catalog *catalog, const char *path,
                          sr_error *error) {
    sr_shard_range range = {request->shard, request->shard + 1};
    sr_state_job job = {kind, *request, .ranges = {.at = &range, .count = request->shards > 0},
                        .stacks = catalog->choices.stack, .no_align = catalog->choices.no_align};
    sr_emitter choices = {.error = error};
    spell_choices(&choices, &job, catalog);
    job.choices = choices.bytes.data;
    job.request.skip_nan |= request->missing != NULL;
    sr_sink *sink = choices.failed ? NULL : sr_state_writer(&job, entries_of(&job, catalog, error), path, error);
    sr_bytes_free(&choices.bytes);
    return sink;
}

sr_sink *sr_state_open(sr_request *request, const sr_catalog *catalog, const sr_output *output, sr_error *error) {
    request->is_filtered = sr_catalog_is_filtered(request, catalog);
    sr_sink *sink = sr_state_open_as(SR_STATE_OF_OPS, request, catalog, output->path, error);
    request->total = false;
    request->counts_elements = sr_marks_empty_cells(request);
    if (must_count(catalog))
        sr_request_add(request, sr_op_called("count"));
    return sink;
}
