/* The classic NetCDF format's constants, for its reader and its writer. */
#ifndef SR_DATA_FORMATS_GRID_NETCDF_TYPES_H
#define SR_DATA_FORMATS_GRID_NETCDF_TYPES_H

#include "core/exact/number.h"

enum { SR_NC_CHAR = 2, SR_NC_TYPES = 12 };
enum { SR_NC_DIMENSIONS = 10, SR_NC_VARIABLES = 11, SR_NC_ATTRIBUTES = 12 }; /* the tags of the header's lists */

/* SR_NO_DTYPE for text. */
static inline sr_dtype sr_netcdf_dtype(uint32_t type) {
    static const sr_dtype dtypes[SR_NC_TYPES] = {SR_NO_DTYPE, SR_I8, SR_NO_DTYPE, SR_I16, SR_I32, SR_F32,
                                                 SR_F64,      SR_U8, SR_U16,      SR_U32, SR_I64, SR_U64};
    return dtypes[type];
}

/* 0 if NetCDF has no such type. */
static inline uint32_t sr_netcdf_type(sr_dtype dtype) {
    uint32_t type = SR_NC_TYPES - 1;
    while (type && sr_netcdf_dtype(type) != dtype)
        type--;
    return type;
}

/* The bits of the default fill value. For floats it is 15 * 2^119. */
static inline uint64_t sr_netcdf_default_fill(sr_dtype dtype) {
    static const uint64_t fills[SR_NC_TYPES] = {0,
                                                0x81,
                                                0,
                                                0x8001,
                                                0x80000001,
                                                0x7cf00000,
                                                0x479e000000000000,
                                                0xff,
                                                0xffff,
                                                0xffffffff,
                                                0x8000000000000002,
                                                0xfffffffffffffffe};
    return fills[sr_netcdf_type(dtype)];
}

#endif
