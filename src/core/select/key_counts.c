/* Keys that come often are counted in a cache, one for each thread. What falls out of it is listed, and the list is
 * sorted: a sample cuts it into buckets of about one size, and a thread sorts each of those by radix. */
#include "core/select/key_counts.h"

#include "base/tuning.h"

enum {
    LEAST_CACHE = SR_TUNED(1 << 13, 4), /* slots */
    MOST_CACHE = SR_TUNED(1 << 18, 16),
    EVICTED_AT_ONCE = SR_TUNED(512, 5),
    BUCKET = SR_TUNED(4096, 20), /* keys that are sorted within a core's cache */
    MOST_BUCKETS = SR_TUNED(2048, 8),
    SAMPLES_A_BUCKET = 16,
    RANGE_BITS = SR_TUNED(16, 6),
    DIGIT_BITS = SR_TUNED(13, 3),
    FEW = SR_TUNED(16, 3) /* keys that are sorted by insertion */
};

typedef struct {
    sr_key_counts *list;
    sr_radix radix;
    const void *x;
    uint64_t count, shares, *nans;
    sr_key_count *caches;
    int cache_bits;
} caching;

static void append(sr_key_counts *list, const sr_key_count *from, size_t count) {
    memcpy(list->at + __atomic_fetch_add(&list->count, count, __ATOMIC_RELAXED), from, count * sizeof *from);
}

/* A slot with a count of 0 is empty. Whether a key is in the cache cannot be foreseen, so nothing branches on it. */
SR_INLINE void cache_share_as(const caching *job, uint64_t share, uint32_t size) {
    const caching self = *job;
    sr_key_count *cache = self.caches + (share << self.cache_bits), evicted[EVICTED_AT_ONCE];
    uint64_t nans = 0, waiting = 0;
    for (uint64_t i = self.count * share / self.shares, end = self.count * (share + 1) / self.shares; i < end; i++) {
        const uint64_t key = sr_one_zero(&self.radix, sr_radix_key(&self.radix, sr_bits_at(self.x, size, i)));
        if (SR_RARELY(!sr_is_number(&self.radix, key))) {
            nans++;
            continue;
        }
        sr_key_count *slot = &cache[(key ^ key >> 32) * 0x9e3779b97f4a7c15U >> (64 - self.cache_bits)];
        const uint64_t old_key = slot->key, old_count = slot->count, kept = old_count * (old_key == key);
        evicted[waiting] = (sr_key_count){old_key, old_count};
        waiting += kept != old_count;
        *slot = (sr_key_count){key, kept + 1};
        if (SR_RARELY(waiting == EVICTED_AT_ONCE)) {
            append(self.list, evicted, waiting);
            waiting = 0;
        }
    }
    append(self.list, evicted, waiting);
    size_t used = 0;
    for (size_t i = 0; i < (size_t)1 << self.cache_bits; i++) {
        cache[used] = cache[i];
        used += cache[i].count != 0;
    }
    append(self.list, cache, used);
    __atomic_fetch_add(self.nans, nans, __ATOMIC_RELAXED);
}

static void cache_share(void *context, uint64_t share) {
    const caching *job = context;
    if (job->radix.size == 8)
        cache_share_as(job, share, 8);
    else
        cache_share_as(job, share, job->radix.size);
}

static uint64_t shares_for(uint64_t count, const sr_thread_pool *threads) {
    return sr_max(1, sr_min(sr_thread_count(threads), count / SR_PICK_PIECE));
}

bool sr_key_counts_add(sr_key_counts *self, const sr_radix *radix, const void *x, uint64_t count, uint64_t expected,
                       uint64_t *nans, sr_thread_pool *threads, sr_error *error) {
    caching job = {self, *radix, x, count, shares_for(count, threads), .nans = nans};
    const uint64_t wanted = expected < MOST_CACHE ? sr_min(MOST_CACHE, sr_max(LEAST_CACHE, 8 * expected)) : LEAST_CACHE;
    job.cache_bits = sr_bit_length(sr_max(2, sr_min(wanted, count / job.shares / 2))) - 1;
    if (!SR_RESERVE(self, self->count + count, error) ||
        !(job.caches = sr_new(job.shares << job.cache_bits, sizeof *job.caches, error)))
        return false;
    sr_run_loop(threads, job.shares, cache_share, &job);
    free(job.caches);
    return true;
}

/* `to` may be `from`. */
static void insert_all(sr_key_count *to, const sr_key_count *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const sr_key_count moving = from[i];
        size_t at = i;
        for (; at > 0 && to[at - 1].key > moving.key; at--)
            to[at] = to[at - 1];
        to[at] = moving;
    }
}

/* What leaves `bits` bits of a number up to `span`. */
static int shift_for(uint64_t span, int bits) {
    return sr_bit_length(span >> bits);
}

static void sort(sr_key_count *keys, sr_key_count *scratch, size_t count) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = sr_min(least, keys[i].key);
        most = sr_max(most, keys[i].key);
    }
    if (count <= FEW || least == most) {
        insert_all(keys, keys, count);
        return;
    }
    const int shift = shift_for(most - least, (int)sr_min(DIGIT_BITS, (uint64_t)sr_bit_length(count)));
    const size_t digits = ((most - least) >> shift) + 1;
    size_t next[digits + 1]; /* at most five calls deep are of the full size */
    memset(next, 0, sizeof next);
    for (size_t i = 0; i < count; i++)
        next[((keys[i].key - least) >> shift) + 1]++;
    for (size_t digit = 1; digit < digits; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        scratch[next[(keys[i].key - least) >> shift]++] = keys[i];
    for (size_t digit = 0, first = 0; shift && digit < digits; first = next[digit++])
        if (next[digit] - first > FEW)
            sort(scratch + first, keys + first, next[digit] - first);
    insert_all(keys, scratch, count);
}

/* The keys from `least` to `most` are cut into equal ranges, each of which goes to one bucket. */
typedef struct {
    sr_key_count *keys, *scratch;
    uint64_t count, shares, buckets, least, most;
    int shift;
    uint16_t bucket_of[1 << RANGE_BITS];
    size_t start[MOST_BUCKETS + 1], merged_start[MOST_BUCKETS + 1];
    size_t next[][MOST_BUCKETS]; /* of each share: first its count, and then its next place */
} merging;

SR_INLINE uint16_t *range_of(merging *self, uint64_t key) {
    return &self->bucket_of[(sr_min(sr_max(key, self->least), self->most) - self->least) >> self->shift];
}

static void choose_buckets(merging *self) {
    const uint64_t samples = self->buckets * SAMPLES_A_BUCKET;
    self->least = UINT64_MAX;
    for (uint64_t i = 0; i < samples; i++) {
        self->least = sr_min(self->least, self->keys[self->count * i / samples].key);
        self->most = sr_max(self->most, self->keys[self->count * i / samples].key);
    }
    self->shift = shift_for(self->most - self->least, (int)sr_min(RANGE_BITS, (uint64_t)sr_bit_length(self->count)));
    for (uint64_t i = 0; i < samples; i++)
        ++*range_of(self, self->keys[self->count * i / samples].key);
    uint64_t below = 0;
    for (uint16_t *range = self->bucket_of, *last = range_of(self, self->most); range <= last; range++) {
        const uint64_t own = *range;
        *range = (uint16_t)(below / SAMPLES_A_BUCKET);
        below += own;
    }
}

static void count_share(void *context, uint64_t share) {
    merging *self = context;
    for (uint64_t i = self->count * share / self->shares, end = self->count * (share + 1) / self->shares; i < end; i++)
        self->next[share][*range_of(self, self->keys[i].key)]++;
}

static void place_share(void *context, uint64_t share) {
    merging *self = context;
    for (uint64_t i = self->count * share / self->shares, end = self->count * (share + 1) / self->shares; i < end; i++)
        self->scratch[self->next[share][*range_of(self, self->keys[i].key)]++] = self->keys[i];
}

static void fill_buckets(merging *self, sr_thread_pool *threads) {
    choose_buckets(self);
    sr_run_loop(threads, self->shares, count_share, self);
    for (size_t bucket = 0, total = 0; bucket < self->buckets; self->start[++bucket] = total) {
        for (uint64_t share = 0; share < self->shares; share++) {
            const size_t own = self->next[share][bucket];
            self->next[share][bucket] = total;
            total += own;
        }
    }
    sr_run_loop(threads, self->shares, place_share, self);
}

/* Leaves how many keys it has where the next one's start will be. */
static void merge_bucket(void *context, uint64_t bucket) {
    merging *self = context;
    sr_key_count *keys = self->scratch + self->start[bucket];
    const size_t count = self->start[bucket + 1] - self->start[bucket];
    size_t kept = 0;
    sr_key_count in_cache[2 * BUCKET];
    sort(keys, count <= sizeof in_cache / sizeof *in_cache ? in_cache : self->keys + self->start[bucket], count);
    for (size_t i = 0; i < count; i++) {
        if (kept && keys[kept - 1].key == keys[i].key)
            keys[kept - 1].count += keys[i].count;
        else
            keys[kept++] = keys[i];
    }
    self->merged_start[bucket + 1] = kept;
}

static void return_bucket(void *context, uint64_t bucket) {
    const merging *self = context;
    memcpy(self->keys + self->merged_start[bucket], self->scratch + self->start[bucket],
           (self->merged_start[bucket + 1] - self->merged_start[bucket]) * sizeof *self->keys);
}

bool sr_key_counts_merge(sr_key_counts *self, sr_thread_pool *threads, sr_error *error) {
    if (self->count == 0)
        return true;
    const uint64_t shares = shares_for(self->count, threads);
    merging *job = sr_new(1, sizeof *job + shares * sizeof *job->next, error);
    if (!job || !(job->scratch = sr_new(self->count, sizeof *self->at, error))) {
        free(job);
        return false;
    }
    sr_use_huge_pages(job->scratch, SR_BYTES_OF(self));
    job->keys = self->at;
    job->count = self->count;
    job->shares = shares;
    job->buckets = sr_min(MOST_BUCKETS, sr_divide_up(self->count, BUCKET));
    fill_buckets(job, threads);
    sr_run_loop(threads, job->buckets, merge_bucket, job);
    for (size_t bucket = 0; bucket < job->buckets; bucket++)
        job->merged_start[bucket + 1] += job->merged_start[bucket];
    sr_run_loop(threads, job->buckets, return_bucket, job);
    self->count = job->merged_start[job->buckets];
    free(job->scratch);
    free(job);
    return true;
}
