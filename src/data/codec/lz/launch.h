/* Decodes blocks of zstd and LZ4 on a device. The caller lists blocks, and has them measured; then it places sound
 * ones, and has them written, as many at a time as it likes. */
#ifndef SR_DATA_CODEC_LZ_LAUNCH_H
#define SR_DATA_CODEC_LZ_LAUNCH_H

#include "base/vector.h"
#include "core/device/input_queue.h"
#include "data/codec/lz/job.h"

/* The caller sets the device, and leaves the rest zero. */
typedef struct {
    sr_input_queue *device;
    SR_VECTOR(sr_lz_block) blocks;
    uint64_t literal_bytes, record_count; /* that those need */
    SR_VECTOR(sr_lz_placed) placed;
    sr_lz_job job; /* its size is that of the placed blocks */
    sr_device_room block_list, literals, records, placed_list, sequences, index, places;
} sr_lz_launch;

/* What the blocks of a frame hand on. */
typedef struct {
    uint64_t size;
    uint32_t repeats[SR_LZ_REPEATS];
} sr_lz_frame;
#define SR_NEW_FRAME ((sr_lz_frame){0, {1, 4, 8}})

/* Drops all blocks after the first `count`. */
void sr_lz_keep_blocks(sr_lz_launch *self, size_t count);
bool sr_lz_add_block(sr_lz_launch *self, sr_lz_block block, sr_error *error);
/* Sets what sr_lz_block says it does. `input` is in the device's memory. */
bool sr_lz_measure(sr_lz_launch *self, const uint8_t *input, sr_error *error);

/* The block follows those that were placed before. `history` is how many bytes lie before the output. */
bool sr_lz_place(sr_lz_launch *self, size_t block, sr_lz_frame *frame, uint64_t history, sr_error *error);
/* Afterwards none is placed. If a match reaches too far, the output is worth nothing and *is_sound is false. */
bool sr_lz_write(sr_lz_launch *self, uint8_t *output, bool *is_sound, sr_error *error);

void sr_lz_free(sr_lz_launch *self);

#endif
