/* A Zarr store in a folder: an array, or groups of them. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_H
#define SR_DATA_FORMATS_GRID_ZARR_H

#include "data/formats/format.h"

bool sr_is_zarr(const char *path);
bool sr_zarr_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
