/* As frame_tiles.h, where each frame is a part of a joined array, as when models are averaged. */
#ifndef SR_DATA_ARRAY_STACK_TILES_H
#define SR_DATA_ARRAY_STACK_TILES_H

#include "data/array/frame_tiles.h"
#include "data/array/reader.h"

typedef struct {
    sr_tiles tiles;
    sr_reader *readers[SR_MOST_FRAMES]; /* each is opened at its first turn */
    uint64_t tiles_started, run;        /* the latter is what the tile takes of each part */
    size_t part;                        /* whose turn it is */
    uint64_t left;                      /* of its run */
} sr_stack_tiles;

/* About what its parts' decoders take if all are open at once; UINT64_MAX if they cannot be. 0 for any other array. */
uint64_t sr_stack_reading_bytes(const sr_array *whole);
/* NULL unless they suit a reduction of this joined array along these axes. */
sr_stack_tiles *sr_stack_tiles_new(const sr_array *whole, uint32_t reduced);
/* Moves on to the next run, and opens its reader. `left` stays 0 after the last. */
bool sr_stack_tiles_next(sr_stack_tiles *self, const sr_array *whole, sr_error *error);
bool sr_stack_tiles_finish(sr_stack_tiles *self, sr_error *error);
void sr_stack_tiles_free(sr_stack_tiles *self);

#endif
