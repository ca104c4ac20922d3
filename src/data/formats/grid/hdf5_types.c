#include "data/formats/grid/hdf5_types.h"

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

static void classify_string(const sr_hdf5_file *file, hid_t type, sr_hdf5_field *field) {
    field->is_pointer = sr_h5.H5Tis_variable_str(type) > 0;
    field->is_padded_with_blanks = !field->is_pointer && sr_h5.H5Tget_strpad(type) == H5T_STR_SPACEPAD;
    field->string_size = field->is_pointer ? sr_hdf5_pointer_size(file) : sr_h5.H5Tget_size(type);
}

const char *sr_hdf5_string(sr_hdf5_file *file, const sr_hdf5_field *field, const char *item, size_t *length,
                           sr_error *error) {
    *length = field->string_size;
    if (field->is_pointer && !(item = sr_hdf5_follow(file, item, 1, length, error)))
        return NULL;
    *length = strnlen(item, *length);
    while (field->is_padded_with_blanks && *length && item[*length - 1] == ' ')
        --*length;
    return item;
}

bool sr_hdf5_read_labels(const sr_hdf5_field *field, hid_t type, sr_array *array, sr_error *error) {
    int count = field->dtype && sr_h5.H5Tget_class(type) == H5T_ENUM ? sr_h5.H5Tget_nmembers(type) : 0;
    uint32_t size = sr_dtype_size(field->dtype);
    for (int i = 0; i < count; i++) {
        uint64_t bits = 0;
        char *name = sr_h5.H5Tget_member_name(type, (unsigned)i);
        bool read =
            (name && sr_h5.H5Tget_size(type) == size && sr_h5.H5Tget_member_value(type, (unsigned)i, &bits) >= 0) ||
            sr_hdf5_fail(error);
        bits = sr_as_stored(bits, size, field->big_endian);
        sr_enum_label label = {(int64_t)sr_number_to_integer(sr_load(field->dtype, &bits, 0)), NULL};
        read = read && SR_PUSH(&array->enum_labels, label, error) &&
               (array->enum_labels.at[i].label = sr_format(error, "%s", name));
        sr_h5.H5free_memory(name);
        if (!read)
            return false;
    }
    return true;
}

/* The library converts numbers bit by bit, from wherever their type says that the bits are. */
static bool has_room_for_bits(hid_t type) {
    size_t sign, exponent, exponent_bits, mantissa, mantissa_bits, bits = 8 * sr_h5.H5Tget_size(type);
    size_t precision = sr_h5.H5Tget_precision(type);
    if (precision == 0 || precision + (size_t)sr_h5.H5Tget_offset(type) > bits)
        return false;
    return sr_h5.H5Tget_class(type) != H5T_FLOAT ||
           (sr_h5.H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits) >= 0 &&
            exponent_bits && sign < bits && mantissa + mantissa_bits <= exponent && exponent + exponent_bits <= sign);
}

bool sr_hdf5_classify(const sr_hdf5_file *file, hid_t type, sr_hdf5_field *field, sr_error *error) {
    classify(type, field);
    if (sr_h5.H5Tget_class(type) == H5T_STRING)
        classify_string(file, type, field);
    return !field->dtype || !field->is_converted || has_room_for_bits(type) ||
           sr_hdf5_damaged("the bits of its numbers overlap, or lie outside them", error);
}

typedef struct {
    const sr_hdf5_file *file;
    sr_hdf5_field_taker *take;
    void *context;
    sr_error *error;
} walker;

static bool walk(const walker *self, hid_t type, sr_hdf5_field field, const char *name) {
    if (sr_h5.H5Tget_class(type) != H5T_COMPOUND || field.depth == SR_HDF5_MOST_NESTING)
        return sr_hdf5_classify(self->file, type, &field, self->error) &&
               self->take(self->context, &field, type, name, self->error);
    int count = sr_h5.H5Tget_nmembers(type);
    bool walked = count >= 0 || sr_hdf5_fail(self->error);
    for (unsigned i = 0; walked && i < (unsigned)count; i++) {
        sr_hdf5_field inner = field;
        inner.member[inner.depth++] = i;
        inner.offset += sr_h5.H5Tget_member_offset(type, i);
        hid_t member = sr_h5.H5Tget_member_type(type, i);
        char *own_name = sr_h5.H5Tget_member_name(type, i);
        char *path = own_name && member >= 0 ? sr_format(self->error, "%s.%s", name, own_name) : NULL;
        bool is_inside = sr_h5.H5Tget_member_offset(type, i) + sr_h5.H5Tget_size(member) <= sr_h5.H5Tget_size(type);
        walked = path && is_inside ? walk(self, member, inner, path) : sr_hdf5_fail(self->error);
        free(path);
        sr_h5.H5free_memory(own_name);
        sr_hdf5_close(member);
    }
    return walked;
}

bool sr_hdf5_each_field(const sr_hdf5_file *file, hid_t type, sr_hdf5_field_taker *take, void *context,
                        sr_error *error) {
    return walk(&(walker){file, take, context, error}, type, (sr_hdf5_field){0}, "");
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

/* The library gives each type as it would lie in memory, where pointers have other sizes. */
uint64_t sr_hdf5_stored_size(const sr_hdf5_file *file, hid_t type) {
    int kind = sr_h5.H5Tget_class(type);
    uint64_t size = sr_h5.H5Tget_size(type);
    if (kind == H5T_VLEN || (kind == H5T_STRING && sr_h5.H5Tis_variable_str(type) > 0))
        return sr_hdf5_pointer_size(file);
    int count = kind == H5T_COMPOUND ? sr_h5.H5Tget_nmembers(type) : kind == H5T_ARRAY;
    for (int i = 0; size && i < count; i++) {
        hid_t inner = kind == H5T_ARRAY ? sr_h5.H5Tget_super(type) : sr_h5.H5Tget_member_type(type, (unsigned)i);
        uint64_t stored = sr_hdf5_stored_size(file, inner), held = sr_h5.H5Tget_size(inner);
        size = !stored ? 0 : kind == H5T_ARRAY ? size / sr_max(1, held) * stored : size - held + stored;
        sr_hdf5_close(inner);
    }
    return kind == H5T_REFERENCE ? 0 : size;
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
    if (depth == field->depth && field->is_pointer)
        return sr_h5.H5Tcreate(H5T_OPAQUE, field->string_size);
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
