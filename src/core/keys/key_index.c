#include "core/keys/key_index.h"

#include "base/thread_pool.h"
#include "base/tuning.h"

enum { LOOK_AHEAD = 16, DIRECT_KEYS_A_ROW = 8 };
#define ABSENT UINT32_MAX

/* Open addressing, at most half full. */
typedef struct sr_key_index_entry {
    uint64_t key;
    uint32_t number; /* plus one; 0 if the entry is empty */
} entry;

SR_INLINE uint64_t home_of(const sr_key_index *index, uint64_t key) {
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15U >> (64 - index->table_bits);
}

SR_INLINE entry *entry_for(const sr_key_index *index, uint64_t key) {
    uint64_t at = home_of(index, key);
    while (index->table[at].number && index->table[at].key != key)
        at = (at + 1) & (((uint64_t)1 << index->table_bits) - 1);
    return &index->table[at];
}

static bool grow(sr_key_index *index, sr_error *error) {
    int bits = index->table ? index->table_bits + 1 : 8;
    entry *table = sr_new((size_t)1 << bits, sizeof *table, error);
    if (!table)
        return false;
    sr_use_huge_pages(table, sizeof *table << bits);
    free(index->table);
    index->table = table;
    index->table_bits = bits;
    for (uint32_t number = 0; number < index->count; number++) {
        uint64_t key = index->keys.at[number];
        if (key >= index->direct_keys)
            *entry_for(index, key) = (entry){key, number + 1};
    }
    return true;
}

SR_INLINE uint32_t *number_of(const sr_key_index *index, uint64_t key) {
    return key < index->direct_keys ? &index->direct[key] : &entry_for(index, key)->number;
}

SR_INLINE void look_ahead(const sr_key_index *index, uint64_t key) {
    __builtin_prefetch(key < index->direct_keys ? (void *)&index->direct[key] : &index->table[home_of(index, key)]);
}

typedef struct {
    const sr_key_index *index;
    const void *keys;
    uint32_t size, *numbers;
    uint64_t first, end;
    bool any_absent;
} lookup;

/* It works on copies, which the stores cannot alias. */
SR_INLINE bool look_up_as(const lookup *shared, uint64_t first, uint32_t size) {
    const sr_key_index index = *shared->index;
    const void *keys = shared->keys;
    uint32_t *numbers = shared->numbers, marks = 0;
    for (uint64_t i = first, end = sr_min(shared->end, i + SR_KEY_PIECE); i < end; i++) {
        if (i + LOOK_AHEAD < end)
            look_ahead(&index, sr_bits_at(keys, size, i + LOOK_AHEAD));
        marks |= numbers[i] = *number_of(&index, sr_bits_at(keys, size, i)) - 1;
    }
    return marks == ABSENT;
}

static void look_up_piece(void *context, uint64_t piece) {
    lookup *job = context;
    SR_UNROLL
    for (uint32_t constant = 1; constant <= 8; constant *= 2)
        if (job->size == constant && look_up_as(job, job->first + piece * SR_KEY_PIECE, constant))
            __atomic_store_n(&job->any_absent, true, __ATOMIC_RELAXED);
}

static bool add(sr_key_index *index, uint64_t key, uint32_t *number, sr_error *error) {
    if (index->hashed >> (index->table_bits - 1) && !grow(index, error))
        return false;
    uint32_t *found = number_of(index, key);
    if (*found == 0) {
        if (index->count == INT32_MAX)
            return SR_FAIL(error, "there are more than 2^31 distinct keys");
        if (!SR_PUSH(&index->keys, key, error))
            return false;
        if (key >= index->direct_keys) {
            entry_for(index, key)->key = key;
            index->hashed++;
        }
        *found = ++index->count;
    }
    *number = *found - 1;
    return true;
}

/* The first keys tell how large a direct table is worth its clearing. */
static bool start(sr_key_index *index, uint64_t count, sr_error *error) {
    index->direct_keys =
        sr_min(sr_min(SR_DIRECT_KEYS, DIRECT_KEYS_A_ROW * count), index->direct_bytes / sizeof(uint32_t));
    index->direct = sr_new(index->direct_keys, sizeof(uint32_t), error);
    if (!index->direct)
        return false;
    sr_use_huge_pages(index->direct, index->direct_keys * sizeof(uint32_t));
    return grow(index, error);
}

/* All threads look up a round of keys, and one then adds those that were absent. */
bool sr_key_index_number(sr_key_index *index, const void *keys, uint32_t size, uint64_t count, uint32_t *numbers,
                         sr_error *error) {
    if (!index->table && !start(index, count, error))
        return false;
    for (lookup job = {index, keys, size, numbers, .first = 0}; job.first < count; job.first = job.end) {
        job.end = sr_min(count, job.first + (uint64_t)2 * SR_KEY_PIECE * sr_thread_count(index->threads));
        job.any_absent = false;
        sr_run_loop(index->threads, sr_divide_up(job.end - job.first, SR_KEY_PIECE), look_up_piece, &job);
        for (uint64_t i = job.first; job.any_absent && i < job.end; i++)
            if (numbers[i] == ABSENT && !add(index, sr_bits_at(keys, size, i), &numbers[i], error))
                return false;
    }
    return true;
}

uint64_t sr_key_index_bytes(const sr_key_index *index) {
    return index->keys.capacity * sizeof(uint64_t) + (sizeof(entry) << index->table_bits);
}

void sr_key_index_free(sr_key_index *index) {
    SR_FREE(&index->keys);
    free(index->direct);
    free(index->table);
    *index = (sr_key_index){.direct_bytes = index->direct_bytes, .threads = index->threads};
}
