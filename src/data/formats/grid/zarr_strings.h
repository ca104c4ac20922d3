/* The strings in a chunk of Zarr. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_STRINGS_H
#define SR_DATA_FORMATS_GRID_ZARR_STRINGS_H

#include "data/formats/grid/zarr_chunks.h"

/* Decodes the chunk that is this stretch of a file, and gives the numbers of its strings. */
bool sr_zarr_fetch_strings(const sr_zarr_array *zarr, int fd, uint64_t offset, uint64_t size, sr_raw_chunk *raw,
                           sr_error *error);

#endif
