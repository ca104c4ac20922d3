#include "formats/grid/hdf5.h"

#include "formats/derived.h"
#include "formats/grid/hdf5_chunks.h"

enum { SIGNATURE_BYTES = 8, LEAST_USER_BLOCK = 512, MOST_STREAMED_BLOCK = 64 << 10, MOST_PATH_BYTES = 4096 };
static const char signature[] = "\x89HDF\r\n\x1a\n";

/* The first member of a tar archive starts where a user block would end. */
static bool is_tar(const uint8_t *head, size_t size) {
    return size >= LEAST_USER_BLOCK && memcmp(head + 257, "ustar", 5) == 0 &&
           memcmp(head, signature, SIGNATURE_BYTES) != 0;
}

bool sr_is_hdf5(const uint8_t *head, size_t size) {
    for (size_t at = 0; at + SIGNATURE_BYTES <= size; at = sr_max(LEAST_USER_BLOCK, 2 * at))
        if (memcmp(head + at, signature, SIGNATURE_BYTES) == 0)
            return !is_tar(head, size);
    return false;
}

bool sr_hdf5_search(sr_source *source, bool *found, sr_error *error) {
    bool is_random = sr_source_is_random(source);
    size_t got;
    const uint8_t *head =
        sr_source_peek(source, (is_random ? 2048 : MOST_STREAMED_BLOCK) + SIGNATURE_BYTES, &got, error);
    if (!head)
        return false;
    *found = sr_is_hdf5(head, got);
    bool looks_on = is_random && !is_tar(head, got);
    for (uint64_t at = 4096; looks_on && !*found && at + SIGNATURE_BYTES <= source->size; at *= 2) {
        char bytes[SIGNATURE_BYTES];
        if (!sr_source_read(source, at, bytes, sizeof bytes, &got, error))
            return false;
        *found = got == sizeof bytes && memcmp(bytes, signature, sizeof bytes) == 0;
    }
    return true;
}

/* A group, a dataset or a link to another file. */
typedef struct {
    char *path, *name; /* as the file has it, and as it is listed; the latter only for what may be listed */
    uint64_t address;
    bool is_external, is_too_new, is_scale, is_bare, is_unlimited;
    int rank;
    uint64_t *lengths, *scales; /* for each axis; the latter are addresses, or SR_UNKNOWN */
    uint64_t *dimension_ids;    /* NetCDF's, for a scale of several axes */
    uint64_t dimension_id;      /* or SR_UNKNOWN */
    uint64_t dimension_length;  /* of an unlimited scale */
} entry;

typedef struct {
    sr_variables variables;
    sr_error *error;
    sr_hdf5_file *file;
    SR_VECTOR(entry) entries;
    sr_string_table addresses; /* of the objects met so far */
    SR_VECTOR(entry *) scales; /* by address */
    const char *group, *place; /* the one whose links are read; the object at hand, for messages */
    bool is_netcdf, has_failed;

    const entry *current;
    sr_hdf5_dataset dataset;
    sr_attributes attributes;
} lister;

static bool add_link(lister *self, const char *name, const H5L_info_t *link) {
    size_t length = strlen(self->group) + strlen(name);
    if (length >= MOST_PATH_BYTES)
        return SR_FAIL(self->error, "a path is past the limit of %d bytes", MOST_PATH_BYTES);
    /* With a slash, the name of a hard link would lead through other links. */
    if (strchr(name, '/'))
        return sr_hdf5_fail(self->error);
    entry own = {.address = link->address, .is_external = link->type != H5L_TYPE_HARD, .dimension_id = SR_UNKNOWN};
    if (!sr_store_charge(self->variables.store, sizeof own + 2 * length, self->variables.source->name, self->error) ||
        !SR_PUSH(&self->entries, own, self->error))
        return false;
    char **path = &self->entries.at[self->entries.count - 1].path;
    return (*path = sr_format(self->error, "%s%s%s", self->group, *self->group ? "/" : "", name)) != NULL;
}

static int note_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    lister *self = context;
    (void)group;
    self->has_failed = link->type != H5L_TYPE_SOFT && !add_link(self, name, link);
    return self->has_failed ? -1 : 0;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const entry *)a)->path, ((const entry *)b)->path);
}

static bool read_shape(hid_t dataset, hid_t creation, entry *own, sr_error *error) {
    uint64_t most[SR_MOST_AXES];
    bool is_known = sr_h5.H5Pget_layout(creation) <= H5D_CHUNKED;
    hid_t space = is_known ? sr_h5.H5Dget_space(dataset) : 0;
    bool is_empty = !is_known || sr_h5.H5Sget_simple_extent_type(space) == H5S_NULL;
    own->rank = is_empty ? 1 : sr_h5.H5Sget_simple_extent_ndims(space);
    size_t rank = (size_t)own->rank;
    bool read =
        (rank <= SR_MOST_AXES || sr_hdf5_fail(error)) && (own->lengths = sr_new(3 * rank + 1, sizeof(uint64_t), error));
    if (read) {
        own->scales = memset(own->lengths + rank, 0xff, 2 * rank * sizeof(uint64_t));
        own->dimension_ids = own->scales + rank;
    }
    if (read && !is_empty) {
        read = sr_h5.H5Sget_simple_extent_dims(space, own->lengths, most) >= 0 || sr_hdf5_fail(error);
        own->is_unlimited = read && rank && most[0] == UINT64_MAX;
        for (size_t axis = 0; read && axis < rank; axis++)
            read = own->lengths[axis] <= most[axis] || sr_hdf5_fail(error);
    }
    sr_hdf5_close(space);
    return read;
}

static bool attribute_starts(hid_t object, const char *name, const char *start, bool *starts, sr_error *error) {
    sr_attribute attribute;
    bool read = sr_hdf5_read_attribute(object, name, &attribute, error);
    *starts = attribute.text && strncmp(attribute.text, start, strlen(start)) == 0;
    free(attribute.text);
    return read;
}

static bool read_ids(hid_t object, const char *name, int count, uint64_t *ids, sr_error *error) {
    sr_attribute attribute;
    bool read = sr_hdf5_read_attribute(object, name, &attribute, error);
    for (int i = 0; attribute.count == (size_t)count && i < count && i < SR_MOST_FILLS; i++)
        if (!sr_element_of(attribute.numbers[i], SR_U32, &ids[i]))
            ids[i] = SR_UNKNOWN;
    free(attribute.text);
    return read;
}

/* A scale cannot have scales, so NetCDF gives the other axes of one by number. */
static bool read_dimensions(hid_t dataset, entry *own, sr_error *error) {
    if (!attribute_starts(dataset, "CLASS", "DIMENSION_SCALE", &own->is_scale, error))
        return false;
    if (!own->is_scale)
        return sr_hdf5_read_scales(dataset, own->rank, own->scales, error);
    if (own->rank)
        own->scales[0] = own->address;
    return attribute_starts(dataset, "NAME", "This is a netCDF dimension but not a netCDF variable", &own->is_bare,
                            error) &&
           read_ids(dataset, "_Netcdf4Dimid", 1, &own->dimension_id, error) &&
           read_ids(dataset, "_Netcdf4Coordinates", own->rank, own->dimension_ids, error);
}

static bool survey_dataset(lister *self, hid_t dataset, entry *own) {
    hid_t creation = sr_h5.H5Dget_create_plist(dataset);
    bool read = creation >= 0 ? read_shape(dataset, creation, own, self->error) : sr_hdf5_fail(self->error);
    sr_hdf5_close(creation);
    read = read && read_dimensions(dataset, own, self->error);
    self->is_netcdf |= own->is_scale;
    return read;
}

static bool survey_group(lister *self, hid_t group, const char *path);

/* An object with several links is met under the first, in the order of their names. */
static bool survey_entry(lister *self, hid_t group, size_t index) {
    entry *own = &self->entries.at[index];
    uint32_t number, known = self->addresses.count;
    if (own->is_external)
        return true;
    if (!sr_string_table_intern(&self->addresses, (const char *)&own->address, sizeof own->address, &number,
                                self->error))
        return false;
    if (number < known)
        return true;
    self->place = own->path;
    hid_t object = sr_h5.H5Oopen(group, sr_last_part(own->path), H5_DEFAULT);
    int kind = object >= 0 ? sr_h5.H5Iget_type(object) : 0;
    bool surveyed = object < 0            ? sr_hdf5_fail(self->error)
                    : kind == H5I_GROUP   ? survey_group(self, object, own->path)
                    : kind == H5I_DATASET ? survey_dataset(self, object, own)
                                          : true;
    sr_hdf5_close(object);
    if (surveyed || kind == H5I_GROUP)
        return surveyed;
    return own->is_too_new = sr_hdf5_was_too_new(self->file->id);
}

static bool survey_group(lister *self, hid_t group, const char *path) {
    enum { BY_NAME = 0, IN_ANY_ORDER = 2 };
    size_t first = self->entries.count;
    self->group = path;
    if (sr_h5.H5Literate(group, BY_NAME, IN_ANY_ORDER, NULL, note_link, self) < 0)
        return !self->has_failed && sr_hdf5_fail(self->error);
    size_t end = self->entries.count;
    if (end > first)
        qsort(self->entries.at + first, end - first, sizeof(entry), compare_paths);
    for (size_t i = first; i < end; i++)
        if (!survey_entry(self, group, i))
            return false;
    return true;
}

static bool name_entry(const lister *self, entry *own) {
    static const char mark[] = "_nc4_non_coord_";
    const char *last = sr_last_part(own->path);
    size_t dropped = self->is_netcdf && strncmp(last, mark, sizeof mark - 1) == 0 ? sizeof mark - 1 : 0;
    own->name = sr_format(self->error, "%.*s%s", (int)(last - own->path), own->path, last + dropped);
    return own->name != NULL;
}

static int compare_names(const void *a, const void *b) {
    int order = strcmp(((const entry *)a)->name, ((const entry *)b)->name);
    return order ? order : compare_paths(a, b);
}

static int compare_addresses(const void *a, const void *b) {
    uint64_t x = (*(const entry *const *)a)->address, y = (*(const entry *const *)b)->address;
    return (x > y) - (x < y);
}

static entry *scale_of(const lister *self, const entry *own, int axis) {
    const entry wanted = {.address = own->scales[axis]}, *key = &wanted;
    entry **found = bsearch(&key, self->scales.at, self->scales.count, sizeof(entry *), compare_addresses);
    for (size_t i = 0; !found && own->dimension_ids[axis] != SR_UNKNOWN && i < self->scales.count; i++)
        if (self->scales.at[i]->dimension_id == own->dimension_ids[axis])
            found = &self->scales.at[i];
    return found && (*found)->rank ? *found : NULL;
}

/* An unlimited dimension is as long as the longest variable on it. */
static bool order_entries(lister *self) {
    entry *first = self->entries.at, *end = first + self->entries.count;
    for (entry *own = first; own != end; own++)
        if (!name_entry(self, own))
            return false;
    qsort(first, self->entries.count, sizeof *first, compare_names);
    for (entry *own = first; own != end; own++)
        if (own->is_scale && !SR_PUSH(&self->scales, own, self->error))
            return false;
    qsort(self->scales.at, self->scales.count, sizeof(entry *), compare_addresses);
    for (const entry *own = first; own != end; own++)
        for (int axis = 0; axis < own->rank; axis++) {
            entry *scale = scale_of(self, own, axis);
            if (scale && scale->is_unlimited)
                scale->dimension_length = sr_max(scale->dimension_length, own->lengths[axis]);
        }
    return true;
}

static sr_array *add_array(lister *self, const sr_hdf5_field *field, const char *field_name, sr_error *error) {
    const entry *own = self->current;
    sr_shape shape = self->dataset.extent;
    for (int axis = 0; axis < own->rank; axis++) {
        const entry *scale = scale_of(self, own, axis);
        shape.length[axis] = sr_max(shape.length[axis], scale ? scale->dimension_length : 0);
    }
    for (int axis = 0; axis < field->shape.rank && shape.rank < SR_MOST_AXES; axis++)
        shape.length[shape.rank++] = field->shape.length[axis];
    char *name = sr_format(error, "%s%s", own->name, field_name);
    sr_array *array = name ? sr_variables_add(&self->variables, name, &shape, error) : NULL;
    free(name);
    for (int axis = 0; array && axis < own->rank; axis++) {
        const entry *scale = scale_of(self, own, axis);
        if (scale && !sr_variables_name_axis(&self->variables, array, axis, sr_last_part(scale->name), error))
            return NULL;
    }
    return array;
}

/* The attributes of a compound say nothing of any one field. */
static bool add_field(void *context, const sr_hdf5_field *field, const char *name, sr_error *error) {
    static const sr_attributes none;
    lister *self = context;
    sr_array *array = add_array(self, field, name, error);
    if (!array)
        return false;
    if (!field->dtype || array->shape.rank != self->current->rank + field->shape.rank) {
        array->type_name = field->type_name;
        array->unreadable = field->has_numbers;
    } else {
        sr_chunks *chunks = sr_hdf5_chunk(&self->variables, array, &self->dataset, field, error);
        if (!chunks)
            return false;
        chunks->padding = sr_as_stored(sr_netcdf_fill(&self->attributes, field->dtype), sr_dtype_size(field->dtype),
                                       field->big_endian);
    }
    self->variables.has_default_fills = self->is_netcdf && field->depth == 0;
    return sr_variables_describe(&self->variables, array, field->depth ? &none : &self->attributes, error);
}

static bool read_attributes(lister *self, hid_t object, sr_attribute_key first) {
    sr_attributes_free(&self->attributes);
    for (sr_attribute_key key = first; key < SR_ATTRIBUTES; key++)
        if (!sr_hdf5_read_attribute(object, sr_attribute_names[key], &self->attributes.at[key], self->error))
            return false;
    return true;
}

static bool add_dataset(lister *self, const entry *own) {
    sr_hdf5_dataset *dataset = &self->dataset;
    *dataset = (sr_hdf5_dataset){self->file, own->path, sr_h5.H5Oopen(self->file->id, own->path, H5_DEFAULT),
                                 .extent.rank = own->rank};
    memcpy(dataset->extent.length, own->lengths, (size_t)own->rank * sizeof *own->lengths);
    self->current = own;
    self->place = own->name;
    bool added = (dataset->id >= 0 && (dataset->type = sr_h5.H5Dget_type(dataset->id)) >= 0 &&
                  (dataset->creation = sr_h5.H5Dget_create_plist(dataset->id)) >= 0) ||
                 sr_hdf5_fail(self->error);
    dataset->lies_flat = added && sr_hdf5_lies_flat(dataset->type);
    added = added && read_attributes(self, dataset->id, SR_FILL_VALUE) &&
            sr_hdf5_each_field(dataset->type, add_field, self, self->error);
    sr_hdf5_close(dataset->creation);
    sr_hdf5_close(dataset->type);
    sr_hdf5_close(dataset->id);
    return added;
}

static bool add_entry(lister *self, const entry *own) {
    if (own->is_external)
        return sr_variables_add_link(&self->variables, own->name, self->error);
    if (!own->is_too_new)
        return !own->lengths || own->is_bare || add_dataset(self, own);
    sr_array *array = sr_variables_add(&self->variables, own->name, &(sr_shape){0}, self->error);
    return array && sr_mark_unreadable(array, sr_format(self->error, SR_HDF5_TOO_NEW));
}

static bool list_file(void *context, sr_error *error) {
    lister *self = context;
    hid_t root = self->file->id;
    self->is_netcdf = sr_h5.H5Aexists(root, "_NCProperties") > 0;
    if (!read_attributes(self, root, SR_COORDINATES) && !sr_hdf5_was_too_new(root))
        return false;
    if (!SR_RESERVE(&self->entries, 0, error) || !SR_RESERVE(&self->scales, 0, error) ||
        !sr_variables_describe(&self->variables, NULL, &self->attributes, error) || !survey_group(self, root, "") ||
        !order_entries(self))
        return false;
    for (size_t i = 0; i < self->entries.count; i++)
        if (!add_entry(self, &self->entries.at[i]))
            return false;
    return true;
}

static void free_lister(lister *self) {
    for (size_t i = 0; i < self->entries.count; i++) {
        free(self->entries.at[i].path);
        free(self->entries.at[i].name);
        free(self->entries.at[i].lengths);
    }
    SR_FREE(&self->entries);
    SR_FREE(&self->scales);
    sr_string_table_free(&self->addresses);
    sr_attributes_free(&self->attributes);
    sr_variables_free(&self->variables);
    sr_hdf5_file_release(self->file);
}

static bool list_open_file(lister *self, sr_error *error) {
    bool is_open = sr_hdf5_file_use(self->file, error),
         listed = is_open && sr_hdf5_call(self->file->source->name, list_file, self, error);
    if (is_open)
        sr_hdf5_file_end_use(self->file);
    return listed ? sr_variables_link(&self->variables, error)
                  : sr_variables_fail_in(&self->variables, self->place, error);
}

bool sr_hdf5_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    bool found;
    if ((!sr_source_is_random(source) && !sr_source_map(source, error)) || !sr_hdf5_search(source, &found, error))
        return false;
    if (!found)
        return SR_FAIL(error, "%s: it has the signature of neither NetCDF nor HDF5; check what it is", source->name);
    lister self = {sr_variables_of(store, source, request), error, sr_hdf5_file_new(source, error), .place = ""};
    bool listed = self.file && list_open_file(&self, error);
    free_lister(&self);
    return listed;
}
