/* An order of reading that follows the chunks, for a reduction along axes. In C order, a chunk that is deep on axis 0
 * is needed together with all that lie beside it. A tile is whole chunks whose cells are one stretch of the result, and
 * whose positions are one stretch of those of a cell. All tiles with the same cells come one after another. */
#ifndef SR_DATA_ARRAY_CHUNK_TILES_H
#define SR_DATA_ARRAY_CHUNK_TILES_H

#include "data/array/chunk_blocks.h"

typedef struct sr_tiles {
    sr_slice slice;
    uint64_t length[SR_MOST_AXES]; /* of a tile, in the whole array */
    uint32_t element_size;
    uint32_t reduced; /* a bit for each axis */
    uint64_t count, most_bytes;
} sr_tiles;

/* Its elements come in C order. */
typedef struct {
    sr_block_of_slice block;
    sr_shape shape; /* as it would be if no edge cut its positions short */
    uint64_t first_position, positions;
    bool opens, closes; /* no tile before it, or after it, has its cells */
} sr_tile;

/* Tiles of `least_bytes` or more. If no result tells a position and there is one cell, any chunks make a tile. */
sr_tiles sr_tiles_of(const sr_tiling *chunks, uint32_t reduced, bool positions_matter, uint64_t least_bytes);
sr_tile sr_tile_at(const sr_tiles *tiles, uint64_t number);

#endif
