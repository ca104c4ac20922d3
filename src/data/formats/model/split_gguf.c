#include "data/formats/model/split_gguf.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "data/formats/derived.h"
#include "data/formats/model/sharded.h"

enum { DIGITS = 5, MOST_PARTS = 99999 };

typedef struct {
    char text[2 * DIGITS + 48];
} label;

static label label_of(uint64_t index, uint64_t count) {
    label own;
    snprintf(own.text, sizeof own.text, "-%05" PRIu64 "-of-%05" PRIu64 ".gguf", index + 1, count);
    return own;
}

/* A new string. `path` is that of a part, and ends with its label. */
static char *path_of_part(const char *path, uint64_t index, uint64_t count, sr_error *error) {
    label own = label_of(index, count);
    return sr_format(error, "%.*s%s", (int)(strlen(path) - strlen(own.text)), path, own.text);
}

static bool is_input(const char *path, const sr_inputs *inputs) {
    for (size_t i = 0; i < inputs->path_count; i++)
        if (strstr(inputs->paths[i], basename(path)))
            return true;
    return false;
}

static bool stands_for_all(const sr_source *source, sr_gguf_part part, const sr_list_request *request, bool *does,
                           sr_error *error) {
    const char *ending = strstr(source->name, label_of(0, part.count).text);
    *does = part.index == 0 && part.count <= MOST_PARTS && ending && strcmp(ending, label_of(0, part.count).text) == 0;
    for (uint64_t index = 1; *does && index < part.count; index++) {
        char *path = path_of_part(source->name, index, part.count, error);
        if (!path)
            return false;
        *does = !(request->storage && is_input(path, request->inputs));
        free(path);
    }
    return true;
}

static bool list_part(sr_store *store, const sr_source *first, sr_gguf_part wanted, sr_error *error) {
    char *path = path_of_part(first->name, wanted.index, wanted.count, error);
    bool is_there = path && (access(path, F_OK) == 0 ||
                             SR_FAIL(error, "%s: this part of the split model is missing; fetch it", path));
    sr_source *source = is_there ? sr_open_shard(store, path, first, error) : NULL;
    free(path);
    sr_gguf_part own;
    if (!source || !sr_gguf_list(store, source, &own, error))
        return false;
    sr_source_suspend(source);
    return (own.index == wanted.index && own.count == wanted.count) ||
           SR_FAIL(error, "%s: it is not the part of the split model that its name says; fetch it again", source->name);
}

static void free_part(void *part) {
    free(part);
}

static bool add_other_parts(sr_store *store, const sr_source *source, sr_gguf_part part, sr_error *error) {
    sr_array *array = sr_store_new_array(store, NULL, source->name, "other_parts", error);
    if (!array || !(array->own = sr_new(1, sizeof part, error)))
        return false;
    *(sr_gguf_part *)array->own = part;
    array->free_own = free_part;
    return sr_mark_unreadable(array,
                              sr_format(error,
                                        "this is only part %" PRIu64 " of %" PRIu64 " of a split model, so name the "
                                        "first with the others beside it, or name them all",
                                        part.index + 1, part.count));
}

bool sr_split_gguf_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    sr_gguf_part part;
    bool is_whole;
    if (!sr_gguf_list(store, source, &part, error))
        return false;
    if (part.count <= 1)
        return true;
    if (!stands_for_all(source, part, request, &is_whole, error))
        return false;
    if (!is_whole)
        return add_other_parts(store, source, part, error);
    while (++part.index < part.count)
        if (!list_part(store, source, part, error))
            return false;
    return true;
}

bool sr_is_other_parts(const sr_array *array) {
    return array->free_own == free_part;
}

static size_t times_given(sr_gguf_part part, const sr_arrays *of_inputs) {
    size_t times = 0;
    for (size_t i = 0; i < of_inputs->count; i++) {
        const sr_gguf_part *own = of_inputs->at[i]->own;
        times += own->index == part.index && own->count == part.count;
    }
    return times;
}

/* Several models may have as many parts, so each part must be there as often as this one. */
bool sr_has_all_parts(const sr_array *array, const sr_arrays *of_inputs) {
    sr_gguf_part part = *(const sr_gguf_part *)array->own;
    size_t times = times_given(part, of_inputs);
    for (part.index = 0; part.index < part.count; part.index++)
        if (times_given(part, of_inputs) < times)
            return false;
    return true;
}
