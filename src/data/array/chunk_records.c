#include "data/array/chunk_records.h"

#include <pthread.h>

#include "base/tuning.h"

enum { MOST_SLOTS = 1 << 14 };

/* It serves the chunks whose numbers leave the same remainder. */
typedef struct {
    pthread_mutex_t lock;
    uint64_t number;
    sr_file_stretch stretch;
    size_t takers; /* that are still to come; with none it is empty */
    sr_bytes decoded;
} slot;

struct sr_records {
    size_t owners, readers;
    slot *slots; /* while there are readers */
    size_t slot_count;
    pthread_mutex_t lock;      /* of the next */
    SR_VECTOR(sr_bytes) spare; /* the last to be put back is the likeliest to be in a cache */
};

sr_records *sr_records_new(sr_error *error) {
    sr_records *self = sr_new(1, sizeof *self, error);
    if (self)
        *self = (sr_records){.owners = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    return self;
}

sr_records *sr_records_share(sr_records *self) {
    self->owners++;
    return self;
}

void sr_records_release(sr_records *self) {
    if (self && --self->owners == 0)
        free(self);
}

static uint64_t chunks_along(const sr_chunks *records, int axis) {
    return sr_divide_up(records->extent[axis], records->chunk.shape.length[axis]);
}

static bool make_slots(sr_records *self, const sr_chunks *records, sr_error *error) {
    uint64_t chunks = 1, fitting = sr_min(records->memory / 4, SR_WINDOWS_BYTES) / records->bytes;
    for (int axis = 0; axis < records->chunk.shape.rank; axis++)
        chunks = sr_times(chunks, chunks_along(records, axis));
    self->slot_count = sr_max(1, sr_min(sr_min(chunks, fitting), MOST_SLOTS));
    self->slots = sr_new(self->slot_count, sizeof *self->slots, error);
    for (size_t i = 0; self->slots && i < self->slot_count; i++)
        self->slots[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return self->slots != NULL;
}

bool sr_records_open(sr_records *self, const sr_chunks *field, sr_error *error) {
    if (!self->slots && !make_slots(self, field->as_written, error))
        return false;
    __atomic_add_fetch(&self->readers, 1, __ATOMIC_RELAXED);
    return true;
}

void sr_records_close(sr_records *self) {
    if (__atomic_sub_fetch(&self->readers, 1, __ATOMIC_RELAXED))
        return;
    for (size_t i = 0; i < self->slot_count; i++)
        sr_bytes_free(&self->slots[i].decoded);
    for (size_t i = 0; i < self->spare.count; i++)
        sr_bytes_free(&self->spare.at[i]);
    SR_FREE(&self->spare);
    free(self->slots);
    self->slots = NULL;
}

static sr_bytes borrow(sr_records *self) {
    pthread_mutex_lock(&self->lock);
    sr_bytes bytes = self->spare.count ? self->spare.at[--self->spare.count] : (sr_bytes){0};
    pthread_mutex_unlock(&self->lock);
    return bytes;
}

static void put_back(sr_records *self, sr_bytes *bytes) {
    sr_error ignored;
    pthread_mutex_lock(&self->lock);
    if (bytes->data && !SR_PUSH(&self->spare, *bytes, &ignored))
        sr_bytes_free(bytes);
    pthread_mutex_unlock(&self->lock);
    *bytes = (sr_bytes){0};
}

/* It gives no data if the chunk was never written. */
static bool decode(slot *own, const sr_field_request *request, sr_raw_chunk *raw, sr_bytes *spare, sr_error *error) {
    if (!sr_bytes_reserve(&own->decoded, raw->chunks->bytes, error))
        return false;
    raw->target = (uint8_t *)own->decoded.data;
    if (!request->fetch(request->context, raw, error) || (raw->data && !sr_raw_chunk_decode(raw, 0, spare, error)))
        return false;
    if (raw->data && raw->data != raw->target)
        memcpy(raw->target, raw->data, raw->size);
    own->stretch = *request->stretch;
    return true;
}

/* The buffers are shared too, or each field's reader would come to hold some of a whole chunk's size. */
static bool fill(sr_records *self, slot *own, const sr_field_request *request, const sr_chunks *records,
                 sr_error *error) {
    if (!own->decoded.data)
        own->decoded = borrow(self);
    sr_bytes buffer = borrow(self), spare = borrow(self);
    sr_raw_chunk raw = {.chunks = records, .buffer = &buffer};
    bool is_sound = decode(own, request, &raw, &spare, error);
    own->takers = is_sound && raw.data ? __atomic_load_n(&self->readers, __ATOMIC_RELAXED) : 0;
    put_back(self, &spare);
    put_back(self, &buffer);
    return is_sound;
}

static bool take_field(slot *own, const sr_field_request *request, sr_raw_chunk *raw, sr_error *error) {
    const sr_chunks *records = raw->chunks->as_written;
    const uint64_t count = sr_shape_elements(&records->chunk.shape);
    const sr_strided field = {{1, {count}}, {records->bytes / count}, (uint32_t)(raw->chunks->bytes / count)};
    if (!sr_raw_chunk_reserve(raw, raw->chunks->bytes, error))
        return false;
    sr_strided_gather(&field, own->decoded.data + request->offset, 0, count, raw->data);
    *request->stretch = own->stretch;
    own->takers--;
    return true;
}

bool sr_records_take(sr_records *self, const uint64_t *place, const sr_field_request *request, sr_raw_chunk *raw,
                     sr_error *error) {
    const sr_chunks *records = raw->chunks->as_written;
    uint64_t number = 0;
    for (int axis = 0; axis < records->chunk.shape.rank; axis++)
        number = number * chunks_along(records, axis) + place[axis];
    slot *own = &self->slots[number % self->slot_count];
    pthread_mutex_lock(&own->lock);
    bool is_sound = ((own->takers && own->number == number) || fill(self, own, request, records, error)) &&
                    (!own->takers || take_field(own, request, raw, error));
    own->number = number;
    if (!own->takers)
        put_back(self, &own->decoded);
    pthread_mutex_unlock(&own->lock);
    return is_sound;
}
