/* HDF5's datatypes as fields of numbers or strings. All of it is for use inside sr_hdf5_call. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_TYPES_H
#define SR_DATA_FORMATS_GRID_HDF5_TYPES_H

#include "data/array/chunks.h"
#include "data/formats/grid/hdf5_file.h"

enum { SR_HDF5_MOST_NESTING = 16 };

/* A type that is no compound, within any that are. */
typedef struct {
    int depth;
    unsigned member[SR_HDF5_MOST_NESTING]; /* the way to it */
    uint64_t offset;                       /* in the whole item */
    sr_shape shape;                        /* of an array type */
    sr_dtype dtype;
    bool big_endian;
    bool is_converted;     /* its bits are not those of the dtype, so that the library must read it */
    const char *type_name; /* if it has no dtype */
    bool has_numbers;      /* even so */
    size_t string_size;    /* if it is one string: the bytes of that, or of its pointer. It has no dtype */
    bool is_pointer, is_padded_with_blanks;
} sr_hdf5_field;

/* Describes a type that is no compound. */
bool sr_hdf5_classify(const sr_hdf5_file *file, hid_t type, sr_hdf5_field *field, sr_error *error);
/* `type` is the field's. `name` is "" or, in compounds, ".outer.inner". */
typedef bool sr_hdf5_field_taker(void *context, sr_hdf5_field *field, hid_t type, const char *name, sr_error *error);
bool sr_hdf5_each_field(const sr_hdf5_file *file, hid_t type, sr_hdf5_field_taker *take, void *context,
                        sr_error *error);
/* Whether items lie in the file as the type says. Those with pointers do not. */
bool sr_hdf5_lies_flat(hid_t type);
/* The bytes that an item takes in the file, or 0 if that cannot be told. */
uint64_t sr_hdf5_stored_size(const sr_hdf5_file *file, hid_t type);
/* If the field is an enum, gives the array its labels. */
bool sr_hdf5_read_labels(const sr_hdf5_field *field, hid_t type, sr_array *array, sr_error *error);
/* The string that an item of the field stands for, which is good until the next call; NULL after an error. */
const char *sr_hdf5_string(sr_hdf5_file *file, const sr_hdf5_field *field, const char *item, size_t *length,
                           sr_error *error);
/* A new type with which the library reads just that field, dense. */
hid_t sr_hdf5_type_of_field(hid_t type, const sr_hdf5_field *field);

#endif
