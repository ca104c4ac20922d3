#include "keys/key_index.h"

#include "base/thread_pool.h"
#include "base/tuning.h"

enum { LOOK_AHEAD = 16 };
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
    free(index->table);
    index->table = table;
    index->table_bits = bits;
    for (uint32_t number = 0; number < index->count; number++) {
        uint64_t key = index->keys.at[number];
        *entry_for(index, key) = (entry){key, number + 1};
    }
    return true;
}

typedef struct {
    const sr_key_index *index;
    const void *keys;
    uint32_t size, *numbers;
    uint64_t first, end;
} lookup;

/* It works on copies, which the stores cannot alias. */
static void look_up_piece(void *context, uint64_t piece) {
    const lookup job = *(const lookup *)context;
    const sr_key_index index = *job.index;
    for (uint64_t i = job.first + piece * SR_KEY_PIECE, end = sr_min(job.end, i + SR_KEY_PIECE); i < end; i++) {
        if (i + LOOK_AHEAD < end)
            __builtin_prefetch(&index.table[home_of(&index, sr_bits_at(job.keys, job.size, i + LOOK_AHEAD))]);
        job.numbers[i] = entry_for(&index, sr_bits_at(job.keys, job.size, i))->number - 1;
    }
}

static bool add(sr_key_index *index, uint64_t key, uint32_t *number, sr_error *error) {
    if (index->count >> (index->table_bits - 1) && !grow(index, error))
        return false;
    entry *found = entry_for(index, key);
    if (found->number == 0) {
        if (index->count == INT32_MAX)
            return SR_FAIL(error, "--group: more than 2^31 distinct keys");
        if (!SR_PUSH(&index->keys, key, error))
            return false;
        *found = (entry){key, ++index->count};
    }
    *number = found->number - 1;
    return true;
}

/* All threads look up a round of keys, and one then adds those that were absent. */
bool sr_key_index_number(sr_key_index *index, const void *keys, uint32_t size, uint64_t count, uint32_t *numbers,
                         sr_error *error) {
    if (!index->table && !grow(index, error))
        return false;
    for (lookup job = {index, keys, size, numbers, 0, 0}; job.first < count; job.first = job.end) {
        job.end = sr_min(count, job.first + (uint64_t)2 * SR_KEY_PIECE * sr_threads());
        sr_parallel(sr_divide_up(job.end - job.first, SR_KEY_PIECE), look_up_piece, &job);
        for (uint64_t i = job.first; i < job.end; i++)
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
    free(index->table);
    *index = (sr_key_index){0};
}
