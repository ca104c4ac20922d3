#include "data/codec/lz/checker.h"

#include "data/codec/lz/tuning.h"

typedef struct {
    sr_checked *first; /* that it has bytes of */
    const uint8_t *bytes;
    size_t place, end;
} piece;

static void hash_part(void *context, uint64_t index) {
    const piece *whole = context;
    sr_checked *own = whole->first + index;
    size_t place = sr_max(own->place, whole->place), end = sr_min(own->end, whole->end);
    sr_xxh64_add(&own->hash, whole->bytes + (place - whole->place), end - place);
}

static size_t end_of(const sr_checker *self) {
    return self->started.at[self->started.count - 1].end;
}

static piece piece_at(const sr_checker *self, size_t number) {
    size_t place = sr_min(self->started.at[0].place + number * self->piece_size, end_of(self));
    return (piece){NULL, self->pinned + number % 2 * self->piece_size, place,
                   sr_min(place + self->piece_size, end_of(self))};
}

/* Waits for the one before. */
static bool start_fetching(sr_checker *self, piece next) {
    sr_input_queue *device = self->device;
    return device->transfer(device, NULL, NULL, 0, SR_TO_HOST, true, &self->error) &&
           device->transfer(device, (void *)next.bytes, self->output + next.place, next.end - next.place, SR_TO_HOST,
                            false, &self->error);
}

static void check(void *context, uint64_t index) {
    sr_checker *self = context;
    sr_checked *first = self->started.at, *const end = first + self->started.count;
    piece own = piece_at(self, index);
    self->failed = !start_fetching(self, own);
    for (size_t number = 1; !self->failed && own.place < own.end; own = piece_at(self, number++)) {
        if ((self->failed = !start_fetching(self, piece_at(self, number))))
            break;
        while (first->end <= own.place)
            first++;
        sr_checked *after = own.first = first;
        while (after < end && after->place < own.end)
            after++;
        sr_parallel((uint64_t)(after - first), hash_part, &own);
    }
    self->open = end[-1].hash;
}

static bool reserve_pieces(sr_checker *self, sr_error *error) {
    sr_input_queue *device = self->device;
    size_t most = sr_min(SR_CHECKED_PIECE, sr_max(SR_XXH64_STRIPE, device->memory / 16));
    size_t size = sr_min(most, end_of(self) - self->started.at[0].place + 1);
    if (size <= self->piece_size)
        return true;
    size = sr_min(most, sr_max(size, 2 * self->piece_size));
    device->release(device, self->pinned);
    self->pinned = device->allocate(device, 2 * size, false, error);
    self->piece_size = self->pinned ? size : 0;
    return self->pinned != NULL;
}

bool sr_start_check(sr_checker *self, const uint8_t *output, sr_error *error) {
    sr_checked_list listed = self->listed;
    self->listed = self->started;
    self->listed.count = 0;
    self->started = listed;
    self->output = output;
    if (listed.count == 0)
        return true;
    for (sr_checked *own = listed.at; own < listed.at + listed.count; own++)
        own->hash = own->starts ? sr_xxh64_start() : self->open;
    if (!reserve_pieces(self, error))
        return false;
    sr_loop_start(&self->loop, 1, check, self);
    return true;
}

bool sr_await_check(sr_checker *self, const sr_checked **wrong, sr_error *error) {
    sr_loop_wait(&self->loop);
    if (self->failed)
        *error = self->error;
    *wrong = NULL;
    for (size_t i = self->started.count; i-- > 0;) {
        const sr_checked *own = &self->started.at[i];
        if (own->ends && (uint32_t)sr_xxh64_end(&own->hash) != own->checksum)
            *wrong = own;
    }
    return !self->failed;
}

void sr_checker_free(sr_checker *self) {
    sr_loop_wait(&self->loop);
    self->device->release(self->device, self->pinned);
    SR_FREE(&self->listed);
    SR_FREE(&self->started);
}
