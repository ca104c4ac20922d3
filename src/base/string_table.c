#include "base/string_table.h"

#include "base/common.h"
#include "base/thread_pool.h"
#include "base/tuning.h"

enum { PREFETCHED = 128 };                      /* strings at once */
enum { MOVED_ENTRIES = SR_TUNED(1 << 15, 16) }; /* by one thread, to a larger table */

const char *sr_string_at(const sr_string_table *strings, uint64_t number, size_t *length) {
    bool overflowed = SR_RARELY(number >= SR_FIRST_OVERFLOWED);
    const size_t *ends = overflowed ? strings->overflow->ends : strings->ends.at;
    number %= SR_FIRST_OVERFLOWED;
    size_t start = number ? ends[number - 1] : 0;
    *length = ends[number] - start;
    return (overflowed ? strings->overflow->text : strings->text.data) + start;
}

static uint64_t load(const char *at, size_t size) {
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

/* Two words that hold the last 16 bytes, or all if there are fewer. With the length, they tell short texts apart. */
typedef struct {
    uint64_t low, high;
} tail;

static inline tail tail_of(const char *text, size_t length) {
    const char *end = text + length;
    if (length >= 8)
        return (tail){load(length > 16 ? end - 16 : text, 8), load(end - 8, 8)};
    if (length >= 4)
        return (tail){load(text, 4), load(end - 4, 4)};
    return length ? (tail){load(text, 1) << 8 | load(text + length / 2, 1), load(end - 1, 1)} : (tail){0, 0};
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static inline uint32_t hash_of(const char *text, size_t length) {
    uint64_t hash = length * 0xd6e8feb86659fd93U;
    for (size_t at = 0; at + 16 < length; at += 8)
        hash = mix(hash, load(text + at, 8));
    tail last = tail_of(text, length);
    return (uint32_t)(mix(mix(mix(hash, last.low), last.high), 0) >> 32);
}

static inline bool holds(const sr_string_table *strings, uint32_t number, const char *text, size_t length) {
    const size_t start = number ? strings->ends.at[number - 1] : 0;
    if (strings->ends.at[number] - start != length)
        return false;
    const char *held = strings->text.data + start;
    tail a = tail_of(held, length), b = tail_of(text, length);
    return a.low == b.low && a.high == b.high && (length <= 16 || memcmp(held, text, length - 16) == 0);
}

static uint64_t *home_of(const sr_string_table *strings, uint32_t hash) {
    return &strings->table[hash & (strings->table_size - 1)];
}

/* The entry that holds the text, or the empty one where it belongs. */
SR_INLINE uint64_t *entry_for(const sr_string_table *strings, const char *text, size_t length, uint32_t hash) {
    for (uint32_t probe = hash;; probe++) {
        uint64_t *entry = home_of(strings, probe);
        if (*entry == 0 || (*entry >> 32 == hash && holds(strings, (uint32_t)*entry - 1, text, length)))
            return entry;
    }
}

typedef struct {
    const sr_string_table *strings;
    const uint64_t *old;
    size_t old_size;
} growth;

static void move_entries(void *context, uint64_t piece) {
    const growth *self = context;
    for (size_t i = piece * MOVED_ENTRIES; i < sr_min(self->old_size, (piece + 1) * MOVED_ENTRIES); i++) {
        uint64_t entry = self->old[i];
        for (uint32_t probe = (uint32_t)(entry >> 32); entry; probe++)
            if (__atomic_compare_exchange_n(home_of(self->strings, probe), &(uint64_t){0}, entry, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                break;
    }
}

/* A second probe is a mispredicted branch, so a table that fits a cache is kept sparser, unless memory is short. */
static bool is_full(const sr_string_table *strings, size_t size) {
    enum { MOST_SPARSE = 1 << 16, AMPLE_BYTES = 64 << 20 };
    bool is_sparse = size < MOST_SPARSE && strings->most_bytes >= AMPLE_BYTES && !strings->overflow;
    return strings->count >= size / (is_sparse ? 16 : 2);
}

/* Of many texts, some are likely equal, so they may fill more than half of it. */
bool sr_string_table_reserve(sr_string_table *strings, size_t more, sr_thread_pool *threads, sr_error *error) {
    size_t size = sr_max(strings->table_size, 64);
    while (is_full(strings, size) || strings->count + more > size / 4 * 3)
        size *= 2;
    if (size == strings->table_size)
        return true;
    growth self = {strings, strings->table, strings->table_size};
    uint64_t *table = sr_new(size, sizeof *table, error);
    if (!table)
        return false;
    sr_use_huge_pages(table, size * sizeof *table);
    strings->table = table;
    strings->table_size = size;
    sr_run_loop(threads, sr_divide_up(self.old_size, MOVED_ENTRIES), move_entries, &self);
    free((void *)self.old);
    return true;
}

static bool intern(sr_string_table *strings, const char *text, size_t length, uint32_t hash, uint32_t *number,
                   sr_error *error) {
    if (is_full(strings, strings->table_size) && !sr_string_table_reserve(strings, 1, NULL, error))
        return false;
    uint64_t *entry = entry_for(strings, text, length, hash);
    if (*entry == 0) {
        if (strings->count == INT32_MAX)
            return SR_FAIL(error, "more than 2^31 distinct text keys");
        size_t bytes = strings->text.size + length + SR_BYTES_OF(&strings->ends) + strings->table_size * sizeof *entry;
        if (strings->overflow && bytes > strings->overflow->room)
            return strings->overflow->add(strings->overflow, text, length, number, error);
        if (strings->most_bytes && bytes > strings->most_bytes)
            return SR_FAIL(
                error,
                "its distinct text keys need more than the %llu bytes of --memory; raise it, or use numbers as keys",
                (unsigned long long)strings->most_bytes);
        if (!sr_bytes_append(&strings->text, text, length, error) ||
            !SR_PUSH(&strings->ends, strings->text.size, error))
            return false;
        *entry = (uint64_t)hash << 32 | ++strings->count;
    }
    *number = (uint32_t)*entry - 1;
    return true;
}

bool sr_string_table_intern(sr_string_table *strings, const char *text, size_t length, uint32_t *number,
                            sr_error *error) {
    return intern(strings, text, length, hash_of(text, length), number, error);
}

bool sr_string_table_null(sr_string_table *strings, uint32_t *number, sr_error *error) {
    if (!strings->null_number) {
        if (!sr_string_table_intern(strings, "", 0, number, error) ||
            !SR_PUSH(&strings->ends, strings->text.size, error))
            return false;
        strings->null_number = strings->count++;
    }
    *number = strings->null_number;
    return true;
}

void sr_strings_prefetch(const sr_string_table *strings, const uint32_t *numbers, size_t count) {
    for (size_t i = 0; strings->count > SR_MOST_CACHED_STRINGS && i < count; i++) {
        size_t length;
        __builtin_prefetch(sr_string_at(strings, numbers[i], &length));
    }
}

/* The number that the text probably has, or -1. */
static inline int64_t guess(const sr_string_table *strings, uint32_t hash) {
    const uint64_t *entry = home_of(strings, hash);
    for (uint32_t probe = hash; *entry && *entry >> 32 != hash;)
        entry = home_of(strings, ++probe);
    return (int64_t)(uint32_t)*entry - 1;
}

/* A look-up waits for its entry, then for where the string is, and then for the string. Each is asked for in a pass. */
static void prefetch(const sr_string_table *strings, const sr_string_query *queries, size_t count) {
    int64_t numbers[PREFETCHED];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(home_of(strings, queries[i].hash));
    for (size_t i = 0; i < count; i++)
        if ((numbers[i] = guess(strings, queries[i].hash)) > 0)
            __builtin_prefetch(&strings->ends.at[numbers[i] - 1]);
    for (size_t i = 0; i < count; i++)
        if (numbers[i] > 0)
            __builtin_prefetch(strings->text.data + strings->ends.at[numbers[i] - 1]);
}

size_t sr_string_table_find_all(const sr_string_table *strings, sr_string_query *queries, size_t count) {
    size_t absent = 0;
    for (size_t i = 0; i < count; i++)
        queries[i].hash = hash_of(queries[i].text, queries[i].length);
    if (strings->count == 0)
        return count;
    const sr_string_table own = *strings; /* a copy, which the stores cannot alias */
    for (size_t i = 0; i < count; i++) {
        if (i % PREFETCHED == 0 && own.count > SR_MOST_CACHED_STRINGS)
            prefetch(strings, queries + i, sr_min(PREFETCHED, count - i));
        uint64_t entry = *entry_for(&own, queries[i].text, queries[i].length, queries[i].hash);
        uint32_t number = (uint32_t)entry - 1;
        if (entry)
            memcpy(queries[i].number, &number, sizeof number);
        else
            queries[absent++] = queries[i];
    }
    return absent;
}

bool sr_string_table_intern_all(sr_string_table *strings, const sr_string_query *queries, size_t count,
                                sr_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint32_t number;
        if (i % PREFETCHED == 0 && strings->count > SR_MOST_CACHED_STRINGS)
            prefetch(strings, queries + i, sr_min(PREFETCHED, count - i));
        if (!intern(strings, queries[i].text, queries[i].length, queries[i].hash, &number, error))
            return false;
        memcpy(queries[i].number, &number, sizeof number);
    }
    return true;
}

void sr_string_table_free(sr_string_table *strings) {
    sr_bytes_free(&strings->text);
    SR_FREE(&strings->ends);
    free(strings->table);
    *strings = (sr_string_table){0};
}
