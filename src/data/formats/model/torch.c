#include "data/formats/model/torch.h"

#include <stdio.h>

#include "data/formats/derived.h"
#include "data/formats/model/plain_numbers.h"
#include "data/formats/model/torch_walk.h"
#include "data/formats/zip_member.h"
#include "data/formats/zip_window.h"

enum { STORAGE, OFFSET, SHAPE, STRIDES, DTYPE = 6, METADATA = 6 }; /* arguments; a dtype pushes the metadata on */
enum { ID_TAG, ID_CLASS, ID_KEY, ID_DEVICE, ID_ELEMENTS };         /* items of a storage's id */
enum { MOST_WORD = 64 };

typedef struct {
    sr_zip_member entry; /* without its name */
    sr_source *source;   /* NULL until it is needed */
} member;

typedef struct {
    sr_store *store;
    sr_source *archive;
    sr_error *error;
    sr_string_table names; /* of the members */
    SR_VECTOR(member) members;
    char *folder; /* with its slash */
    bool has_crcs, big_endian;
    sr_pickle pickle;
} lister;

bool sr_is_torch_member(const char *name) {
    const char *slash = strchr(name, '/');
    return slash && strcmp(slash, "/data.pkl") == 0;
}

/* It starts with a pickle of its magic number, in a frame or not. */
bool sr_is_old_torch(const uint8_t *head, size_t size) {
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    return size && *head == 0x80 && memmem(head, sr_min(size, 24), magic, sizeof magic - 1);
}

static bool note_member(void *context, const sr_zip_member *entry, sr_error *error) {
    lister *self = context;
    uint32_t number;
    if (!sr_string_table_intern(&self->names, entry->name, strlen(entry->name), &number, error))
        return false;
    if (number != self->members.count)
        return SR_FAIL(error, "%s: there are two members called '%s'; write the archive anew", self->archive->name,
                       entry->name);
    if (!self->folder && sr_is_torch_member(entry->name) &&
        !(self->folder = sr_format(error, "%.*s/", (int)strcspn(entry->name, "/"), entry->name)))
        return false;
    self->has_crcs |= entry->crc != 0;
    member own = {.entry = *entry};
    own.entry.name = NULL;
    return SR_PUSH(&self->members, own, error);
}

/* Leaves NULL in *source if the folder has no such member. */
static bool open_member(lister *self, const char *name, sr_source **source) {
    char *path = sr_format(self->error, "%s%s", self->folder, name);
    uint32_t number;
    bool looked = path && sr_string_table_intern(&self->names, path, strlen(path), &number, self->error);
    free(path);
    *source = NULL;
    if (!looked || number >= self->members.count)
        return looked;
    member *own = &self->members.at[number];
    if (!own->source) {
        sr_source *made = own->entry.is_deflated
                              ? sr_zip_member_source(self->archive, &own->entry, name, self->error)
                              : sr_zip_window(self->archive, &own->entry, name, self->has_crcs, self->error);
        own->source = sr_store_keep(self->store, made, self->error);
    }
    return (*source = own->source) != NULL;
}

static bool malformed(const lister *self, const sr_array *array) {
    return SR_FAIL(self->error, "%s: the pickle describes it wrongly; fetch or write the file again", array->title);
}

static sr_py_id item(const lister *self, sr_py_id id, uint32_t index) {
    return sr_py_item(&self->pickle, id, index);
}

static sr_dtype dtype_of_storage(const char *name) {
    static const char *const classes[SR_DTYPES] = {
        [SR_F64] = "DoubleStorage",    [SR_F32] = "FloatStorage",        [SR_F16] = "HalfStorage",
        [SR_BF16] = "BFloat16Storage", [SR_I8] = "CharStorage",          [SR_I16] = "ShortStorage",
        [SR_I32] = "IntStorage",       [SR_I64] = "LongStorage",         [SR_U8] = "ByteStorage",
        [SR_BOOL] = "BoolStorage",     [SR_C64] = "ComplexFloatStorage", [SR_C128] = "ComplexDoubleStorage"};
    for (sr_dtype dtype = SR_F64; dtype <= SR_C128; dtype++)
        if (classes[dtype] && strcmp(name, classes[dtype]) == 0)
            return dtype;
    return strcmp(name, "UntypedStorage") == 0 ? SR_U8 : SR_NO_DTYPE;
}

/* The metadata has a flag for each change of sign that PyTorch has put off. */
static bool has_lazy_signs(const lister *self, sr_py_id metadata) {
    const sr_py_value *value = sr_py(&self->pickle, metadata);
    return value->kind == SR_PY_DICT && value->count;
}

/* Leaves the strides in elements. */
static bool read_view(const lister *self, sr_py_id arguments, sr_array *array, sr_strided *view) {
    sr_py_id shape = item(self, arguments, SHAPE), strides = item(self, arguments, STRIDES);
    const sr_py_value *lengths = sr_py(&self->pickle, shape);
    if (lengths->kind != SR_PY_TUPLE || sr_py(&self->pickle, strides)->count != lengths->count)
        return malformed(self, array);
    if (lengths->count > SR_MOST_AXES)
        return SR_FAIL(self->error, "%s: it has more than %d axes, which is the limit", array->title, SR_MOST_AXES);
    view->shape.rank = (int)lengths->count;
    for (uint32_t axis = 0; axis < lengths->count; axis++)
        if (!sr_py_count(&self->pickle, item(self, shape, axis), &view->shape.length[axis]) ||
            !sr_py_count(&self->pickle, item(self, strides, axis), &view->stride[axis]))
            return malformed(self, array);
    array->shape = view->shape;
    return sr_py_count(&self->pickle, item(self, arguments, OFFSET), &array->offset) || malformed(self, array);
}

/* The id's count of elements is of the storage's own dtype. */
static bool open_storage(lister *self, sr_py_id id, sr_dtype dtype, sr_array *array) {
    char name[MOST_WORD + 8];
    snprintf(name, sizeof name, "data/%s", sr_py_word_of(&self->pickle, item(self, id, ID_KEY)).text);
    uint64_t elements;
    if (!sr_py_count(&self->pickle, item(self, id, ID_ELEMENTS), &elements))
        return malformed(self, array);
    if (!open_member(self, name, &array->source))
        return false;
    if (array->source && array->source->size == sr_times(elements, sr_dtype_size(dtype)))
        return true;
    return SR_FAIL(self->error, "%s: its storage, %s, %s; fetch or write the file again", array->title, name,
                   array->source ? "has the wrong size" : "is missing");
}

static bool is_dense(const sr_strided *view, bool fortran) {
    sr_strided dense = sr_strided_dense(&view->shape, view->element_size, fortran);
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.length[axis] > 1 && view->stride[axis] != dense.stride[axis])
            return false;
    return true;
}

/* Turns the offset and strides into bytes. An empty view may start anywhere, and an axis of 1 has any stride. */
static bool place_view(sr_array *array, sr_strided *view, sr_error *error) {
    view->element_size = sr_dtype_size(array->dtype);
    if (sr_shape_elements(&view->shape) == 0) {
        array->offset = 0;
        return true;
    }
    for (int axis = 0; axis < view->shape.rank; axis++)
        view->stride[axis] = sr_times(view->shape.length[axis] > 1 ? view->stride[axis] : 1, view->element_size);
    array->offset = sr_times(array->offset, view->element_size);
    if (array->offset > array->source->size || sr_strided_span(view) > array->source->size - array->offset)
        return SR_FAIL(error, "%s: the view reaches outside its storage; fetch or write the file again", array->title);
    if (is_dense(view, false))
        return true;
    array->fortran = is_dense(view, true);
    return array->fortran || sr_array_set_view(array, view, error);
}

static bool describe_tensor(lister *self, const sr_torch_find *find, sr_array *array) {
    sr_py_id storage = item(self, find->arguments, STORAGE), id = item(self, storage, 0);
    sr_strided view = {0};
    if (sr_py(&self->pickle, storage)->kind != SR_PY_PERSISTENT ||
        !sr_py_is_text(&self->pickle, item(self, id, ID_TAG), "storage"))
        return malformed(self, array);
    if (!read_view(self, find->arguments, array, &view))
        return false;
    sr_py_word class = sr_py_word_of(&self->pickle, item(self, item(self, id, ID_CLASS), 1));
    sr_py_word type =
        find->has_dtype ? sr_py_word_of(&self->pickle, item(self, item(self, find->arguments, DTYPE), 1)) : class;
    sr_dtype stored = dtype_of_storage(class.text),
             dtype = find->has_dtype ? sr_dtype_of_numpy_name(type.text) : stored;
    if (!stored || !dtype)
        return sr_mark_unreadable(array, sr_format(self->error, "its type, %s, is not read", type.text));
    if (has_lazy_signs(self, item(self, find->arguments, METADATA + (uint32_t)find->has_dtype)))
        return sr_mark_unreadable(
            array, sr_format(self->error, "it is a negated or conjugated view; save its resolve_conj().resolve_neg()"));
    array->dtype = dtype;
    array->big_endian = self->big_endian;
    return open_storage(self, id, stored, array) && place_view(array, &view, self->error);
}

static bool add_tensor(void *context, const sr_torch_find *find, sr_error *error) {
    lister *self = context;
    sr_array *array = sr_store_new_array(self->store, NULL, self->archive->name, find->name, error);
    if (!array)
        return false;
    array->is_tensor = true;
    return find->unreadable ? sr_mark_unreadable(array, sr_format(error, "%s", find->unreadable))
                            : describe_tensor(self, find, array);
}

static bool add_numbers(void *context, const sr_torch_find *find, sr_error *error) {
    return sr_plain_numbers_add(context, find->name, find->numbers, error);
}

static bool list_plain_numbers(lister *self) {
    sr_plain_numbers numbers = {self->store, self->archive->name, .pickle = &self->pickle};
    bool listed = sr_torch_walk(&self->pickle, numbers.file, SR_PLAIN_NUMBERS, add_numbers, &numbers, self->error) &&
                  sr_plain_numbers_seal(&numbers, self->error);
    sr_bytes_free(&numbers.elements);
    return listed;
}

static bool read_byte_order(lister *self) {
    sr_source *source;
    if (!open_member(self, "byteorder", &source))
        return false;
    if (!source)
        return true;
    const uint8_t *text = source->size <= MOST_WORD ? sr_source_map(source, self->error) : NULL;
    self->big_endian = text && source->size == 3 && memcmp(text, "big", 3) == 0;
    return self->big_endian || (text && source->size == 6 && memcmp(text, "little", 6) == 0) ||
           SR_FAIL(self->error, "%s: the member is damaged; fetch or write the file again", source->name);
}

static bool refuse_other_zips(lister *self) {
    const char *file = self->archive->name;
    sr_source *constants;
    if (!self->folder)
        return SR_FAIL(self->error, "%s: this zip has no data.pkl, so torch.save did not write it; leave out --from",
                       file);
    if (!open_member(self, "constants.pkl", &constants))
        return false;
    return !constants ||
           SR_FAIL(self->error, "%s: this is TorchScript, which is not read; save torch.jit.load(FILE).state_dict()",
                   file);
}

static bool list_pickle(lister *self, const sr_list_request *request) {
    const char *file = self->archive->name;
    sr_source *pickle;
    if (!refuse_other_zips(self) || !read_byte_order(self) || !open_member(self, "data.pkl", &pickle) || !pickle)
        return false;
    if (pickle->size > SR_MOST_PICKLE_BYTES)
        return SR_FAIL(self->error, "%s: the pickle is past the limit of 1 GiB; save the tensors alone", file);
    const uint8_t *bytes = sr_source_map(pickle, self->error);
    if (!bytes)
        return false;
    if (!sr_pickle_parse(&self->pickle, bytes, pickle->size, request->inputs->memory, self->error))
        return SR_FAIL_IN(self->error, "%s", file);
    bool wants_numbers = request->storage && request->inputs->plain_numbers;
    bool listed = sr_torch_walk(&self->pickle, file, SR_TENSORS, add_tensor, self, self->error) &&
                  (!wants_numbers || list_plain_numbers(self));
    sr_source_suspend(pickle);
    return listed;
}

static bool check_start(sr_source *archive, sr_error *error) {
    size_t got;
    const uint8_t *head = sr_source_peek(archive, MOST_WORD, &got, error);
    if (!head)
        return false;
    if (sr_is_old_torch(head, got))
        return SR_FAIL(error,
                       "%s: this is the format of torch.save before PyTorch 1.6, which is not read; load it and "
                       "save it again",
                       archive->name);
    return sr_is_zip(head, got) ||
           SR_FAIL(error, "%s: this is no zip, so torch.save did not write it, or it is damaged", archive->name);
}

bool sr_torch_list(sr_store *store, sr_source *archive, const sr_list_request *request, sr_error *error) {
    if (!check_start(archive, error))
        return false;
    lister self = {.store = store, .archive = archive, .error = error};
    bool listed = sr_zip_walk(archive, note_member, &self, error) && list_pickle(&self, request);
    sr_string_table_free(&self.names);
    SR_FREE(&self.members);
    free(self.folder);
    sr_pickle_free(&self.pickle);
    return listed;
}
