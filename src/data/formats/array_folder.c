#include "data/formats/array_folder.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>

#include "data/array/rename.h"
#include "data/formats/derived.h"
#include "data/formats/folder.h"
#include "data/formats/formats.h"
#include "data/formats/guess.h"
#include "data/formats/model/sharded.h"
#include "data/formats/zip.h"

enum { SAMPLE_BYTES = 1024, PATH_OVERHEAD = 64 };

typedef struct {
    sr_store *store;
    sr_source *folder;
    const sr_list_request *request;
    sr_error *error;
    SR_VECTOR(char *) paths; /* inside the folder, of its array files and its stores */
    sr_string_table names;
} lister;

bool sr_is_array_folder(const char *path) {
    (void)path;
    return true;
}

static bool is_store(const char *path) {
    for (const sr_file_format *row = sr_formats; row < sr_formats_end; row++)
        if (row->probe_folder && row->probe_folder != sr_is_array_folder && row->probe_folder(path))
            return true;
    return false;
}

static bool is_named_as_raw(const char *path) {
    return sr_has_ending(path, ".bin") || sr_has_ending(path, ".raw");
}

static bool add_path(lister *self, const FTSENT *entry, size_t root_length) {
    const char *inner = entry->fts_path + root_length;
    if (!sr_store_charge(self->store, PATH_OVERHEAD + strlen(inner), self->folder->name, self->error) ||
        !SR_RESERVE(&self->paths, self->paths.count + 1, self->error))
        return false;
    char *path = sr_format(self->error, "%s", inner + strspn(inner, "/"));
    self->paths.at[self->paths.count] = path;
    self->paths.count += path != NULL;
    return path != NULL;
}

/* A link back to a folder above it is not entered again. */
static bool visit(lister *self, FTS *walk, FTSENT *entry, size_t root_length) {
    bool is_hidden = entry->fts_level > 0 && *entry->fts_name == '.';
    if (is_hidden || (entry->fts_info == FTS_D && entry->fts_level > 0 && is_store(entry->fts_path))) {
        fts_set(walk, entry, FTS_SKIP);
        return is_hidden || add_path(self, entry, root_length);
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        errno = entry->fts_errno;
        return SR_FAIL_ERRNO(self->error, entry->fts_path);
    }
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return true;
    if (sr_format_by_ending(entry->fts_name) || is_named_as_raw(entry->fts_name))
        return add_path(self, entry, root_length);
    sr_say(SR_DETAIL, "%s: it is not named as a file of arrays, and is left out", entry->fts_path);
    return true;
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool find_paths(lister *self) {
    char *roots[] = {self->folder->name, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    FTSENT *entry = walk ? fts_read(walk) : NULL;
    size_t root_length = entry ? (size_t)(entry->fts_pathlen - (entry->fts_path[entry->fts_pathlen - 1] == '/')) : 0;
    bool found = true;
    while (entry && (found = visit(self, walk, entry, root_length)))
        entry = fts_read(walk);
    found = found && (errno == 0 || SR_FAIL_ERRNO(self->error, self->folder->name));
    if (walk)
        fts_close(walk);
    if (found && self->paths.count)
        qsort(self->paths.at, self->paths.count, sizeof *self->paths.at, by_bytes);
    return found;
}

/* The length of a path less its ending, and that of any compression. */
static int stem_of(const char *path, bool is_folder) {
    size_t length = strlen(path);
    if (is_folder)
        return (int)(length - (sr_has_ending(path, ".zarr") ? strlen(".zarr") : 0));
    const char *dot = memrchr(path, '.', sr_uncompressed_length(path));
    return (int)(dot ? (size_t)(dot - path) : length);
}

static bool name_arrays(lister *self, size_t first, const char *path, int stem) {
    for (size_t i = first; i < sr_store_count(self->store); i++) {
        sr_array *array = sr_store_array(self->store, i);
        char *name =
            sr_format(self->error, "%.*s%s%s", stem, path, array->name ? "/" : "", array->name ? array->name : "");
        uint32_t earlier = self->names.count, number;
        bool named = name && sr_array_rename(array, self->folder->name, name, self->error) &&
                     sr_string_table_intern(&self->names, name, strlen(name), &number, self->error);
        free(name);
        sr_source_suspend(array->source);
        if (!named)
            return false;
        if (number != earlier)
            return SR_FAIL(self->error, "%s: another array in the folder has the name of this one, from %s; rename one",
                           array->title, path);
    }
    return true;
}

static sr_column_use use_all(void *request, const char *name) {
    (void)name;
    return ((const sr_list_request *)request)->whole;
}

/* A table is read whole, since its columns do not have their names yet. Several cannot stream at once. */
static bool list_file(const lister *self, sr_source *file) {
    sr_list_request request = *self->request;
    request.by_column = false;
    request.use = use_all;
    request.context = &request;
    request.see_header = NULL;
    request.is_tested = NULL;
    const sr_file_format *format;
    sr_source *source = sr_unwrap(self->store, file, &request, &format, self->error);
    sr_inputs unstreamed = *request.inputs;
    unstreamed.text.may_stream = false;
    request.inputs = source && format == sr_format_named("text") ? &unstreamed : request.inputs;
    bool listed = source && format->list(self->store, source, &request, self->error);
    sr_source_suspend(source);
    return listed;
}

static bool is_numbers(const uint8_t *head, size_t size) {
    static const char characters[] = "0123456789+-.,;eEnNaAiIfF \t\r\n";
    bool has_digit = false;
    for (const uint8_t *end = head + size; head < end; head++) {
        const uint8_t *line_end = *head == '#' ? memchr(head, '\n', (size_t)(end - head)) : NULL;
        head = line_end ? line_end : head;
        if (!memchr(characters, *head, sizeof characters - 1))
            return false;
        has_digit |= *head >= '0' && *head <= '9';
    }
    return has_digit;
}

/* A .txt may be notes, and a .bin may be a file of torch.save or else raw data. */
static bool list_member(const lister *self, sr_source *file) {
    const sr_storage *storage = self->request->storage;
    size_t got;
    sr_source *plain = sr_decompressed(&self->store->sources, file, NULL, self->error);
    const uint8_t *head = plain ? sr_source_peek(plain, SAMPLE_BYTES, &got, self->error) : NULL;
    if (!head)
        return false;
    bool is_notes = sr_has_ending(file->name, ".txt") && !is_numbers(head, got);
    bool lacks_dtype = is_named_as_raw(file->name) && !sr_is_zip(head, got) && !(storage && storage->dtype);
    sr_source_suspend(plain);
    if (is_notes)
        sr_say(SR_NOTICE, "%s: passed over, as it is not just numbers", file->name);
    if (!lacks_dtype)
        return is_notes || list_file(self, file);
    sr_array *array = sr_store_new_array(self->store, NULL, file->name, NULL, self->error);
    return array && sr_mark_unreadable(array, sr_format(self->error, "it is raw data, which needs --dtype"));
}

static sr_source *open_member(const lister *self, const char *inner) {
    char *path = sr_path_in(self->folder->name, inner, self->error);
    if (!path)
        return NULL;
    sr_source *member = is_store(path) ? sr_store_keep(self->store, sr_source_of_input(path, self->error), self->error)
                                       : sr_open_shard(self->store, path, self->folder, self->error);
    free(path);
    if (member)
        member->memory = self->folder->memory;
    return member;
}

/* Under their files' names, weights would be parted from their scales and from their pairs. */
static bool check_not_shard(const lister *self, const sr_source *file) {
    const sr_file_format *format = sr_format_by_ending(file->name);
    bool is_gguf = format == sr_format_named("gguf");
    return !sr_is_named_as_shard(file->name) || !(is_gguf || format == sr_format_named("safetensors")) ||
           SR_FAIL(self->error, "%s: this is a shard of a model; %s", file->name,
                   is_gguf ? "name its first part, not the folder" : "its folder lacks the index, so fetch that too");
}

static bool list_paths(lister *self) {
    size_t start = sr_store_count(self->store);
    for (size_t i = 0; i < self->paths.count; i++) {
        size_t first = sr_store_count(self->store);
        sr_source *member = open_member(self, self->paths.at[i]);
        bool is_folder = member && sr_source_is_folder(member);
        if (!member ||
            !(is_folder ? list_file(self, member) : check_not_shard(self, member) && list_member(self, member)) ||
            !name_arrays(self, first, self->paths.at[i], stem_of(self->paths.at[i], is_folder)))
            return false;
    }
    return sr_store_count(self->store) > start ||
           SR_FAIL(self->error, "%s: Is a directory, with no model, store or file of arrays in it", self->folder->name);
}

bool sr_array_folder_list(sr_store *store, sr_source *folder, const sr_list_request *request, sr_error *error) {
    lister self = {store, folder, request, .error = error};
    char only[NAME_MAX + 1];
    if (sr_folder_matches(folder->name, "*.safetensors", only) == 1) {
        sr_source *file = open_member(&self, only);
        sr_say(SR_DETAIL, "%s: it stands for its %s", folder->name, only);
        return file && (strstr(only, "-of-00001.") || check_not_shard(&self, file)) && list_file(&self, file);
    }
    bool listed = find_paths(&self) && list_paths(&self);
    for (size_t i = 0; i < self.paths.count; i++)
        free(self.paths.at[i]);
    SR_FREE(&self.paths);
    sr_string_table_free(&self.names);
    return listed;
}
