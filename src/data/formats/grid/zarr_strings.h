/* The strings in a chunk of Zarr. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_STRINGS_H
#define SR_DATA_FORMATS_GRID_ZARR_STRINGS_H

#include "data/array/chunks.h"

/* How a chunk holds strings. Its elements are then their numbers. */
typedef struct {
    enum { SR_NO_STRINGS, SR_BYTE_STRINGS, SR_UTF32_STRINGS, SR_COUNTED_STRINGS } kind;
    uint64_t size; /* of each, unless they are counted */
    bool big_endian;
} sr_zarr_strings;

/* Decodes the chunk that is this stretch of a file, and gives the numbers of its strings. */
bool sr_zarr_fetch_strings(const sr_chunks *chunks, const sr_zarr_strings *strings, int fd, uint64_t offset,
                           uint64_t size, sr_raw_chunk *raw, sr_error *error);

#endif
