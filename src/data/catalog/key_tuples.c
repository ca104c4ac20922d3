#include "data/catalog/key_tuples.h"

#include <inttypes.h>

#include "base/string_lists.h"
#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/catalog/null_keys.h"
#include "data/formats/text/column_source.h"
#include "data/io/stream_source.h"

/* The array's own. */
typedef struct {
    sr_array *keys[SR_MOST_PARTS];
    size_t count;
    uint32_t row_bytes;
    sr_string_table labels;
    sr_string_table rows; /* the elements of each combination, side by side; they get the numbers of its label */
    bool may_lack, has_missing;
    uint32_t missing; /* the number of the one row that stands for all in which a key is missing */
} tuples;

typedef struct {
    sr_reader reader;
    tuples *of;
    sr_reader *readers[SR_MOST_PARTS];

    /* For SR_TUPLE_ROWS rows. */
    char *columns, *block; /* the same elements, by key and by row */
    sr_string_query *queries;
    uint32_t *numbers; /* the caller's */
    uint64_t block_rows;
    sr_string_list unknown[SR_TUPLE_ROWS / SR_TUPLE_PIECE]; /* of each piece: what `rows` lacked */
} combiner;

static bool check_key(const sr_array *key, const sr_array *first, sr_error *error) {
    if (!sr_is_integer(key->dtype))
        return SR_FAIL(error, "%s: the keys of --group must be integers or text, not %s", key->title,
                       sr_array_type_name(key));
    if (key->shape.rank == 0 || sr_shape_product(&key->shape, ~1U) != 1)
        return SR_FAIL(error, "%s: keys must have one axis, not shape %s", key->title,
                       sr_shape_spell(&key->shape).text);
    return key->shape.length[0] == first->shape.length[0] ||
           SR_FAIL(error, "%s: there are %" PRIu64 " keys, but %s has %" PRIu64, key->title, key->shape.length[0],
                   first->title, first->shape.length[0]);
}

/* A key's source may hold what is to be reduced too. Keys of one stream cannot be read side by side unless it is
 * spooled. */
static bool describe_keys(tuples *self, sr_error *error) {
    for (size_t k = 0; k < self->count; k++) {
        sr_array *key = self->keys[k];
        if (!check_key(key, self->keys[0], error))
            return false;
        self->may_lack |= key->has_missing;
        self->labels.empty_is_null |= key->labels && key->labels->empty_is_null;
        self->row_bytes += sr_dtype_size(key->dtype);
        self->labels.parts[k] = (char)(key->labels ? 't' : sr_is_unsigned(key->dtype) ? 'u' : 'i');
        for (size_t other = 0; key->source && other < k; other++)
            key->source->use.spools |= self->keys[other]->source == key->source && !sr_source_is_random(key->source);
    }
    return true;
}

_Static_assert(SR_TUPLE_ROWS % 8 == 0, "each column is aligned");

/* The keys are of one length. */
static bool read_block(combiner *self, uint64_t rows, sr_error *error) {
    for (size_t k = 0, at = 0; k < self->of->count; at += sr_dtype_size(self->of->keys[k++]->dtype))
        if (!sr_reader_read(self->readers[k], self->columns + at * SR_TUPLE_ROWS, rows, &self->block_rows, error))
            return false;
    return true;
}

/* The first key of a row that is missing, or `count`. */
static size_t first_missing(const tuples *self, const char *row) {
    size_t k = 0;
    for (; k < self->count; row += sr_dtype_size(self->keys[k++]->dtype))
        if (self->keys[k]->has_missing &&
            sr_little((const uint8_t *)row, (int)sr_dtype_size(self->keys[k]->dtype)) == self->keys[k]->missing_bits)
            break;
    return k;
}

/* All rows that lack a key are made alike: every key that can be missing is, and the others are 0. */
static void write_missing(const tuples *self, char *row) {
    for (size_t k = 0; k < self->count; row += sr_dtype_size(self->keys[k++]->dtype)) {
        uint64_t bits = self->keys[k]->has_missing ? self->keys[k]->missing_bits : 0;
        memcpy(row, &bits, sr_dtype_size(self->keys[k]->dtype));
    }
}

static void look_up_piece(void *context, uint64_t piece) {
    combiner *self = context;
    const tuples *of = self->of;
    const size_t first = piece * SR_TUPLE_PIECE, count = sr_min(SR_TUPLE_PIECE, self->block_rows - first);
    const uint32_t row_bytes = of->row_bytes;
    char *rows = self->block + first * row_bytes;
    for (size_t k = 0, at = 0, size; k < of->count; k++, at += size) {
        size = sr_dtype_size(of->keys[k]->dtype);
        const char *column = self->columns + at * SR_TUPLE_ROWS + first * size;
        SR_UNROLL
        for (size_t constant = 1; constant <= 8; constant *= 2)
            for (size_t row = 0; size == constant && row < count; row++)
                memcpy(rows + row * row_bytes + at, column + row * constant, constant);
    }
    for (size_t row = 0; of->may_lack && row < count; row++)
        if (first_missing(of, rows + row * row_bytes) < of->count)
            write_missing(of, rows + row * row_bytes);
    sr_string_query *queries = self->queries + first;
    for (size_t row = 0; row < count; row++)
        queries[row] = (sr_string_query){rows + row * row_bytes, row_bytes, 0, &self->numbers[first + row]};
    self->unknown[piece] = (sr_string_list){queries, sr_string_table_find_all(&of->rows, queries, count)};
}

/* Writes it to end at `end`, and gives its start. */
static char *spell_digits(char *end, uint64_t number) {
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

static bool spell_part(sr_bytes *label, const sr_array *key, const char *element, sr_error *error) {
    uint64_t bits = sr_little((const uint8_t *)element, (int)sr_dtype_size(key->dtype));
    sr_key_digits digits, head;
    size_t length = key->labels ? 0 : sr_spell_key(digits, key->dtype, bits);
    const char *text = key->labels ? sr_string_at(key->labels, bits, &length) : digits;
    head[sizeof head - 1] = ':';
    const char *first = spell_digits(head + sizeof head - 1, length);
    return sr_bytes_append(label, first, (size_t)(head + sizeof head - first), error) &&
           sr_bytes_append(label, text, length, error);
}

static bool label_row(tuples *self, sr_bytes *label, sr_error *error) {
    size_t length;
    uint32_t number;
    const char *element = sr_string_at(&self->rows, self->labels.count, &length);
    bool is_missing = first_missing(self, element) < self->count;
    self->has_missing |= is_missing;
    self->missing = is_missing ? self->labels.count : self->missing;
    label->size = 0;
    for (size_t k = 0; !is_missing && k < self->count; element += sr_dtype_size(self->keys[k++]->dtype))
        if (!spell_part(label, self->keys[k], element, error))
            return false;
    return sr_string_table_intern(&self->labels, label->data, label->size, &number, error);
}

static bool label_new_rows(tuples *self, sr_error *error) {
    sr_bytes label = {0};
    bool labelled = sr_bytes_reserve(&label, 0, error);
    while (labelled && self->labels.count < self->rows.count)
        labelled = label_row(self, &label, error);
    sr_bytes_free(&label);
    return labelled;
}

static bool read_tuples(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    combiner *self = (combiner *)reader;
    self->block_rows = SR_TUPLE_ROWS;
    for (*got = 0; *got < count && self->block_rows == SR_TUPLE_ROWS; *got += self->block_rows) {
        if (!read_block(self, sr_min(count - *got, SR_TUPLE_ROWS), error))
            return false;
        size_t pieces = sr_divide_up(self->block_rows, SR_TUPLE_PIECE);
        self->numbers = (uint32_t *)to + *got;
        sr_parallel(pieces, look_up_piece, self);
        if (!sr_string_table_intern_lists(&self->of->rows, self->unknown, pieces, &sr_command_threads, error) ||
            !label_new_rows(self->of, error))
            return SR_FAIL_IN(error, "%s", reader->array->title);
    }
    return true;
}

static bool finish_tuples(sr_reader *reader, sr_error *error) {
    combiner *self = (combiner *)reader;
    for (size_t k = 0; k < self->of->count; k++)
        if (!sr_reader_finish(self->readers[k], error))
            return false;
    return true;
}

static void close_tuples(sr_reader *reader) {
    combiner *self = (combiner *)reader;
    for (size_t k = 0; k < self->of->count; k++)
        sr_reader_close(self->readers[k]);
    free(self->columns);
    free(self->block);
    free(self->queries);
}

static sr_reader *open_tuples(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_tuples, .finish = finish_tuples, .close = close_tuples};
    combiner *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (combiner){{&kind, array, .selection = selection}, .of = array->own};
    bool opened = (self->columns = sr_new(SR_TUPLE_ROWS, self->of->row_bytes, error)) &&
                  (self->block = sr_new(SR_TUPLE_ROWS, self->of->row_bytes, error)) &&
                  (self->queries = sr_new(SR_TUPLE_ROWS, sizeof *self->queries, error));
    for (size_t k = 0; opened && k < self->of->count; k++)
        opened = (self->readers[k] = sr_reader_open(self->of->keys[k], selection, error)) != NULL;
    if (!opened)
        sr_reader_close(&self->reader);
    return opened ? &self->reader : NULL;
}

static void free_tuples(void *own) {
    tuples *self = own;
    sr_string_table_free(&self->labels);
    sr_string_table_free(&self->rows);
    free(self);
}

/* Reads it through, and leaves it an array of a spool. */
static bool spool_tuples(sr_store *store, sr_array *array, sr_error *error) {
    sr_spool spool = {0};
    uint32_t *numbers = sr_new(SR_TUPLE_ROWS, sizeof *numbers, error);
    sr_reader *reader = numbers ? open_tuples(array, (sr_selection){0}, error) : NULL;
    bool read = reader != NULL;
    for (uint64_t got = SR_TUPLE_ROWS; read && got == SR_TUPLE_ROWS;)
        read = read_tuples(reader, numbers, SR_TUPLE_ROWS, &got, error) &&
               sr_spool_write(&spool, numbers, got * sizeof *numbers, error);
    if (read && finish_tuples(reader, error))
        array->source = sr_store_keep(store, sr_source_of_spool(array->title, &spool, error), error);
    sr_reader_close(reader);
    free(numbers);
    sr_spool_free(&spool);
    sr_string_table_free(&((tuples *)array->own)->rows);
    array->ends_source = true;
    return array->source != NULL;
}

/* The number for missing keys must be known before any is read. */
static bool stream_tuples(sr_array *array, sr_error *error) {
    tuples *self = array->own;
    char row[SR_MOST_PARTS * sizeof(uint64_t)];
    uint32_t number;
    array->open_reader = open_tuples;
    array->base = self->keys[0];
    array->table = array->base->table;
    write_missing(self, row);
    return !self->may_lack ||
           (sr_string_table_intern(&self->rows, row, self->row_bytes, &number, error) && label_new_rows(self, error));
}

sr_array *sr_combine_keys(sr_store *store, sr_array *const *given, size_t count, bool may_lack, sr_error *error) {
    sr_array *array = sr_store_new_array(store, NULL, given[0]->title, NULL, error);
    tuples *self = array ? sr_new(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    array->own = self;
    array->free_own = free_tuples;
    self->count = count;
    self->rows.most_bytes = self->labels.most_bytes = store->most_bytes;
    bool streams = true;
    for (size_t k = 0; k < count; k++)
        streams &= sr_column_streams(given[k]) && (may_lack || !given[k]->has_missing);
    for (size_t k = 0; k < count; k++)
        if ((!streams && !sr_array_hold(given[k], error)) ||
            !(self->keys[k] = sr_keep_null_keys(store, given[k], error)))
            return NULL;
    array->dtype = SR_U32;
    array->shape = (sr_shape){1, {given[0]->shape.length[0]}};
    array->labels = &self->labels;
    if (!describe_keys(self, error) || !(streams ? stream_tuples(array, error) : spool_tuples(store, array, error)))
        return NULL;
    array->has_missing = self->has_missing;
    array->missing_bits = self->missing;
    for (size_t k = 0; !array->axes && k < count; k++)
        if (!sr_array_copy_axis(array, 0, given[k], 0, error))
            return NULL;
    return array;
}
