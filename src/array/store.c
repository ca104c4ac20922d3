#include "array/store.h"

sr_source *sr_store_keep(sr_store *store, sr_source *source, sr_error *error) {
    return sr_sources_keep(&store->sources, source, error);
}

sr_array *sr_store_new_array(sr_store *store, sr_source *source, const char *file, const char *name, sr_error *error) {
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

void sr_store_free(sr_store *store) {
    sr_sources_free(&store->sources);
    for (size_t i = 0; i < sr_store_count(store); i++) {
        sr_array *array = sr_store_array(store, i);
        free(array->name);
        free(array->title);
        free(array->first_word);
        free(array->strides);
        free(array->parts);
        free(array);
    }
    SR_FREE(&store->arrays);
}
