#include "data/formats/model/sharded.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "data/formats/folder.h"
#include "data/formats/foreign.h"
#include "data/formats/header_tokens.h"
#include "data/formats/model/safetensors.h"
#include "data/formats/model/torch.h"
#include "data/formats/zip.h"
#include "data/io/file_source.h"

enum { MOST_INDEX = 100000000 };

/* What a folder stands for, in the order of choice. */
static const char *const choices[] = {"model.safetensors", "*.safetensors.index.json", "pytorch_model.bin",
                                      "*.index.json"};
enum { CHOICES = sizeof choices / sizeof *choices };

typedef struct {
    uint32_t shard; /* its number among the shards' names */
    bool is_found;
} tensor;

typedef struct {
    const char *name; /* terminated */
    uint32_t number, first_tensor;
} shard;

typedef struct {
    sr_store *store;
    const sr_list_request *request;
    sr_source *index;
    sr_tokens scan;
    sr_bytes word;
    sr_string_table tensor_names, shard_names; /* each with its terminator */
    SR_VECTOR(tensor) tensors;
    SR_VECTOR(shard) shards;
} model;

static size_t rank_of(const char *name) {
    size_t rank = 0;
    while (rank < CHOICES && fnmatch(choices[rank], name, FNM_PERIOD) != 0)
        rank++;
    return rank;
}

static int is_choice(const struct dirent *entry) {
    return rank_of(entry->d_name) < CHOICES;
}

static int by_rank(const struct dirent **a, const struct dirent **b) {
    size_t left = rank_of((*a)->d_name), right = rank_of((*b)->d_name);
    return left != right ? (left < right ? -1 : 1) : strcmp((*a)->d_name, (*b)->d_name);
}

static void free_entries(struct dirent **entries, int count) {
    while (count > 0)
        free(entries[--count]);
    free(entries);
}

bool sr_is_model_folder(const char *path) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_choice, NULL);
    free_entries(entries, count);
    return count > 0;
}

/* A new string: the path of the file that the folder stands for. */
static char *choose_file(const char *folder, sr_error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_choice, by_rank);
    char *path = NULL;
    if (count <= 0)
        sr_error_set(error, SR_BAD_INPUT, "%s: there is no model in this folder; name its files", folder);
    else if (count > 1 && rank_of(entries[0]->d_name) == rank_of(entries[1]->d_name))
        sr_error_set(error, SR_BAD_INPUT, "%s: it has both %s and %s; name the index that you mean", folder,
                     entries[0]->d_name, entries[1]->d_name);
    else
        path = sr_path_in(folder, entries[0]->d_name, error);
    free_entries(entries, count);
    return path;
}

bool sr_is_named_as_shard(const char *path) {
    return fnmatch("*-[0-9]*-of-[0-9]*", basename(path), 0) == 0;
}

/* The user has not named it, so it must not be a device or a pipe, on which we could wait for ever. */
sr_source *sr_open_shard(sr_store *store, const char *path, const sr_source *named, sr_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        sr_error_set(error, SR_BAD_INPUT, "%s: it is no regular file, as those of a model must be", path);
        return NULL;
    }
    sr_source *source = sr_store_keep(store, sr_source_of_path(path, error), error);
    if (source)
        source->allowance = named->allowance;
    return source;
}

static bool list_weights(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(source, SR_FOREIGN_HEAD, &got, error);
    if (!head)
        return false;
    bool is_torch = sr_is_zip(head, got) || sr_is_old_torch(head, got);
    if (!is_torch && !sr_is_safetensors(head, got))
        return sr_refuse_foreign(source, head, got, error) &&
               SR_FAIL(error, "%s: this is neither safetensors nor a file of torch.save; fetch it again", source->name);
    bool listed = (is_torch ? sr_torch_list : sr_safetensors_list)(store, source, request, error);
    sr_source_suspend(source);
    return listed;
}

static bool take_word(model *self) {
    return sr_tokens_json_string(&self->scan, &self->word);
}

bool sr_leaves_folder(const char *path) {
    for (const char *part = path; *part; part += strcspn(part, "/"), part += strspn(part, "/"))
        if (strncmp(part, "..", 2) == 0 && (part[2] == '/' || part[2] == '\0'))
            return true;
    return *path == '/';
}

static bool number_word(model *self, sr_string_table *names, uint32_t *number) {
    return take_word(self) && sr_string_table_intern(names, self->word.data, self->word.size, number, self->scan.error);
}

/* "TENSOR": "SHARD". */
static bool take_entry(model *self) {
    sr_error *error = self->scan.error;
    uint32_t number, in;
    if (!number_word(self, &self->tensor_names, &number))
        return false;
    if (number != self->tensors.count)
        return SR_FAIL(error, "the index has tensor '%s' twice", self->word.data);
    if (!sr_tokens_take(&self->scan, ":") || !number_word(self, &self->shard_names, &in))
        return false;
    if (sr_leaves_folder(self->word.data))
        return SR_FAIL(error, "the path of shard '%s' is absolute or has a '..' part; shards must lie with their index",
                       self->word.data);
    if (in == self->shards.count && !SR_PUSH(&self->shards, ((shard){NULL, in, number}), error))
        return false;
    return SR_PUSH(&self->tensors, ((tensor){in, false}), error);
}

static bool take_weight_map(model *self) {
    if (!sr_tokens_take(&self->scan, "{"))
        return false;
    while (!sr_tokens_take(&self->scan, "}"))
        if (!take_entry(self) || !sr_tokens_json_separator(&self->scan, '}'))
            return false;
    return true;
}

static bool take_index(model *self) {
    sr_tokens *scan = &self->scan;
    bool has_map = false;
    sr_error_set(scan->error, SR_BAD_INPUT, "the index is no whole JSON object of names; fetch or write it again");
    sr_tokens_take(scan, "\xef\xbb\xbf");
    if (!sr_tokens_take(scan, "{"))
        return false;
    while (!sr_tokens_take(scan, "}")) {
        if (!take_word(self) || !sr_tokens_take(scan, ":"))
            return false;
        bool is_map = strcmp(self->word.data, "weight_map") == 0;
        has_map |= is_map;
        if (!(is_map ? take_weight_map(self) : sr_tokens_json_value(scan, &self->word)) ||
            !sr_tokens_json_separator(scan, '}'))
            return false;
    }
    return sr_tokens_ended(scan) &&
           (has_map || SR_FAIL(scan->error, "this JSON has no weight_map, so it is not the index of a model"));
}

static bool read_index(model *self) {
    sr_error *error = self->scan.error;
    size_t got = MOST_INDEX + 1;
    const uint8_t *text = NULL;
    if (self->index->size == SR_UNKNOWN || self->index->size <= MOST_INDEX)
        if (!(text = sr_source_peek(self->index, MOST_INDEX + 1, &got, error)))
            return false;
    if (got > MOST_INDEX)
        return SR_FAIL(error, "%s: the index is past the limit of 100 MB", self->index->name);
    self->scan.next = (const char *)text;
    self->scan.end = (const char *)text + got;
    bool read = take_index(self) || SR_FAIL_IN(error, "%s", self->index->name);
    sr_source_suspend(self->index);
    return read;
}

static const char *name_at(const sr_string_table *names, uint64_t number) {
    size_t length;
    return sr_string_at(names, number, &length);
}

/* A tensor that the index does not list belongs to the first shard that has it. */
static bool claim(model *self, const sr_array *array, const shard *in, bool *is_own) {
    const char *name = array->name ? array->name : "";
    uint32_t number;
    if (!sr_string_table_intern(&self->tensor_names, name, strlen(name) + 1, &number, self->scan.error))
        return false;
    if (number == self->tensors.count && !SR_PUSH(&self->tensors, ((tensor){in->number, false}), self->scan.error))
        return false;
    tensor *own = &self->tensors.at[number];
    *is_own = own->shard == in->number;
    own->is_found |= *is_own;
    if (!*is_own)
        sr_say(SR_NOTICE, "%s: passed over, as a second copy of the tensor in %s", array->title,
               name_at(&self->shard_names, own->shard));
    return true;
}

/* Of the store's arrays from `first` on. */
static bool drop_copies(model *self, const shard *in, size_t first) {
    sr_arrays *arrays = &self->store->arrays;
    sr_store copies = {0};
    bool sorted = true;
    size_t kept = first;
    for (size_t i = first; i < arrays->count; i++) {
        bool is_own = true;
        sorted = sorted && claim(self, arrays->at[i], in, &is_own);
        sorted = sorted && (is_own || SR_PUSH(&copies.arrays, arrays->at[i], self->scan.error));
        if (is_own || !sorted)
            arrays->at[kept++] = arrays->at[i];
    }
    arrays->count = kept;
    sr_store_free(&copies);
    return sorted;
}

static bool list_shard(model *self, const shard *own) {
    sr_error *error = self->scan.error;
    const char *index = self->index->name, *slash = strrchr(index, '/');
    char *path = sr_format(error, "%.*s%s", slash ? (int)(slash + 1 - index) : 2, slash ? index : "./", own->name);
    if (!path)
        return false;
    struct stat status;
    sr_source *source = NULL;
    if (stat(path, &status) != 0 && errno == ENOENT)
        sr_error_set(error, SR_BAD_INPUT, "%s: the shard that holds '%s' is missing; fetch it", path,
                     name_at(&self->tensor_names, own->first_tensor));
    else
        source = sr_open_shard(self->store, path, self->index, error);
    free(path);
    size_t first = sr_store_count(self->store);
    return source && list_weights(self->store, source, self->request, error) && drop_copies(self, own, first);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const shard *)a)->name, ((const shard *)b)->name);
}

static bool list_shards(model *self) {
    for (size_t i = 0; i < self->shards.count; i++)
        self->shards.at[i].name = name_at(&self->shard_names, i);
    if (self->shards.count)
        qsort(self->shards.at, self->shards.count, sizeof(shard), by_name);
    for (size_t i = 0; i < self->shards.count; i++)
        if (!list_shard(self, &self->shards.at[i]))
            return false;
    for (size_t i = 0; i < self->tensors.count; i++)
        if (!self->tensors.at[i].is_found)
            return SR_FAIL(self->scan.error, "%s: tensor '%s' is missing from its shard, %s; fetch the model again",
                           self->index->name, name_at(&self->tensor_names, i),
                           name_at(&self->shard_names, self->tensors.at[i].shard));
    return true;
}

static bool list_index(sr_store *store, sr_source *index, const sr_list_request *request, sr_error *error) {
    model self = {store, request, index, .scan = {.error = error}};
    bool listed = read_index(&self) && list_shards(&self);
    sr_bytes_free(&self.word);
    sr_string_table_free(&self.tensor_names);
    sr_string_table_free(&self.shard_names);
    SR_FREE(&self.tensors);
    SR_FREE(&self.shards);
    return listed;
}

bool sr_sharded_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    if (!sr_source_is_folder(source))
        return list_index(store, source, request, error);
    char *path = choose_file(source->name, error);
    sr_source *file = path ? sr_open_shard(store, path, source, error) : NULL;
    free(path);
    if (!file)
        return false;
    sr_say(SR_DETAIL, "%s: it stands for %s", source->name, file->name);
    return (sr_has_ending(file->name, ".json") ? list_index : list_weights)(store, file, request, error);
}
