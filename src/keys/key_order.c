/* Sorts keys for output: a radix sort, most significant byte first, of a word that stands for each key. Only keys whose
 * words tie are compared in full. */
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "keys/key_index.h"

enum { BUCKETS = 256, FEW = 24 };
enum { MOST_WORDS = 6 }; /* of a text that are sorted by radix, which bounds the depth of calls */

typedef struct {
    const char *text;
    size_t length;
} span;

/* Whether a text is a whole number. If so, *digits is its size without leading zeros, and *sign is -1, 0 or 1. */
static bool whole_number(span key, span *digits, int *sign) {
    size_t first = key.length && (*key.text == '-' || *key.text == '+'), next = first;
    while (next < key.length && key.text[next] >= '0' && key.text[next] <= '9')
        next++;
    bool whole = next == key.length && next > first;
    while (first < key.length && key.text[first] == '0')
        first++;
    *digits = (span){key.text + first, key.length - first};
    *sign = digits->length == 0 ? 0 : *key.text == '-' ? -1 : 1;
    return whole;
}

static int compare_bytes(span a, span b) {
    int order = memcmp(a.text, b.text, sr_min(a.length, b.length));
    return order ? (order > 0) - (order < 0) : (a.length > b.length) - (a.length < b.length);
}

typedef struct {
    uint64_t word;
    uint32_t number;
} entry;

typedef struct {
    const uint64_t *keys;
    const sr_string_table *labels; /* or NULL */
    bool numeric;                  /* all of the texts are whole numbers */
    uint32_t wordy_parts;          /* of tuples: a bit for each that is not always a whole number */
    entry *entries, *scratch;
} sorter;

static span text_of(const sorter *self, uint32_t number) {
    span text;
    text.text = sr_string_at(self->labels, self->keys[number], &text.length);
    return text;
}

static int compare_spans(span a, span b, bool numeric) {
    span a_digits, b_digits;
    int a_sign, b_sign, order = 0;
    if (numeric && whole_number(a, &a_digits, &a_sign) && whole_number(b, &b_digits, &b_sign)) {
        order = (a_digits.length > b_digits.length) - (a_digits.length < b_digits.length);
        order = a_sign != b_sign ? a_sign - b_sign : a_sign * (order ? order : compare_bytes(a_digits, b_digits));
    }
    return order ? order : compare_bytes(a, b);
}

static int compare_texts(const void *left, const void *right, void *context) {
    const sorter *self = context;
    return compare_spans(text_of(self, ((const entry *)left)->number), text_of(self, ((const entry *)right)->number),
                         self->numeric);
}

/* Takes it off the tuple. */
static span next_part(span *tuple) {
    const char *end = tuple->text + tuple->length;
    span part;
    part.text = sr_tuple_next(&tuple->text, end, &part.length);
    tuple->length = (size_t)(end - tuple->text);
    return part;
}

static int compare_tuples(const void *left, const void *right, void *context) {
    const sorter *self = context;
    span a = text_of(self, ((const entry *)left)->number), b = text_of(self, ((const entry *)right)->number);
    int order = 0;
    for (int part = 0; !order && self->labels->parts[part]; part++)
        order = compare_spans(next_part(&a), next_part(&b), !(self->wordy_parts >> part & 1));
    return order;
}

/* Each part is in the order that it would have as the only key. */
static void sort_tuples(sorter *self, uint32_t count) {
    for (uint32_t number = 0; number < count; number++) {
        span tuple = text_of(self, number), digits;
        for (int part = 0, sign; self->labels->parts[part]; part++)
            self->wordy_parts |= (uint32_t)!whole_number(next_part(&tuple), &digits, &sign) << part;
        self->entries[number].number = number;
    }
    qsort_r(self->entries, count, sizeof *self->entries, compare_tuples, self);
}

/* Bytes 8 * place and on, with zeros past the end. */
static uint64_t word_of_text(span text, size_t place) {
    uint64_t word = 0;
    for (size_t at = 8 * place; at < 8 * place + 8; at++)
        word = word << 8 | (at < text.length ? (uint8_t)text.text[at] : 0);
    return word;
}

/* All numbers of more than 18 digits and one sign tie. */
static uint64_t word_of_number(span text) {
    span digits;
    int sign;
    whole_number(text, &digits, &sign);
    uint64_t size = digits.length > 18 ? INT64_MAX : 0;
    for (size_t i = 0; digits.length <= 18 && i < digits.length; i++)
        size = 10 * size + (uint64_t)(digits.text[i] - '0');
    return ((uint64_t)1 << 63) + (sign < 0 ? -size : size);
}

static bool comes_before(const sorter *self, const entry *a, const entry *b) {
    return a->word != b->word ? a->word < b->word : self->labels && compare_texts(a, b, (void *)self) < 0;
}

static void insertion_sort(const sorter *self, entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        entry moved = entries[i];
        size_t at = i;
        for (; at && comes_before(self, &moved, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

static uint64_t differing_bits(const entry *entries, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= entries[i].word ^ entries->word;
    return bits;
}

typedef struct {
    const sorter *sorter;
    size_t place; /* of the words, in their texts */
    size_t start[BUCKETS + 1];
} partition;

static void split(partition *parts, size_t first, size_t count, int shift) {
    entry *entries = parts->sorter->entries,
          *from = memcpy(parts->sorter->scratch + first, entries + first, count * sizeof *from);
    size_t next[BUCKETS] = {0};
    for (size_t i = 0; i < count; i++)
        next[from[i].word >> shift & (BUCKETS - 1)]++;
    parts->start[0] = first;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        parts->start[bucket + 1] = parts->start[bucket] + next[bucket];
        next[bucket] = parts->start[bucket];
    }
    for (size_t i = 0; i < count; i++)
        entries[next[from[i].word >> shift & (BUCKETS - 1)]++] = from[i];
}

static void sort_bucket(void *context, uint64_t bucket) {
    const partition *outer = context;
    const sorter *self = outer->sorter;
    size_t first = outer->start[bucket], count = outer->start[bucket + 1] - first, place = outer->place;
    entry *entries = self->entries + first;
    uint64_t bits = 0;
    if (count < 2)
        return;
    while (!(bits = differing_bits(entries, count)) && !self->numeric && ++place < MOST_WORDS)
        for (size_t i = 0; i < count; i++)
            entries[i].word = word_of_text(text_of(self, entries[i].number), place);
    if (count <= FEW) {
        insertion_sort(self, entries, count);
        return;
    }
    if (!bits) { /* integers are distinct, so these are texts */
        qsort_r(entries, count, sizeof *entries, compare_texts, (void *)self);
        return;
    }
    partition parts = {self, .place = place};
    split(&parts, first, count, bits < BUCKETS ? 0 : 56 - __builtin_clzll(bits));
    if (count >= SR_LEAST_SHARED_SORT)
        sr_parallel(BUCKETS, sort_bucket, &parts);
    for (size_t i = 0; count < SR_LEAST_SHARED_SORT && i < BUCKETS; i++)
        sort_bucket(&parts, i);
}

static bool are_whole_numbers(const sorter *self, uint32_t count) {
    span digits;
    int sign;
    for (uint32_t number = 0; number < count; number++)
        if (!whole_number(text_of(self, number), &digits, &sign))
            return false;
    return true;
}

uint32_t *sr_key_index_order(const sr_key_index *index, sr_dtype dtype, const sr_string_table *labels,
                             sr_error *error) {
    sorter self = {index->keys.at, labels, .entries = sr_new(index->count, 2 * sizeof(entry), error)};
    uint32_t *order = self.entries ? sr_new(index->count, sizeof *order, error) : NULL;
    if (order && labels && *labels->parts) {
        sort_tuples(&self, index->count);
    } else if (order) {
        uint64_t sign_bit = sr_is_unsigned(dtype) ? 0 : (uint64_t)1 << (8 * sr_dtype_size(dtype) - 1) % 64;
        self.scratch = self.entries + index->count;
        self.numeric = labels && are_whole_numbers(&self, index->count);
        for (uint32_t number = 0; number < index->count; number++)
            self.entries[number] = (entry){!labels        ? self.keys[number] ^ sign_bit
                                           : self.numeric ? word_of_number(text_of(&self, number))
                                                          : word_of_text(text_of(&self, number), 0),
                                           number};
        sort_bucket(&(partition){&self, .start = {0, index->count}}, 0);
    }
    for (uint32_t i = 0; order && i < index->count; i++)
        order[i] = self.entries[i].number;
    free(self.entries);
    return order;
}
