/* Sorts keys for output: a radix sort, most significant byte first, of a word that stands for each key. Only keys whose
 * words tie are compared in full. */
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
    bool numeric;                  /* all of the texts are decimal numbers */
    uint32_t wordy_parts;          /* of tuples: a bit for each that is not always a decimal number */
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
        span tuple = text_of(self, number);
        decimal value;
        for (int part = 0; self->labels->parts[part]; part++) {
            span text = next_part(&tuple);
            self->wordy_parts |= (uint32_t)(!is_null(self->labels, text) && !read_decimal(text, &value)) << part;
        }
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
        sr_run_loop(self->threads, BUCKETS, sort_bucket, &parts);
    for (size_t i = 0; count < SR_LEAST_SHARED_SORT && i < BUCKETS; i++)
        sort_bucket(&parts, i);
}

static bool are_decimals(const sorter *self, uint32_t count) {
    decimal value;
    for (uint32_t number = 0; number < count; number++)
        if (!is_null(self->labels, text_of(self, number)) && !read_decimal(text_of(self, number), &value))
            return false;
    return true;
}

uint32_t *sr_key_index_order(const sr_key_index *index, sr_dtype dtype, const sr_string_table *labels,
                             sr_error *error) {
    sorter self = {index->keys.at, labels, .threads = index->threads,
                   .entries = sr_new(index->count, 2 * sizeof(entry), error)};
    uint32_t *order = self.entries ? sr_new(index->count, sizeof *order, error) : NULL;
    if (order && labels && *labels->parts) {
        sort_tuples(&self, index->count);
    } else if (order) {
        uint64_t sign_bit = sr_is_unsigned(dtype) ? 0 : (uint64_t)1 << (8 * sr_dtype_size(dtype) - 1) % 64;
        self.scratch = self.entries + index->count;
        self.numeric = labels && are_decimals(&self, index->count);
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
