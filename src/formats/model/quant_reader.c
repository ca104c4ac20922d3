#include "formats/model/quant_reader.h"

#include "array/reader.h"
#include "base/tuning.h"

/* A chunk is larger than a core's cache. Asking for its lines ahead of the stores took a fifth off reducing Q8_0. */
enum { LINE_ELEMENTS = 16, ELEMENTS_AHEAD = 1024 };

typedef struct {
    sr_reader reader;
    sr_quant type;
    sr_array blocks; /* the same stretch of the source, as a row of bytes for each block */
    sr_reader *block_reader;
    sr_bytes window;
    uint64_t next, end;
    bool holds;                         /* the block of element `next` has been read */
    float held[SR_MOST_QUANT_ELEMENTS]; /* and these are its elements */
} quant_reader;

typedef struct {
    sr_quant type;
    const uint8_t *from;
    float *to;
    uint64_t elements;
} expansion;

SR_INLINE void expand_as(sr_quant type, const expansion *job, uint64_t piece) {
    uint64_t first = piece * SR_QUANT_PIECE, length = sr_quant_elements(type);
    const uint8_t *from = job->from + first / length * sr_quant_bytes(type);
    float *to = job->to + first, *end = to + sr_min(SR_QUANT_PIECE, job->elements - first);
    for (; to < end; from += sr_quant_bytes(type), to += length) {
        for (uint64_t line = 0; line < length; line += LINE_ELEMENTS)
            __builtin_prefetch(to + line + ELEMENTS_AHEAD, 1);
        sr_quant_expand(type, from, to);
    }
}

/* With its type a constant, a group's loop is vectorized. */
static void expand_piece(void *context, uint64_t piece) {
    const expansion *job = context;
    switch (job->type) {
    case SR_Q4_0:
        expand_as(SR_Q4_0, job, piece);
        break;
    case SR_Q4_1:
        expand_as(SR_Q4_1, job, piece);
        break;
    case SR_Q5_0:
        expand_as(SR_Q5_0, job, piece);
        break;
    case SR_Q5_1:
        expand_as(SR_Q5_1, job, piece);
        break;
    case SR_Q8_0:
        expand_as(SR_Q8_0, job, piece);
        break;
    case SR_Q4_K:
        expand_as(SR_Q4_K, job, piece);
        break;
    case SR_Q5_K:
        expand_as(SR_Q5_K, job, piece);
        break;
    default:
        expand_as(SR_Q6_K, job, piece);
    }
}

/* The next blocks. */
static bool expand(quant_reader *self, float *to, uint64_t blocks, sr_error *error) {
    uint64_t bytes = blocks * sr_quant_bytes(self->type), got;
    if (!sr_bytes_reserve(&self->window, bytes, error) ||
        !sr_reader_read(self->block_reader, self->window.data, bytes, &got, error))
        return false;
    expansion job = {self->type, (const uint8_t *)self->window.data, to, blocks * sr_quant_elements(self->type)};
    sr_parallel(sr_divide_up(job.elements, SR_QUANT_PIECE), expand_piece, &job);
    return true;
}

/* Whole blocks, or else a part of one. Leaves how many elements that was in *count. */
static bool read_some(quant_reader *self, float *to, uint64_t *count, sr_error *error) {
    uint64_t length = sr_quant_elements(self->type), within = self->next % length;
    if (within == 0 && *count >= length) {
        uint64_t blocks = sr_min(*count / length, SR_QUANT_WINDOW / sr_quant_bytes(self->type));
        *count = blocks * length;
        return expand(self, to, blocks, error);
    }
    if (!self->holds && !expand(self, self->held, 1, error))
        return false;
    *count = sr_min(*count, length - within);
    memcpy(to, self->held + within, *count * sizeof *to);
    self->holds = within + *count < length;
    return true;
}

static bool read_quant(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    quant_reader *self = (quant_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    for (uint64_t done = 0, more; done < *got; done += more, self->next += more) {
        more = *got - done;
        if (!read_some(self, (float *)to + done, &more, error))
            return false;
    }
    return true;
}

static bool finish_quant(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((quant_reader *)reader)->block_reader, error);
}

static void close_quant(sr_reader *reader) {
    quant_reader *self = (quant_reader *)reader;
    self->block_reader->is_part = reader->is_part;
    sr_reader_close(self->block_reader);
    sr_bytes_free(&self->window);
}

static sr_reader *open_quant(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_quant, .finish = finish_quant, .close = close_quant};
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
    static sr_quant types[SR_QUANTS] = {SR_Q4_0, SR_Q4_1, SR_Q5_0, SR_Q5_1, SR_Q8_0, SR_Q4_K, SR_Q5_K, SR_Q6_K};
    array->dtype = SR_F32;
    array->own = &types[type];
    array->open_reader = open_quant;
    array->is_encoded = true;
    array->stored_bytes = sr_shape_elements(&array->shape) / sr_quant_elements(type) * sr_quant_bytes(type);
}
