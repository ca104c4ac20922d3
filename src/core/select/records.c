#include "core/select/records.h"

#include "base/system.h"
#include "base/tuning.h"
#include "core/select/host_steps.h"

typedef struct {
    sr_worker *worker;
    sr_input *input;
    const sr_quantiles *quantiles;
    sr_cells cells;
    sr_form form;

    /* The batch. */
    uint64_t first, elements, longest, piece_cells;
    bool is_matrix; /* its cells are sent as the columns that they are, and the GPU transposes them */
    SR_VECTOR(sr_span) spans;
    sr_words records;
} finder;

/* Takes the small cells from `first` on that fit a chunk, with their spans and records. */
static bool plan_batch(finder *self) {
    uint64_t size = sr_dtype_size(self->form.dtype), bytes = 0;
    uint64_t chunk = sr_worker_chunk(self->worker, (uint64_t)SR_BATCH_A_THREAD * sr_threads());
    uint64_t cell_bytes = sizeof(sr_span) + self->quantiles->record_words * sizeof(uint64_t);
    self->spans.count = self->elements = self->longest = 0;
    uint64_t width = self->cells.neighbours, height = sr_cells_place(&self->cells, self->first).length;
    self->is_matrix = self->worker->backend->is_gpu && width && width * height >= SR_LEAST_MATRIX &&
                      sr_input_is_plain(self->input, &self->form);
    uint64_t end = self->is_matrix ? sr_round_up(self->first + 1, width) : self->cells.count;
    for (uint64_t cell = self->first; cell < end && bytes < chunk; cell++) {
        uint64_t length = sr_cells_place(&self->cells, cell).length;
        sr_span span = {(uint32_t)self->elements, (uint32_t)length};
        if (length > SR_SMALL_CELL)
            break;
        if (!SR_PUSH(&self->spans, span, self->worker->error))
            return false;
        self->elements += length;
        self->longest = sr_max(self->longest, length);
        bytes += length * size + cell_bytes;
    }
    return true;
}

static void pick_cells(void *context, uint64_t piece) {
    const finder *self = context;
    uint64_t size = sr_dtype_size(self->form.dtype);
    for (uint64_t i = piece * self->piece_cells; i < sr_min(self->spans.count, (piece + 1) * self->piece_cells); i++) {
        sr_span *span = &self->spans.at[i];
        sr_cell_place place = sr_cells_place(&self->cells, self->first + i);
        span->length = (uint32_t)sr_cells_pick(&self->cells, &place, &self->form, 0, place.length,
                                               self->worker->picked.data + span->start * size);
    }
}

static void copy_row(void *context, uint64_t row) {
    const finder *self = context;
    uint64_t size = sr_dtype_size(self->form.dtype), bytes = self->spans.count * size;
    uint64_t at = sr_cells_place(&self->cells, self->first).start + row * self->cells.reduced[0].stride;
    memcpy(self->worker->picked.data + row * bytes, self->input->data + at * size, bytes);
}

static const void *send_elements(finder *self) {
    sr_worker *worker = self->worker;
    uint64_t size = sr_dtype_size(self->form.dtype);
    const void *data;
    if (self->elements && self->cells.are_contiguous && sr_input_is_plain(self->input, &self->form)) {
        data = self->input->data + sr_cells_place(&self->cells, self->first).start * size;
    } else {
        if (!sr_bytes_reserve(&worker->picked, self->elements * size, worker->error))
            return NULL;
        self->piece_cells = sr_max(1, SR_PICK_PIECE / (self->elements / self->spans.count + 1));
        if (self->is_matrix)
            sr_parallel(self->longest, copy_row, self);
        else
            sr_parallel(sr_divide_up(self->spans.count, self->piece_cells), pick_cells, self);
        data = worker->picked.data;
    }
    return sr_worker_place(worker, &worker->input, data, self->elements * size);
}

static bool send_batch(finder *self, sr_selecting *job) {
    sr_worker *worker = self->worker;
    double start = sr_seconds();
    if (!(job->x = send_elements(self)) ||
        !(job->spans = sr_worker_place(worker, &worker->table, self->spans.at, SR_BYTES_OF(&self->spans))) ||
        !(job->quantiles =
              sr_worker_place(worker, &worker->quantiles, self->quantiles->at, sizeof self->quantiles->at)))
        return false;
    worker->outcome->profile.phase[SR_READ] += sr_seconds() - start;
    return true;
}

static bool run_steps(finder *self, sr_selecting *job, size_t zeroed) {
    sr_worker *worker = self->worker;
    sr_transposing matrix = {job->x, NULL, job->longest, job->cells, job->radix.size};
    const sr_order_step steps[] = {{"transpose", sr_divide_up(self->elements, SR_PASS_TILE), &matrix, NULL},
                                   {"select_cells", sr_divide_up(job->cells, SR_CELLS_A_TILE), job, sr_select_cells}};
    if (!self->is_matrix)
        return sr_worker_run(worker, &steps[1], 1, zeroed);
    if (!sr_buffer_reserve(worker->backend, &worker->transposed, self->elements * matrix.size, worker->error))
        return false;
    job->x = matrix.to = worker->transposed.at;
    return sr_worker_run(worker, steps, 2, zeroed);
}

static bool select_batch(finder *self) {
    sr_worker *worker = self->worker;
    sr_backend *backend = worker->backend;
    uint64_t affordable = worker->schedule->memory / 4 / sizeof(uint64_t) / (self->longest + 1);
    uint64_t shares = sr_min(sr_min(sr_threads(), affordable), (self->elements + self->spans.count) / SR_PICK_PIECE);
    sr_selecting job = {.radix = sr_radix_of(self->form.dtype, self->form.absolute),
                        .cells = (uint32_t)self->spans.count,
                        .quantile_count = self->quantiles->count,
                        .record_words = self->quantiles->record_words,
                        .shares = (uint32_t)sr_max(1, shares),
                        .longest = (uint32_t)self->longest,
                        .skip_nan = self->quantiles->skip_nan};
    size_t zeroed = backend->is_gpu && self->quantiles->has_distinct ? 2 * sizeof(uint32_t) * self->elements : 0;
    size_t scratch = backend->is_gpu ? zeroed : sizeof(uint64_t) * job.shares * job.longest;
    if (!send_batch(self, &job) || !sr_buffer_reserve(backend, &worker->scratch, scratch, worker->error) ||
        !sr_buffer_reserve(backend, &worker->output, SR_BYTES_OF(&self->records), worker->error))
        return false;
    job.scratch = worker->scratch.at;
    job.records = worker->output.at;
    if (!run_steps(self, &job, zeroed))
        return false;
    if (self->cells.are_contiguous && self->elements)
        sr_held_evict(&self->input->x, sr_cells_place(&self->cells, self->first).start, self->elements);
    return backend->fetch(backend, self->records.at, job.records, SR_BYTES_OF(&self->records), worker->error);
}

static bool find_next(finder *self, sr_spool *records) {
    sr_error *error = self->worker->error;
    if (!plan_batch(self))
        return false;
    uint64_t count = sr_max(1, self->spans.count);
    sr_scan scan = {self->worker,      self->input, 1, &self->cells, sr_cells_place(&self->cells, self->first),
                    .form = self->form};
    self->records.count = count * self->quantiles->record_words;
    if (!SR_RESERVE(&self->records, self->records.count, error) ||
        !(self->spans.count ? select_batch(self) : sr_large_cell(&scan, self->quantiles, self->records.at)))
        return false;
    self->first += count;
    return sr_spool_write(records, self->records.at, SR_BYTES_OF(&self->records), error);
}

bool sr_find_records(sr_worker *worker, sr_input *input, const sr_quantiles *quantiles, sr_spool *records) {
    finder self = {worker, input, quantiles,
                   .form = {sr_step_dtype(input->item->array->dtype), .absolute = worker->request->absolute}};
    bool done = sr_cells_find(&self.cells, input, worker);
    while (done && self.first < self.cells.count)
        done = find_next(&self, records);
    sr_cells_free(&self.cells);
    SR_FREE(&self.spans);
    SR_FREE(&self.records);
    return done;
}
