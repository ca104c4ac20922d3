#include "data/array/interleaver.h"

#include "base/common.h"
#include "base/tuning.h"

bool sr_interleaver_end_slab(sr_interleaver *self, sr_error *error) {
    return SR_PUSH(&self->ends, self->spool.size, error);
}

/* Copies what the window has of the slab from `start` to `end`. Its pages then go, with those that were mapped beside
 * them, or every slab would keep some. */
static void copy_slab(sr_interleaver *self, const char *spooled, uint64_t start, uint64_t end) {
    uint64_t turn_bytes = self->spool.size / self->turns, run = (end - start) / self->turns;
    uint64_t first = self->window_start, last = first + self->window.size, turn = first / turn_bytes;
    uint64_t at = turn * turn_bytes + (self->backwards ? self->spool.size - end : start) / self->turns;
    uint64_t from = start + turn * run, touched = from, beside = (uint64_t)4 * SR_SPOOL_EVICTION;
    for (; at < last; at += turn_bytes, from += run) {
        uint64_t low = sr_max(at, first), high = sr_min(at + run, last);
        if (low < high)
            memcpy(self->window.data + (low - first), spooled + from + (low - at), high - low);
    }
    sr_spool_evict(&self->spool, touched - sr_min(touched, beside), sr_min(from + beside, self->spool.size));
}

static bool move_window(sr_interleaver *self, sr_error *error) {
    const char *spooled = sr_spool_map(&self->spool, error);
    uint64_t size = sr_min(self->most_held, self->spool.size - self->next);
    if (!spooled || !sr_bytes_reserve(&self->window, size, error))
        return false;
    self->window_start = self->next;
    self->window.size = size;
    for (size_t slab = 0; slab < self->ends.count; slab++)
        copy_slab(self, spooled, slab ? self->ends.at[slab - 1] : 0, self->ends.at[slab]);
    return true;
}

bool sr_interleaver_read(sr_interleaver *self, void *to, uint64_t size, sr_error *error) {
    for (uint64_t some; size; size -= some, self->next += some) {
        if (self->next == self->window_start + self->window.size && !move_window(self, error))
            return false;
        some = sr_min(size, self->window_start + self->window.size - self->next);
        to = mempcpy(to, self->window.data + (self->next - self->window_start), some);
    }
    return true;
}

void sr_interleaver_free(sr_interleaver *self) {
    sr_spool_free(&self->spool);
    SR_FREE(&self->ends);
    sr_bytes_free(&self->window);
    *self = (sr_interleaver){0};
}
