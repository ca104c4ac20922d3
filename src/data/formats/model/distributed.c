/* The classes and their fields are those of torch/distributed/checkpoint/metadata.py and filesystem.py. */
#include "data/formats/model/distributed.h"

#include "data/array/rename.h"
#include "data/formats/derived.h"
#include "data/formats/folder.h"
#include "data/formats/header_tokens.h"
#include "data/formats/model/pickle.h"
#include "data/formats/model/shard_reader.h"
#include "data/formats/model/sharded.h"

enum { MOST_FIELDS = 32, MOST_NAME = 4096, FINGERPRINT_BYTES = 128 };
enum { STATE = 2 }; /* among the parts of an object */

static const char classes[] = "torch.distributed.*", metadata_file[] = ".metadata";

typedef struct {
    sr_store *store;
    sr_source *folder, *metadata;
    const sr_list_request *request;
    sr_error *error;
    sr_pickle pickle;
    sr_bytes name, key;         /* the former is terminated */
    sr_string_table keys;       /* of the stored items: a name, and the indices at which its box starts */
    SR_VECTOR(sr_py_id) places; /* for each: its _StorageInfo */
    sr_string_table paths, names;
    SR_VECTOR(sr_source *) files; /* for each path */
} lister;

static bool damaged(const lister *self) {
    return SR_FAIL(self->error, "%s: it does not describe a distributed checkpoint rightly; fetch or save it again",
                   self->metadata->name);
}

static sr_py_value *value_of(const lister *self, sr_py_id id) {
    return sr_py(&self->pickle, id);
}

static sr_py_id state_of(const lister *self, sr_py_id object) {
    return sr_py_item(&self->pickle, sr_py_parts(&self->pickle, object), STATE);
}

/* 0 if the object has none of that name. */
static sr_py_id field(const lister *self, sr_py_id object, const char *name) {
    const sr_py_link *links = self->pickle.links.at;
    sr_py_id state = state_of(self, object);
    uint32_t link = value_of(self, state)->kind == SR_PY_DICT ? sr_py_first(&self->pickle, state) : 0;
    for (int i = 0; link && i < MOST_FIELDS; i++, link = links[links[link].next].next)
        if (sr_py_is_text(&self->pickle, links[link].item, name))
            return links[links[link].next].item;
    return 0;
}

static bool is_none(const lister *self, sr_py_id id) {
    return !id || value_of(self, id)->kind == SR_PY_NONE;
}

/* A torch.Size, or a plain sequence. */
static bool read_shape(const lister *self, sr_py_id id, sr_shape *shape) {
    id = sr_py_is_call(&self->pickle, id, "torch", "Size") ? sr_py_argument(&self->pickle, id, 0) : id;
    const sr_py_value *lengths = value_of(self, id);
    if (lengths->kind != SR_PY_TUPLE && lengths->kind != SR_PY_LIST)
        return damaged(self);
    if (lengths->count > SR_MOST_AXES)
        return SR_FAIL(self->error, "%s: a tensor has more than %d axes, which is the limit", self->metadata->name,
                       SR_MOST_AXES);
    shape->rank = (int)lengths->count;
    for (uint32_t axis = 0; axis < lengths->count; axis++)
        if (!sr_py_count(&self->pickle, sr_py_item(&self->pickle, id, axis), &shape->length[axis]))
            return damaged(self);
    return true;
}

static bool read_text(const lister *self, sr_py_id id, sr_bytes *to) {
    const sr_py_value *text = value_of(self, id);
    to->size = 0;
    if (text->kind != SR_PY_TEXT)
        return damaged(self);
    if (text->count > MOST_NAME)
        return SR_FAIL(self->error, "%s: a name is longer than %d bytes, which is the limit", self->metadata->name,
                       MOST_NAME);
    return sr_append_name(to, text->text, text->count, self->error) && sr_bytes_append(to, "", 1, self->error);
}

/* Of the item of the name in hand that starts there. It is past `places` if none is stored. */
static bool number_item(lister *self, const sr_shape *first, uint32_t *number) {
    self->key.size = 0;
    return sr_bytes_append(&self->key, self->name.data, self->name.size, self->error) &&
           sr_bytes_append(&self->key, first->length, (size_t)first->rank * sizeof *first->length, self->error) &&
           sr_string_table_intern(&self->keys, self->key.data, self->key.size, number, self->error);
}

static bool note_item(lister *self, sr_py_id index, sr_py_id place) {
    sr_shape first = {0};
    sr_py_id offset = field(self, index, "offset");
    uint32_t number;
    return read_text(self, field(self, index, "fqn"), &self->name) &&
           (is_none(self, offset) || read_shape(self, offset, &first)) && number_item(self, &first, &number) &&
           sr_store_charge(self->store, self->key.size, self->metadata->name, self->error) &&
           (number == self->places.count || damaged(self)) && SR_PUSH(&self->places, place, self->error);
}

static sr_source *open_file(lister *self, sr_py_id path) {
    uint32_t number;
    if (!read_text(self, path, &self->key) ||
        !sr_string_table_intern(&self->paths, self->key.data, self->key.size, &number, self->error))
        return NULL;
    if (number < self->files.count)
        return self->files.at[number];
    if (sr_leaves_folder(self->key.data)) {
        sr_error_set(self->error, SR_BAD_INPUT,
                     "%s: the path '%s' is absolute or has a '..' part; a checkpoint's files must lie in its folder",
                     self->metadata->name, self->key.data);
        return NULL;
    }
    char *whole = sr_path_in(self->folder->name, self->key.data, self->error);
    sr_source *file = whole ? sr_open_shard(self->store, whole, self->folder, self->error) : NULL;
    free(whole);
    sr_source_suspend(file);
    return file && SR_PUSH(&self->files, file, self->error) ? file : NULL;
}

/* Sets *is_transformed if an extension, such as compression, has changed its bytes. */
static bool find_item(lister *self, const sr_shape *first, sr_saved_item *item, bool *is_transformed) {
    uint32_t number;
    if (!number_item(self, first, &number))
        return false;
    if (number >= self->places.count)
        return SR_FAIL(self->error, "%s: no file holds a shard of '%s', which leaves a gap; save the checkpoint again",
                       self->metadata->name, self->name.data);
    sr_py_id place = self->places.at[number];
    *is_transformed |= sr_py_first(&self->pickle, field(self, place, "transform_descriptors")) != 0;
    if (!sr_py_count(&self->pickle, field(self, place, "offset"), &item->start) ||
        !sr_py_count(&self->pickle, field(self, place, "length"), &item->size))
        return damaged(self);
    if (!(item->file = open_file(self, field(self, place, "relative_path"))))
        return false;
    return (item->file->size != SR_UNKNOWN && item->start + item->size <= item->file->size) ||
           SR_FAIL(self->error, "%s: it is cut short, before the end of '%s'; fetch or save it again", item->file->name,
                   self->name.data);
}

static bool mark_transformed(const lister *self, sr_array *array) {
    return sr_mark_unreadable(
        array, sr_format(self->error, "it was saved through an extension, such as compression, which is not undone"));
}

static bool add_shards(lister *self, sr_array *array, sr_py_id chunks) {
    const sr_py_link *links = self->pickle.links.at;
    bool is_transformed = false;
    for (uint32_t link = sr_py_first(&self->pickle, chunks); link; link = links[link].next) {
        sr_shape first, box;
        sr_saved_item item;
        if (!sr_store_charge(self->store, sizeof item, array->title, self->error) ||
            !read_shape(self, field(self, links[link].item, "offsets"), &first) ||
            !read_shape(self, field(self, links[link].item, "sizes"), &box))
            return false;
        if (sr_shape_elements(&box) && (!find_item(self, &first, &item, &is_transformed) ||
                                        !sr_array_add_shard(self->store, array, &first, &box, item, self->error)))
            return false;
    }
    return sr_array_check_shards(array, self->error) && (!is_transformed || mark_transformed(self, array));
}

/* The properties are a tuple that starts with the dtype; early versions had fields. */
static sr_py_word dtype_in(const lister *self, sr_py_id properties) {
    sr_py_id dtype = field(self, properties, "dtype");
    dtype = dtype ? dtype : sr_py_item(&self->pickle, state_of(self, properties), 0);
    return sr_py_word_of(&self->pickle, sr_py_item(&self->pickle, dtype, 1));
}

static sr_array *new_array(const lister *self) {
    return sr_store_new_array(self->store, NULL, self->folder->name, self->name.data, self->error);
}

static bool add_tensor(lister *self, sr_py_id entry) {
    sr_array *array = new_array(self);
    if (!array || !read_shape(self, field(self, entry, "size"), &array->shape))
        return false;
    sr_py_word type = dtype_in(self, field(self, entry, "properties"));
    array->is_tensor = true;
    array->dtype = sr_dtype_of_numpy_name(type.text);
    if (!*type.text)
        return damaged(self);
    if (!sr_is_float(array->dtype) && !sr_is_integer(array->dtype))
        return sr_mark_unreadable(array, sr_format(self->error, "its type, %s, is not read", type.text));
    return sr_array_set_shards(array, self->request->inputs->memory, self->error) &&
           add_shards(self, array, field(self, entry, "chunks"));
}

static bool name_contents(const lister *self, size_t first) {
    bool named = true;
    for (size_t i = first; named && i < sr_store_count(self->store); i++) {
        sr_array *array = sr_store_array(self->store, i);
        char *name =
            sr_format(self->error, "%s%s%s", self->name.data, array->name ? "." : "", array->name ? array->name : "");
        named = name && sr_array_rename(array, self->folder->name, name, self->error);
        free(name);
    }
    return named;
}

/* Any value that is no tensor, such as a step. One that cannot be listed need not keep the tensors from being read. */
static bool add_object(lister *self) {
    sr_saved_item item;
    sr_error why = {0};
    bool is_transformed = false;
    size_t first = sr_store_count(self->store);
    if (!find_item(self, &(sr_shape){0}, &item, &is_transformed))
        return false;
    if (!is_transformed && sr_saved_item_list(self->store, item, self->name.data, self->request, &why))
        return name_contents(self, first);
    if (sr_store_count(self->store) > first) {
        *self->error = why;
        return false;
    }
    sr_array *array = new_array(self);
    return array && (is_transformed ? mark_transformed(self, array)
                                    : sr_mark_unreadable(array, sr_format(self->error, "%s", why.message)));
}

static bool add_entry(lister *self, sr_py_id name, sr_py_id entry) {
    uint32_t earlier = self->names.count, number;
    if (!read_text(self, name, &self->name) ||
        !sr_string_table_intern(&self->names, self->name.data, self->name.size, &number, self->error))
        return false;
    if (number == earlier && sr_py_is_call(&self->pickle, entry, classes, "TensorStorageMetadata"))
        return add_tensor(self, entry);
    return number == earlier && sr_py_is_call(&self->pickle, entry, classes, "BytesStorageMetadata") ? add_object(self)
                                                                                                     : damaged(self);
}

static bool visit_dict(lister *self, const char *name, bool (*visit)(lister *self, sr_py_id key, sr_py_id value)) {
    const sr_py_link *links = self->pickle.links.at;
    sr_py_id dict = field(self, self->pickle.root, name);
    if (value_of(self, dict)->kind != SR_PY_DICT)
        return damaged(self);
    for (uint32_t link = sr_py_first(&self->pickle, dict); link; link = links[links[link].next].next)
        if (!visit(self, links[link].item, links[links[link].next].item))
            return false;
    return true;
}

static bool parse_metadata(lister *self) {
    const char *folder = self->folder->name;
    if (!sr_folder_has(folder, metadata_file))
        return SR_FAIL(self->error,
                       "%s: this distributed checkpoint has no %s, which is written last and is hidden; copy that too",
                       folder, metadata_file);
    char *path = sr_path_in(folder, metadata_file, self->error);
    self->metadata = path ? sr_open_shard(self->store, path, self->folder, self->error) : NULL;
    free(path);
    if (!self->metadata)
        return false;
    if (self->metadata->size != SR_UNKNOWN && self->metadata->size > SR_MOST_PICKLE_BYTES)
        return SR_FAIL(self->error, "%s: the pickle is past the limit of 1 GiB", self->metadata->name);
    const uint8_t *bytes = sr_source_map(self->metadata, self->error);
    return bytes &&
           (sr_pickle_parse(&self->pickle, bytes, self->metadata->size, self->request->inputs->memory, self->error) ||
            SR_FAIL_IN(self->error, "%s", self->metadata->name));
}

bool sr_distributed_list(sr_store *store, sr_source *folder, const sr_list_request *request, sr_error *error) {
    lister self = {store, folder, .request = request, .error = error};
    bool listed = parse_metadata(&self) && visit_dict(&self, "storage_data", note_item) &&
                  visit_dict(&self, "state_dict_metadata", add_entry);
    sr_source_suspend(self.metadata);
    sr_pickle_free(&self.pickle);
    sr_bytes_free(&self.name);
    sr_bytes_free(&self.key);
    sr_string_table_free(&self.keys);
    sr_string_table_free(&self.paths);
    sr_string_table_free(&self.names);
    SR_FREE(&self.places);
    SR_FREE(&self.files);
    return listed;
}

/* Other programs have a .metadata too, so the files of the ranks count, or else the pickle's first class. */
bool sr_is_distributed(const char *path) {
    if (sr_folder_matches(path, "*.distcp", NULL))
        return true;
    sr_store store = {0};
    sr_error ignored;
    size_t got;
    char *file = sr_path_in(path, metadata_file, &ignored);
    sr_source *metadata = file ? sr_open_shard(&store, file, &(sr_source){0}, &ignored) : NULL;
    const uint8_t *head = metadata ? sr_source_peek(metadata, FINGERPRINT_BYTES, &got, &ignored) : NULL;
    bool found = head && memmem(head, got, classes, strcspn(classes, "*"));
    free(file);
    sr_store_free(&store);
    return found;
}
