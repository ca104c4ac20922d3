#include "formats/grid/hdf5_types.h"

#include <stdio.h>

static void classify_integer(hid_t type, bool is_signed, sr_hdf5_field *field) {
    static const sr_dtype dtypes[2][4] = {{SR_U8, SR_U16, SR_U32, SR_U64}, {SR_I8, SR_I16, SR_I32, SR_I64}};
    size_t size = sr_h5.H5Tget_size(type);
    if (size == 0 || size > 8)
        return;
    field->dtype = dtypes[is_signed][sr_bit_length(size - 1)];
    field->is_converted = size != sr_dtype_size(field->dtype) || sr_h5.H5Tget_precision(type) != 8 * size;
}

static void classify_float(hid_t type, sr_hdf5_field *field) {
    static const struct {
        sr_dtype dtype;
        size_t exponent_bits, mantissa_bits;
    } formats[] = {{SR_F16, 5, 10}, {SR_BF16, 8, 7}, {SR_F32, 8, 23}, {SR_F64, 11, 52}};
    size_t sign_at, exponent_at, exponent_bits, mantissa_at, mantissa_bits, bias = sr_h5.H5Tget_ebias(type);
    if (sr_h5.H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits) < 0)
        return;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (exponent_bits == formats[i].exponent_bits && mantissa_bits == formats[i].mantissa_bits &&
            mantissa_at == 0 && exponent_at == mantissa_bits && sign_at == exponent_at + exponent_bits &&
            bias == (1U << (exponent_bits - 1)) - 1 && sr_h5.H5Tget_size(type) == sr_dtype_size(formats[i].dtype))
            field->dtype = formats[i].dtype;
    /* Any other is read if every value of it is an f64. */
    field->is_converted = !field->dtype && mantissa_bits <= 52 &&
                          (exponent_bits == 11 ? bias == 1023 : exponent_bits < 11 && bias < 1023);
    if (field->is_converted)
        field->dtype = SR_F64;
}

static void classify(hid_t type, sr_hdf5_field *field);

static void classify_inner(hid_t type, sr_hdf5_field *field) {
    hid_t inner = sr_h5.H5Tget_super(type);
    classify(inner, field);
    sr_hdf5_close(inner);
    if (field->is_converted)
        field->dtype = SR_NO_DTYPE;
}

static void classify_array(hid_t type, sr_hdf5_field *field) {
    int rank = sr_h5.H5Tget_array_ndims(type);
    if (rank < 1 || rank > SR_MOST_AXES - field->shape.rank ||
        sr_h5.H5Tget_array_dims2(type, field->shape.length + field->shape.rank) < 0)
        return;
    field->shape.rank += rank;
    classify_inner(type, field);
}

static void classify(hid_t type, sr_hdf5_field *field) {
    int kind = sr_h5.H5Tget_class(type);
    field->has_numbers = kind != H5T_STRING && kind != H5T_OPAQUE && kind != H5T_REFERENCE && kind != H5T_TIME;
    field->type_name = kind == H5T_STRING ? "text" : "other";
    if (kind == H5T_INTEGER || kind == H5T_BITFIELD)
        classify_integer(type, kind == H5T_INTEGER && sr_h5.H5Tget_sign(type) > 0, field);
    else if (kind == H5T_FLOAT)
        classify_float(type, field);
    else if (kind == H5T_ENUM)
        classify_inner(type, field);
    else if (kind == H5T_ARRAY)
        classify_array(type, field);
    int order = field->dtype ? sr_h5.H5Tget_order(type) : H5T_ORDER_LE;
    field->big_endian = order == H5T_ORDER_BE && !field->is_converted;
    if ((order != H5T_ORDER_LE && order != H5T_ORDER_BE) || (kind == H5T_BITFIELD && field->is_converted))
        field->dtype = SR_NO_DTYPE;
}

typedef struct {
    sr_hdf5_field_taker *take;
    void *context;
    sr_error *error;
} walker;

static bool walk(const walker *self, hid_t type, sr_hdf5_field field, const char *name) {
    if (sr_h5.H5Tget_class(type) != H5T_COMPOUND || field.depth == SR_HDF5_MOST_NESTING) {
        classify(type, &field);
        return self->take(self->context, &field, name, self->error);
    }
    int count = sr_h5.H5Tget_nmembers(type);
    bool walked = count >= 0 || sr_hdf5_fail(self->error);
    for (unsigned i = 0; walked && i < (unsigned)count; i++) {
        sr_hdf5_field inner = field;
        inner.member[inner.depth++] = i;
        inner.offset += sr_h5.H5Tget_member_offset(type, i);
        hid_t member = sr_h5.H5Tget_member_type(type, i);
        char *own_name = sr_h5.H5Tget_member_name(type, i);
        char *path = own_name && member >= 0 ? sr_format(self->error, "%s.%s", name, own_name) : NULL;
        walked = path ? walk(self, member, inner, path) : sr_hdf5_fail(self->error);
        free(path);
        sr_h5.H5free_memory(own_name);
        sr_hdf5_close(member);
    }
    return walked;
}

bool sr_hdf5_each_field(hid_t type, sr_hdf5_field_taker *take, void *context, sr_error *error) {
    return walk(&(walker){take, context, error}, type, (sr_hdf5_field){0}, "");
}

bool sr_hdf5_lies_flat(hid_t type) {
    int kind = sr_h5.H5Tget_class(type);
    int count = kind == H5T_COMPOUND ? sr_h5.H5Tget_nmembers(type) : kind == H5T_ARRAY;
    bool is_flat =
        kind != H5T_VLEN && kind != H5T_REFERENCE && (kind != H5T_STRING || sr_h5.H5Tis_variable_str(type) == 0);
    for (int i = 0; is_flat && i < count; i++) {
        hid_t inner = kind == H5T_ARRAY ? sr_h5.H5Tget_super(type) : sr_h5.H5Tget_member_type(type, (unsigned)i);
        is_flat = sr_hdf5_lies_flat(inner);
        sr_hdf5_close(inner);
    }
    return is_flat;
}

static hid_t standard_type(sr_dtype dtype) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "H5T_%s%uLE_g",
             sr_is_float(dtype)      ? "IEEE_F"
             : sr_is_unsigned(dtype) ? "STD_U"
                                     : "STD_I",
             8 * sr_dtype_size(dtype));
    return sr_hdf5_type(symbol);
}

/* The library matches the members of compounds by name. */
static hid_t type_from(hid_t type, const sr_hdf5_field *field, int depth) {
    if (depth == field->depth)
        return sr_h5.H5Tcopy(field->is_converted ? standard_type(field->dtype) : type);
    hid_t member = sr_h5.H5Tget_member_type(type, field->member[depth]), inner = type_from(member, field, depth + 1);
    char *name = sr_h5.H5Tget_member_name(type, field->member[depth]);
    hid_t outer = inner >= 0 ? sr_h5.H5Tcreate(H5T_COMPOUND, sr_h5.H5Tget_size(inner)) : -1;
    if (outer >= 0 && sr_h5.H5Tinsert(outer, name, 0, inner) < 0) {
        sr_hdf5_close(outer);
        outer = -1;
    }
    sr_h5.H5free_memory(name);
    sr_hdf5_close(inner);
    sr_hdf5_close(member);
    return outer;
}

hid_t sr_hdf5_type_of_field(hid_t type, const sr_hdf5_field *field) {
    return type_from(type, field, 0);
}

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

static void *read_items(const open_attribute *self, hid_t type, sr_error *error) {
    void *items = sr_new(self->count + 1, sr_h5.H5Tget_size(type), error);
    if (!items || sr_h5.H5Aread(self->attribute, type, items) >= 0 || sr_hdf5_fail(error))
        return items;
    free(items);
    return NULL;
}

/* Several strings are joined with blanks. */
static bool read_text(const open_attribute *self, sr_attribute *attribute, sr_error *error) {
    bool is_variable = sr_h5.H5Tis_variable_str(self->type) > 0;
    char *items = read_items(self, self->type, error);
    sr_bytes text = {0};
    bool read = items != NULL;
    for (size_t i = 0; items && i < self->count; i++) {
        char *item = is_variable ? ((char **)items)[i] : items + i * self->size;
        size_t length = item ? strnlen(item, is_variable ? SIZE_MAX : self->size) : 0;
        read = read && sr_bytes_append(&text, " ", i > 0, error) && sr_bytes_append(&text, item, length, error);
        if (is_variable)
            sr_h5.H5free_memory(item);
    }
    free(items);
    read = read && sr_bytes_append(&text, "", 1, error);
    if (read)
        attribute->text = text.data;
    else
        sr_bytes_free(&text);
    return read;
}

static bool read_numbers(const open_attribute *self, sr_attribute *attribute, sr_error *error) {
    sr_hdf5_field field = {0};
    classify(self->type, &field);
    if (!field.dtype || field.shape.rank)
        return true;
    uint8_t *items = read_items(self, field.is_converted ? standard_type(field.dtype) : self->type, error);
    if (!items)
        return false;
    uint32_t size = sr_dtype_size(field.dtype);
    attribute->is_float = sr_is_float(field.dtype);
    attribute->count = self->count;
    for (size_t i = 0; i < sr_min(self->count, SR_MOST_FILLS); i++) {
        uint64_t bits = sr_as_stored(sr_bits_at(items, size, i), size, field.big_endian);
        attribute->numbers[i] = sr_load(field.dtype, &bits, 0);
    }
    free(items);
    return true;
}

bool sr_hdf5_read_attribute(hid_t object, const char *name, sr_attribute *attribute, sr_error *error) {
    open_attribute self;
    bool read = open_attribute_of(object, name, &self, error);
    *attribute = (sr_attribute){.is_set = read && self.attribute > 0};
    if (attribute->is_set && self.count)
        read = (sr_h5.H5Tget_class(self.type) == H5T_STRING ? read_text : read_numbers)(&self, attribute, error);
    close_attribute(&self);
    return read;
}

bool sr_hdf5_read_scales(hid_t dataset, int rank, uint64_t *addresses, sr_error *error) {
    open_attribute self;
    bool read = open_attribute_of(dataset, "DIMENSION_LIST", &self, error);
    if (read && self.attribute && self.count == (size_t)rank && sr_h5.H5Tget_class(self.type) == H5T_VLEN) {
        hid_t type = sr_h5.H5Tvlen_create(sr_hdf5_type("H5T_STD_REF_OBJ_g"));
        hvl_t *lists = read_items(&self, type, error);
        for (int axis = 0; lists && axis < rank; axis++) {
            if (lists[axis].length)
                addresses[axis] = *(uint64_t *)lists[axis].items;
            sr_h5.H5free_memory(lists[axis].items);
        }
        read = lists != NULL;
        free(lists);
        sr_hdf5_close(type);
    }
    close_attribute(&self);
    return read;
}
