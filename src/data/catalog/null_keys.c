#include "data/catalog/null_keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/tuning.h"
#include "data/array/reader.h"

enum { REMEMBERED = SR_TUNED(1 << 16, 4), KEYS_A_READ = SR_TUNED(1 << 16, 50) };

typedef struct {
    uint64_t bits;
    uint32_t label;
    bool is_known;
} spelt_key;

typedef struct {
    uint64_t empty;         /* the element that a null becomes */
    sr_string_table labels; /* of integers */
} key_texts;

typedef struct {
    sr_reader reader;
    sr_reader *keys;
    uint64_t integers[KEYS_A_READ];
    spelt_key spelt[REMEMBERED]; /* the latest with each hash */
} key_reader;

size_t sr_spell_key(sr_key_digits digits, sr_dtype dtype, uint64_t bits) {
    const uint32_t shift = 64 - 8 * sr_dtype_size(dtype);
    return (size_t)(sr_is_unsigned(dtype) ? sprintf(digits, "%" PRIu64, bits)
                                          : sprintf(digits, "%" PRId64, (int64_t)(bits << shift) >> shift));
}

static bool spell(const sr_array *array, uint64_t bits, spelt_key *own, sr_error *error) {
    const sr_array *keys = array->base;
    sr_key_digits digits = "";
    size_t length = bits == keys->missing_bits ? 0 : sr_spell_key(digits, keys->dtype, bits);
    *own = (spelt_key){bits, .is_known = true};
    return sr_string_table_intern(&((key_texts *)array->own)->labels, digits, length, &own->label, error) ||
           SR_FAIL_IN(error, "%s", keys->title);
}

static bool read_integers(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    key_reader *self = (key_reader *)reader;
    const uint32_t size = sr_dtype_size(reader->array->base->dtype);
    uint32_t *labels = to;
    uint64_t more = KEYS_A_READ;
    for (*got = 0; *got < count && more == KEYS_A_READ; *got += more) {
        if (!sr_reader_read(self->keys, self->integers, sr_min(KEYS_A_READ, count - *got), &more, error))
            return false;
        for (uint64_t i = 0; i < more; i++) {
            const uint64_t bits = sr_bits_at(self->integers, size, i);
            spelt_key *own = &self->spelt[(bits ^ bits >> 16 ^ bits >> 32) % REMEMBERED];
            if ((!own->is_known || own->bits != bits) && !spell(reader->array, bits, own, error))
                return false;
            *labels++ = own->label;
        }
    }
    return true;
}

static bool read_others(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    const uint64_t null = reader->array->base->missing_bits, empty = ((key_texts *)reader->array->own)->empty;
    if (!sr_reader_read(((key_reader *)reader)->keys, to, count, got, error))
        return false;
    SR_UNROLL
    for (uint32_t size = 2; size <= 8; size *= 2)
        for (uint64_t i = 0, end = size == sr_dtype_size(reader->array->dtype) ? *got : 0; i < end; i++) {
            uint64_t key = sr_bits_at(to, size, i);
            key = key == null ? empty : key;
            memcpy((char *)to + i * size, &key, size);
        }
    return true;
}

static bool are_integers(const sr_array *keys) {
    return !keys->labels && sr_is_integer(keys->dtype);
}

static bool read_keys(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    return (are_integers(reader->array->base) ? read_integers : read_others)(reader, to, count, got, error);
}

static bool finish_keys(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((key_reader *)reader)->keys, error);
}

static void close_keys(sr_reader *reader) {
    sr_reader_close(((key_reader *)reader)->keys);
}

static sr_reader *open_keys(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_keys, .finish = finish_keys, .close = close_keys};
    key_reader *self = sr_new(1, sizeof *self, error);
    if (!self || !(self->keys = sr_reader_open(array->base, selection, error))) {
        free(self);
        return NULL;
    }
    self->reader = (sr_reader){&kind, array, .selection = selection};
    return &self->reader;
}

static void free_texts(void *own) {
    key_texts *texts = own;
    sr_string_table_free(&texts->labels);
    free(texts);
}

/* Labels that have a null have the empty text too. */
static void find_empty(const sr_array *keys, sr_array *array, key_texts *texts) {
    static const char nan[] = "nan";
    uint32_t empty = 0;
    if (sr_is_float(keys->dtype)) {
        sr_element_parse(nan, nan + 3, keys->dtype, &texts->empty);
        return;
    }
    if (keys->labels)
        sr_string_table_find_all(keys->labels, &(sr_string_query){"", .number = &empty}, 1);
    texts->empty = empty;
    array->dtype = SR_U32;
    array->widened_from = SR_NO_DTYPE;
    array->is_decimal = false;
    array->labels = keys->labels ? keys->labels : &texts->labels;
}

sr_array *sr_keep_null_keys(sr_store *store, sr_array *keys, sr_error *error) {
    if (!keys->has_missing || !keys->missing_is_null)
        return keys;
    sr_array *array = sr_store_new_like(store, keys, error);
    key_texts *texts = array ? sr_new(1, sizeof *texts, error) : NULL;
    if (!texts)
        return NULL;
    *texts = (key_texts){.labels = {.most_bytes = store->most_bytes, .empty_is_null = true}};
    array->own = texts;
    array->free_own = free_texts;
    array->has_missing = array->missing_is_null = false;
    array->missing_bits = 0;
    array->shape = keys->shape;
    array->base = keys;
    array->open_reader = open_keys;
    find_empty(keys, array, texts);
    return array;
}
