#include "data/formats/grid/hdf5_attributes.h"

#include "data/formats/grid/hdf5_types.h"

enum { MOST_ATTRIBUTE_BYTES = 16 << 20 };

typedef struct {
    hid_t attribute, type;
    size_t count, size; /* of its items, and of each */
} open_attribute;

/* `attribute` is 0 if there is none. */
static bool open_attribute_of(hid_t object, const char *name, open_attribute *self, sr_error *error) {
    *self = (open_attribute){0};
    int exists = sr_h5.H5Aexists(object, name);
    if (exists <= 0)
        return exists == 0 || sr_hdf5_fail(error);
    if ((self->attribute = sr_h5.H5Aopen(object, name, H5_DEFAULT)) < 0)
        return sr_hdf5_fail(error);
    hid_t space = sr_h5.H5Aget_space(self->attribute);
    int64_t count = sr_h5.H5Sget_simple_extent_npoints(space);
    sr_hdf5_close(space);
    self->type = sr_h5.H5Aget_type(self->attribute);
    self->count = (size_t)count;
    self->size = sr_h5.H5Tget_size(self->type);
    if (count < 0 || self->size == 0)
        return sr_hdf5_fail(error);
    return sr_times(self->count, self->size) <= MOST_ATTRIBUTE_BYTES ||
           SR_FAIL(error, "its attribute %s is past the limit of 16 MiB", name);
}

static void close_attribute(const open_attribute *self) {
    sr_hdf5_close(self->type);
    sr_hdf5_close(self->attribute);
}

static void *read_items(const open_attribute *self, const sr_hdf5_field *field, sr_error *error) {
    hid_t type = sr_hdf5_type_of_field(self->type, field);
    void *items = sr_new(self->count + 1, sr_h5.H5Tget_size(type), error);
    bool read = items && (sr_h5.H5Aread(self->attribute, type, items) >= 0 || sr_hdf5_fail(error));
    sr_hdf5_close(type);
    if (read)
        return items;
    free(items);
    return NULL;
}

/* Several strings are joined with blanks. */
static bool read_text(sr_hdf5_file *file, const open_attribute *self, const sr_hdf5_field *field,
                      sr_attribute *attribute, sr_error *error) {
    char *items = read_items(self, field, error);
    sr_bytes text = {0};
    bool read = items != NULL;
    for (size_t i = 0, length; read && i < self->count; i++) {
        const char *item = sr_hdf5_string(file, field, items + i * field->string_size, &length, error);
        read = item && sr_bytes_append(&text, " ", i > 0, error) && sr_bytes_append(&text, item, length, error);
    }
    free(items);
    read = read && sr_bytes_append(&text, "", 1, error);
    if (read)
        attribute->text = text.data;
    else
        sr_bytes_free(&text);
    return read;
}

static bool read_numbers(const open_attribute *self, const sr_hdf5_field *field, sr_attribute *attribute,
                         sr_error *error) {
    uint8_t *items = read_items(self, field, error);
    if (!items)
        return false;
    uint32_t size = sr_dtype_size(field->dtype);
    attribute->is_float = sr_is_float(field->dtype);
    attribute->count = self->count;
    for (size_t i = 0; i < sr_min(self->count, SR_MOST_FILLS); i++) {
        uint64_t bits = sr_as_stored(sr_bits_at(items, size, i), size, field->big_endian);
        attribute->numbers[i] = sr_load(field->dtype, &bits, 0);
    }
    free(items);
    return true;
}

bool sr_hdf5_read_attribute(sr_hdf5_file *file, hid_t object, const char *name, sr_attribute *attribute,
                            sr_error *error) {
    open_attribute self;
    sr_hdf5_field field = {0};
    bool read = open_attribute_of(object, name, &self, error) &&
                (!self.count || sr_hdf5_classify(file, self.type, &field, error));
    *attribute = (sr_attribute){.is_set = read && self.attribute > 0};
    if (read && field.string_size)
        read = read_text(file, &self, &field, attribute, error);
    else if (read && field.dtype && !field.shape.rank)
        read = read_numbers(&self, &field, attribute, error);
    close_attribute(&self);
    return read;
}

bool sr_hdf5_read_attributes(sr_hdf5_file *file, hid_t object, sr_attribute_holder holder, sr_attributes *attributes,
                             sr_error *error) {
    for (int key = 0; key < SR_ATTRIBUTES; key++)
        if (sr_attribute_is_sought(attributes, key, holder) &&
            !sr_hdf5_read_attribute(file, object, sr_attribute_table[key].name, &attributes->at[key], error))
            return false;
    return true;
}

/* References of the older kind are addresses. */
static bool is_list_of_addresses(hid_t type) {
    hid_t item = sr_h5.H5Tget_class(type) == H5T_VLEN ? sr_h5.H5Tget_super(type) : 0;
    bool is = item > 0 && sr_h5.H5Tget_class(item) == H5T_REFERENCE && sr_h5.H5Tget_size(item) == sizeof(uint64_t);
    sr_hdf5_close(item);
    return is;
}

static bool read_first_addresses(sr_hdf5_file *file, const open_attribute *self, uint64_t *addresses, sr_error *error) {
    char *pointers =
        read_items(self, &(sr_hdf5_field){.is_pointer = true, .string_size = sr_hdf5_pointer_size(file)}, error);
    const uint8_t *list = (const uint8_t *)pointers;
    for (size_t i = 0, count; list && i < self->count; i++) {
        list = sr_hdf5_follow(file, pointers + i * sr_hdf5_pointer_size(file), sizeof *addresses, &count, error);
        if (list && count)
            addresses[i] = sr_little(list, file->bytes.address_size);
    }
    bool read = list != NULL;
    free(pointers);
    return read;
}

bool sr_hdf5_read_scales(sr_hdf5_file *file, hid_t dataset, int rank, uint64_t *addresses, sr_error *error) {
    open_attribute self;
    bool read = open_attribute_of(dataset, "DIMENSION_LIST", &self, error);
    if (read && self.attribute && self.count == (size_t)rank && is_list_of_addresses(self.type))
        read = read_first_addresses(file, &self, addresses, error);
    close_attribute(&self);
    return read;
}
