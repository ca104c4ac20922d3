/* Turns each item into a job: its axes, its spec, the order in which it is read, and where its cells go. */
#include "query/scan/engine.h"

#include "core/state/cell_table.h"
#include "query/output/transpose.h"
#include "query/scan/job.h"
#include "query/scan/specs.h"

/* A sink that merges every cell into one. */
typedef struct {
    sr_sink sink;
    sr_cell_table cell_table;
    sr_spec spec;
} totaller;

typedef struct {
    const sr_request *request;
    sr_pipeline pipeline;
    sr_sink *sink;
    sr_error *error;
    sr_specs specs;
    sr_filter_feed filters;
    sr_transposer transposer;
    totaller total;
    uint64_t total_elements;
    sr_buffer vector;
    const sr_array *vector_array;
} engine;

static bool total_begin(sr_sink *sink, const sr_table *table, sr_error *error) {
    (void)sink, (void)table, (void)error;
    return true;
}

static bool total_write(sr_sink *sink, const sr_block *block, sr_error *error) {
    return sr_cell_table_merge(&((totaller *)sink)->cell_table, 0, block->states, &block->pool, error);
}

static bool total_end(sr_sink *sink, sr_error *error) {
    (void)sink, (void)error;
    return true;
}

static bool start_total(engine *self, const sr_item *first, const sr_item *end) {
    sr_dtypes dtypes = {0};
    for (const sr_item *item = first; item < end; item++)
        dtypes = sr_total_dtypes(dtypes, sr_item_dtypes(item));
    self->total.spec = sr_spec_of(self->request, dtypes);
    self->total_elements = 0;
    sr_cell_table_free(&self->total.cell_table);
    return sr_cell_table_grow(&self->total.cell_table, 1, self->error);
}

static bool write_total(engine *self, const char *name) {
    sr_table table = {.name = name ? name : "total", .origin = {.shape = {1, {self->total_elements}}, .reduced = 1}};
    sr_table_set_ops(&table, self->request, &self->total.spec);
    return self->sink->begin(self->sink, &table, self->error) &&
           sr_write_cells(self->sink, &self->total.cell_table, 0, 1, self->error) &&
           self->sink->end(self->sink, self->error);
}

static bool choose_spec(engine *self, sr_job *job) {
    if (!(job->spec = sr_specs_for(&self->specs, job->item, self->error)))
        return false;
    sr_table_set_ops(&job->table, self->request, job->spec);
    return true;
}

static bool cuts_rows(const sr_job *job) {
    const sr_item *item = job->item;
    return job->request->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
}

static bool choose_axes(sr_job *job) {
    const sr_array *array = job->item->array;
    bool by_rows = cuts_rows(job);
    if (by_rows && sr_shape_unknown_axis(&array->shape) > 0 && !sr_array_find_length(job->item->array, job->error))
        return false; /* a row's length must be known */
    if (array->shape.rank == 0 && (by_rows || job->request->shards))
        return SR_FAIL(job->error, "%s: a single value has no rows to cut", array->title);
    job->reduced = job->item->reduced;
    return true;
}

static bool choose_pairing(sr_job *job) {
    const sr_array *x = job->item->array, *indices = job->item->operand[SR_GATHER];
    sr_array *y = job->item->operand[SR_WITH];
    sr_shape reduced = sr_shape_pick(&x->shape, job->reduced);
    if (!y)
        return true;
    job->pairing = indices ? SR_PAIR_GATHER : sr_shapes_match(&x->shape, &y->shape) ? SR_PAIR_SAME : SR_PAIR_VECTOR;
    if (indices && indices->parts && y->parts)
        return SR_FAIL(job->error,
                       "%s: --concat cannot join indices that each point into a vector of their own; give one vector "
                       "as --with FILE, or leave out --concat",
                       indices->title);
    if (job->pairing != SR_PAIR_SAME && !sr_array_find_length(y, job->error))
        return false;
    if (indices && !sr_shapes_match(&x->shape, &indices->shape))
        return SR_FAIL(job->error, "%s: --gather has shape %s, but %s has %s", indices->title,
                       sr_shape_spell(&indices->shape).text, x->title, sr_shape_spell(&x->shape).text);
    if (indices && (y->shape.rank != 1 || y->shape.length[0] > UINT32_MAX))
        return SR_FAIL(job->error, "%s: with --gather, --with must have one axis of under 2^32 elements", y->title);
    if (job->pairing == SR_PAIR_VECTOR && !sr_shapes_match(&reduced, &y->shape))
        return SR_FAIL(job->error, "%s: --with has shape %s, but must have that of %s (%s) or of its reduced axes (%s)",
                       y->title, sr_shape_spell(&y->shape).text, x->title, sr_shape_spell(&x->shape).text,
                       sr_shape_spell(&reduced).text);
    return true;
}

/* A Fortran array is reduced as it is stored unless positions or rows must come in C order. */
static bool can_read_as_stored(const sr_job *job) {
    const sr_array *x = job->item->array, *y = job->item->operand[SR_WITH];
    bool ordered = job->pairing == SR_PAIR_VECTOR, broadcast = job->item->weights;
    for (size_t i = 0; i < job->item->condition_count; i++)
        broadcast |= job->item->conditions[i].array != NULL;
    for (uint32_t k = 0; k < job->spec->ops; k++)
        ordered |= job->spec->finish[k].kind == SR_OF_INDEX;
    return sr_array_is_transposed(x) && !broadcast && !cuts_rows(job) && !job->request->shards &&
           job->pairing != SR_PAIR_GATHER && (job->pairing != SR_PAIR_SAME || sr_array_is_transposed(y)) &&
           !(ordered && sr_shape_long_axes(&x->shape, job->reduced) > 1) &&
           !(job->spec->partial && sr_shape_long_axes(&x->shape, ~job->reduced) > 1);
}

static bool choose_rows(sr_job *job) {
    sr_array *array = job->item->array;
    const sr_request *request = job->request;
    if (!request->shards)
        return true;
    if (sr_array_reads_twice(array) && !sr_array_find_length(array, job->error))
        return false;
    uint64_t rows = array->shape.length[0];
    if (sr_shape_unknown_axis(&array->shape) >= 0)
        return SR_FAIL(job->error, "%s: --shard needs the row count; give the whole --shape", array->title);
    job->selection.some_rows = true;
    job->selection.first_row = sr_shard_start(rows, request->shard, request->shards);
    job->selection.end_row = sr_shard_start(rows, request->shard + 1, request->shards);
    job->first_element = job->selection.first_row * sr_shape_product(&array->shape, ~1U);
    if (job->reduced & 1)
        job->first_position = job->selection.first_row * sr_shape_product(&array->shape, job->reduced & ~1U);
    return true;
}

static bool load_vector(engine *self, sr_array *y) {
    if (self->vector_array == y)
        return true;
    sr_reader *reader = sr_pipeline_drain(&self->pipeline) ? sr_reader_open(y, (sr_selection){0}, self->error) : NULL;
    bool loaded =
        reader && sr_pipeline_load(&self->pipeline, &self->vector, reader, y) && sr_reader_finish(reader, self->error);
    sr_reader_close(reader);
    self->vector_array = y;
    return loaded;
}

static bool open_operand(engine *self, sr_job *job, sr_operand k) {
    sr_array *operand = job->item->operand[k];
    const sr_array *x = job->item->array;
    if (k == SR_WITH && job->pairing != SR_PAIR_SAME)
        return load_vector(self, operand) && (job->vector = self->vector.at);
    if (k != SR_WITH && k != SR_KEYS && (!sr_is_integer(operand->dtype) || (operand->labels && k != SR_GROUP)))
        return SR_FAIL(job->error, "%s: %s must be integers%s, not %s", operand->title,
                       k == SR_GATHER    ? "indices"
                       : k == SR_OFFSETS ? "offsets"
                                         : "the keys of --group",
                       k == SR_GROUP ? " or text" : "", operand->labels ? "text" : sr_dtype_name(operand->dtype));
    if (k >= SR_OFFSETS && (operand->shape.rank == 0 || sr_shape_product(&operand->shape, ~1U) != 1))
        return SR_FAIL(job->error, "%s: %s must have one axis, not shape %s", operand->title,
                       k == SR_OFFSETS ? "offsets" : "keys", sr_shape_spell(&operand->shape).text);
    if (job->selection.some_rows && !sr_array_find_length(operand, job->error))
        return false;
    uint64_t rows = x->shape.length[0], own = operand->shape.length[0];
    if (k != SR_OFFSETS && x->shape.rank && rows != own && rows != SR_UNKNOWN && own != SR_UNKNOWN)
        return SR_FAIL(job->error, "%s: there are %llu %s, but %s has %llu rows", operand->title,
                       (unsigned long long)own, k >= SR_KEYS ? "keys" : "rows", x->title, (unsigned long long)rows);
    return (job->operand[k] = sr_reader_open(operand, job->selection, job->error)) != NULL;
}

/* `plan` reads no elements if their number is known. */
static bool open_readers(engine *self, sr_job *job) {
    sr_array *array = job->item->array, *offsets = job->item->operand[SR_OFFSETS];
    if (offsets && offsets->parts && /* each part's offsets are checked against its own rows */
        !(sr_array_find_length(array, job->error) && sr_array_find_length(offsets, job->error)))
        return false;
    if (sr_needs_full_cell(job->spec) && !sr_filter_feed_open(job->filters, job->item, job->selection))
        return false;
    bool reads = !self->pipeline.schedule->on_plan || sr_shape_unknown_axis(&array->shape) >= 0;
    if (reads && !sr_array_has_input(array))
        return sr_array_find_length(array, job->error);
    sr_selection of_values = job->selection;
    of_values.any_true = job->request->op_count && !job->spec->bitwise;
    if (reads && !(job->x = sr_reader_open(array, of_values, job->error)))
        return false;
    job->table.origin.shape = job->shape = array->shape;
    job->table.origin.reduced = job->reduced;
    job->table.origin.array = array;
    if (job->selection.some_rows)
        job->shape.length[0] = job->selection.end_row - job->selection.first_row;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++)
        if (job->item->operand[k] && !open_operand(self, job, k))
            return false;
    return true;
}

static bool finish_readers(sr_job *job) {
    static const char *const units[SR_OPERANDS] = {"elements", "indices", "offsets", "keys", "keys"};
    if (job->x && !sr_reader_finish(job->x, job->error))
        return false;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++) {
        uint64_t extra, got = 0;
        if (job->operand[k] &&
            (!sr_reader_read(job->operand[k], &extra, 1, &got, job->error) ||
             (got ? !sr_job_mismatch(job, k, units[k], false) : !sr_reader_finish(job->operand[k], job->error))))
            return false;
    }
    int unknown = sr_shape_unknown_axis(&job->shape);
    if (job->pairing == SR_PAIR_VECTOR && unknown >= 0 && job->reduced >> unknown & 1 &&
        job->elements_read / sr_shape_product(&job->shape, ~job->reduced) <
            sr_shape_elements(&job->item->operand[SR_WITH]->shape))
        return sr_job_mismatch(job, SR_WITH, "elements", false);
    return sr_filter_feed_finish(job->filters) && sr_pipeline_release_maps(job->pipeline);
}

static bool run_job(engine *self, sr_job *job) {
    if (!choose_spec(self, job) || !choose_axes(job) || !choose_pairing(job) || !choose_rows(job))
        return false;
    job->selection.as_stored = can_read_as_stored(job);
    if (self->request->total)
        job->sink = &self->total.sink;
    else if (job->selection.as_stored && sr_shape_long_axes(&job->item->array->shape, ~job->reduced) > 1)
        job->sink = &self->transposer.sink;
    bool (*reduce)(sr_job *) = self->request->op_count == 0   ? sr_encode_streaks
                               : job->item->operand[SR_GROUP] ? sr_reduce_groups
                               : job->item->operand[SR_KEYS]  ? sr_reduce_streaks
                               : cuts_rows(job)               ? sr_reduce_segments
                                                              : sr_reduce_axes;
    return open_readers(self, job) && reduce(job) && finish_readers(job);
}

/* After a failure, a launch may still be reading what a reader mapped. */
static bool reduce_item(engine *self, const sr_item *item) {
    sr_job job = {.pipeline = &self->pipeline,
                  .request = self->request,
                  .item = item,
                  .filters = &self->filters,
                  .sink = self->sink,
                  .error = self->error,
                  .first_index = self->request->total ? self->total_elements : 0,
                  .table = {.name = item->name}};
    bool done = run_job(self, &job);
    if (!done)
        sr_pipeline_halt(&self->pipeline);
    self->total_elements += job.selection.some_rows ? sr_shape_elements(&item->array->shape) : job.elements_read;
    sr_reader_close(job.x);
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++)
        sr_reader_close(job.operand[k]);
    sr_filter_feed_close(&self->filters);
    SR_FREE(&job.indices);
    return done;
}

static bool reduce_items(engine *self, const sr_item *first, const sr_item *end) {
    for (const sr_item *item = first; item < end; item++)
        if (!reduce_item(self, item))
            return false;
    return sr_pipeline_drain(&self->pipeline);
}

static bool reduce_totals(engine *self, const sr_item *first, const sr_item *last) {
    do {
        const char *name = first < last ? first->total : NULL;
        const sr_item *end = first;
        while (end < last && end->total == name)
            end++;
        if (!start_total(self, first, end) || !reduce_items(self, first, end) ||
            (!self->pipeline.schedule->on_plan && !write_total(self, name)))
            return false;
        first = end;
    } while (first < last);
    return true;
}

static bool reduce_all(engine *self, const sr_catalog *catalog) {
    const sr_schedule *schedule = self->pipeline.schedule;
    size_t repeats = sr_max(1, schedule->on_plan ? 1 : schedule->repeat);
    double *seconds = SR_EXTEND(&self->pipeline.outcome->profile.reduce_seconds, repeats, self->error);
    if (!seconds)
        return false;
    memset(seconds, 0, repeats * sizeof *seconds);
    return (self->request->total ? reduce_totals : reduce_items)(self, catalog->items, catalog->items + catalog->count);
}

bool sr_reduce(const sr_request *request, const sr_catalog *catalog, const sr_schedule *schedule, sr_backend *backend,
               sr_sink *sink, sr_outcome *outcome, sr_error *error) {
    sr_request own = *request;
    own.is_filtered |= request->total && sr_catalog_is_filtered(request, catalog); /* a total's cells must be alike */
    own.counts_elements |= own.is_filtered;
    engine self = {.request = &own, .sink = sink, .error = error};
    self.total.sink = (sr_sink){.begin = total_begin, .write = total_write, .end = total_end};
    self.total.cell_table.spec = &self.total.spec;
    self.filters = (sr_filter_feed){.pipeline = &self.pipeline, .lists = {.text = request->missing}};
    self.specs = (sr_specs){.request = &own, .lists = &self.filters.lists};
    sr_pipeline_start(&self.pipeline, backend, schedule, outcome, error);
    self.pipeline.executor.check_finite = request->check_finite;
    sr_transposer_start(&self.transposer, sink);

    bool done = sr_request_check(request, error) && reduce_all(&self, catalog);

    outcome->profile.phase[SR_COPY] = backend->copy_seconds;
    sr_pipeline_halt(&self.pipeline);
    sr_buffer_free(backend, &self.vector);
    sr_filter_feed_free(&self.filters);
    sr_pipeline_free(&self.pipeline);
    sr_transposer_free(&self.transposer);
    sr_cell_table_free(&self.total.cell_table);
    sr_specs_free(&self.specs);
    return done;
}
