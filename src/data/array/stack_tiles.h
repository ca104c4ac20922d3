/* Reads a few large parts that are joined along a reduced axis 0 side by side, as when models are averaged. One after
 * another, they would keep a cell open for each element of a row; a tile has all of its cells' elements. */
#ifndef SR_DATA_ARRAY_STACK_TILES_H
#define SR_DATA_ARRAY_STACK_TILES_H

#include "data/array/chunk_tiles.h"
#include "data/array/reader.h"

enum { SR_MOST_TILED_PARTS = 64 };

typedef struct {
    sr_tiles tiles;
    sr_reader *readers[SR_MOST_TILED_PARTS]; /* each is opened at its first turn */
    uint64_t tiles_started, run;             /* the latter is what the tile takes of each part */
    size_t part;                             /* whose turn it is */
    uint64_t left;                           /* of its run */
} sr_stack_tiles;

/* NULL unless they suit a reduction of this joined array along these axes. */
sr_stack_tiles *sr_stack_tiles_new(const sr_array *whole, uint32_t reduced);
/* Moves on to the next run, and opens its reader. `left` stays 0 after the last. */
bool sr_stack_tiles_next(sr_stack_tiles *self, const sr_array *whole, sr_error *error);
bool sr_stack_tiles_finish(sr_stack_tiles *self, sr_error *error);
void sr_stack_tiles_free(sr_stack_tiles *self);

#endif
