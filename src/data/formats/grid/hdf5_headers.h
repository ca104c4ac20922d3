/* The oldest form of an object's header has no checksum, and libhdf5 reads past the end of a message whose sizes are
 * damaged. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_HEADERS_H
#define SR_DATA_FORMATS_GRID_HDF5_HEADERS_H

#include "data/formats/grid/hdf5_checks.h"

/* Checks that the datatypes and attributes of the object at `address` lie within their messages. */
bool sr_hdf5_check_header(const sr_hdf5_bytes *file, uint64_t address, sr_error *error);

#endif
