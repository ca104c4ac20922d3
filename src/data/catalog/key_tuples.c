#include "data/catalog/key_tuples.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/catalog/null_keys.h"
#include "data/io/stream_source.h"

typedef struct {
    sr_array *const *keys;
    size_t count;
    sr_reader *readers[SR_MOST_PARTS];
    uint32_t row_bytes;
    sr_string_table rows; /* the elements of each combination, side by side; they get the numbers of its label */
    sr_string_table *labels;
    sr_bytes label;
    sr_spool spool;
    bool may_lack, has_missing;
    uint32_t missing; /* the number of the one row that stands for all in which a key is missing */

    /* For SR_TUPLE_ROWS rows. */
    char *columns, *block; /* the same elements, by key and by row */
    sr_string_query *queries;
    uint32_t *numbers;
    size_t block_rows, unknown[SR_TUPLE_ROWS / SR_TUPLE_PIECE]; /* of each piece: rows that `rows` lacked */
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
static bool open_keys(combiner *self, sr_error *error) {
    for (size_t k = 0; k < self->count; k++) {
        sr_array *key = self->keys[k];
        if (!check_key(key, self->keys[0], error))
            return false;
        self->may_lack |= key->has_missing;
        self->labels->empty_is_null |= key->labels && key->labels->empty_is_null;
        self->row_bytes += sr_dtype_size(key->dtype);
        self->labels->parts[k] = (char)(key->labels ? 't' : sr_is_unsigned(key->dtype) ? 'u' : 'i');
        for (size_t other = 0; key->source && other < k; other++)
            key->source->use.spools |= self->keys[other]->source == key->source && !sr_source_is_random(key->source);
    }
    for (size_t k = 0; k < self->count; k++)
        if (!(self->readers[k] = sr_reader_open(self->keys[k], (sr_selection){0}, error)))
            return false;
    return (self->columns = sr_new(SR_TUPLE_ROWS, self->row_bytes, error)) &&
           (self->block = sr_new(SR_TUPLE_ROWS, self->row_bytes, error)) &&
           (self->queries = sr_new(SR_TUPLE_ROWS, sizeof *self->queries, error)) &&
           (self->numbers = sr_new(SR_TUPLE_ROWS, sizeof *self->numbers, error));
}

_Static_assert(SR_TUPLE_ROWS % 8 == 0, "each column is aligned");

static bool read_block(combiner *self, sr_error *error) {
    for (size_t k = 0, at = 0; k < self->count; at += sr_dtype_size(self->keys[k++]->dtype)) {
        uint64_t got;
        if (!sr_reader_read(self->readers[k], self->columns + at * SR_TUPLE_ROWS, self->block_rows, &got, error))
            return false;
    }
    return true;
}

/* The first key of a row that is missing, or `count`. */
static size_t first_missing(const combiner *self, const char *row) {
    size_t k = 0;
    for (; k < self->count; row += sr_dtype_size(self->keys[k++]->dtype))
        if (self->keys[k]->has_missing &&
            sr_little((const uint8_t *)row, (int)sr_dtype_size(self->keys[k]->dtype)) == self->keys[k]->missing_bits)
            break;
    return k;
}

/* Makes all rows that lack a key alike: every key that can be missing is, and the others are 0. */
static void unite_missing(const combiner *self, char *row) {
    if (first_missing(self, row) == self->count)
        return;
    for (size_t k = 0; k < self->count; row += sr_dtype_size(self->keys[k++]->dtype)) {
        uint64_t bits = self->keys[k]->has_missing ? self->keys[k]->missing_bits : 0;
        memcpy(row, &bits, sr_dtype_size(self->keys[k]->dtype));
    }
}

static void look_up_piece(void *context, uint64_t piece) {
    combiner *self = context;
    size_t first = piece * SR_TUPLE_PIECE, count = sr_min(SR_TUPLE_PIECE, self->block_rows - first);
    for (size_t k = 0, at = 0, size; k < self->count; k++, at += size) {
        size = sr_dtype_size(self->keys[k]->dtype);
        SR_UNROLL
        for (size_t constant = 1; constant <= 8; constant *= 2)
            for (size_t row = first; size == constant && row < first + count; row++)
                memcpy(self->block + row * self->row_bytes + at, self->columns + at * SR_TUPLE_ROWS + row * constant,
                       constant);
    }
    for (size_t row = first; self->may_lack && row < first + count; row++)
        unite_missing(self, self->block + row * self->row_bytes);
    for (size_t row = first; row < first + count; row++)
        self->queries[row] =
            (sr_string_query){self->block + row * self->row_bytes, self->row_bytes, 0, &self->numbers[row]};
    self->unknown[piece] = sr_string_table_find_all(&self->rows, self->queries + first, count);
}

static bool spell_part(sr_bytes *label, const sr_array *key, const char *element, sr_error *error) {
    uint64_t bits = sr_little((const uint8_t *)element, (int)sr_dtype_size(key->dtype));
    sr_key_digits digits, head;
    size_t length = key->labels ? 0 : sr_spell_key(digits, key->dtype, bits);
    const char *text = key->labels ? sr_string_at(key->labels, bits, &length) : digits;
    return sr_bytes_append(label, head, (size_t)snprintf(head, sizeof head, "%zu:", length), error) &&
           sr_bytes_append(label, text, length, error);
}

static bool label_new_rows(combiner *self, sr_error *error) {
    while (self->labels->count < self->rows.count) {
        size_t length;
        uint32_t number;
        const char *element = sr_string_at(&self->rows, self->labels->count, &length);
        self->label.size = 0;
        bool is_missing = first_missing(self, element) < self->count;
        self->has_missing |= is_missing;
        self->missing = is_missing ? self->labels->count : self->missing;
        for (size_t k = 0; !is_missing && k < self->count; element += sr_dtype_size(self->keys[k++]->dtype))
            if (!spell_part(&self->label, self->keys[k], element, error))
                return false;
        if (!sr_string_table_intern(self->labels, self->label.data, self->label.size, &number, error))
            return false;
    }
    return true;
}

static bool number_block(combiner *self, sr_error *error) {
    size_t pieces = sr_divide_up(self->block_rows, SR_TUPLE_PIECE);
    sr_parallel(pieces, look_up_piece, self);
    for (size_t piece = 0; piece < pieces; piece++)
        if (!sr_string_table_intern_all(&self->rows, self->queries + piece * SR_TUPLE_PIECE, self->unknown[piece],
                                        error))
            return false;
    return label_new_rows(self, error);
}

static bool number_rows(combiner *self, sr_error *error) {
    for (uint64_t left = self->keys[0]->shape.length[0]; left; left -= self->block_rows) {
        self->block_rows = sr_min(left, SR_TUPLE_ROWS);
        if (!read_block(self, error))
            return false;
        if (!number_block(self, error))
            return SR_FAIL_IN(error, "%s", self->keys[0]->title);
        if (!sr_spool_write(&self->spool, self->numbers, self->block_rows * sizeof *self->numbers, error))
            return false;
    }
    for (size_t k = 0; k < self->count; k++)
        if (!sr_reader_finish(self->readers[k], error))
            return false;
    return true;
}

static void free_combiner(combiner *self) {
    for (size_t k = 0; k < self->count; k++)
        sr_reader_close(self->readers[k]);
    sr_string_table_free(&self->rows);
    sr_bytes_free(&self->label);
    sr_spool_free(&self->spool);
    free(self->columns);
    free(self->block);
    free(self->queries);
    free(self->numbers);
}

static void free_labels(void *labels) {
    sr_string_table_free(labels);
    free(labels);
}

sr_array *sr_combine_keys(sr_store *store, sr_array *const *given, size_t count, sr_error *error) {
    sr_array *keys[SR_MOST_PARTS] = {given[0]};
    for (size_t k = 0; k < count; k++)
        if (!sr_array_hold(given[k], error) || !(keys[k] = sr_keep_null_keys(store, given[k], error)))
            return NULL;
    sr_array *array = sr_store_new_array(store, NULL, keys[0]->title, NULL, error);
    if (!array || !(array->own = sr_new(1, sizeof(sr_string_table), error)))
        return NULL;
    array->free_own = free_labels;
    combiner self = {.keys = keys, .count = count, .labels = array->own};
    self.rows.most_bytes = self.labels->most_bytes = store->most_bytes;
    if (open_keys(&self, error) && number_rows(&self, error))
        array->source = sr_store_keep(store, sr_source_of_spool(array->title, &self.spool, error), error);
    free_combiner(&self);
    array->dtype = SR_U32;
    array->shape = (sr_shape){1, {keys[0]->shape.length[0]}};
    array->labels = array->own;
    array->ends_source = true;
    array->has_missing = self.has_missing;
    array->missing_bits = self.missing;
    for (size_t k = 0; array->source && !array->axes && k < count; k++)
        if (!sr_array_copy_axis(array, 0, given[k], 0, error))
            return NULL;
    return array->source ? array : NULL;
}
