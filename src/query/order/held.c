#include "query/order/held.h"

#include "base/tuning.h"

typedef struct {
    sr_reader reader;
    const sr_held *held;
    uint64_t next;
} spool_reader;

static bool read_spool(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    (void)error;
    spool_reader *self = (spool_reader *)reader;
    uint64_t size = sr_dtype_size(reader->array->dtype);
    *got = sr_min(count, self->held->spool.size / size - self->next);
    sr_parallel_copy(to, self->held->data + self->next * size, *got * size);
    sr_spool_evict(&self->held->spool, self->next * size, (self->next + *got) * size);
    self->next += *got;
    return true;
}

static bool finish_spool(sr_reader *reader, sr_error *error) {
    (void)reader, (void)error;
    return true;
}

static void close_spool(sr_reader *reader) {
    (void)reader;
}

static sr_reader *open_spool(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_spool, .finish = finish_spool, .close = close_spool};
    spool_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (spool_reader){{&kind, array, .selection = selection}, array->own, 0};
    return &self->reader;
}

bool sr_held_open(sr_held *self, sr_array *array, sr_selection selection, sr_error *error) {
    self->array = array;
    return self->is_spooled || self->reader || (self->reader = sr_reader_open(array, selection, error)) != NULL;
}

static bool spool_elements(sr_held *self, sr_error *error) {
    uint64_t size = sr_dtype_size(self->array->dtype), piece = SR_COPIED_CHUNK / size, got;
    piece = sr_max(1, sr_min(piece, sr_shape_elements(&self->array->shape)));
    sr_bytes buffer = {0};
    bool done = sr_bytes_reserve(&buffer, piece * size, error);
    for (got = piece; done && got == piece;)
        done = sr_reader_read(self->reader, buffer.data, piece, &got, error) &&
               sr_spool_write(&self->spool, buffer.data, got * size, error);
    sr_bytes_free(&buffer);
    return done && sr_reader_finish(self->reader, error) && (self->data = sr_spool_map(&self->spool, error)) != NULL;
}

/* It keeps the parts of a joined array, whose lengths a job of segments looks at. */
static bool make_stand_in(sr_held *self, sr_error *error) {
    sr_array *array = self->stand_in = sr_new(1, sizeof *array, error);
    if (!array)
        return false;
    *array = *self->array;
    array->shape = self->shape;
    array->fortran = array->big_endian = array->is_encoded = array->is_planned = false;
    array->source = NULL;
    array->strides = NULL;
    array->base = NULL;
    array->open_slice = NULL;
    array->open_reader = open_spool;
    array->own = self;
    return true;
}

bool sr_held_fill(sr_held *self, sr_error *error) {
    if (self->data)
        return true;
    self->shape = self->array->shape;
    int unknown = sr_shape_unknown_axis(&self->shape);
    if (unknown < 0 && (self->data = sr_reader_map(self->reader, sr_shape_elements(&self->shape))))
        return sr_reader_finish(self->reader, error);
    if (!spool_elements(self, error))
        return false;
    if (unknown >= 0)
        self->shape.length[unknown] = self->spool.size / sr_dtype_size(self->array->dtype) /
                                      sr_max(1, sr_shape_product(&self->shape, ~(1U << unknown)));
    self->is_spooled = true;
    return make_stand_in(self, error);
}

void sr_held_rest(sr_held *self) {
    sr_reader_close(self->reader);
    self->reader = NULL;
    self->data = self->is_spooled ? self->data : NULL;
}

void sr_held_free(sr_held *self) {
    sr_held_rest(self);
    sr_spool_free(&self->spool);
    free(self->stand_in);
}

sr_array *sr_held_array(sr_held *self) {
    return self->is_spooled ? self->stand_in : self->array;
}

void sr_held_evict(const sr_held *self, uint64_t first, uint64_t count) {
    uint64_t size = sr_dtype_size(self->array->dtype);
    if (self->is_spooled) {
        sr_spool_evict(&self->spool, first * size, (first + count) * size);
        return;
    }
    if (sr_times(sr_shape_elements(&self->array->shape), size) <= SR_SPOOL_BUFFER)
        return; /* the copy of so small a file, made where none can be mapped, lies on the heap */
    sr_evict_pages((const char *)self->data + first * size, count * size);
}
