#include "data/formats/model/quant_reader.h"

#include "base/tuning.h"
#include "core/device/input_queue.h"
#include "data/array/device_jobs.h"
#include "data/array/reader.h"

/* A chunk is larger than a core's cache. Asking for its lines ahead of the stores took a fifth off reducing Q8_0. */
enum { LINE_ELEMENTS = 16, ELEMENTS_AHEAD = 1024 };

typedef struct {
    sr_reader reader;
    sr_quant type;
    sr_array blocks; /* the same stretch of the source, as a row of bytes for each block */
    sr_reader *block_reader;
    sr_bytes window;
    uint64_t next, end;
    bool holds; /* the block of element `next` has been read */
    uint8_t held[SR_MOST_QUANT_BYTES];
    uint8_t *pinned; /* a window for the device */
    sr_device_room uploaded;
} quant_reader;

SR_INLINE void expand_as(sr_quant type, const sr_quant_job *job, uint64_t piece) {
    uint64_t first = piece * SR_QUANT_PIECE, length = sr_quant_elements(type);
    const uint8_t *from = job->from + first / length * sr_quant_bytes(type);
    float *to = job->to + first, *end = to + sr_min(SR_QUANT_PIECE, job->count - first);
    for (; to < end; from += sr_quant_bytes(type), to += length) {
        for (uint64_t line = 0; line < length; line += LINE_ELEMENTS)
            __builtin_prefetch(to + line + ELEMENTS_AHEAD, 1);
        sr_quant_expand(type, from, to);
    }
}

#define EXPAND_IF(own, ...)                                                                                            \
    if (job->type == (own))                                                                                            \
        expand_as(own, job, piece);

/* With its type a constant, a group's loop is vectorized. */
static void expand_piece(void *context, uint64_t piece) {
    const sr_quant_job *job = context;
    SR_QUANT_TYPES(EXPAND_IF)
}

/* Reads the blocks of the next elements, as many as fit the window, and cuts the job's count down to those. */
static bool read_blocks(quant_reader *self, uint8_t *window, uint64_t size, sr_quant_job *job, sr_error *error) {
    uint64_t length = sr_quant_elements(self->type), bytes = sr_quant_bytes(self->type), held = self->holds * bytes,
             got;
    uint64_t blocks = sr_min(sr_divide_up((uint64_t)job->first + job->count, length), size / bytes);
    job->count = (uint32_t)sr_min(job->count, blocks * length - job->first);
    job->from = window;
    memcpy(window, self->held, held);
    if (!sr_reader_read(self->block_reader, window + held, blocks * bytes - held, &got, error))
        return false;
    self->holds = (job->first + job->count) % length != 0;
    memcpy(self->held, window + (blocks - 1) * bytes, bytes);
    return true;
}

/* Whole blocks, or else a part of one. */
static bool expand_on_host(quant_reader *self, sr_quant_job *job, sr_error *error) {
    uint32_t length = sr_quant_elements(self->type), bytes = sr_quant_bytes(self->type);
    bool whole = job->first == 0 && job->count >= length;
    job->count = whole ? job->count / length * length : (uint32_t)sr_min(job->count, length - job->first);
    uint64_t size = sr_min(sr_divide_up(job->count, length) * bytes, SR_QUANT_WINDOW);
    if (!sr_bytes_reserve(&self->window, size, error) ||
        !read_blocks(self, (uint8_t *)self->window.data, size, job, error))
        return false;
    if (whole)
        sr_parallel(sr_divide_up(job->count, SR_QUANT_PIECE), expand_piece, job);
    for (uint32_t i = 0; !whole && i < job->count; i++)
        job->to[i] = sr_quant_element(job->type, job->from, job->first + i);
    return true;
}

static bool expand_on_device(quant_reader *self, sr_quant_job *job, sr_error *error) {
    sr_input_queue *device = self->reader.array->device;
    const size_t size = sr_max(SR_MOST_QUANT_BYTES, sr_min(SR_DEVICE_QUANT_WINDOW, device->memory / 2));
    if ((!self->pinned && !(self->pinned = device->allocate(device, size, false, error))) ||
        !sr_device_reserve(device, &self->uploaded, size, size, error) ||
        !read_blocks(self, self->pinned, size, job, error))
        return false;
    size_t bytes = sr_divide_up(job->first + job->count, sr_quant_elements(job->type)) * sr_quant_bytes(job->type);
    job->from = self->uploaded.at;
    return device->copy(device, self->uploaded.at, self->pinned, bytes, SR_TO_DEVICE, error) &&
           device->run(device, SR_DECODE_UNIT, &(sr_kernel){"expand_blocks", job->count, SR_A_STRIDE}, 1, job, error);
}

static bool read_with(__typeof__(expand_on_host) *expand, quant_reader *self, float *to, uint64_t count, uint64_t *got,
                      sr_error *error) {
    *got = sr_min(count, self->end - self->next);
    for (uint64_t end = self->next + *got; self->next < end;) {
        sr_quant_job job = {self->type, NULL, to, (uint32_t)(self->next % sr_quant_elements(self->type)),
                            (uint32_t)sr_min(end - self->next, INT32_MAX)};
        if (!expand(self, &job, error))
            return false;
        to += job.count;
        self->next += job.count;
    }
    return true;
}

static bool read_quant(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(expand_on_host, (quant_reader *)reader, to, count, got, error);
}

static bool is_on_device(const sr_reader *reader) {
    return reader->array->device != NULL;
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return read_with(expand_on_device, (quant_reader *)reader, to, count, got, error);
}

static bool finish_quant(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((quant_reader *)reader)->block_reader, error);
}

static void close_quant(sr_reader *reader) {
    quant_reader *self = (quant_reader *)reader;
    self->block_reader->is_part = reader->is_part;
    sr_reader_close(self->block_reader);
    sr_bytes_free(&self->window);
    if (self->pinned) {
        reader->array->device->release(reader->array->device, self->pinned);
        reader->array->device->release(reader->array->device, self->uploaded.at);
    }
}

static sr_reader *open_quant(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_quant,
                                        .finish = finish_quant,
                                        .close = close_quant,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device};
    quant_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    self->type = *(const sr_quant *)array->own;
    uint64_t length = sr_quant_elements(self->type), elements = sr_shape_elements(&array->shape);
    uint64_t row = sr_shape_product(&array->shape, ~1U);
    self->next = selection.some_rows ? selection.first_row * row : 0;
    self->end = selection.some_rows ? selection.end_row * row : elements;
    self->blocks = (sr_array){.title = array->title,
                              .dtype = SR_U8,
                              .shape = {2, {elements / length, sr_quant_bytes(self->type)}},
                              .source = array->source,
                              .offset = array->offset,
                              .is_planned = array->is_planned};
    array->is_planned = false;
    selection.first_row = self->next / length;
    selection.end_row = sr_divide_up(self->end, length);
    if ((self->block_reader = sr_reader_open(&self->blocks, selection, error)))
        return &self->reader;
    free(self);
    return NULL;
}

void sr_array_set_quant(sr_array *array, sr_quant type) {
    static sr_quant types[SR_QUANTS] = {SR_QUANT_TYPES(SR_QUANT_NAME)};
    array->dtype = SR_F32;
    array->own = &types[type];
    array->open_reader = open_quant;
    array->is_encoded = true;
    array->heavy_work = true;
    array->stored_bytes = sr_shape_elements(&array->shape) / sr_quant_elements(type) * sr_quant_bytes(type);
}
