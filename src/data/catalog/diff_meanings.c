#include "data/catalog/diff_meanings.h"

#include <stdio.h>

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/catalog/label_overflow.h"

enum { SHOWN_BYTES = 60, SHOWN_BEFORE = 20 };

typedef struct {
    const sr_meaning *meaning;
    sr_reader *reader;
    sr_enum_label *enum_labels; /* in the order of their values */
    uint64_t block[SR_COMPARE_BLOCK];
} side;

typedef struct {
    bool is_missing;
    sr_number value;
    const char *text; /* NULL for a time, and for a value that its enum does not name */
    size_t length;
} element;

static int by_value(const void *a, const void *b) {
    int64_t x = ((const sr_enum_label *)a)->value, y = ((const sr_enum_label *)b)->value;
    return (x > y) - (x < y);
}

static bool open_side(side *self, const sr_meaning *meaning, sr_error *error) {
    const sr_array *enumerated = meaning->enumerated;
    self->meaning = meaning;
    if (enumerated) {
        if (!(self->enum_labels = sr_new(enumerated->enum_labels.count, sizeof(sr_enum_label), error)))
            return false;
        memcpy(self->enum_labels, enumerated->enum_labels.at, SR_BYTES_OF(&enumerated->enum_labels));
        qsort(self->enum_labels, enumerated->enum_labels.count, sizeof(sr_enum_label), by_value);
    }
    return (self->reader = sr_reader_open(meaning->array, (sr_selection){0}, error)) != NULL;
}

static const char *enum_label_of(const side *self, sr_number value) {
    sr_enum_label sought = {(int64_t)sr_number_to_integer(value), NULL};
    const sr_enum_label *found =
        bsearch(&sought, self->enum_labels, self->meaning->enumerated->enum_labels.count, sizeof sought, by_value);
    return found ? found->label : NULL;
}

static element element_at(const side *self, uint64_t at) {
    const sr_array *array = self->meaning->array;
    uint64_t bits = sr_bits_at(self->block, sr_dtype_size(array->dtype), at);
    element own = {.value = sr_load(array->dtype, self->block, at)};
    own.is_missing = isnan(own.value.high) || (array->has_missing && bits == array->missing_bits);
    if (array->labels) {
        own.text = sr_string_at(array->labels, bits, &own.length);
        own.text = own.length ? own.text : "";
    } else if (self->enum_labels && !own.is_missing && (own.text = enum_label_of(self, own.value))) {
        own.length = strlen(own.text);
    }
    return own;
}

static bool holds_times(const side *self) {
    return !self->meaning->array->labels && !self->enum_labels;
}

static sr_time time_of(const side *self, const element *own) {
    return (sr_time){&self->meaning->units, self->meaning->array->dtype, own->value};
}

static bool are_alike(const side sides[2], const element *x, const element *y) {
    if (x->is_missing || y->is_missing)
        return x->is_missing && y->is_missing;
    if (holds_times(sides))
        return sr_times_are_same(time_of(&sides[0], x), time_of(&sides[1], y));
    if (!x->text || !y->text)
        return !x->text && !y->text && x->value.high == y->value.high && x->value.low == y->value.low;
    return x->length == y->length && memcmp(x->text, y->text, x->length) == 0;
}

/* Moves back to the start of a character of UTF-8. */
static size_t character_at(const element *own, size_t at) {
    while (at && at < own->length && (own->text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

/* Of a long text, the stretch in which it starts to differ from the other. */
static sr_shown_element show(const side *self, const element *own, const element *other) {
    sr_shown_element shown = {"missing"};
    if (own->is_missing)
        return shown;
    if (!own->text) {
        sr_time_units plain = {.calendar = SR_DURATION};
        snprintf(shown.text, sizeof shown.text, "%s",
                 sr_time_spell(holds_times(self) ? &self->meaning->units : &plain, own->value).text);
        return shown;
    }
    size_t common = 0;
    while (common < sr_min(own->length, other->length) && own->text[common] == other->text[common])
        common++;
    size_t start = common < SHOWN_BYTES - SHOWN_BEFORE ? 0 : character_at(own, common - SHOWN_BEFORE);
    size_t end = character_at(own, sr_min(own->length, start + SHOWN_BYTES));
    snprintf(shown.text, sizeof shown.text, "'%s%.*s%s'", start ? "..." : "", (int)(end - start), own->text + start,
             end < own->length ? "..." : "");
    return shown;
}

/* Whether equal bits mean equal elements. */
static bool mean_the_same(const side sides[2]) {
    const sr_array *x = sides[0].meaning->array, *y = sides[1].meaning->array;
    if (x->dtype != y->dtype || x->has_missing != y->has_missing || x->missing_bits != y->missing_bits)
        return false;
    return holds_times(sides) ? sr_time_units_equal(&sides[0].meaning->units, &sides[1].meaning->units)
                              : x->labels && x->labels == y->labels;
}

static void compare_block(const side sides[2], uint64_t first, uint64_t count, bool skips_missing,
                          sr_unlike_elements *unlike) {
    if (mean_the_same(sides) &&
        memcmp(sides[0].block, sides[1].block, count * sr_dtype_size(sides[0].meaning->array->dtype)) == 0)
        return;
    for (uint64_t at = 0; at < count; at++) {
        element x = element_at(&sides[0], at), y = element_at(&sides[1], at);
        if (are_alike(sides, &x, &y))
            continue;
        if (skips_missing && (x.is_missing || y.is_missing)) {
            unlike->skipped_lone_missing = true;
        } else if (unlike->count++ == 0) {
            unlike->first = first + at;
            unlike->shown[0] = show(&sides[0], &x, &y);
            unlike->shown[1] = show(&sides[1], &y, &x);
        }
    }
    for (const side *own = sides; own < sides + 2; own++)
        if (own->meaning->array->labels)
            sr_overflow_evict(own->meaning->array->labels, (const uint32_t *)own->block, count);
}

bool sr_compare_meanings(const sr_meaning meanings[2], bool skips_missing, sr_unlike_elements *unlike,
                         sr_error *error) {
    side *sides = sr_new(2, sizeof *sides, error);
    if (!sides)
        return false;
    *unlike = (sr_unlike_elements){0};
    bool read = open_side(&sides[0], &meanings[0], error) && open_side(&sides[1], &meanings[1], error);
    for (uint64_t first = 0, got = SR_COMPARE_BLOCK; read && got == SR_COMPARE_BLOCK; first += got) {
        read = sr_reader_read(sides[0].reader, sides[0].block, SR_COMPARE_BLOCK, &got, error) &&
               sr_reader_read(sides[1].reader, sides[1].block, got, &got, error);
        if (read)
            compare_block(sides, first, got, skips_missing, unlike);
    }
    for (side *own = sides; own < sides + 2; own++) {
        read = read && sr_reader_finish(own->reader, error);
        sr_reader_close(own->reader);
        free(own->enum_labels);
    }
    free(sides);
    return read;
}
