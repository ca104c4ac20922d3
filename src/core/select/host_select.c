/* Small cells on the CPU: a thread copies a cell's keys, and partitions them around the positions that are wanted. */
#include "base/memory.h"
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/select/host_steps.h"
#include "core/select/steps.h"

enum { FEW = 6 }; /* keys that are sorted by insertion */

typedef struct {
    const sr_selecting *job;
    uint64_t next_cell; /* that no thread has taken */
} team;

typedef struct {
    uint64_t *keys, random;
    bool sorts; /* every position is wanted */
    /* For cells of `count` numbers: */
    uint32_t count, position_count, positions[SR_MOST_WINDOWS];
    sr_place places[SR_MOST_WINDOWS / 2];
} selector;

/* Without branches, since the order of so few is no better known than a coin's fall. */
static void sort_few(uint64_t *keys, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        uint64_t moving = keys[i];
        for (uint32_t j = i; j > 0; j--) {
            uint64_t before = keys[j - 1];
            keys[j] = sr_max(before, moving);
            moving = sr_min(before, moving);
        }
        keys[0] = moving;
    }
}

/* Moves those below `bound` to the front, and gives how many they are. */
static uint32_t partition(uint64_t *keys, uint32_t count, uint64_t bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < bound;
    }
    return (uint32_t)below;
}

/* The median of three from places that no order of the input favours. */
static uint64_t choose_pivot(selector *self, const uint64_t *keys, uint64_t count) {
    const uint64_t bits = self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    uint64_t a = keys[(bits >> 48) * count >> 16], b = keys[(bits >> 32 & 0xffff) * count >> 16];
    uint64_t c = keys[(bits >> 16 & 0xffff) * count >> 16];
    return sr_max(sr_min(a, b), sr_min(sr_max(a, b), c));
}

/* Puts the right key at each of the rising positions from `wanted` to `wanted_end`, which lie in first to end - 1. */
static void partition_around(selector *self, uint32_t first, uint32_t end, const uint32_t *wanted,
                             const uint32_t *wanted_end) {
    while (self->sorts || wanted < wanted_end) {
        uint64_t *keys = self->keys + first;
        if (end - first <= FEW) {
            sort_few(keys, end - first);
            return;
        }
        uint64_t pivot = choose_pivot(self, keys, end - first);
        uint32_t cut = first + partition(keys, end - first, pivot);
        bool are_ties = cut == first;
        if (are_ties)
            cut = pivot == UINT64_MAX ? end : first + partition(keys, end - first, pivot + 1);
        const uint32_t *above = wanted;
        while (above < wanted_end && *above < cut)
            above++;
        if (!are_ties)
            partition_around(self, first, cut, wanted, above);
        first = cut;
        wanted = above;
    }
}

static void want(selector *self, uint64_t position) {
    uint32_t at = self->position_count++;
    for (; at > 0 && self->positions[at - 1] > position; at--)
        self->positions[at] = self->positions[at - 1];
    self->positions[at] = (uint32_t)position;
}

static void find_places(selector *self, const sr_selecting *job, uint32_t count) {
    self->count = count;
    self->position_count = 0;
    for (uint32_t k = 0; count && k < job->quantile_count; k++) {
        if (!job->quantiles[k].bottom)
            continue;
        sr_place place = self->places[k] = sr_place_of(&job->quantiles[k], count);
        want(self, place.position);
        if (place.rest)
            want(self, place.position + 1);
    }
}

SR_INLINE uint32_t copy_numbers(sr_radix radix, uint32_t size, const void *x, sr_span span, uint64_t *keys) {
    uint32_t count = 0;
    for (uint64_t i = span.start; i < span.start + span.length; i++) {
        uint64_t key = sr_radix_key(&radix, sr_bits_at(x, size, i));
        keys[count] = key;
        count += sr_is_number(&radix, key);
    }
    return count;
}

static uint64_t count_distinct(const sr_radix *radix, const uint64_t *sorted, uint32_t count) {
    uint64_t distinct = count > 0;
    for (uint32_t i = 1; i < count; i++)
        distinct += sr_one_zero(radix, sorted[i]) != sr_one_zero(radix, sorted[i - 1]);
    return distinct;
}

static void select_cell(selector *self, const sr_selecting *job, uint64_t cell) {
    const sr_radix *radix = &job->radix;
    const sr_span span = job->spans[cell];
    uint64_t *keys = self->keys, *record = job->records + cell * job->record_words;
    uint32_t count = radix->size == 4   ? copy_numbers(*radix, 4, job->x, span, keys)
                     : radix->size == 8 ? copy_numbers(*radix, 8, job->x, span, keys)
                                        : copy_numbers(*radix, radix->size, job->x, span, keys);
    bool has_nan = count < span.length && !job->skip_nan;
    if (count != self->count)
        find_places(self, job, count);
    partition_around(self, 0, count, self->positions, self->positions + (has_nan ? 0 : self->position_count));
    for (uint32_t k = 0; k < job->quantile_count; k++) {
        const sr_quantile *quantile = &job->quantiles[k];
        const sr_place place = self->places[k];
        if (!quantile->bottom)
            record[quantile->word] = count_distinct(radix, keys, count) + has_nan;
        else if (has_nan || count == 0)
            sr_put_marked_nan(quantile, has_nan, record);
        else
            sr_put_percentile(quantile, sr_value_of(radix, keys[place.position]),
                              sr_value_of(radix, keys[place.position + (place.rest != 0)]), place.rest, record);
    }
}

static void select_share(void *context, uint64_t share) {
    team *all = context;
    const sr_selecting *job = all->job;
    selector self = {.keys = (uint64_t *)job->scratch + share * job->longest};
    uint64_t turn = sr_max(1, SR_PICK_PIECE / (job->longest + 1));
    for (uint32_t k = 0; k < job->quantile_count; k++)
        self.sorts |= !job->quantiles[k].bottom;
    for (uint64_t first; (first = __atomic_fetch_add(&all->next_cell, turn, __ATOMIC_RELAXED)) < job->cells;)
        for (uint64_t cell = first; cell < sr_min(first + turn, job->cells); cell++)
            select_cell(&self, job, cell);
}

void sr_select_cells(const void *selecting, sr_thread_pool *threads) {
    team all = {selecting, 0};
    sr_run_loop(threads, all.job->shares, select_share, &all);
}
