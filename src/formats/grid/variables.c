#include "formats/grid/variables.h"

#include "array/chunk_reader.h"

struct sr_mention {
    const sr_array *by; /* or NULL */
    char *names;
};

sr_variables sr_variables_of(sr_store *store, sr_source *source, const sr_list_request *request) {
    return (sr_variables){store, source, request->inputs, .first = sr_store_count(store)};
}

const char *sr_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

sr_array *sr_variables_add(sr_variables *variables, const char *name, const sr_shape *shape, sr_error *error) {
    sr_array *array = sr_store_new_array(variables->store, NULL, variables->source->name, name, error);
    if (!array)
        return NULL;
    uint64_t bytes = sizeof(double);
    for (int axis = 0; axis < shape->rank; axis++)
        bytes = sr_times(bytes, sr_max(1, shape->length[axis]));
    array->shape = *shape;
    if (bytes >> 63 == 0)
        return array;
    sr_error_set(error, SR_BAD_INPUT, "%s: its shape is past the limit of 2^60 elements", array->title);
    return NULL;
}

bool sr_variables_name_axis(sr_variables *variables, sr_array *array, int axis, const char *name, sr_error *error) {
    return sr_store_charge(variables->store, strlen(name), variables->source->name, error) &&
           sr_array_name_axis(array, axis, name, error);
}

bool sr_variables_add_link(sr_variables *variables, const char *name, sr_error *error) {
    sr_array *array = sr_variables_add(variables, name, &(sr_shape){0}, error);
    if (!array)
        return false;
    array->type_name = "link";
    array->first_word = sr_format(error, "it is an external link, and other files are never opened");
    return array->first_word != NULL;
}

void *sr_variables_chunk(sr_variables *variables, sr_array *array, const sr_chunks_kind *kind, size_t size,
                         sr_decoding stored, sr_error *error) {
    if (!sr_store_charge(variables->store, size, variables->source->name, error))
        return NULL;
    sr_chunks *chunks = sr_chunks_new(array, kind, size, variables->inputs->memory, error);
    if (chunks)
        chunks->decoding = stored;
    return chunks;
}

static bool keep_text(sr_variables *variables, const char *text, char **copy, sr_error *error) {
    return !text || (sr_store_charge(variables->store, strlen(text), variables->source->name, error) &&
                     (*copy = sr_format(error, "%s", text)));
}

bool sr_variables_describe(sr_variables *variables, sr_array *array, const sr_attributes *attributes, sr_error *error) {
    for (int key = SR_BOUNDS; key < SR_ATTRIBUTES; key++) {
        struct sr_mention mention = {array, NULL};
        if (attributes->at[key].text &&
            (!SR_PUSH(&variables->mentions, mention, error) ||
             !keep_text(variables, attributes->at[key].text,
                        &variables->mentions.at[variables->mentions.count - 1].names, error)))
            return false;
    }
    sr_chunks *chunks = array ? sr_chunks_of(array) : NULL;
    if (!chunks)
        return true;
    if (!variables->inputs->no_decode && !sr_apply_conventions(chunks, attributes, variables->has_default_fills, error))
        return false;
    sr_chunks_attach(array);
    return keep_text(variables, attributes->at[SR_UNITS].text, &array->units, error) &&
           keep_text(variables, attributes->at[SR_CALENDAR].text, &array->calendar, error);
}

typedef struct {
    sr_arrays sorted; /* those with names */
    sr_bytes path;
} finder;

int sr_compare_array_names(const void *a, const void *b) {
    return strcmp((*(sr_array *const *)a)->name, (*(sr_array *const *)b)->name);
}

/* The length of the path of the group above, with its slash. */
static size_t group_above(const char *path, size_t length) {
    const char *slash = length > 1 ? memrchr(path, '/', length - 1) : NULL;
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* Looks in the group of `from`, and then in those above it. */
static bool find(finder *self, const sr_array *from, const char *name, sr_array **found, sr_error *error) {
    const char *path = from && from->name ? from->name : "";
    size_t group = *name == '/' ? 0 : (size_t)(sr_last_part(path) - path);
    for (name += *name == '/'; strncmp(name, "../", 3) == 0; name += 3)
        group = group_above(path, group);
    for (;; group = group_above(path, group)) {
        self->path.size = 0;
        if (!sr_bytes_append(&self->path, path, group, error) ||
            !sr_bytes_append(&self->path, name, strlen(name) + 1, error))
            return false;
        const sr_array wanted = {.name = self->path.data}, *key = &wanted;
        sr_array **match =
            bsearch(&key, self->sorted.at, self->sorted.count, sizeof(sr_array *), sr_compare_array_names);
        *found = match ? *match : NULL;
        if (match || group == 0)
            return true;
    }
}

static bool is_named_as_its_axis(const sr_array *array) {
    const char *axis = array->shape.rank == 1 ? sr_array_axis_name(array, 0) : NULL;
    return axis && array->name && strcmp(axis, sr_last_part(array->name)) == 0;
}

static bool link_axes(finder *self, sr_array *array, sr_error *error) {
    array->is_coordinate |= is_named_as_its_axis(array);
    for (int axis = 0; array->axes && axis < array->shape.rank; axis++) {
        sr_array *found = NULL;
        if (array->axes[axis].name && !find(self, array, array->axes[axis].name, &found, error))
            return false;
        if (found && found->dtype && is_named_as_its_axis(found) && found->shape.length[0] == array->shape.length[axis])
            array->axes[axis].coordinate = found;
    }
    return true;
}

/* A grid mapping may be spelt "crs: x y". */
static bool mark_mentioned(finder *self, const struct sr_mention *mention, sr_error *error) {
    char *rest = mention->names;
    for (char *name; (name = strsep(&rest, " \t\r\n"));) {
        size_t length = strlen(name);
        sr_array *found = NULL;
        if (length && name[length - 1] == ':')
            name[length - 1] = '\0';
        if (*name && !find(self, mention->by, name, &found, error))
            return false;
        if (found && found != mention->by)
            found->is_coordinate = true;
    }
    return true;
}

bool sr_variables_link(sr_variables *variables, sr_error *error) {
    finder self = {0};
    size_t end = sr_store_count(variables->store);
    if (!SR_RESERVE(&self.sorted, end - variables->first, error))
        return false;
    for (size_t i = variables->first; i < end; i++)
        if (sr_store_array(variables->store, i)->name)
            self.sorted.at[self.sorted.count++] = sr_store_array(variables->store, i);
    qsort(self.sorted.at, self.sorted.count, sizeof(sr_array *), sr_compare_array_names);
    bool linked = true;
    for (size_t i = 0; linked && i < self.sorted.count; i++)
        linked = link_axes(&self, self.sorted.at[i], error);
    for (size_t i = 0; linked && i < variables->mentions.count; i++)
        linked = mark_mentioned(&self, &variables->mentions.at[i], error);
    SR_FREE(&self.sorted);
    sr_bytes_free(&self.path);
    return linked;
}

bool sr_variables_fail_in(const sr_variables *variables, const char *name, sr_error *error) {
    const char *file = variables->source->name;
    if (strncmp(error->message, file, strlen(file)) != 0 || error->message[strlen(file)] != ':')
        sr_error_prefix(error, "%s%s%s", file, *name ? ":" : "", name);
    return false;
}

void sr_variables_free(sr_variables *variables) {
    for (size_t i = 0; i < variables->mentions.count; i++)
        free(variables->mentions.at[i].names);
    SR_FREE(&variables->mentions);
}
