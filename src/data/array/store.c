#include "data/array/store.h"

#include <inttypes.h>

/* What an array costs besides its struct and names: its item, its source, and the heap's own records. */
enum { ARRAY_OVERHEAD = 512, LEAST_ALLOWED = 16 << 20 };

bool sr_store_charge(sr_store *store, uint64_t bytes, const char *file, sr_error *error) {
    store->bytes += sr_min(bytes, UINT64_MAX - store->bytes);
    return !store->most_bytes || store->bytes <= sr_max(store->most_bytes, LEAST_ALLOWED) ||
           SR_FAIL(error,
                   "%s: the table of arrays takes more than the %" PRIu64 " bytes that --memory allows; raise it", file,
                   store->most_bytes);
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
    sr_links_free(&store->links);
}
