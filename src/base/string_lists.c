/* It takes three passes, in each of which a thread has a list. Each query claims an entry of the table, or finds that
 * an equal text has. The texts that hold claims are then stored, and at last all queries read their numbers. */
#include "base/string_lists.h"

#include "base/common.h"
#include "base/tuning.h"

enum { LEAST_SHARED = SR_TUNED(4096, 5), MOST_LISTS = 128, PLACE_BITS = 24, LOOK_AHEAD = 16 };

/* In the place of a number: this bit, a list, and a place in that. */
static const uint32_t CLAIM = (uint32_t)1 << 31;

typedef struct {
    uint64_t texts, bytes;
} amount;

typedef struct {
    sr_string_table *strings;
    const sr_string_list *lists;
    amount of[MOST_LISTS]; /* what each has claimed, and then what comes before that */
} adder;

static uint32_t claim_of(uint64_t list, size_t place) {
    return CLAIM | (uint32_t)(list << PLACE_BITS | place);
}

/* A query's hash becomes the place of its entry. */
static uint64_t *entry_of(const adder *self, const sr_string_list *list, size_t place) {
    const size_t mask = self->strings->table_size - 1;
    if (place + LOOK_AHEAD < list->count)
        __builtin_prefetch(&self->strings->table[list->queries[place + LOOK_AHEAD].hash & mask]);
    return &self->strings->table[list->queries[place].hash & mask];
}

static bool is_claimed_for(const adder *self, uint64_t entry, uint32_t hash, const sr_string_query *query) {
    if (entry >> 32 != hash || !(entry & CLAIM))
        return false;
    const sr_string_query *other =
        &self->lists[entry >> PLACE_BITS & (MOST_LISTS - 1)].queries[entry % (1 << PLACE_BITS)];
    return other->length == query->length && (!query->length || memcmp(other->text, query->text, query->length) == 0);
}

static void claim_entries(void *context, uint64_t index) {
    adder *self = context;
    const sr_string_list *list = &self->lists[index];
    amount own = {0};
    for (size_t place = 0; place < list->count; place++) {
        sr_string_query *query = &list->queries[place];
        for (const uint32_t hash = query->hash;; query->hash++) {
            uint64_t *entry = entry_of(self, list, place), held = __atomic_load_n(entry, __ATOMIC_RELAXED);
            if (!held && __atomic_compare_exchange_n(entry, &held, (uint64_t)hash << 32 | claim_of(index, place), false,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                own = (amount){own.texts + 1, own.bytes + query->length};
            if (!held || is_claimed_for(self, held, hash, query))
                break;
        }
    }
    self->of[index] = own;
}

static void store_texts(void *context, uint64_t index) {
    const adder *self = context;
    const sr_string_list *list = &self->lists[index];
    amount next = self->of[index];
    for (size_t place = 0; place < list->count; place++) {
        const sr_string_query *query = &list->queries[place];
        uint64_t *entry = entry_of(self, list, place), held = __atomic_load_n(entry, __ATOMIC_RELAXED);
        if ((uint32_t)held != claim_of(index, place))
            continue;
        if (query->length)
            memcpy(self->strings->text.data + next.bytes, query->text, query->length);
        self->strings->ends.at[next.texts++] = next.bytes += query->length;
        __atomic_store_n(entry, held >> 32 << 32 | next.texts, __ATOMIC_RELAXED);
    }
}

static void give_numbers(void *context, uint64_t index) {
    const adder *self = context;
    const sr_string_list *list = &self->lists[index];
    for (size_t place = 0; place < list->count; place++) {
        uint32_t number = (uint32_t)*entry_of(self, list, place) - 1;
        memcpy(list->queries[place].number, &number, sizeof number);
    }
}

static void add_lists(sr_string_table *strings, const sr_string_list *lists, size_t count, sr_thread_pool *threads) {
    adder self = {strings, .lists = lists};
    sr_run_loop(threads, count, claim_entries, &self);
    amount total = {strings->count, strings->text.size};
    for (size_t i = 0; i < count; i++) {
        amount own = self.of[i];
        self.of[i] = total;
        total = (amount){total.texts + own.texts, total.bytes + own.bytes};
    }
    sr_run_loop(threads, count, store_texts, &self);
    sr_run_loop(threads, count, give_numbers, &self);
    strings->ends.count = strings->count = (uint32_t)total.texts;
    strings->text.size = total.bytes;
}

typedef struct {
    const sr_string_list *lists;
    uint64_t bytes;
} measure;

static void measure_list(void *context, uint64_t index) {
    measure *self = context;
    uint64_t bytes = 0;
    for (size_t i = 0; i < self->lists[index].count; i++)
        bytes += self->lists[index].queries[i].length;
    __atomic_fetch_add(&self->bytes, bytes, __ATOMIC_RELAXED);
}

/* Room is made first, as if all texts differed. Near a limit, one thread finds out whether they do. */
bool sr_string_table_intern_lists(sr_string_table *strings, const sr_string_list *lists, size_t count,
                                  sr_thread_pool *threads, sr_error *error) {
    enum { MOST_BYTES_A_TEXT = 128 }; /* beside its own: the table has up to 32, and must stay well within the limit */
    uint64_t more = 0;
    for (size_t i = 0; i < count; i++)
        more += lists[i].count;
    measure all = {lists, strings->text.size};
    bool is_shared = sr_thread_count(threads) > 1 && count > 1 && count <= MOST_LISTS && more >= LEAST_SHARED &&
                     more >> PLACE_BITS == 0 && strings->count + more < INT32_MAX && !strings->overflow;
    if (is_shared)
        sr_run_loop(threads, count, measure_list, &all);
    if (!is_shared ||
        (strings->most_bytes && all.bytes + (strings->count + more) * MOST_BYTES_A_TEXT > strings->most_bytes)) {
        for (size_t i = 0; i < count; i++)
            if (!sr_string_table_intern_all(strings, lists[i].queries, lists[i].count, error))
                return false;
        return true;
    }
    if (!sr_string_table_reserve(strings, more, threads, error) ||
        !sr_bytes_reserve(&strings->text, all.bytes, error) ||
        !SR_RESERVE(&strings->ends, strings->count + more, error))
        return false;
    add_lists(strings, lists, count, threads);
    return true;
}
