/* The chunks of a Zarr array: a file each, or several to a shard with an index. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_CHUNKS_H
#define SR_DATA_FORMATS_GRID_ZARR_CHUNKS_H

#include "data/array/chunks.h"
#include "data/formats/grid/zarr_strings.h"

enum { SR_MOST_SHARD_LEVELS = 3 };

/* A shard's entries are chunks, or the shards of the next level. */
typedef struct {
    uint64_t entries, along[SR_MOST_AXES], step[SR_MOST_AXES]; /* all; on each axis; between neighbours in the index */
    bool index_is_first, index_is_big_endian, index_has_checksum;
} sr_zarr_sharding;

typedef struct {
    sr_chunks chunks;
    sr_zarr_strings strings;
    const char *store; /* the path of its folder */
    char *path;        /* in the store; the array may be renamed */
    bool has_prefix;   /* keys start with c */
    char separator;

    int levels;
    sr_zarr_sharding shardings[SR_MOST_SHARD_LEVELS]; /* outermost first */
} sr_zarr_array;

extern const sr_chunks_kind sr_zarr_kind;

#endif
