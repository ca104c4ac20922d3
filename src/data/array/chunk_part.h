/* Fetches what one chunk has of a block, and decodes it into its place or stages it for a device. */
#ifndef SR_DATA_ARRAY_CHUNK_PART_H
#define SR_DATA_ARRAY_CHUNK_PART_H

#include "data/array/chunk_blocks.h"
#include "data/array/device_chunks.h"

/* An array that is open, and the slice that is wanted. Any number of threads may use it. */
typedef struct {
    const sr_chunks *chunks;
    void *handle;
    sr_tiling tiling;
} sr_open_chunks;

/* What one thread decodes in. */
typedef struct {
    sr_bytes raw, spare;
} sr_part_room;

/* Puts a part's stored elements at `to`. If `is_written` is given, a part that is all fill is only reported there. */
bool sr_decode_part(const sr_open_chunks *open, sr_block_of_slice part, void *to, const uint64_t *strides,
                    sr_part_room *room, bool *is_written, sr_error *error);
void sr_fill_part(const sr_open_chunks *open, const sr_block_of_slice *part, void *to, const uint64_t *strides);

/* Part `number` of a window. */
bool sr_stage_part(const sr_open_chunks *open, const sr_block_of_slice *window, uint64_t number,
                   sr_device_chunks *device, sr_staged_chunks *staged, sr_part_room *room, sr_error *error);
/* Once all of them are staged. */
bool sr_place_parts(const sr_open_chunks *open, const sr_block_of_slice *window, sr_device_chunks *device,
                    sr_staged_chunks *staged, sr_error *error);

#endif
