#include "data/catalog/string_keys.h"

#include "base/tuning.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/formats/grid/strings.h"
#include "data/formats/header_tokens.h"
#include "data/io/stream_source.h"

static const char not_a_time[] = "NaT";

typedef struct {
    sr_array *array;
    sr_time_units units; /* of dates */
    sr_string_table *labels;
    sr_spool numbers;
    sr_bytes text;
} numbering;

/* NumPy pads a string with NULs. */
static bool decode_string(const sr_array *strings, const uint8_t *bytes, sr_bytes *text, sr_error *error) {
    size_t size = strings->text_bytes;
    while (size && bytes[size - 1] == 0)
        size--;
    text->size = 0;
    if (strings->text_unit == 1 || size == 0)
        return sr_bytes_append(text, bytes, size, error);
    for (size_t at = 0; at < size; at += 4) {
        uint32_t character = (uint32_t)sr_little(bytes + at, 4);
        if (!sr_append_character(text, strings->big_endian ? __builtin_bswap32(character) : character, error))
            return false;
    }
    return true;
}

static bool spell(numbering *self, const void *element, sr_error *error) {
    if (self->array->text_bytes)
        return decode_string(self->array, element, &self->text, error);
    sr_time_text date = sr_time_spell(&self->units, sr_load(self->array->dtype, element, 0));
    bool is_missing = self->array->has_missing &&
                      sr_bits_at(element, sr_dtype_size(self->array->dtype), 0) == self->array->missing_bits;
    const char *text = is_missing ? not_a_time : date.text;
    self->text.size = 0;
    return sr_bytes_append(&self->text, text, strlen(text), error);
}

static bool number_block(numbering *self, const char *block, size_t size, uint64_t count, sr_error *error) {
    uint32_t number = 0;
    for (const char *element = block; element < block + count * size; element += size) {
        bool repeats = element > block && memcmp(element, element - size, size) == 0;
        if (!repeats && !(spell(self, element, error) &&
                          sr_string_table_intern(self->labels, self->text.data, self->text.size, &number, error)))
            return SR_FAIL_IN(error, "%s", self->array->title);
        if (!sr_spool_write(&self->numbers, &number, sizeof number, error))
            return false;
    }
    return true;
}

/* A pipe is spooled, since its records may have other fields, which are read later. */
static bool number_elements(numbering *self, sr_error *error) {
    sr_source *source = self->array->source;
    size_t size = sr_array_view(self->array).element_size;
    uint64_t most = sr_divide_up(SR_READ_PIECE, size);
    sr_bytes block = {0};
    sr_reader *reader = NULL;
    bool done = (!source || !source->once || sr_source_map(source, error)) &&
                sr_bytes_reserve(&block, most * size, error) &&
                (reader = sr_reader_open(self->array, (sr_selection){0}, error));
    for (uint64_t got = most; done && got == most;)
        done =
            sr_reader_read(reader, block.data, most, &got, error) && number_block(self, block.data, size, got, error);
    done = done && sr_reader_finish(reader, error);
    sr_reader_close(reader);
    sr_bytes_free(&block);
    return done;
}

static bool copy_axes(sr_array *keys, const sr_array *model, sr_error *error) {
    for (int axis = 0; axis < model->shape.rank; axis++) {
        if (!sr_array_axis_name(model, axis))
            continue;
        const sr_axis *own = &model->axes[axis];
        if (!sr_array_name_axis(keys, axis, own->name, error))
            return false;
        keys->axes[axis].coordinate = own->coordinate == model ? keys : own->coordinate;
        keys->axes[axis].names = own->names;
        keys->axes[axis].is_unlimited = own->is_unlimited;
    }
    return true;
}

static sr_array *keys_of(sr_store *store, numbering *self, sr_error *error) {
    const sr_array *model = self->array;
    bool numbered = sr_has_grid_strings(model) ? sr_number_grid_strings(model, self->labels, &self->numbers, error)
                                               : number_elements(self, error);
    sr_source *source =
        numbered ? sr_store_keep(store, sr_source_of_spool(model->title, &self->numbers, error), error) : NULL;
    sr_spool_free(&self->numbers);
    sr_bytes_free(&self->text);
    sr_array *keys = source ? sr_store_new_array(store, source, model->title, NULL, error) : NULL;
    if (!keys || (model->name && !(keys->name = sr_format(error, "%s", model->name))))
        return NULL;
    keys->dtype = SR_U32;
    keys->shape = model->shape;
    keys->labels = self->labels;
    keys->is_coordinate = model->is_coordinate;
    keys->ends_source = true;
    return copy_axes(keys, model, error) ? keys : NULL;
}

sr_array *sr_string_keys(sr_store *store, sr_array *strings, sr_string_table *labels, sr_error *error) {
    return keys_of(store, &(numbering){strings, .labels = labels}, error);
}

sr_array *sr_time_keys(sr_store *store, sr_array *times, sr_string_table *labels, sr_error *error) {
    numbering self = {times, .labels = labels};
    if (!sr_time_units_parse(times->units, NULL, &self.units) || self.units.calendar == SR_DURATION)
        return times;
    sr_array *keys = keys_of(store, &self, error);
    uint32_t missing;
    if (!keys || (times->missing_is_null && !sr_string_table_null(labels, &missing, error)) ||
        !sr_string_table_intern(labels, not_a_time, strlen(not_a_time), &missing, error))
        return NULL;
    keys->has_missing = true;
    keys->missing_bits = missing;
    keys->missing_is_null = times->missing_is_null;
    return keys;
}
