#include "data/formats/grid/hdf5_survey.h"

#include "data/formats/grid/hdf5_attributes.h"
#include "data/formats/grid/hdf5_chunks.h"
#include "data/formats/grid/hdf5_headers.h"

typedef sr_hdf5_entry entry;

typedef struct {
    sr_hdf5_survey *survey;
    sr_error *error;
    sr_string_table addresses;     /* of the objects met so far */
    SR_VECTOR(const char *) paths; /* by which they were met */
    const char *group;             /* the one whose links are read */
    bool has_failed;
} surveyor;

/* Drops the parts that are empty or just a dot. */
static void tidy_path(char *path) {
    char *to = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length > 1 || *part != '.') {
            if (to > path)
                *to++ = '/';
            to = (char *)memmove(to, part, length) + length;
        }
        part += length;
    }
    *to = '\0';
}

static bool read_target(surveyor *self, hid_t group, const char *name, entry *own) {
    char target[SR_MOST_PATH_BYTES] = "";
    if (sr_h5.H5Lget_val(group, name, target, sizeof target - 1, H5_DEFAULT) < 0)
        return sr_hdf5_fail(self->error);
    if (!(own->target = sr_format(self->error, "%s/%s", *target == '/' ? "" : self->group, target)))
        return false;
    tidy_path(own->target);
    return true;
}

static bool add_link(surveyor *self, hid_t group, const char *name, const H5L_info_t *link) {
    sr_hdf5_survey *survey = self->survey;
    size_t length = strlen(self->group) + strlen(name);
    if (length >= SR_MOST_PATH_BYTES)
        return SR_FAIL(self->error, "a path is past the limit of %d bytes", SR_MOST_PATH_BYTES);
    /* With a slash, the name of a hard link would lead through other links. */
    if (strchr(name, '/'))
        return sr_hdf5_fail(self->error);
    entry blank = {.address = link->address,
                   .is_external = link->type != H5L_TYPE_HARD && link->type != H5L_TYPE_SOFT,
                   .dimension_id = SR_UNKNOWN};
    if (!sr_store_charge(survey->store, sizeof blank + 2 * length, survey->file->bytes.source->name, self->error) ||
        !SR_PUSH(&survey->entries, blank, self->error))
        return false;
    entry *own = &survey->entries.at[survey->entries.count - 1];
    return (own->path = sr_format(self->error, "%s%s%s", self->group, *self->group ? "/" : "", name)) &&
           (link->type != H5L_TYPE_SOFT || read_target(self, group, name, own));
}

static int note_link(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    surveyor *self = context;
    self->has_failed = !add_link(self, group, name, link);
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
        for (size_t axis = 0; read && axis < rank; axis++) {
            own->unlimited |= (uint32_t)(most[axis] == UINT64_MAX) << axis;
            read = own->lengths[axis] <= most[axis] || sr_hdf5_fail(error);
        }
    }
    sr_hdf5_close(space);
    return read;
}

static bool attribute_starts(const surveyor *self, hid_t object, const char *name, const char *start, bool *starts) {
    sr_attribute attribute;
    bool read = sr_hdf5_read_attribute(self->survey->file, object, name, &attribute, self->error);
    *starts = attribute.text && strncmp(attribute.text, start, strlen(start)) == 0;
    free(attribute.text);
    return read;
}

static bool read_ids(const surveyor *self, hid_t object, const char *name, int count, uint64_t *ids) {
    sr_attribute attribute;
    bool read = sr_hdf5_read_attribute(self->survey->file, object, name, &attribute, self->error);
    for (int i = 0; attribute.count == (size_t)count && i < count && i < SR_MOST_FILLS; i++)
        if (!sr_element_of(attribute.numbers[i], SR_U32, &ids[i]))
            ids[i] = SR_UNKNOWN;
    free(attribute.text);
    return read;
}

/* A scale cannot have scales, so NetCDF gives the other axes of one by number. */
static bool read_dimensions(const surveyor *self, hid_t dataset, entry *own) {
    if (!attribute_starts(self, dataset, "CLASS", "DIMENSION_SCALE", &own->is_scale))
        return false;
    if (!own->is_scale)
        return sr_hdf5_read_scales(self->survey->file, dataset, own->rank, own->scales, self->error);
    if (own->rank)
        own->scales[0] = own->address;
    return attribute_starts(self, dataset, "NAME", "This is a netCDF dimension but not a netCDF variable",
                            &own->is_bare) &&
           read_ids(self, dataset, "_Netcdf4Dimid", 1, &own->dimension_id) &&
           read_ids(self, dataset, "_Netcdf4Coordinates", own->rank, own->dimension_ids);
}

static const char not_a_coordinate[] = "_nc4_non_coord_";

static bool has_netcdf_prefix(const entry *own) {
    return strncmp(sr_last_part(own->path), not_a_coordinate, sizeof not_a_coordinate - 1) == 0;
}

/* Dimension scales alone are no mark of NetCDF: any program may attach them. */
static bool has_netcdf_mark(hid_t dataset, const entry *own) {
    return own->is_bare || has_netcdf_prefix(own) || sr_h5.H5Aexists(dataset, "_Netcdf4Dimid") > 0 ||
           sr_h5.H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
}

static bool survey_dataset(surveyor *self, hid_t dataset, entry *own) {
    hid_t creation = sr_h5.H5Dget_create_plist(dataset);
    bool read = creation >= 0 ? read_shape(dataset, creation, own, self->error) : sr_hdf5_fail(self->error);
    sr_hdf5_close(creation);
    read = read && read_dimensions(self, dataset, own);
    self->survey->is_netcdf = self->survey->is_netcdf || (read && has_netcdf_mark(dataset, own));
    return read;
}

static bool survey_group(surveyor *self, hid_t group, const char *path);

/* An object with several hard links is met under the first, in the order of their names. */
static bool meet(surveyor *self, entry *own) {
    uint32_t number;
    if (!sr_string_table_intern(&self->addresses, (const char *)&own->address, sizeof own->address, &number,
                                self->error))
        return false;
    if (number == self->paths.count)
        return SR_PUSH(&self->paths, own->path, self->error);
    return (own->target = sr_format(self->error, "%s", self->paths.at[number])) != NULL;
}

static bool survey_entry(surveyor *self, hid_t group, entry *own) {
    if (!own->is_external && !own->target && !meet(self, own))
        return false;
    if (own->is_external || own->target)
        return true;
    self->survey->place = own->path;
    if (!sr_hdf5_check_header(&self->survey->file->bytes, own->address, self->error))
        return false;
    hid_t object = sr_h5.H5Oopen(group, sr_last_part(own->path), H5_DEFAULT);
    int kind = object >= 0 ? sr_h5.H5Iget_type(object) : 0;
    own->is_group = kind == H5I_GROUP;
    bool surveyed = object < 0            ? sr_hdf5_fail(self->error)
                    : kind == H5I_GROUP   ? survey_group(self, object, own->path)
                    : kind == H5I_DATASET ? survey_dataset(self, object, own)
                                          : true;
    sr_hdf5_close(object);
    if (surveyed || kind == H5I_GROUP)
        return surveyed;
    return own->is_too_new = sr_hdf5_was_too_new(self->survey->file->id);
}

static bool survey_group(surveyor *self, hid_t group, const char *path) {
    enum { BY_NAME = 0, IN_ANY_ORDER = 2 };
    sr_hdf5_survey *survey = self->survey;
    size_t first = survey->entries.count;
    self->group = path;
    if (sr_h5.H5Literate(group, BY_NAME, IN_ANY_ORDER, NULL, note_link, self) < 0)
        return !self->has_failed && sr_hdf5_fail(self->error);
    size_t end = survey->entries.count;
    qsort(survey->entries.at + first, end - first, sizeof(entry), compare_paths);
    for (size_t i = first; i < end; i++)
        if (!survey_entry(self, group, &survey->entries.at[i]))
            return false;
    return true;
}

static bool name_entry(entry *own, sr_error *error) {
    const char *last = sr_last_part(own->path);
    size_t dropped = has_netcdf_prefix(own) ? sizeof not_a_coordinate - 1 : 0;
    return (own->name = sr_format(error, "%.*s%s", (int)(last - own->path), own->path, last + dropped)) != NULL;
}

static int compare_to_name(const void *name, const void *own) {
    return strcmp(name, ((const entry *)own)->name);
}

static int compare_names(const void *a, const void *b) {
    int order = compare_to_name(((const entry *)a)->name, b);
    return order ? order : compare_paths(a, b);
}

const sr_hdf5_entry *sr_hdf5_entry_named(const sr_hdf5_survey *survey, const char *name) {
    return bsearch(name, survey->entries.at, survey->entries.count, sizeof(entry), compare_to_name);
}

static int compare_addresses(const void *a, const void *b) {
    uint64_t x = (*(const entry *const *)a)->address, y = (*(const entry *const *)b)->address;
    return (x > y) - (x < y);
}

sr_hdf5_entry *sr_hdf5_scale_of(const sr_hdf5_survey *survey, const sr_hdf5_entry *dataset, int axis) {
    const entry wanted = {.address = dataset->scales[axis]}, *key = &wanted;
    entry **found = bsearch(&key, survey->scales.at, survey->scales.count, sizeof(entry *), compare_addresses);
    for (size_t i = 0; !found && dataset->dimension_ids[axis] != SR_UNKNOWN && i < survey->scales.count; i++)
        if (survey->scales.at[i]->dimension_id == dataset->dimension_ids[axis])
            found = &survey->scales.at[i];
    return found && (*found)->rank ? *found : NULL;
}

static bool order_entries(sr_hdf5_survey *survey, sr_error *error) {
    entry *first = survey->entries.at, *end = first + survey->entries.count;
    for (entry *own = first; own != end; own++)
        if (!name_entry(own, error) || (own->target && !sr_links_add(&survey->links, 0, own->path, own->target, error)))
            return false;
    qsort(first, survey->entries.count, sizeof *first, compare_names);
    for (entry *own = first; own != end; own++)
        if (own->is_scale && !SR_PUSH(&survey->scales, own, error))
            return false;
    qsort(survey->scales.at, survey->scales.count, sizeof(entry *), compare_addresses);
    return true;
}

/* An unlimited dimension of NetCDF is as long as the longest variable on it. */
static void measure_dimensions(sr_hdf5_survey *survey) {
    for (const entry *own = survey->entries.at; own != survey->entries.at + survey->entries.count; own++)
        for (int axis = 0; own->lengths && axis < own->rank; axis++) {
            entry *scale = sr_hdf5_scale_of(survey, own, axis);
            if (scale && scale->unlimited & 1)
                scale->dimension_length = sr_max(scale->dimension_length, own->lengths[axis]);
        }
}

bool sr_hdf5_survey_file(sr_hdf5_survey *survey, sr_error *error) {
    surveyor self = {.survey = survey, .error = error};
    hid_t root = survey->file->id;
    survey->is_netcdf = sr_h5.H5Aexists(root, "_NCProperties") > 0 || sr_h5.H5Aexists(root, "_nc3_strict") > 0;
    bool surveyed = SR_RESERVE(&survey->entries, 0, error) && SR_RESERVE(&survey->scales, 0, error) &&
                    survey_group(&self, root, "") && order_entries(survey, error);
    if (surveyed && survey->is_netcdf)
        measure_dimensions(survey);
    sr_string_table_free(&self.addresses);
    SR_FREE(&self.paths);
    return surveyed;
}

void sr_hdf5_survey_free(sr_hdf5_survey *survey) {
    for (size_t i = 0; i < survey->entries.count; i++) {
        free(survey->entries.at[i].path);
        free(survey->entries.at[i].name);
        free(survey->entries.at[i].target);
        free(survey->entries.at[i].lengths);
    }
    SR_FREE(&survey->entries);
    SR_FREE(&survey->scales);
    sr_links_free(&survey->links);
}
