/* Blocks of a slice of a chunked array, and how the chunks cut them into parts. Indices here are the slice's own. */
#ifndef SR_DATA_ARRAY_CHUNK_BLOCKS_H
#define SR_DATA_ARRAY_CHUNK_BLOCKS_H

#include "data/array/slice.h"

/* Indices first to end - 1 of each axis. It is never empty. */
typedef struct {
    uint64_t first[SR_MOST_AXES], end[SR_MOST_AXES];
} sr_block_of_slice;

typedef struct {
    sr_slice slice;
    const uint64_t *chunk; /* a chunk's lengths */
    uint32_t element_size;
} sr_tiling;

/* The index in the whole array. */
static inline uint64_t sr_tiling_index(const sr_tiling *tiling, int axis, uint64_t index) {
    return tiling->slice.range[axis].first + index * tiling->slice.range[axis].step;
}

/* The first index of the slice that lies at `whole_index` or beyond; it may be past the slice's end. */
uint64_t sr_tiling_reach(const sr_tiling *tiling, int axis, uint64_t whole_index);
/* The most indices of an axis that one chunk holds. */
uint64_t sr_tiling_depth(const sr_tiling *tiling, int axis);
/* The bytes of the slice for one index of `axis`, or all of them for -1. */
uint64_t sr_tiling_bytes_below(const sr_tiling *tiling, int axis);

/* The block that starts at element `start` in C order, with up to `length` indices of `axis` and all of later axes.
 * With `whole_chunks` it goes on to the end of the chunk that it would end in. */
sr_block_of_slice sr_tiling_block(const sr_tiling *tiling, uint64_t start, int axis, uint64_t length,
                                  bool whole_chunks);
uint64_t sr_tiling_elements(const sr_tiling *tiling, const sr_block_of_slice *block);
/* The byte strides of a block that is dense in C order. */
void sr_tiling_strides(const sr_tiling *tiling, const sr_block_of_slice *block, uint64_t *strides);
/* The byte at which `part` starts in such a block. */
uint64_t sr_tiling_offset(const sr_tiling *tiling, const sr_block_of_slice *block, const sr_block_of_slice *part);

/* A part is what one chunk holds of a block. They are numbered in C order. */
uint64_t sr_tiling_parts(const sr_tiling *tiling, const sr_block_of_slice *block);
uint64_t sr_tiling_parts_along(const sr_tiling *tiling, const sr_block_of_slice *block, int axis);
sr_block_of_slice sr_tiling_part(const sr_tiling *tiling, const sr_block_of_slice *block, uint64_t number);
/* The number of the part in which `inner` starts. */
uint64_t sr_tiling_part_number(const sr_tiling *tiling, const sr_block_of_slice *block, const sr_block_of_slice *inner);

/* Copies the elements of a block, each side at byte strides of its own. Strides of 0 repeat an element. */
void sr_tiling_copy(const sr_tiling *tiling, const sr_block_of_slice *block, void *to, const uint64_t *to_strides,
                    const void *from, const uint64_t *from_strides);

#endif
