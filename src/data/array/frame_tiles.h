/* Reads the few large frames of a dense array side by side, for a reduction across them. In C order they would keep a
 * cell open for each element of a frame; a tile has the same run of every frame, and so all of its cells' elements. */
#ifndef SR_DATA_ARRAY_FRAME_TILES_H
#define SR_DATA_ARRAY_FRAME_TILES_H

#include "data/array/array.h"
#include "data/array/chunk_tiles.h"

enum { SR_MOST_FRAMES = 64 };

/* Tiles that take all of the reduced axes, which must be the first. */
sr_tiles sr_tiles_across_frames(const sr_array *array, uint32_t reduced);

typedef struct {
    sr_tiles tiles;
    uint64_t frames, tiles_started;
    uint64_t first, run; /* of each frame, in the present tile */
    uint64_t given;      /* of that tile's elements */
} sr_frame_tiles;

/* False unless they suit a reduction of the array along these axes. Its elements must lie in C order. */
bool sr_frame_tiles_start(sr_frame_tiles *self, const sr_array *array, uint32_t reduced);
/* The next `count` elements, as they are stored. There must be so many. */
bool sr_frame_tiles_read(sr_frame_tiles *self, const sr_array *array, void *to, uint64_t count, sr_error *error);

#endif
