#include "data/catalog/arguments.h"

#include <sys/stat.h>

#include "base/tuning.h"
#include "data/formats/folder.h"

bool sr_path_exists(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || stat(path, &status) == 0;
}

/* Both FILE and NAME may hold colons, so FILE is the longest start that exists. */
bool sr_cut_to_path(char *text) {
    for (char *colon; !sr_path_exists(text); *colon = '\0')
        if (!(colon = strrchr(text, ':')))
            return false;
    return true;
}

bool sr_arguments_add(sr_arguments *self, const char *text, sr_error *error) {
    char *path = sr_catalog_text(self->catalog, sr_format(error, "%s", text), error);
    if (!path)
        return false;
    sr_argument argument = {text, NULL};
    if (strchr(text, ':') && sr_cut_to_path(path) && text[strlen(path)])
        argument = (sr_argument){path, text + strlen(path) + 1};
    return sr_names_add(&self->by_path, argument.path, self->list.count, error) &&
           SR_PUSH(&self->list, argument, error);
}

bool sr_arguments_seal(sr_arguments *self, sr_error *error) {
    sr_names_sort(&self->by_path);
    return (self->pipes = sr_new(self->list.count, sizeof(sr_source *), error)) != NULL;
}

/* One writer may fill named pipes in turn, as it could for cat. It opens the next only when those before have been
 * emptied, and no result can be given until the header of the last is known. */
static bool make_way(sr_arguments *self, const char *path, sr_error *error) {
    const sr_catalog *catalog = self->catalog;
    struct stat status;
    if (!self->has_pipes || lstat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return true;
    for (; self->emptied < catalog->count; self->emptied++) {
        sr_source *source = catalog->items[self->emptied].array->source;
        if (source && (source->use.spools = source->once) && !sr_source_map(source, error))
            return false;
    }
    return true;
}

sr_source *sr_arguments_open(sr_arguments *self, size_t index, sr_error *error) {
    const char *path = self->list.at[index].path;
    const sr_name *first = sr_names_find(&self->by_path, path);
    if (self->pipes[first->index])
        return self->pipes[first->index];
    if (!make_way(self, path, error))
        return NULL;
    sr_source *source =
        sr_store_keep(&self->catalog->store, sr_replay_open(self->replay, path, sr_source_of_input, error), error);
    if (!source)
        return NULL;
    source->memory = self->memory;
    source->allowance = sr_min(self->memory / 16, (uint64_t)sr_threads() * SR_DECODER_BYTES_A_THREAD);
    self->has_pipes |= source->once;
    if (!source->once || !sr_names_next(&self->by_path, first))
        return source;
    return self->pipes[first->index] = sr_source_map(source, error) ? source : NULL;
}

void sr_arguments_free(sr_arguments *self) {
    SR_FREE(&self->list);
    SR_FREE(&self->by_path);
    free(self->pipes);
}
