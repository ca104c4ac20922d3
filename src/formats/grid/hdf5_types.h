/* HDF5's datatypes as fields of numbers, and its attributes. All of it is for use inside sr_hdf5_call. */
#ifndef SR_FORMATS_GRID_HDF5_TYPES_H
#define SR_FORMATS_GRID_HDF5_TYPES_H

#include "formats/grid/conventions.h"
#include "formats/grid/hdf5_library.h"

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
} sr_hdf5_field;

/* `name` is "" or, in compounds, ".outer.inner". */
typedef bool sr_hdf5_field_taker(void *context, const sr_hdf5_field *field, const char *name, sr_error *error);
bool sr_hdf5_each_field(hid_t type, sr_hdf5_field_taker *take, void *context, sr_error *error);
/* Whether items lie in the file as the type says. Those with pointers do not. */
bool sr_hdf5_lies_flat(hid_t type);
/* A new type with which the library reads just that field, dense. */
hid_t sr_hdf5_type_of_field(hid_t type, const sr_hdf5_field *field);

/* It stays unset if the object has none of that name. */
bool sr_hdf5_read_attribute(hid_t object, const char *name, sr_attribute *attribute, sr_error *error);
/* The address of the first dimension scale on each of `rank` axes; where there is none, it is left as it is. */
bool sr_hdf5_read_scales(hid_t dataset, int rank, uint64_t *addresses, sr_error *error);

#endif
