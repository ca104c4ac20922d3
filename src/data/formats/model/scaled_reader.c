#include "data/formats/model/scaled_reader.h"

#include "base/tuning.h"
#include "data/array/reader.h"

/* Elements `first` to `end` - 1 of a tensor, which is read in order. */
typedef struct {
    sr_reader *reader;
    uint64_t first, end;
    sr_bytes bytes;
} window;

typedef struct {
    sr_reader reader;
    const sr_scaling *scaling;
    uint64_t next, end;
    uint64_t scale_stride[SR_MOST_AXES];
    window codes, scales;
    double level[256]; /* of each code */
    /* The read in progress, from `next` on. */
    double *to;
    uint64_t count;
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

/* The place, among all scales, of the first one of a line along the last axis. */
static uint64_t scale_of_line(const scaled_reader *self, uint64_t line) {
    const sr_scaling *scaling = self->scaling;
    uint64_t place = 0;
    for (int axis = scaling->shape.rank - 2; axis >= 0; line /= scaling->shape.length[axis--])
        place += line % scaling->shape.length[axis] / scaling->block.length[axis] * self->scale_stride[axis];
    return place;
}

static void expand_stretch(const scaled_reader *self, uint64_t at, uint64_t end, uint64_t scale_place) {
    const uint8_t *codes = (const uint8_t *)self->codes.bytes.data;
    double scale = sr_load(self->scaling->scale_dtype, self->scales.bytes.data, scale_place - self->scales.first).high;
    double *to = self->to + (at - self->next);
    uint64_t first = self->codes.first;
    if (self->scaling->has_nibbles)
        for (; at < end; at++)
            *to++ = self->level[codes[at / 2 - first] >> at % 2 * 4 & 15] * scale;
    else
        for (; at < end; at++)
            *to++ = self->level[codes[at - first]] * scale;
}

static void expand_piece(void *context, uint64_t piece) {
    const scaled_reader *self = context;
    int last = self->scaling->shape.rank - 1;
    uint64_t width = self->scaling->shape.length[last], block = self->scaling->block.length[last];
    uint64_t at = self->next + piece * SR_QUANT_PIECE, end = sr_min(at + SR_QUANT_PIECE, self->next + self->count);
    for (uint64_t line = at / width, column = at % width; at < end; line++, column = 0) {
        uint64_t place = scale_of_line(self, line) + column / block, line_end = sr_min(end, at - column + width);
        for (uint64_t stop = at + block - column % block; at < line_end; stop += block) {
            expand_stretch(self, at, sr_min(stop, line_end), place++);
            at = sr_min(stop, line_end);
        }
    }
}

/* The index on the first axis of the scale of an element. */
static uint64_t scale_row(const scaled_reader *self, uint64_t element) {
    return element / sr_shape_product(&self->scaling->shape, ~1U) / self->scaling->block.length[0];
}

static bool read_scaled(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    scaled_reader *self = (scaled_reader *)reader;
    uint64_t a_byte = 1 + self->scaling->has_nibbles, row = self->scale_stride[0];
    *got = sr_min(count, self->end - self->next);
    self->to = to;
    for (uint64_t end = self->next + *got; self->next < end; self->next += self->count, self->to += self->count) {
        self->count = sr_min(end - self->next, SR_QUANT_WINDOW);
        uint64_t last = self->next + self->count - 1;
        if (!slide(&self->codes, self->next / a_byte, last / a_byte + 1, error) ||
            !slide(&self->scales, scale_row(self, self->next) * row, (scale_row(self, last) + 1) * row, error))
            return false;
        sr_parallel(sr_divide_up(self->count, SR_QUANT_PIECE), expand_piece, self);
    }
    return true;
}

static bool finish_scaled(sr_reader *reader, sr_error *error) {
    scaled_reader *self = (scaled_reader *)reader;
    return sr_reader_finish(self->codes.reader, error) && sr_reader_finish(self->scales.reader, error);
}

static void close_scaled(sr_reader *reader) {
    close_window(&((scaled_reader *)reader)->scales, reader->is_part);
    close_window(&((scaled_reader *)reader)->codes, reader->is_part);
}

static void fill_tables(scaled_reader *self) {
    static const double e2m1[8] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    const sr_scaling *scaling = self->scaling;
    for (uint64_t code = 0; code < 256; code++)
        self->level[code] = scaling->has_nibbles
                                ? (code & 8 ? -e2m1[code & 7] : e2m1[code & 7])
                                : sr_load(scaling->codes->dtype, (uint8_t[sizeof code]){(uint8_t)code}, 0).high;
    uint64_t stride = 1;
    for (int axis = scaling->shape.rank - 1; axis >= 0; axis--) {
        self->scale_stride[axis] = stride;
        stride *= sr_divide_up(scaling->shape.length[axis], scaling->block.length[axis]);
    }
}

/* The array may have been reshaped, so its rows need not be those of the codes. */
static sr_reader *open_scaled(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_scaled, .finish = finish_scaled, .close = close_scaled};
    scaled_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){&kind, array, .selection = selection};
    const sr_scaling *scaling = self->scaling = array->own;
    fill_tables(self);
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
    sr_source *source = scaling->scales->source;
    if (source == scaling->codes->source && !sr_source_is_random(source)) /* it is read at two places at once */
        source->use.spools = source->use.keeps_spool = true;
    return true;
}
