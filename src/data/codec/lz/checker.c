#include "data/codec/lz/checker.h"

#include "data/codec/lz/job.h"
#include "data/codec/lz/tuning.h"

enum { STRIPE = SR_XXH64_STRIPE };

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

static void hash_lane(void *context, uint64_t lane) {
    const piece *whole = context;
    const size_t size = whole->end - whole->place;
    sr_xxh64_add_lane(&whole->first->hash, lane, whole->bytes + lane * (size / SR_XXH64_LANES), size / STRIPE);
}

static size_t end_of(const sr_checker *self) {
    return self->started.at[self->started.count - 1].end;
}

static uint8_t *room_of(const sr_checker *self, size_t number) {
    return self->pinned + number % 2 * self->piece_size;
}

static uint64_t *sorted_at(const sr_checker *self, size_t place) {
    return (uint64_t *)self->sorted.at + place / sizeof(uint64_t);
}

/* Waits for the one before. There need be no piece of that number. */
static bool start_fetching(sr_checker *self, size_t number) {
    sr_input_queue *device = self->device;
    if (!device->transfer(device, NULL, NULL, 0, SR_TO_HOST, true, &self->error))
        return false;
    if (number == self->pieces.count)
        return true;
    const sr_checked_piece next = self->pieces.at[number];
    const void *from = next.is_sorted ? (const void *)sorted_at(self, next.place) : self->output + next.place;
    return device->transfer(device, room_of(self, number), from, next.end - next.place, SR_TO_HOST, false,
                            &self->error);
}

static void check(void *context, uint64_t index) {
    sr_checker *self = context;
    sr_checked *first = self->started.at, *const end = first + self->started.count;
    self->failed = !start_fetching(self, index);
    for (size_t number = 0; !self->failed && number < self->pieces.count; number++) {
        const sr_checked_piece next = self->pieces.at[number];
        if ((self->failed = !start_fetching(self, number + 1)))
            break;
        while (first->end <= next.place)
            first++;
        sr_checked *after = first;
        while (after < end && after->place < next.end)
            after++;
        piece own = {first, room_of(self, number), next.place, next.end};
        if (next.is_sorted) {
            sr_parallel(SR_XXH64_LANES, hash_lane, &own);
            first->hash.size += next.end - next.place;
        } else {
            sr_parallel((uint64_t)(after - first), hash_part, &own);
        }
    }
    self->open = end[-1].hash;
}

static bool reserve_pieces(sr_checker *self, sr_error *error) {
    sr_input_queue *device = self->device;
    size_t most = sr_min(SR_CHECKED_PIECE, sr_max(STRIPE, device->memory / 16));
    size_t size = sr_min(most, end_of(self) - self->started.at[0].place + 1);
    if (size <= self->piece_size)
        return true;
    size = sr_round_up(sr_min(most, sr_max(size, 2 * self->piece_size)), STRIPE);
    device->release(device, self->pinned);
    self->pinned = device->allocate(device, 2 * size, false, error);
    self->piece_size = self->pinned ? size : 0;
    return self->pinned != NULL;
}

static bool list_pieces(sr_checker *self, size_t place, size_t end, bool is_sorted, sr_error *error) {
    for (; place < end; place += self->piece_size) {
        const sr_checked_piece next = {(uint32_t)place, (uint32_t)sr_min(place + self->piece_size, end), is_sorted};
        if (!SR_PUSH(&self->pieces, next, error))
            return false;
    }
    return true;
}

static bool sort_lanes(sr_checker *self, size_t place, size_t stripes, sr_error *error) {
    sr_input_queue *device = self->device;
    if (!sr_device_reserve(device, &self->sorted, end_of(self), end_of(self) + end_of(self) / 4, error))
        return false;
    const sr_lane_sorting job = {self->output + place, sorted_at(self, place), (uint32_t)stripes,
                                 (uint32_t)(self->piece_size / STRIPE)};
    const sr_kernel kernel = {"sort_lanes", stripes * SR_LZ_HASH_LANES, SR_A_THREAD};
    return device->run(device, SR_LZ_UNIT, &kernel, 1, &job, error);
}

/* Frames of under half a piece keep as many threads busy by sharing one. */
static bool cut_into_pieces(sr_checker *self, sr_error *error) {
    size_t done = self->started.at[0].place;
    self->pieces.count = 0;
    for (const sr_checked *own = self->started.at; own < self->started.at + self->started.count; own++) {
        const size_t place = own->place + (0 - own->hash.size) % STRIPE;
        if (sr_threads() == 1 || place + SR_CHECKED_PIECE / 2 > own->end)
            continue;
        const size_t stripes = (own->end - place) / STRIPE;
        if (!sort_lanes(self, place, stripes, error) || !list_pieces(self, done, place, false, error) ||
            !list_pieces(self, place, done = place + stripes * STRIPE, true, error))
            return false;
    }
    return list_pieces(self, done, end_of(self), false, error);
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
    if (!reserve_pieces(self, error) || !cut_into_pieces(self, error))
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
    self->device->release(self->device, self->sorted.at);
    SR_FREE(&self->pieces);
    SR_FREE(&self->listed);
    SR_FREE(&self->started);
}
