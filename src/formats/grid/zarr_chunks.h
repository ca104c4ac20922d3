/* The chunks of a Zarr array: a file each, or several to a shard with an index. */
#ifndef SR_FORMATS_GRID_ZARR_CHUNKS_H
#define SR_FORMATS_GRID_ZARR_CHUNKS_H

#include "array/chunks.h"

typedef struct {
    sr_chunks chunks;
    const char *store; /* the path of its folder */
    bool has_prefix;   /* keys start with c */
    char separator;

    uint64_t index_entries; /* of a shard; 0 if there are none */
    uint64_t chunks_a_shard[SR_MOST_AXES], index_step[SR_MOST_AXES];
    bool index_is_first, index_is_big_endian, index_has_checksum;
} sr_zarr_array;

extern const sr_chunks_kind sr_zarr_kind;

/* The bytes of a shard's index. */
static inline uint64_t sr_zarr_index_size(const sr_zarr_array *zarr) {
    return 16 * zarr->index_entries + (zarr->index_has_checksum ? 4 : 0);
}

#endif
