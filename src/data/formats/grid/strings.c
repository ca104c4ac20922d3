#include "data/formats/grid/strings.h"

#include <pthread.h>

#include "data/array/chunk_reader.h"
#include "data/array/reader.h"
#include "data/formats/header_tokens.h"

enum { BATCH_BYTES = 64 << 10 };

/* Guards the `strings` of all chunks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void sr_mark_strings(sr_array *array) {
    array->text_unit = array->text_bytes = 1;
    array->type_name = "text";
}

bool sr_number_string(const sr_chunks *chunks, const char *text, size_t length, uint32_t *number, sr_error *error) {
    pthread_mutex_lock(&lock);
    bool numbered = sr_string_table_intern(chunks->strings, length ? text : "", length, number, error);
    pthread_mutex_unlock(&lock);
    return numbered;
}

/* C ends a row of characters with a NUL, and Fortran pads it with blanks. */
static bool spell(const sr_chunks *chunks, const void *item, size_t size, sr_bytes *text, sr_error *error) {
    if (chunks->decoding.stored == SR_U16)
        return sr_append_character(text, *(const uint16_t *)item, error);
    if (chunks->decoding.stored == SR_U8) {
        for (size = strnlen(item, size); size && ((const char *)item)[size - 1] == ' ';)
            size--;
        return sr_bytes_append(text, item, size, error);
    }
    pthread_mutex_lock(&lock);
    const char *string = sr_string_at(chunks->strings, *(const uint32_t *)item, &size);
    bool spelt = sr_bytes_append(text, string, size, error);
    pthread_mutex_unlock(&lock);
    return spelt;
}

/* Threads number the strings as they happen to meet them, so they are numbered again in their own order. */
static bool renumber(sr_reader *reader, uint64_t count, sr_string_table *labels, sr_spool *numbers, sr_error *error) {
    const sr_array *items = reader->array;
    uint64_t width = sr_shape_elements(&items->shape) / sr_max(1, count), size = width * sr_dtype_size(items->dtype);
    uint64_t batch = sr_divide_up(BATCH_BYTES, sr_max(1, size)), got;
    sr_bytes stored = {0}, text = {0};
    bool done = sr_bytes_reserve(&stored, batch * size + 1, error) && sr_bytes_reserve(&text, 1, error);
    for (uint64_t i = 0; done && i < count; i++) {
        uint32_t number;
        text.size = 0;
        done = (i % batch || sr_reader_read(reader, stored.data, batch * width, &got, error)) &&
               spell(items->own, stored.data + i % batch * size, size, &text, error) &&
               (sr_string_table_intern(labels, text.data, text.size, &number, error) ||
                SR_FAIL_IN(error, "%s", items->title)) &&
               sr_spool_write(numbers, &number, sizeof number, error);
    }
    sr_bytes_free(&stored);
    sr_bytes_free(&text);
    return done && sr_reader_finish(reader, error);
}

bool sr_number_grid_strings(const sr_array *strings, sr_string_table *labels, sr_spool *numbers, sr_error *error) {
    sr_chunks *chunks = sr_chunks_of(strings);
    sr_string_table met = {.most_bytes = labels->most_bytes};
    sr_array items = {strings->name, strings->title, .shape = chunks->shape, .own = chunks,
                      .free_own = strings->free_own};
    uint32_t zero;
    sr_chunks_attach(&items);
    chunks->strings = &met;
    const char *fill = chunks->fill_text ? chunks->fill_text : "";
    sr_reader *reader = sr_number_string(chunks, fill, strlen(fill), &zero, error)
                            ? sr_reader_open(&items, (sr_selection){0}, error)
                            : NULL;
    bool numbered = reader && renumber(reader, sr_shape_elements(&strings->shape), labels, numbers, error);
    sr_reader_close(reader);
    chunks->strings = NULL;
    sr_string_table_free(&met);
    return numbered;
}
