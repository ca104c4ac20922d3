/* How the chunks of a slice are put in order, within the memory.
 *
 * A band is the least stretch of the slice, in C order, that no chunk reaches out of: one chunk deep on the first axis
 * on which chunks hold several indices. */
#ifndef SR_DATA_ARRAY_CHUNK_PLAN_H
#define SR_DATA_ARRAY_CHUNK_PLAN_H

#include "data/array/chunk_tiles.h"
#include "data/array/chunks.h"

/* A chunk takes two buffers and a place in a window. */
enum { SR_COPIES_OF_A_CHUNK = 3 };

typedef enum {
    SR_IN_BANDS, /* a window is whole bands */
    SR_SPILLED,  /* each band is decoded into a temporary file, and windows are gathered from that */
    SR_IN_TILES  /* a window is a tile, which gives up C order */
} sr_chunk_order;

typedef struct {
    uint64_t most_staged; /* for a device, in one window; or 0 */
    sr_chunk_order order;
    int band_axis, axis; /* windows are cut along the latter */
    uint64_t length;     /* of a window on it */
    sr_tiles tiles;
    uint64_t part_bytes;            /* the most that one chunk has of the slice */
    uint64_t window_count, workers; /* the latter may fill one window */
} sr_chunk_plan;

/* For a slice that is not empty. */
sr_chunk_plan sr_plan_c_order(const sr_chunks *chunks, const sr_tiling *tiling, uint64_t most_staged);
/* Changes the plan to tiles, and is true, if they are smaller than large bands, or leave far fewer cells open. */
bool sr_plan_tiles(sr_chunk_plan *plan, const sr_chunks *chunks, const sr_tiling *tiling, uint32_t reduced,
                   bool positions_matter);

#endif
