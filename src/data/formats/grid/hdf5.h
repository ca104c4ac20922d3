/* HDF5, and NetCDF-4 which is stored in it. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_H
#define SR_DATA_FORMATS_GRID_HDF5_H

#include "data/formats/format.h"

/* The signature is at the start, or after a user block of 512 bytes times a power of two. */
bool sr_is_hdf5(const uint8_t *head, size_t size);
/* Looks past the first bytes: in a stream, only behind user blocks of up to 64 KiB. */
bool sr_hdf5_search(sr_source *source, bool *found, sr_error *error);
bool sr_hdf5_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
