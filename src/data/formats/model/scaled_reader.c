#include "data/formats/model/scaled_reader.h"

#include "base/tuning.h"
#include "core/device/input_queue.h"
#include "data/array/device_jobs.h"
#include "data/array/reader.h"
#include "data/formats/model/scaled.h"

/* Elements `first` to `end` - 1 of a tensor, which is read in order. */
typedef struct {
    sr_reader *reader;
    uint64_t first, end;
    sr_bytes bytes;
    sr_device_room uploaded;
} window;

typedef struct {
    sr_reader reader;
    uint64_t next, end;
    window codes, scales;
    bool is_pinned;    /* the bytes of `codes` are, and so cannot grow */
    double level[256]; /* of each code */
    sr_scaled_job job;
} scaled_reader;

static bool open_window(window *self, sr_array *array, uint64_t first_row, uint64_t end_row, sr_error *error) {
    sr_selection selection = {.first_row = first_row, .end_row = end_row};
    selection.some_rows = array->shape.rank && end_row - first_row < array->shape.length[0];
    self->first = self->end = selection.some_rows ? first_row * sr_shape_product(&array->shape, ~1U) : 0;
    return (self->reader = sr_reader_open(array, selection, error)) != NULL;
}

/* Makes it hold the elements from `first` to `end` - 1. Neither may go back. */
static bool slide(window *self, uint64_t first, uint64_t end, sr_error *error) {
    uint64_t size = sr_dtype_size(self->reader->array->dtype), dropped = sr_min(first, self->end) - self->first, got;
    if (dropped)
        memmove(self->bytes.data, self->bytes.data + dropped * size, (self->end - self->first - dropped) * size);
    self->first += dropped;
    if (end <= self->end)
        return true;
    if (!sr_bytes_reserve(&self->bytes, (end - self->first) * size, error) ||
        !sr_reader_read(self->reader, self->bytes.data + (self->end - self->first) * size, end - self->end, &got,
                        error))
        return false;
    self->end = end;
    return true;
}

static void close_window(window *self, bool is_part) {
    if (self->reader)
        self->reader->is_part = is_part;
    sr_reader_close(self->reader);
    sr_bytes_free(&self->bytes);
}

SR_INLINE void expand_stretch(const scaled_reader *self, bool has_nibbles, uint64_t at, uint64_t end, double scale) {
    const sr_scaled_job *job = &self->job;
    for (double *to = job->to + (at - job->first); at < end; at++)
        *to++ = self->level[sr_code_at(job, has_nibbles, at)] * scale;
}

static void expand_piece(void *context, uint64_t piece) {
    const scaled_reader *self = context;
    const sr_scaled_job *job = &self->job;
    uint64_t width = job->shape.length[job->shape.rank - 1], block = job->block[job->shape.rank - 1];
    uint64_t at = job->first + piece * SR_QUANT_PIECE, end = sr_min(at + SR_QUANT_PIECE, job->first + job->count);
    for (uint64_t line = at / width, column = at % width; at < end; line++, column = 0) {
        uint64_t place = sr_scale_of_line(job, line) + column / block, line_end = sr_min(end, at - column + width);
        for (uint64_t stop = at + block - column % block; at < line_end; at = sr_min(stop, line_end), stop += block) {
            if (job->has_nibbles)
                expand_stretch(self, true, at, sr_min(stop, line_end), sr_scale_at(job, place++));
            else
                expand_stretch(self, false, at, sr_min(stop, line_end), sr_scale_at(job, place++));
        }
    }
}

/* The first scale of the index on the first axis that an element's scale has. */
static uint64_t scale_row(const sr_scaled_job *job, uint64_t element) {
    return element / sr_shape_product(&job->shape, ~1U) / job->block[0] * job->stride[0];
}

/* Cuts the job down to `most` elements, and reads their codes and scales. */
static bool load_job(scaled_reader *self, uint64_t most, sr_error *error) {
    sr_scaled_job *job = &self->job;
    job->count = sr_min(job->count, self->is_pinned ? sr_min(most, self->codes.bytes.capacity - 1) : most);
    uint64_t last = job->first + job->count - 1, a_byte = 1 + job->has_nibbles;
    if (!slide(&self->codes, job->first / a_byte, last / a_byte + 1, error) ||
        !slide(&self->scales, scale_row(job, job->first), scale_row(job, last) + job->stride[0], error))
        return false;
    job->codes = (const uint8_t *)self->codes.bytes.data;
    job->first_code = self->codes.first;
    job->scales = self->scales.bytes.data;
    job->first_scale = self->scales.first;
    return true;
}

static bool expand_on_host(scaled_reader *self, sr_error *error) {
    if (!load_job(self, SR_QUANT_WINDOW, error))
        return false;
    sr_parallel(sr_divide_up(self->job.count, SR_QUANT_PIECE), expand_piece, self);
    return true;
}

static bool pin_codes(scaled_reader *self, sr_input_queue *device, sr_error *error) {
    window *codes = &self->codes;
    size_t size = sr_max(codes->bytes.capacity, sr_max(2, sr_min(SR_DEVICE_QUANT_WINDOW, device->memory / 2)));
    char *pinned = device->allocate(device, size, false, error);
    if (!pinned)
        return false;
    if (codes->end > codes->first)
        memcpy(pinned, codes->bytes.data, codes->end - codes->first);
    sr_bytes_free(&codes->bytes);
    codes->bytes = (sr_bytes){pinned, 0, size};
    self->is_pinned = true;
    return true;
}

static bool upload(window *self, sr_input_queue *device, sr_error *error) {
    size_t size = (self->end - self->first) * sr_dtype_size(self->reader->array->dtype);
    return sr_device_reserve(device, &self->uploaded, self->bytes.capacity, self->bytes.capacity, error) &&
           device->copy(device, self->uploaded.at, self->bytes.data, size, SR_TO_DEVICE, error);
}

static bool expand_on_device(scaled_reader *self, sr_error *error) {
    sr_input_queue *device = self->reader.array->device;
    sr_scaled_job *job = &self->job;
    if ((!self->is_pinned && !pin_codes(self, device, error)) || !load_job(self, job->count, error) ||
        !upload(&self->codes, device, error) || !upload(&self->scales, device, error))
        return false;
    job->codes = self->codes.uploaded.at;
    job->scales = self->scales.uploaded.at;
    return device->run(device, SR_DECODE_UNIT, &(sr_kernel){"expand_scaled", job->count, SR_A_STRIDE}, 1, job, error);
}

static bool read_with(__typeof__(expand_on_host) *expand, scaled_reader *self, double *to, uint64_t count,
                      uint64_t *got, sr_error *error) {
    sr_scaled_job *job = &self->job;
    *got = sr_min(count, self->end - self->next);
    job->to = to;
    for (uint64_t end = self->next + *got; self->next < end; self->next += job->count, job->to += job->count) {
        job->first = self->next;
        job->count = end - self->next;
        if (!expand(self, error))
            return false;
    }
    return true;
}

static bool read_scaled(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(expand_on_host, (scaled_reader *)reader, to, count, got, error);
}

static bool is_on_device(const sr_reader *reader) {
    return reader->array->device != NULL;
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(expand_on_device, (scaled_reader *)reader, to, count, got, error);
}

static bool finish_scaled(sr_reader *reader, sr_error *error) {
    scaled_reader *self = (scaled_reader *)reader;
    return sr_reader_finish(self->codes.reader, error) && sr_reader_finish(self->scales.reader, error);
}

static void close_scaled(sr_reader *reader) {
    scaled_reader *self = (scaled_reader *)reader;
    sr_input_queue *device = reader->array->device;
    if (self->is_pinned) {
        device->release(device, self->codes.bytes.data);
        device->release(device, self->codes.uploaded.at);
        device->release(device, self->scales.uploaded.at);
        self->codes.bytes = (sr_bytes){0};
    }
    close_window(&self->scales, reader->is_part);
    close_window(&self->codes, reader->is_part);
}

static void start_job(scaled_reader *self, const sr_scaling *scaling) {
    sr_scaled_job *job = &self->job;
    *job = (sr_scaled_job){.code_dtype = scaling->codes->dtype,
                           .scale_dtype = scaling->scale_dtype,
                           .has_nibbles = scaling->has_nibbles,
                           .shape = scaling->shape};
    uint64_t stride = 1;
    for (int axis = scaling->shape.rank - 1; axis >= 0; axis--) {
        job->block[axis] = scaling->block.length[axis];
        job->stride[axis] = stride;
        stride *= sr_divide_up(scaling->shape.length[axis], scaling->block.length[axis]);
    }
    for (uint32_t code = 0; code < 256; code++)
        self->level[code] = sr_code_value(job, code);
}

/* The array may have been reshaped, so its rows need not be those of the codes. */
static sr_reader *open_scaled(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_scaled,
                                        .finish = finish_scaled,
                                        .close = close_scaled,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device};
    scaled_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    const sr_scaling *scaling = array->own;
    start_job(self, scaling);
    uint64_t row = sr_shape_product(&array->shape, ~1U), own_row = sr_max(1, sr_shape_product(&scaling->shape, ~1U));
    self->next = selection.some_rows ? selection.first_row * row : 0;
    self->end = selection.some_rows ? selection.end_row * row : sr_shape_elements(&array->shape);
    uint64_t first = self->next / own_row, end = sr_divide_up(self->end, own_row), block = scaling->block.length[0];
    if (open_window(&self->codes, scaling->codes, first, end, error) &&
        open_window(&self->scales, scaling->scales, first / block, sr_divide_up(end, block), error))
        return &self->reader;
    sr_reader_close(&self->reader);
    return NULL;
}

bool sr_array_set_scaling(sr_array *array, const sr_scaling *scaling, sr_error *error) {
    if (!(array->own = sr_new(1, sizeof *scaling, error)))
        return false;
    *(sr_scaling *)array->own = *scaling;
    array->free_own = free;
    array->dtype = SR_F64;
    array->base = scaling->codes;
    array->open_reader = open_scaled;
    array->is_encoded = true;
    array->heavy_work = true;
    sr_source *source = scaling->scales->source;
    if (source && source == scaling->codes->source &&
        !sr_source_is_random(source)) /* it is read at two places at once */
        source->use.spools = source->use.keeps_spool = true;
    return true;
}
