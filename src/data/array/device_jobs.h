/* What the kernels for chunks are given. Pointers are in the device's memory. */
#ifndef SR_DATA_ARRAY_DEVICE_JOBS_H
#define SR_DATA_ARRAY_DEVICE_JOBS_H

#include "data/array/stored_element.h"

#define SR_DECODE_UNIT "decode"

enum { SR_PLACED_AXES = 6, SR_PLACED_TILE = 4096 /* elements that a block takes at a time */ };

typedef enum { SR_FROM_FILL, SR_FROM_INPUT, SR_FROM_DECODED } sr_chunk_origin;

/* What one chunk has of a window. */
typedef struct {
    sr_chunk_origin origin;
    uint32_t chunk;                                         /* the byte at which it starts there */
    uint32_t shuffle;                                       /* the size of the items whose bytes lie in planes, or 1 */
    uint32_t from;                                          /* the first element's byte in the chunk, once unshuffled */
    uint32_t to;                                            /* its place in the window, in elements */
    uint32_t count[SR_PLACED_AXES], stored[SR_PLACED_AXES]; /* indices; those past the latter are padding */
} sr_placement;

typedef struct {
    const uint8_t *input, *decoded;
    const sr_placement *parts;
    void *window;
    uint32_t part_count, tiles; /* the latter of the largest part */
    uint32_t rank, element_size, chunk_bytes;
    uint32_t from_step[SR_PLACED_AXES], to_step[SR_PLACED_AXES]; /* in the units of `from` and `to` */
    uint64_t fill, padding;
} sr_placing;

typedef struct {
    sr_decoding decoding;
    const void *from;
    void *to;
    uint64_t count;
    uint32_t *clashed; /* starts at zero; see sr_value_of */
} sr_converting;

#endif
