#include "query/order/scan.h"

#include "base/system.h"
#include "base/tuning.h"

enum { MOST_PIECES = 256 };

/* `count` elements of an input from number `first` on, or as many positions of a cell. */
typedef struct {
    sr_scan *scan;
    sr_input *input;
    uint64_t first, count, pieces, picked[MOST_PIECES];
} chunk;

static uint64_t piece_start(const chunk *self, uint64_t piece) {
    return self->count * piece / self->pieces;
}

static void pick_piece(void *context, uint64_t piece) {
    chunk *self = context;
    const sr_scan *scan = self->scan;
    uint64_t start = piece_start(self, piece), count = piece_start(self, piece + 1) - start;
    void *to = scan->worker->picked.data + start * sr_dtype_size(scan->form.dtype);
    self->picked[piece] = scan->cells
                              ? sr_cells_pick(scan->cells, &scan->place, &scan->form, self->first + start, count, to)
                              : sr_input_pick(self->input, &scan->form, self->first + start, 1, count, to);
}

static const void *pick(chunk *self, uint64_t *count) {
    sr_worker *worker = self->scan->worker;
    uint64_t size = sr_dtype_size(self->scan->form.dtype);
    if (!sr_bytes_reserve(&worker->picked, self->count * size, worker->error))
        return NULL;
    self->pieces = sr_min(MOST_PIECES, sr_divide_up(self->count, SR_PICK_PIECE));
    sr_parallel(self->pieces, pick_piece, self);
    *count = 0;
    for (uint64_t piece = 0; piece < self->pieces; *count += self->picked[piece++])
        if (*count < piece_start(self, piece))
            memmove(worker->picked.data + *count * size, worker->picked.data + piece_start(self, piece) * size,
                    self->picked[piece] * size);
    return worker->picked.data;
}

static bool is_in_place(const sr_scan *self, const sr_input *input) {
    return sr_input_is_plain(input, &self->form) && (!self->cells || self->cells->are_contiguous);
}

static bool send_chunk(chunk *self, sr_chunk_taker *take, void *context) {
    sr_scan *scan = self->scan;
    sr_worker *worker = scan->worker;
    uint64_t size = sr_dtype_size(scan->form.dtype), count = self->count;
    double start = sr_seconds();
    const void *data = is_in_place(scan, self->input)
                           ? self->input->data + (scan->place.start + self->first - self->input->first) * size
                           : pick(self, &count);
    if (!data || !(scan->chunk = sr_worker_place(worker, &worker->input, data, count * size)))
        return false;
    scan->chunk_count = count;
    worker->outcome->profile.phase[SR_READ] += sr_seconds() - start;
    return take(context, scan->chunk, count);
}

static uint64_t chunk_elements(const sr_scan *self, bool in_place) {
    return sr_worker_chunk(self->worker, in_place ? SR_MAPPED_SCAN : SR_COPIED_SCAN) / sr_dtype_size(self->form.dtype);
}

static bool scan_held(sr_scan *self, sr_input *input, sr_chunk_taker *take, void *context) {
    uint64_t length = self->cells ? self->place.length : sr_shape_elements(&input->x.shape);
    uint64_t most = chunk_elements(self, is_in_place(self, input));
    for (chunk next = {self, .input = input}; next.first < length; next.first += next.count) {
        next.count = sr_min(most, length - next.first);
        if (!send_chunk(&next, take, context))
            return false;
        if (length > most && (!self->cells || self->cells->are_contiguous))
            sr_held_evict(&input->x, self->place.start + next.first, next.count);
    }
    self->is_resident = self->cells && length && length <= most;
    return true;
}

/* The next elements are mapped if they all lie in a file. */
static bool read_chunk(sr_worker *worker, sr_input *input, uint64_t *count, bool *is_mapped) {
    *is_mapped = (input->data = sr_reader_map(input->x.reader, *count)) != NULL;
    if (*is_mapped)
        return true;
    double start = sr_seconds();
    bool done = sr_bytes_reserve(&worker->read, *count * sr_dtype_size(input->item->array->dtype), worker->error) &&
                sr_reader_read(input->x.reader, worker->read.data, *count, count, worker->error);
    input->data = worker->read.data;
    worker->outcome->profile.phase[SR_READ] += sr_seconds() - start;
    return done;
}

static bool scan_stream(sr_scan *self, sr_input *input, sr_chunk_taker *take, void *context) {
    sr_worker *worker = self->worker;
    const sr_selection rows = input->x.reader->selection;
    const sr_shape *shape = &input->x.shape;
    uint64_t end = rows.some_rows ? rows.end_row * sr_shape_product(shape, ~1U) : sr_shape_elements(shape);
    uint64_t most = chunk_elements(self, is_in_place(self, input) && sr_reader_can_map(input->x.reader));
    for (chunk next = {self, input, .count = most}; next.count == most; input->first += next.count) {
        bool is_mapped;
        next.first = input->first;
        next.count = sr_min(most, end - next.first);
        if (!read_chunk(worker, input, &next.count, &is_mapped) || (next.count && !send_chunk(&next, take, context)))
            return false;
        if (is_mapped)
            sr_held_evict(&(sr_held){input->item->array, .data = input->data}, 0, next.count);
        worker->outcome->profile.input_bytes += next.count * sr_dtype_size(input->item->array->dtype);
        if (worker->schedule->on_progress)
            worker->schedule->on_progress(worker->schedule->context, worker->outcome->profile.input_bytes);
    }
    return sr_reader_finish(input->x.reader, worker->error);
}

bool sr_scan_chunks(sr_scan *self, sr_chunk_taker *take, void *context) {
    if (self->is_resident)
        return take(context, self->chunk, self->chunk_count);
    if (self->cells)
        return scan_held(self, self->inputs, take, context);
    for (sr_input *input = self->inputs; input < self->inputs + self->input_count; input++) {
        if (!sr_input_open(input, self->worker) ||
            !(input->streams ? scan_stream : scan_held)(self, input, take, context))
            return false;
        sr_input_rest(input);
    }
    return true;
}

typedef struct {
    sr_worker *worker;
    sr_pass_kind kind;
    sr_pass pass;
    uint64_t seen;
} passing;

static bool add_chunk(void *context, const void *on_device, uint64_t count) {
    passing *self = context;
    self->seen += count;
    return sr_pass_add(self->worker, self->kind, &self->pass, on_device, count);
}

bool sr_scan_pass(sr_scan *self, sr_pass_kind kind, sr_pass pass, uint64_t *seen) {
    passing run = {self->worker, kind, pass, 0};
    if (!pass.radix.size)
        run.pass.radix = sr_scan_radix(self);
    bool done = sr_pass_start(self->worker, &run.pass, sr_scan_length(self)) && sr_scan_chunks(self, add_chunk, &run) &&
                sr_pass_end(self->worker, kind, &run.pass);
    if (seen)
        *seen += run.seen;
    return done;
}

sr_dtype sr_scan_result_dtype(const sr_scan *self) {
    sr_dtypes all = {0};
    for (size_t i = 0; i < self->input_count; i++)
        all = sr_total_dtypes(all, (sr_dtypes){.x = self->inputs[i].item->array->dtype});
    return all.x;
}

sr_scan sr_scan_of(sr_worker *worker, sr_input *inputs, size_t count) {
    sr_scan scan = {worker, inputs, count, .form.absolute = worker->request->absolute};
    sr_dtype first = inputs->item->array->dtype, common = sr_scan_result_dtype(&scan);
    bool are_alike = true, has_u64 = false, fit_f32 = true;
    for (size_t i = 0; i < count; i++) {
        sr_dtype dtype = inputs[i].item->array->dtype;
        are_alike &= dtype == first;
        has_u64 |= dtype == SR_U64;
        fit_f32 &= dtype == SR_F32 || sr_dtype_size(dtype) <= 2;
    }
    scan.form.dtype = are_alike                     ? sr_step_dtype(first)
                      : fit_f32                     ? SR_F32
                      : has_u64 && common == SR_I64 ? SR_F64
                                                    : common;
    return scan;
}

uint64_t sr_scan_length(const sr_scan *self) {
    uint64_t length = 0;
    for (const sr_input *input = self->inputs; !self->cells && input < self->inputs + self->input_count; input++)
        length += sr_min(SR_UNKNOWN - length,
                         sr_shape_elements(input->x.is_spooled ? &input->x.shape : &input->item->array->shape));
    return self->cells ? self->place.length : length;
}

sr_radix sr_scan_radix(const sr_scan *self) {
    return sr_radix_of(self->form.dtype, self->form.absolute && !self->form.refines);
}

sr_scan sr_scan_part(const sr_scan *self, size_t index) {
    sr_scan part = *self;
    part.inputs += index;
    part.input_count = 1;
    part.form.dtype = sr_step_dtype(part.inputs->item->array->dtype);
    return part;
}
