#include "data/array/store.h"

#include <inttypes.h>

#include "data/io/stream_source.h"

/* What an array costs besides its struct and names: its item, its source, and the heap's own records. */
enum { ARRAY_OVERHEAD = 512, LEAST_ALLOWED = 16 << 20 };

bool sr_store_charge(sr_store *store, uint64_t bytes, const char *file, sr_error *error) {
    store->bytes += sr_min(bytes, UINT64_MAX - store->bytes);
    return !store->most_bytes || store->bytes <= sr_max(store->most_bytes, LEAST_ALLOWED) ||
           SR_FAIL(error,
                   "%s: the table of arrays takes more than the %" PRIu64 " bytes that --memory allows; raise it", file,
                   store->most_bytes);
}

void *sr_store_new(sr_store *store, size_t count, size_t size, sr_error *error) {
    void *memory = sr_new(count, size, error);
    if (memory && SR_PUSH(&store->owned, memory, error))
        return memory;
    free(memory);
    return NULL;
}

char *sr_store_text(sr_store *store, const char *text, sr_error *error) {
    char *copy = sr_store_new(store, strlen(text) + 1, 1, error);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

sr_source *sr_store_keep(sr_store *store, sr_source *source, sr_error *error) {
    return sr_sources_keep(&store->sources, source, error);
}

sr_array *sr_store_new_array(sr_store *store, sr_source *source, const char *file, const char *name, sr_error *error) {
    if (!sr_store_charge(store, sizeof(sr_array) + ARRAY_OVERHEAD + strlen(file) + (name ? 3 * strlen(name) : 0), file,
                         error))
        return NULL;
    sr_array *array = sr_new(1, sizeof *array, error);
    if (!array || !SR_PUSH(&store->arrays, array, error)) {
        free(array);
        return NULL;
    }
    array->source = source;
    if (name && !(array->name = sr_format(error, "%s", name)))
        return NULL;
    array->title = name ? sr_format(error, "%s:%s", file, name) : sr_format(error, "%s", file);
    return array->title ? array : NULL;
}

static bool copy_text(char **to, const char *text, sr_error *error) {
    return !text || (*to = sr_format(error, "%s", text));
}

sr_array *sr_store_new_like(sr_store *store, const sr_array *model, sr_error *error) {
    sr_array *array = sr_store_new_array(store, NULL, model->title, NULL, error);
    if (!array || !copy_text(&array->name, model->name, error) || !copy_text(&array->units, model->units, error) ||
        !copy_text(&array->calendar, model->calendar, error))
        return NULL;
    array->dtype = model->dtype;
    array->type_name = model->type_name;
    array->is_stand_in = model->is_stand_in;
    array->is_decimal = model->is_decimal;
    array->places = model->places;
    array->labels = model->labels;
    array->table = model->table;
    array->is_parsed = model->is_parsed;
    array->is_codes = model->is_codes;
    array->has_missing = model->has_missing;
    array->missing_bits = model->missing_bits;
    array->missing_is_null = model->missing_is_null;
    array->widened_from = model->widened_from;
    array->spells_integers = model->spells_integers;
    array->is_coordinate = model->is_coordinate;
    array->is_static = model->is_static;
    array->is_tensor = model->is_tensor;
    array->is_plain_number = model->is_plain_number;
    array->notes = model->notes;
    array->note_count = model->note_count;
    return array;
}

sr_array *sr_store_spooled(sr_store *store, const char *title, sr_dtype dtype, const sr_shape *shape, sr_spool *spool,
                           sr_error *error) {
    sr_source *source = sr_store_keep(store, sr_source_of_spool(title, spool, error), error);
    sr_array *array = source ? sr_store_new_array(store, source, title, NULL, error) : NULL;
    if (array) {
        array->dtype = dtype;
        array->shape = *shape;
    }
    return array;
}

void sr_store_free(sr_store *store) {
    for (size_t i = sr_store_count(store); i-- > 0;)
        if (sr_store_array(store, i)->free_own)
            sr_store_array(store, i)->free_own(sr_store_array(store, i)->own);
    sr_sources_free(&store->sources);
    for (size_t i = 0; i < sr_store_count(store); i++) {
        sr_array *array = sr_store_array(store, i);
        free(array->name);
        free(array->title);
        free(array->first_word);
        free(array->units);
        free(array->calendar);
        for (size_t k = 0; k < array->enum_labels.count; k++)
            free(array->enum_labels.at[k].label);
        SR_FREE(&array->enum_labels);
        sr_array_forget_axes(array);
        free(array->strides);
        free(array->parts);
        free(array);
    }
    SR_FREE(&store->arrays);
    for (size_t i = 0; i < store->owned.count; i++)
        free(store->owned.at[i]);
    SR_FREE(&store->owned);
    sr_links_free(&store->links);
}
