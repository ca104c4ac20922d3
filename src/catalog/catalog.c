#include "catalog/catalog.h"

#include <sys/stat.h>

#include "base/tuning.h"
#include "catalog/concat.h"
#include "catalog/read_plan.h"
#include "catalog/select.h"
#include "formats/folder.h"
#include "io/stream_source.h"

enum { NOTICE_BYTES = 600 };

typedef struct {
    const char *argument;
    size_t length; /* of its FILE */
    sr_source *source;
} shared_pipe;

typedef struct {
    sr_chooser chooser;
    const char *arguments[SR_OPERANDS];
    sr_array *operands[SR_OPERANDS];
    uint64_t memory;
    bool has_pipes;
    size_t emptied; /* the items before this one have been taken out of their pipes */
    SR_VECTOR(shared_pipe) pipes;
    sr_arrays chosen, passed_over;
    SR_VECTOR(sr_input_items) inputs;
} builder;

static bool exists(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || stat(path, &status) == 0;
}

/* Both FILE and NAME may hold colons, so FILE is the longest start that exists. Failing that, it is all. */
static char *split_argument(const char *argument, const char **pick, sr_error *error) {
    char *path = sr_format(error, "%s", argument), *colon;
    *pick = NULL;
    while (path && (colon = strrchr(path, ':')) && !exists(path)) {
        *colon = '\0';
        *pick = argument + (colon - path) + 1;
    }
    if (*pick && !exists(path)) {
        memcpy(path, argument, strlen(argument) + 1);
        *pick = NULL;
    }
    return path;
}

static bool names_file(const char *argument, const char *path, size_t length) {
    return argument && strncmp(argument, path, length) == 0 && (argument[length] == '\0' || argument[length] == ':');
}

static size_t mentions(const builder *self, const char *path) {
    const sr_inputs *inputs = self->chooser.inputs;
    size_t count = 0, length = strlen(path);
    for (size_t i = 0; i < inputs->path_count; i++)
        count += names_file(inputs->paths[i], path, length);
    for (int k = 0; k < SR_OPERANDS; k++)
        count += names_file(self->arguments[k], path, length);
    return count;
}

/* A pipe that is named more than once is spooled, and each gets all of it. */
static sr_source *open_file(builder *self, const char *argument, const char *path, sr_error *error) {
    const shared_pipe *pipes = self->pipes.at;
    for (size_t i = 0; i < self->pipes.count; i++)
        if (pipes[i].length == strlen(path) && names_file(pipes[i].argument, path, pipes[i].length))
            return pipes[i].source;
    sr_source *source = sr_store_keep(&self->chooser.catalog->store, sr_source_of_input(path, error), error);
    if (!source)
        return NULL;
    source->allowance = sr_min(self->memory / 4, (uint64_t)sr_threads() * SR_DECODER_BYTES_A_THREAD);
    shared_pipe pipe = {argument, strlen(path), source};
    if (source->once && mentions(self, path) > 1 &&
        !(sr_source_map(source, error) && SR_PUSH(&self->pipes, pipe, error)))
        return NULL;
    return source;
}

static sr_array *open_operand(builder *self, sr_operand operand, sr_error *error) {
    sr_chooser chooser = self->chooser;
    char *path = split_argument(self->arguments[operand], &chooser.pick, error);
    sr_source *file = path ? open_file(self, self->arguments[operand], path, error) : NULL;
    if (path && !file && !exists(path) && !strpbrk(path, "/.:"))
        sr_error_set(error, SR_BAD_INPUT, "%s: No such file; for a column or array of the input, write %s :%s", path,
                     sr_operand_flags[operand], path);
    chooser.path = path;
    sr_array *array = file ? sr_choose_operand(&chooser, file, operand, error) : NULL;
    free(path);
    return array;
}

static sr_array *list_offsets(sr_store *store, const sr_integers *list, sr_error *error) {
    sr_source *source = sr_store_keep(store, sr_source_of_bytes("offsets", list->at, SR_BYTES_OF(list), error), error);
    sr_array *array = source ? sr_store_new_array(store, source, source->name, NULL, error) : NULL;
    if (array) {
        array->dtype = SR_I64;
        array->shape = (sr_shape){1, {list->count}};
    }
    return array;
}

static bool open_operands(builder *self, sr_error *error) {
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++) {
        const char *argument = self->arguments[k];
        if (argument && *argument == ':')
            self->chooser.operands[k] = argument + 1;
        else if (argument && !(self->operands[k] = open_operand(self, k, error)))
            return false;
    }
    const sr_integers *list = &self->chooser.inputs->layout->offset_list;
    return !list->at || (self->operands[SR_OFFSETS] = list_offsets(&self->chooser.catalog->store, list, error));
}

static bool add_item(builder *self, sr_array *array, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    sr_catalog *catalog = self->chooser.catalog;
    sr_item *item = SR_EXTEND(&catalog->item_list, 1, error);
    if (!item)
        return false;
    *item = (sr_item){0};
    bool with_file = (inputs->path_count > 1 || inputs->always_file) && !inputs->concat;
    item->name = array->name && with_file ? sr_format(error, "%s:%s", self->chooser.path, array->name)
                                          : sr_format(error, "%s", array->name ? array->name : self->chooser.path);
    item->array = array;
    memcpy(item->operand, self->operands, sizeof item->operand);
    catalog->items = catalog->item_list.at;
    catalog->count++;
    return item->name != NULL;
}

static bool add_items(builder *self, sr_source *file, sr_error *error) {
    sr_chooser *chooser = &self->chooser;
    sr_input_items input = {.first = chooser->catalog->count, .is_picked = chooser->pick != NULL};
    self->chosen.count = 0;
    if (!sr_choose_arrays(chooser, file, &self->chosen, self->operands, error))
        return false;
    for (size_t i = 0; i < self->chosen.count; i++)
        if (!add_item(self, self->chosen.at[i], error))
            return false;
    input.file = chooser->contents.file;
    input.end = chooser->catalog->count;
    return SR_PUSH(&self->inputs, input, error);
}

/* One writer may fill named pipes in turn, as it could for cat. It opens the next only when those before have been
 * emptied, and no result can be given until the header of the last is known. */
static bool make_way(builder *self, const char *path, sr_error *error) {
    const sr_catalog *catalog = self->chooser.catalog;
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

static bool add_input(builder *self, const char *argument, sr_error *error) {
    char *path = split_argument(argument, &self->chooser.pick, error);
    sr_source *file = path && make_way(self, path, error) ? open_file(self, argument, path, error) : NULL;
    self->has_pipes |= file && file->once;
    self->chooser.path = path;
    bool added = file && add_items(self, file, error);
    self->chooser.path = NULL;
    free(path);
    return added;
}

static bool refuse_no_numbers(const builder *self, const char *where, sr_error *error) {
    const sr_array *first = self->passed_over.count ? *self->passed_over.at : NULL;
    const char *cause = "'splitred info' lists what there is";
    if (self->chooser.inputs->path_count == 1 && first && first->first_word)
        cause = first->first_word;
    else if (first && self->chooser.contents.format->has_members && !first->offset)
        cause = "of a zip only .npy members are read, so unzip other files, and save a spreadsheet as CSV";
    return SR_FAIL(error, "%s: no array of numbers is left to reduce; %s", where, cause);
}

static bool check_choice(const builder *self, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    const char *where = inputs->path_count > 1 ? "the inputs" : self->chooser.contents.file;
    for (size_t i = 0; i < inputs->pattern_count; i++)
        if (!self->chooser.matched[i])
            return SR_FAIL(error, "%s: no array matches --select '%s'; %s", where, inputs->patterns[i],
                           strchr(inputs->patterns[i], ',') ? "give --select once for each name"
                                                            : "'splitred info' lists them");
    return self->chooser.catalog->count || refuse_no_numbers(self, where, error);
}

/* The length of the "FILE:" that starts the title of a named array. */
static size_t file_length(const sr_array *array) {
    return array->name ? strlen(array->title) - strlen(array->name) : 0;
}

/* The arrays of one file share a notice, as far as it has room. */
static bool say_passed_over(sr_array *const *arrays, size_t count, sr_error *error) {
    sr_bytes names = {0};
    bool said = true;
    for (size_t i = 0; said && i < count; i++) {
        size_t length = file_length(arrays[i]);
        if (!length) {
            sr_say(SR_NOTICE, "%s: passed over, as it does not hold numbers", arrays[i]->title);
            continue;
        }
        said = sr_bytes_append(&names, ", ", 2, error) &&
               sr_bytes_append(&names, arrays[i]->name, strlen(arrays[i]->name), error);
        if (!said || (i + 1 < count && names.size < NOTICE_BYTES && file_length(arrays[i + 1]) == length &&
                      memcmp(arrays[i + 1]->title, arrays[i]->title, length) == 0))
            continue;
        sr_say(SR_NOTICE, "%.*s passed over, as not numbers: %.*s", (int)length, arrays[i]->title, (int)names.size - 2,
               names.data + 2);
        names.size = 0;
    }
    sr_bytes_free(&names);
    return said;
}

static bool choose_axes(const sr_layout *layout, sr_item *item, sr_error *error) {
    bool by_rows = layout->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
    if (!sr_layout_axes(layout, item->array->shape.rank, by_rows ? 1 : UINT32_MAX, &item->reduced, error))
        return SR_FAIL_IN(error, "%s", item->array->title);
    item->reduced |= by_rows;
    return true;
}

static bool build(builder *self, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    sr_catalog *catalog = self->chooser.catalog;
    if (!open_operands(self, error) || (inputs->path_count == 0 && !add_items(self, NULL, error)))
        return false;
    for (size_t i = 0; i < inputs->path_count; i++)
        if (!add_input(self, inputs->paths[i], error))
            return false;
    if (!check_choice(self, error) ||
        (inputs->concat && !sr_concat(catalog, self->inputs.at, self->inputs.count, error)))
        return false;
    for (size_t i = 0; !inputs->listing && i < catalog->count; i++)
        if (!choose_axes(inputs->layout, &catalog->items[i], error))
            return false;
    if (!inputs->listing)
        sr_read_plan(catalog->items, catalog->count, self->memory);
    return say_passed_over(self->passed_over.at, self->passed_over.count, error);
}

bool sr_catalog_open(sr_catalog *catalog, const sr_inputs *inputs, sr_error *error) {
    const sr_layout *layout = inputs->layout;
    builder self = {.chooser = {catalog, inputs, "the layout", .passed_over = &self.passed_over},
                    .arguments = {inputs->with, inputs->gather, layout->offsets, layout->keys, layout->group},
                    .memory = inputs->memory / 4};
    catalog->labels.most_bytes = catalog->store.most_bytes = inputs->memory;
    bool built = (self.chooser.matched = sr_new(inputs->pattern_count, sizeof(bool), error)) && build(&self, error);
    free(self.chooser.matched);
    SR_FREE(&self.pipes);
    SR_FREE(&self.chosen);
    SR_FREE(&self.passed_over);
    SR_FREE(&self.inputs);
    return built;
}

void sr_catalog_free(sr_catalog *catalog) {
    for (size_t i = 0; i < catalog->item_list.count; i++)
        free(catalog->items[i].name);
    SR_FREE(&catalog->item_list);
    sr_store_free(&catalog->store);
    sr_string_table_free(&catalog->labels);
}
