#include "core/keys/key_index.h"

#include "base/thread_pool.h"
#include "base/tuning.h"

enum { LOOK_AHEAD = 16, DIRECT_KEYS_A_ROW = 8, MOST_PIECES = 256, ROUND_GROWTH = 4 };
enum { MOST_CACHED_KEYS = SR_TUNED(1 << 14, 10), LEAST_SHARED = SR_TUNED(4096, 5) };
#define ABSENT UINT32_MAX
/* In the place of a number while threads add keys: this bit, and the first row of the round that has the key. */
#define CLAIM ((uint32_t)1 << 31)

/* Open addressing. It grows once it is half full. */
typedef struct sr_key_index_entry {
    uint64_t key;
    uint32_t number; /* plus one; 0 if the entry is empty */
} entry;

SR_INLINE uint64_t home_of(const sr_key_index *index, uint64_t key) {
    return (key ^ key >> 32) * 0x9e3779b97f4a7c15U >> (64 - index->table_bits);
}

SR_INLINE uint64_t after(const sr_key_index *index, uint64_t at) {
    return (at + 1) & (((uint64_t)1 << index->table_bits) - 1);
}

SR_INLINE entry *entry_for(const sr_key_index *index, uint64_t key) {
    uint64_t at = home_of(index, key);
    while (index->table[at].number && index->table[at].key != key)
        at = after(index, at);
    return &index->table[at];
}

/* It is direct if this is below `direct_keys`. */
SR_INLINE uint64_t place_of(const sr_key_index *index, uint64_t key) {
    return (key - index->first_direct) & index->key_mask;
}

SR_INLINE uint32_t *number_of(const sr_key_index *index, uint64_t key) {
    uint64_t place = place_of(index, key);
    return __builtin_expect(place < index->direct_keys, 1) ? &index->direct[place] : &entry_for(index, key)->number;
}

SR_INLINE void look_ahead(const sr_key_index *index, uint64_t key) {
    uint64_t place = place_of(index, key);
    __builtin_prefetch(place < index->direct_keys ? (void *)&index->direct[place] : &index->table[home_of(index, key)]);
}

/* Or else gives what it holds. */
SR_INLINE bool take_if(uint32_t *number, uint32_t *held, uint32_t own) {
    return __atomic_compare_exchange_n(number, held, own, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

typedef struct {
    const sr_key_index *index;
    const entry *old;
    uint64_t old_size;
} growth;

static void move_entries(void *context, uint64_t piece) {
    const growth *self = context;
    for (uint64_t i = piece * SR_KEY_PIECE; i < sr_min(self->old_size, (piece + 1) * SR_KEY_PIECE); i++) {
        if (!self->old[i].number)
            continue;
        uint64_t at = home_of(self->index, self->old[i].key);
        while (!take_if(&self->index->table[at].number, &(uint32_t){0}, self->old[i].number))
            at = after(self->index, at);
        self->index->table[at].key = self->old[i].key;
    }
}

static bool resize(sr_key_index *index, int bits, sr_error *error) {
    growth self = {index, index->table, index->table ? (uint64_t)1 << index->table_bits : 0};
    entry *table = sr_new((size_t)1 << bits, sizeof *table, error);
    if (!table)
        return false;
    sr_use_huge_pages(table, sizeof *table << bits);
    index->table = table;
    index->table_bits = bits;
    sr_run_loop(index->threads, sr_divide_up(self.old_size, SR_KEY_PIECE), move_entries, &self);
    free((void *)self.old);
    return true;
}

/* Some keys, in pieces of SR_KEY_PIECE rows. */
typedef struct {
    sr_key_index *index;
    const void *keys;
    uint32_t size, *numbers;
    uint64_t rows;
    struct {
        uint32_t absent, hashed; /* rows, and those of them that are not direct; later, new keys */
        uint32_t first_number;
    } of[MOST_PIECES];
} key_round;

static uint64_t end_of(const key_round *self, uint64_t piece) {
    return sr_min(self->rows, (piece + 1) * SR_KEY_PIECE);
}

/* Whether any is absent. It works on copies, which the stores cannot alias. */
SR_INLINE bool look_up_as(const key_round *self, uint64_t piece, uint32_t size, bool prefetches) {
    const sr_key_index index = *self->index;
    const void *keys = self->keys;
    uint32_t *numbers = self->numbers, marks = 0;
    for (uint64_t i = piece * SR_KEY_PIECE, end = end_of(self, piece); i < end; i++) {
        if (prefetches && i + LOOK_AHEAD < end)
            look_ahead(&index, sr_bits_at(keys, size, i + LOOK_AHEAD));
        marks |= numbers[i] = *number_of(&index, sr_bits_at(keys, size, i)) - 1;
    }
    return marks == ABSENT;
}

static void look_up_piece(void *context, uint64_t piece) {
    key_round *self = context;
    bool any_absent = false;
    SR_UNROLL
    for (uint32_t size = 1; size <= 8; size *= 2)
        if (self->size == size)
            any_absent = self->index->count > MOST_CACHED_KEYS ? look_up_as(self, piece, size, true)
                                                               : look_up_as(self, piece, size, false);
    uint32_t absent = 0, hashed = 0;
    for (uint64_t i = piece * SR_KEY_PIECE; any_absent && i < end_of(self, piece); i++)
        if (self->numbers[i] == ABSENT) {
            absent++;
            hashed += place_of(self->index, sr_bits_at(self->keys, self->size, i)) >= self->index->direct_keys;
        }
    self->of[piece].absent = absent;
    self->of[piece].hashed = hashed;
}

/* The key of a row that may be absent. */
static uint64_t key_at(const key_round *self, uint64_t row, uint64_t end) {
    if (row + LOOK_AHEAD < end && self->numbers[row + LOOK_AHEAD] >= CLAIM)
        look_ahead(self->index, sr_bits_at(self->keys, self->size, row + LOOK_AHEAD));
    return sr_bits_at(self->keys, self->size, row);
}

static bool add(sr_key_index *index, uint64_t key, uint32_t *number, sr_error *error) {
    if (index->hashed >> (index->table_bits - 1) && !resize(index, index->table_bits + 1, error))
        return false;
    uint32_t *found = number_of(index, key);
    if (*found == 0) {
        if (index->count == INT32_MAX)
            return SR_FAIL(error, "there are more than 2^31 distinct keys");
        if (!SR_PUSH(&index->keys, key, error))
            return false;
        if (place_of(index, key) >= index->direct_keys) {
            entry_for(index, key)->key = key;
            index->hashed++;
        }
        *found = ++index->count;
    }
    *number = *found - 1;
    return true;
}

/* Leaves the claim of the key's first row in an entry. False if that is another key's. */
static bool claim(const key_round *self, uint32_t *number, uint64_t key, uint32_t row) {
    uint32_t held = __atomic_load_n(number, __ATOMIC_RELAXED);
    if (!held && take_if(number, &held, CLAIM | row))
        return true;
    if (!(held & CLAIM) || sr_bits_at(self->keys, self->size, held - CLAIM) != key)
        return false;
    while (held > (CLAIM | row) && !take_if(number, &held, CLAIM | row))
        continue;
    return true;
}

/* Between the passes, an absent row has CLAIM and the place of its entry for a number. */
static void claim_entries(void *context, uint64_t piece) {
    const key_round *self = context;
    const sr_key_index *index = self->index;
    for (uint64_t row = piece * SR_KEY_PIECE, end = end_of(self, piece); self->of[piece].absent && row < end; row++) {
        uint64_t key = key_at(self, row, end), at = place_of(index, key);
        if (self->numbers[row] != ABSENT)
            continue;
        if (at < index->direct_keys)
            claim(self, &index->direct[at], key, (uint32_t)row);
        else
            for (at = home_of(index, key); !claim(self, &index->table[at].number, key, (uint32_t)row);)
                at = after(index, at);
        self->numbers[row] = CLAIM | (uint32_t)at;
    }
}

typedef enum { COUNT_NEW, NUMBER_NEW, READ_NUMBERS } pass;

SR_INLINE void pass_over_claims(key_round *self, uint64_t piece, pass kind) {
    const sr_key_index *index = self->index;
    uint32_t count = 0, hashed = 0;
    for (uint64_t row = piece * SR_KEY_PIECE, end = end_of(self, piece); self->of[piece].absent && row < end; row++) {
        const uint64_t key = key_at(self, row, end), at = self->numbers[row] - CLAIM;
        const bool is_hashed = place_of(index, key) >= index->direct_keys;
        if (self->numbers[row] < CLAIM)
            continue;
        uint32_t *number = is_hashed ? &index->table[at].number : &index->direct[at];
        uint32_t held = __atomic_load_n(number, __ATOMIC_RELAXED);
        if (kind == READ_NUMBERS)
            self->numbers[row] = held - 1;
        if (kind == READ_NUMBERS || held != (CLAIM | row))
            continue;
        if (kind == NUMBER_NEW) {
            index->keys.at[self->numbers[row] = self->of[piece].first_number + count] = key;
            __atomic_store_n(number, self->numbers[row] + 1, __ATOMIC_RELAXED);
            if (is_hashed)
                index->table[at].key = key;
        }
        count++;
        hashed += is_hashed;
    }
    if (kind == COUNT_NEW) {
        self->of[piece].first_number = count;
        self->of[piece].hashed = hashed;
    }
}

static void count_new(void *context, uint64_t piece) {
    pass_over_claims(context, piece, COUNT_NEW);
}

static void number_new(void *context, uint64_t piece) {
    pass_over_claims(context, piece, NUMBER_NEW);
}

static void read_numbers(void *context, uint64_t piece) {
    pass_over_claims(context, piece, READ_NUMBERS);
}

/* The first row of each new key gets its number, so the order is the one that a lone thread gives. */
static bool add_on_all_threads(key_round *self, uint64_t pieces, sr_error *error) {
    sr_key_index *index = self->index;
    sr_run_loop(index->threads, pieces, claim_entries, self);
    sr_run_loop(index->threads, pieces, count_new, self);
    uint32_t count = index->count;
    for (uint64_t piece = 0; piece < pieces; piece++) {
        uint32_t own = self->of[piece].first_number;
        self->of[piece].first_number = count;
        count += own;
        index->hashed += self->of[piece].hashed;
    }
    if (!SR_RESERVE(&index->keys, count, error))
        return false;
    index->keys.count = index->count = count;
    sr_run_loop(index->threads, pieces, number_new, self);
    sr_run_loop(index->threads, pieces, read_numbers, self);
    return true;
}

/* Threads need room as if all absent keys differed. That may cost what the caller can spare. */
static bool add_absent(key_round *self, uint64_t pieces, sr_error *error) {
    sr_key_index *index = self->index;
    uint64_t absent = 0, hashed = index->hashed;
    for (uint64_t piece = 0; piece < pieces; piece++) {
        absent += self->of[piece].absent;
        hashed += self->of[piece].hashed;
    }
    int bits = index->table_bits + (index->hashed >> (index->table_bits - 1) != 0);
    while (hashed > (uint64_t)3 << (bits - 2))
        bits++;
    bool has_room = bits < 31 && (bits == index->table_bits || sizeof(entry) << bits <= index->direct_bytes);
    if (has_room && pieces > 1 && sr_thread_count(index->threads) > 1 && absent >= LEAST_SHARED &&
        index->count + absent < INT32_MAX)
        return (bits == index->table_bits || resize(index, bits, error)) && add_on_all_threads(self, pieces, error);
    for (uint64_t piece = 0; piece < pieces; piece++)
        for (uint64_t row = piece * SR_KEY_PIECE, end = end_of(self, piece); self->of[piece].absent && row < end;
             row++) {
            uint64_t key = key_at(self, row, end);
            if (self->numbers[row] == ABSENT && !add(index, key, &self->numbers[row], error))
                return false;
        }
    return true;
}

/* The first keys tell how large a direct table is worth its clearing. It starts just below 0, or else lies around the
 * first key, as for dates such as 20200301. */
static bool start(sr_key_index *index, const void *keys, uint32_t size, uint64_t count, sr_error *error) {
    index->direct_keys =
        sr_min(sr_min(SR_DIRECT_KEYS, DIRECT_KEYS_A_ROW * count), index->direct_bytes / sizeof(uint32_t));
    index->key_mask = UINT64_MAX >> (64 - 8 * size);
    uint64_t first = count ? sr_bits_at(keys, size, 0) : 0;
    index->first_direct = first < index->direct_keys ? -(index->direct_keys / 64) : first - index->direct_keys / 2;
    index->direct = sr_new(index->direct_keys, sizeof(uint32_t), error);
    if (!index->direct)
        return false;
    sr_use_huge_pages(index->direct, index->direct_keys * sizeof(uint32_t));
    return resize(index, 8, error);
}

/* All threads look up a round of keys, and then add those that were absent. The first rounds are short, since most of
 * their keys are new. */
bool sr_key_index_number(sr_key_index *index, const void *keys, uint32_t size, uint64_t count, uint32_t *numbers,
                         sr_error *error) {
    if (!index->table && !start(index, keys, size, count, error))
        return false;
    const uint64_t most = sr_thread_count(index->threads) == 1 ? 1 : MOST_PIECES;
    key_round round;
    round.index = index;
    round.size = size;
    for (uint64_t done = 0; done < count; done += round.rows) {
        uint64_t pieces = sr_min(most, 1 + (index->rows + ROUND_GROWTH * done) / SR_KEY_PIECE);
        round.keys = (const char *)keys + done * size;
        round.numbers = numbers + done;
        round.rows = sr_min(count - done, pieces * SR_KEY_PIECE);
        pieces = sr_divide_up(round.rows, SR_KEY_PIECE);
        sr_run_loop(index->threads, pieces, look_up_piece, &round);
        if (!add_absent(&round, pieces, error))
            return false;
    }
    index->rows += count;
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
