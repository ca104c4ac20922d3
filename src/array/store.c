#include "array/store.h"

sr_source *sr_store_keep(sr_store *store, sr_source *source, sr_error *error) {
    if (source && sr_bytes_append(&store->sources, &source, sizeof(sr_source *), error))
        return source;
    sr_source_free(source);
    return NULL;
}

sr_array *sr_store_new_array(sr_store *store, sr_source *source, const char *file, const char *name, sr_error *error) {
    sr_array *array = sr_new(1, sizeof *array, error);
    if (!array || !sr_bytes_append(&store->arrays, &array, sizeof(sr_array *), error)) {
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
    sr_source **sources = store->sources.data;
    size_t count = store->sources.size / sizeof(sr_source *);
    for (size_t i = 0; i < count; i++)
        sr_loop_wait(&sources[i]->ahead);
    while (count)
        sr_source_free(sources[--count]);
    for (size_t i = 0; i < sr_store_count(store); i++) {
        sr_array *array = sr_store_array(store, i);
        free(array->name);
        free(array->title);
        free(array->first_word);
        free(array->strides);
        free(array->parts);
        free(array);
    }
    sr_bytes_free(&store->arrays);
    sr_bytes_free(&store->sources);
}
