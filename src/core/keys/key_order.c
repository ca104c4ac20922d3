/* Sorts keys for output: a radix sort, most significant byte first, of a word that stands for each key, or for its
 * first part. Only keys whose words tie are compared in full. */
#include "base/thread_pool.h"
#include "base/tuning.h"
#include "core/keys/key_index.h"

enum { BUCKETS = 256, FEW = 24 };
enum { MOST_WORDS = 6 }; /* of a text that are sorted by radix, which bounds the depth of calls */

typedef struct {
    const char *text;
    size_t length;
} span;

/* Its size is 0.DIGITS times 10^exponent. The digits start with no 0, and may have the point among them. */
typedef struct {
    int sign; /* -1, 0 or 1 */
    int64_t exponent;
    const char *digits, *end;
} decimal;

static const char *skip_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '-' || *at == '+'));
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

/* Whether the text is empty, or all of it is an exponent such as e-05. */
static bool read_exponent(const char *at, const char *end, int64_t *exponent) {
    *exponent = 0;
    if (at == end)
        return true;
    const char *first = skip_sign(at + 1, end);
    if ((*at | 0x20) != 'e' || first == end || skip_digits(first, end) != end || end - first > 18)
        return false;
    for (; first < end; first++)
        *exponent = 10 * *exponent + (at[1] == '-' ? '0' - *first : *first - '0');
    return true;
}

static bool read_decimal(span key, decimal *number) {
    const char *end = key.text + key.length, *first = skip_sign(key.text, end), *point = skip_digits(first, end);
    const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    *number = (decimal){.digits = first, .end = last};
    if (last - first == (last > point) || !read_exponent(last, end, &number->exponent))
        return false;
    while (number->digits < last && (*number->digits == '0' || *number->digits == '.'))
        number->digits++;
    number->exponent += point - number->digits + (number->digits > point);
    number->sign = number->digits == last ? 0 : *key.text == '-' ? -1 : 1;
    return true;
}

static bool is_null(const sr_string_table *labels, span key) {
    return key.length == 0 && labels->empty_is_null;
}

/* Takes it off the number. Zeros follow the last. */
static int next_digit(decimal *number) {
    number->digits += number->digits < number->end && *number->digits == '.';
    return number->digits < number->end ? *number->digits++ - '0' : 0;
}

static int compare_decimals(decimal a, decimal b) {
    if (a.sign != b.sign)
        return a.sign - b.sign;
    int order = (a.exponent > b.exponent) - (a.exponent < b.exponent);
    while (!order && (a.digits < a.end || b.digits < b.end))
        order = next_digit(&a) - next_digit(&b);
    return a.sign * order;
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
    uint32_t wordy_parts;          /* a bit for each that is not always a decimal number; a lone text is the first */
    uint64_t sign_bit;             /* of integers */
    uint32_t count;
    entry *entries, *scratch;
    sr_thread_pool *threads;
} sorter;

static span text_of(const sorter *self, uint32_t number) {
    span text;
    text.text = sr_string_at(self->labels, self->keys[number], &text.length);
    return text;
}

static int compare_spans(span a, span b, bool numeric) {
    decimal x, y;
    int order = numeric && read_decimal(a, &x) && read_decimal(b, &y) ? compare_decimals(x, y) : 0;
    return order ? order : compare_bytes(a, b);
}

/* Takes it off the tuple. */
static span next_part(span *tuple) {
    const char *end = tuple->text + tuple->length;
    span part;
    part.text = sr_tuple_next(&tuple->text, end, &part.length);
    tuple->length = (size_t)(end - tuple->text);
    return part;
}

static span first_part(const sorter *self, uint32_t number) {
    span text = text_of(self, number);
    return *self->labels->parts ? next_part(&text) : text;
}

/* Each part of a tuple is in the order that it would have as the only key. */
static int compare_texts(const void *left, const void *right, void *context) {
    const sorter *self = context;
    span a = text_of(self, ((const entry *)left)->number), b = text_of(self, ((const entry *)right)->number);
    int order = *self->labels->parts ? 0 : compare_spans(a, b, !self->wordy_parts);
    for (int part = 0; !order && self->labels->parts[part]; part++)
        order = compare_spans(next_part(&a), next_part(&b), !(self->wordy_parts >> part & 1));
    return order;
}

/* Bytes 8 * place and on, with zeros past the end. */
static uint64_t word_of_text(span text, size_t place) {
    uint64_t word = 0;
    for (size_t at = 8 * place; at < 8 * place + 8; at++)
        word = word << 8 | (at < text.length ? (uint8_t)text.text[at] : 0);
    return word;
}

/* The sign, the exponent and the first digits. Numbers of one sign whose exponents do not fit tie. */
static uint64_t word_of_number(span text) {
    enum { DIGITS = 17, DIGIT_BITS = 57, MOST_EXPONENT = 31 };
    decimal number;
    if (!read_decimal(text, &number)) /* a null */
        return 0;
    uint64_t size = 0;
    if (number.sign && number.exponent > MOST_EXPONENT) {
        size = INT64_MAX;
    } else if (number.sign && number.exponent >= -MOST_EXPONENT) {
        for (int i = 0; i < DIGITS; i++)
            size = 10 * size + (uint64_t)next_digit(&number);
        size |= (uint64_t)(number.exponent + MOST_EXPONENT) << DIGIT_BITS;
    }
    return ((uint64_t)1 << 63) + (number.sign < 0 ? -size : size);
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
    while (!(bits = differing_bits(entries, count)) && self->wordy_parts & 1 && ++place < MOST_WORDS)
        for (size_t i = 0; i < count; i++)
            entries[i].word = word_of_text(first_part(self, entries[i].number), place);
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
        sr_run_loop(self->threads, BUCKETS, sort_bucket, &parts);
    for (size_t i = 0; count < SR_LEAST_SHARED_SORT && i < BUCKETS; i++)
        sort_bucket(&parts, i);
}

static void find_wordy_parts(void *context, uint64_t piece) {
    sorter *self = context;
    const char *parts = self->labels->parts;
    uint32_t wordy = 0;
    for (uint64_t number = piece * SR_KEY_PIECE; number < sr_min(self->count, (piece + 1) * SR_KEY_PIECE); number++) {
        span rest = text_of(self, (uint32_t)number);
        decimal value;
        for (int part = 0; part == 0 || parts[part]; part++) {
            span text = *parts ? next_part(&rest) : rest;
            wordy |= (uint32_t)(wordy >> part & 1 || (!is_null(self->labels, text) && !read_decimal(text, &value)))
                     << part;
        }
    }
    __atomic_fetch_or(&self->wordy_parts, wordy, __ATOMIC_RELAXED);
}

static void make_entries(void *context, uint64_t piece) {
    const sorter *self = context;
    for (uint32_t number = (uint32_t)piece * SR_KEY_PIECE; number < sr_min(self->count, (piece + 1) * SR_KEY_PIECE);
         number++)
        self->entries[number] = (entry){!self->labels           ? self->keys[number] ^ self->sign_bit
                                        : self->wordy_parts & 1 ? word_of_text(first_part(self, number), 0)
                                                                : word_of_number(first_part(self, number)),
                                        number};
}

uint32_t *sr_key_index_order(const sr_key_index *index, sr_dtype dtype, const sr_string_table *labels,
                             sr_error *error) {
    const uint64_t pieces = sr_divide_up(index->count, SR_KEY_PIECE);
    sorter self = {index->keys.at,
                   labels,
                   .count = index->count,
                   .threads = index->threads,
                   .sign_bit = sr_is_unsigned(dtype) ? 0 : (uint64_t)1 << (8 * sr_dtype_size(dtype) - 1) % 64,
                   .entries = sr_new(index->count, 2 * sizeof(entry), error)};
    uint32_t *order = self.entries ? sr_new(index->count, sizeof *order, error) : NULL;
    if (order) {
        sr_use_huge_pages(self.entries, 2 * sizeof(entry) * index->count);
        self.scratch = self.entries + index->count;
        sr_run_loop(self.threads, labels ? pieces : 0, find_wordy_parts, &self);
        sr_run_loop(self.threads, pieces, make_entries, &self);
        sort_bucket(&(partition){&self, .start = {0, index->count}}, 0);
    }
    for (uint32_t i = 0; order && i < index->count; i++)
        order[i] = self.entries[i].number;
    free(self.entries);
    return order;
}
