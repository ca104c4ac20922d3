#include "data/formats/grid/hdf5.h"

#include "data/formats/derived.h"
#include "data/formats/grid/cf.h"
#include "data/formats/grid/hdf5_attributes.h"
#include "data/formats/grid/hdf5_chunks.h"
#include "data/formats/grid/hdf5_survey.h"
#include "data/formats/grid/strings.h"

enum { SIGNATURE_BYTES = 8, LEAST_USER_BLOCK = 512, MOST_STREAMED_BLOCK = 64 << 10 };
static const char signature[] = SR_HDF5_SIGNATURE;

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

typedef struct {
    sr_variables variables;
    sr_error *error;
    sr_hdf5_survey survey;
    bool is_odim;

    const sr_hdf5_entry *current;
    sr_hdf5_dataset dataset;
    sr_attributes attributes;
} lister;

static sr_array *add_array(lister *self, const sr_hdf5_field *field, const char *field_name, sr_error *error) {
    const sr_hdf5_entry *own = self->current;
    sr_shape shape = self->dataset.extent;
    for (int axis = 0; axis < own->rank; axis++) {
        const sr_hdf5_entry *scale = sr_hdf5_scale_of(&self->survey, own, axis);
        shape.length[axis] = sr_max(shape.length[axis], scale ? scale->dimension_length : 0);
    }
    for (int axis = 0; axis < field->shape.rank && shape.rank < SR_MOST_AXES; axis++)
        shape.length[shape.rank++] = field->shape.length[axis];
    char *name = sr_format(error, "%s%s", own->name, field_name);
    sr_array *array = name ? sr_variables_add(&self->variables, name, &shape, error) : NULL;
    free(name);
    for (int axis = 0; array && axis < own->rank; axis++) {
        const sr_hdf5_entry *scale = sr_hdf5_scale_of(&self->survey, own, axis);
        if (scale && !sr_variables_name_axis(&self->variables, array, axis, sr_last_part(scale->name), error))
            return NULL;
        if (scale)
            array->axes[axis].is_unlimited = scale->unlimited & 1;
    }
    return array;
}

/* NetCDF's characters are strings of one byte, which make longer ones as those of the classic format do. */
static bool give_chunks(lister *self, sr_array *array, sr_hdf5_field *field, sr_error *error) {
    if (field->string_size)
        sr_mark_strings(array);
    if (field->string_size == 1 && self->survey.is_netcdf && !field->depth)
        *field = (sr_hdf5_field){.dtype = SR_U8};
    sr_chunks *chunks = sr_hdf5_chunk(&self->variables, array, &self->dataset, field, error);
    if (chunks && !array->text_bytes)
        chunks->padding = sr_as_stored(sr_netcdf_fill(&self->attributes, field->dtype), sr_dtype_size(field->dtype),
                                       field->big_endian);
    return chunks != NULL;
}

/* The attributes of a compound say nothing of any one field. */
static bool add_field(void *context, sr_hdf5_field *field, hid_t type, const char *name, sr_error *error) {
    lister *self = context;
    sr_array *array = add_array(self, field, name, error);
    if (!array)
        return false;
    if ((!field->dtype && !field->string_size) || array->shape.rank != self->current->rank + field->shape.rank) {
        array->type_name = field->type_name;
        array->unreadable = field->has_numbers;
    } else if (!sr_hdf5_read_labels(field, type, array, error) || !give_chunks(self, array, field, error)) {
        return false;
    }
    if (field->depth)
        sr_attributes_free(&self->attributes);
    self->variables.traits.has_default_fills = self->survey.is_netcdf && field->depth == 0;
    return sr_variables_describe(&self->variables, array, &self->attributes, error);
}

/* Of the group whose path is the first `length` bytes of the dataset's and then `rest`, if there is one. */
static bool read_group(lister *self, size_t length, const char *rest, sr_attribute_holder holder) {
    sr_hdf5_file *file = self->survey.file;
    char *path = sr_format(self->error, "%.*s%s", (int)length, self->current->path, rest);
    if (!path)
        return false;
    const sr_hdf5_entry *found = sr_hdf5_entry_named(&self->survey, path);
    hid_t group = found && found->is_group ? sr_h5.H5Oopen(file->id, found->path, H5_DEFAULT) : 0;
    bool read = !group || sr_hdf5_read_attributes(file, group, holder, &self->attributes, self->error) ||
                sr_hdf5_was_too_new(file->id);
    sr_hdf5_close(group);
    free(path);
    return read;
}

/* In ODIM, dataset1/data1/data takes what dataset1/data1/what lacks from dataset1/what. The data in a group such as
 * quality1 is another quantity, and has only its own. */
static bool read_what(lister *self) {
    const char *path = self->current->path;
    size_t group = (size_t)(sr_last_part(path) - path);
    for (bool goes_on = strcmp(path + group, "data") == 0; goes_on && group; group = sr_group_above(path, group)) {
        if (!read_group(self, group, "what", SR_OF_WHAT))
            return false;
        goes_on = strncmp(path + sr_group_above(path, group), "quality", strlen("quality")) != 0;
    }
    return true;
}

static bool read_matlab_lengths(lister *self) {
    sr_attribute *mark = &self->attributes.at[SR_MATLAB_EMPTY];
    const sr_hdf5_dataset *dataset = &self->dataset;
    uint64_t lengths[SR_MOST_FILLS], count = sr_shape_elements(&dataset->extent);
    bool is_empty = mark->count && mark->numbers[0].high != 0;
    mark->count = 0;
    if (!is_empty || count > SR_MOST_FILLS || !sr_hdf5_is_inside(dataset->creation))
        return true;
    if (sr_h5.H5Dread(dataset->id, sr_hdf5_type("H5T_STD_U64LE_g"), H5_DEFAULT, H5_DEFAULT, H5_DEFAULT, lengths) < 0)
        return sr_hdf5_fail(self->error);
    for (size_t i = 0; i < count; i++)
        sr_attribute_add_number(mark, sr_load(SR_U64, lengths, i), false);
    return true;
}

static bool read_attributes(lister *self) {
    const char *path = self->current->path;
    size_t group = (size_t)(sr_last_part(path) - path);
    sr_attributes_free(&self->attributes);
    return sr_hdf5_read_attributes(self->survey.file, self->dataset.id, SR_OF_ARRAY, &self->attributes, self->error) &&
           sr_hdf5_read_attributes(self->survey.file, self->dataset.id, SR_OF_DATASET, &self->attributes,
                                   self->error) &&
           (!group || read_group(self, group - 1, "", SR_OF_GROUP)) && (!self->is_odim || read_what(self)) &&
           read_matlab_lengths(self);
}

static bool add_dataset(lister *self, const sr_hdf5_entry *own) {
    sr_hdf5_file *file = self->survey.file;
    sr_hdf5_dataset *dataset = &self->dataset;
    *dataset =
        (sr_hdf5_dataset){file, own->path, sr_h5.H5Oopen(file->id, own->path, H5_DEFAULT), .extent.rank = own->rank};
    memcpy(dataset->extent.length, own->lengths, (size_t)own->rank * sizeof *own->lengths);
    self->current = own;
    self->survey.place = own->name;
    bool added = (dataset->id >= 0 && (dataset->type = sr_h5.H5Dget_type(dataset->id)) >= 0 &&
                  (dataset->creation = sr_h5.H5Dget_create_plist(dataset->id)) >= 0) ||
                 sr_hdf5_fail(self->error);
    dataset->lies_flat = added && sr_hdf5_lies_flat(dataset->type);
    dataset->item_size = added ? sr_hdf5_stored_size(file, dataset->type) : 0;
    if (added && sr_h5.H5Tget_class(dataset->type) == H5T_COMPOUND && sr_h5.H5Tget_nmembers(dataset->type) > 1)
        added = (dataset->records = sr_records_new(self->error)) != NULL;
    added = added && read_attributes(self) && sr_hdf5_each_field(file, dataset->type, add_field, self, self->error);
    sr_records_release(dataset->records);
    sr_hdf5_close(dataset->creation);
    sr_hdf5_close(dataset->type);
    sr_hdf5_close(dataset->id);
    return added;
}

static bool is_compound(const lister *self, const sr_hdf5_entry *own) {
    hid_t dataset = own->lengths ? sr_h5.H5Oopen(self->survey.file->id, own->path, H5_DEFAULT) : 0;
    hid_t type = dataset > 0 ? sr_h5.H5Dget_type(dataset) : 0;
    bool is = type > 0 && sr_h5.H5Tget_class(type) == H5T_COMPOUND;
    sr_hdf5_close(type);
    sr_hdf5_close(dataset);
    return is;
}

static bool add_link(lister *self, const sr_hdf5_entry *own) {
    const char *path = sr_links_follow(&self->survey.links, 0, own->path);
    const sr_hdf5_entry *target = sr_hdf5_entry_named(&self->survey, path);
    if (*path && (!target || target->target))
        return sr_variables_add_dead_link(&self->variables, own->name, "it is a link to nothing in this file",
                                          self->error);
    return sr_variables_add_link(&self->variables, own->name, path, target && is_compound(self, target), self->error);
}

static bool add_entry(lister *self, const sr_hdf5_entry *own) {
    if (own->is_external)
        return sr_variables_add_dead_link(&self->variables, own->name, SR_EXTERNAL_LINK, self->error);
    if (own->target)
        return add_link(self, own);
    if (!own->is_too_new)
        return !own->lengths || own->is_bare || add_dataset(self, own);
    sr_array *array = sr_variables_add(&self->variables, own->name, &(sr_shape){0}, self->error);
    return array && sr_mark_unreadable(array, sr_format(self->error, SR_HDF5_TOO_NEW));
}

static bool read_root(lister *self, sr_error *error) {
    sr_hdf5_file *file = self->survey.file;
    sr_attribute conventions = {0};
    bool read = sr_hdf5_read_attribute(file, file->id, "Conventions", &conventions, error);
    self->is_odim = conventions.text && strstr(conventions.text, "ODIM_H5");
    free(conventions.text);
    for (int key = SR_COORDINATES; read && key < SR_ATTRIBUTES; key++)
        read = sr_hdf5_read_attribute(file, file->id, sr_attribute_table[key].name, &self->attributes.at[key], error);
    return (read || sr_hdf5_was_too_new(file->id)) &&
           sr_variables_describe(&self->variables, NULL, &self->attributes, error);
}

static bool list_file(void *context, sr_error *error) {
    lister *self = context;
    if (!read_root(self, error) || !sr_hdf5_survey_file(&self->survey, error))
        return false;
    self->variables.traits.has_matlab_objects = sr_hdf5_entry_named(&self->survey, "#subsystem#") != NULL;
    for (size_t i = 0; i < self->survey.entries.count; i++)
        if (!add_entry(self, &self->survey.entries.at[i]))
            return false;
    return true;
}

static bool list_open_file(lister *self, sr_error *error) {
    sr_hdf5_file *file = self->survey.file;
    bool is_open = sr_hdf5_file_use(file, error),
         listed = is_open && sr_hdf5_call(file->bytes.source->name, list_file, self, error);
    if (is_open)
        sr_hdf5_file_end_use(file);
    return listed ? sr_variables_link(&self->variables, error)
                  : sr_variables_fail_in(&self->variables, self->survey.place, error);
}

bool sr_hdf5_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error) {
    bool found;
    if ((!sr_source_is_random(source) && !sr_source_map(source, error)) || !sr_hdf5_search(source, &found, error))
        return false;
    if (!found)
        return SR_FAIL(error, "%s: it has the signature of neither NetCDF nor HDF5; check what it is", source->name);
    lister self = {sr_variables_of(store, source, request), error,
                   .survey = {sr_hdf5_file_new(source, error), store, .place = ""}};
    bool listed = self.survey.file && list_open_file(&self, error);
    sr_attributes_free(&self.attributes);
    sr_variables_free(&self.variables);
    sr_hdf5_survey_free(&self.survey);
    sr_hdf5_file_release(self.survey.file);
    return listed;
}
