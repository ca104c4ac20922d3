#include "catalog/string_keys.h"

#include "formats/header_tokens.h"
#include "io/stream_source.h"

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

static bool number_strings(const sr_array *strings, sr_string_table *labels, sr_spool *numbers, sr_error *error) {
    sr_shape shape;
    const uint8_t *map = sr_source_map(strings->source, error);
    if (!map || !sr_array_fit_to(strings, strings->source->size, &shape, error))
        return false;
    sr_strided view = sr_array_view(strings);
    sr_bytes text = {0};
    bool done = true;
    for (uint64_t i = 0, count = sr_shape_elements(&shape); done && i < count; i++) {
        uint32_t number;
        done = decode_string(strings, map + strings->offset + sr_strided_place(&view, i), &text, error) &&
               (sr_string_table_intern(labels, text.data, text.size, &number, error) ||
                SR_FAIL_IN(error, "%s", strings->title)) &&
               sr_spool_write(numbers, &number, sizeof number, error);
    }
    sr_bytes_free(&text);
    return done;
}

sr_array *sr_string_keys(sr_store *store, const sr_array *strings, sr_string_table *labels, sr_error *error) {
    sr_spool numbers = {0};
    bool numbered = number_strings(strings, labels, &numbers, error);
    sr_source *source =
        numbered ? sr_store_keep(store, sr_source_of_spool(strings->title, &numbers, error), error) : NULL;
    sr_spool_free(&numbers);
    sr_array *keys = source ? sr_store_new_array(store, source, strings->title, NULL, error) : NULL;
    if (!keys)
        return NULL;
    keys->dtype = SR_U32;
    keys->shape = strings->shape;
    keys->labels = labels;
    keys->ends_source = true;
    return keys;
}
