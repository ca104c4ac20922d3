/* Lists the blocks of a stream of zstd frames, a window of input at a time, and has a device measure them. */
#ifndef SR_DATA_CODEC_LZ_ZSTD_LISTING_H
#define SR_DATA_CODEC_LZ_ZSTD_LISTING_H

#include "data/codec/device_input.h"
#include "data/codec/lz/launch.h"
#include "data/codec/lz/zstd_headers.h"

/* What the host keeps of a listed block. */
typedef struct {
    sr_zstd_frame frame;        /* after it */
    uint64_t frame_offset, end; /* in the input: where its frame starts, and where it ends itself */
    bool starts_frame;
} sr_block_note;

/* It must stay in place. */
typedef struct {
    sr_device_input input;
    sr_lz_launch launch;
    SR_VECTOR(sr_block_note) notes; /* for each block of the launch */
    sr_block_note last;             /* where the walk has got to */
    sr_walk stop;                   /* why it listed no block: at the input's end, SR_WALKED or SR_NEEDS_MORE */
    uint8_t descriptions[SR_DESCRIPTIONS][SR_LZ_DESCRIPTION]; /* of the open frame, from earlier windows */

    uint64_t kept_offset;
    sr_bytes kept; /* of a pipe: the open frame's bytes before those of the listed blocks, unless they are too many */
} sr_zstd_listing;

/* Of a source's parent. */
void sr_zstd_listing_open(sr_zstd_listing *self, sr_source *source);
bool sr_list_zstd_blocks(sr_zstd_listing *self, sr_error *error);
void sr_zstd_listing_free(sr_zstd_listing *self);

/* How many of a frame's bytes a match could be taken from. */
uint64_t sr_zstd_reach(const sr_zstd_frame *frame);

/* Whether the input can be read again from the start of a listed block's frame, or of the open one. */
bool sr_can_read_again(const sr_zstd_listing *self, uint64_t frame_offset);
/* sr_source_read, in order and from there on. No blocks may be listed afterwards. */
bool sr_read_again(void *listing, uint64_t offset, void *to, size_t size, size_t *got, sr_error *error);

#endif
