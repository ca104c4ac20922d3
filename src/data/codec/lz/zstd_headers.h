/* Walks over the headers of a zstd frame and its blocks (RFC 8878, 3.1.1), and lists the blocks for a device. It takes
 * only what the format allows, and declines the rest, which is libzstd's to judge. */
#ifndef SR_DATA_CODEC_LZ_ZSTD_HEADERS_H
#define SR_DATA_CODEC_LZ_ZSTD_HEADERS_H

#include "data/codec/lz/job.h"

enum {
    SR_MOST_ZSTD_BLOCK = 128 << 10,
    SR_LONGEST_ZSTD_STEP = 3 + SR_MOST_ZSTD_BLOCK + 4 /* a last block, with its header and the checksum */
};

typedef enum { SR_WALKED, SR_NEEDS_MORE, SR_NOT_TAKEN } sr_walk;

/* Positions count from `bytes`. A step moves `at` only if it walked. */
typedef struct {
    const uint8_t *bytes;
    size_t at, end;
} sr_walker;

/* What a later block may refer to: the modes of the block that last gave each FSE table, and the last Huffman tree. */
enum { SR_TREE = SR_FSE_TABLES, SR_DESCRIPTIONS };
#define SR_NOT_DESCRIBED UINT32_MAX

typedef struct {
    uint64_t stated_size; /* or SR_UNKNOWN */
    uint64_t window;
    bool has_checksum, is_open;
    uint32_t checksum; /* once it is no longer open */
    uint32_t descriptions[SR_DESCRIPTIONS];
} sr_zstd_frame;

/* Of the skippable frame that starts here, with its header; 0 if none does. */
uint64_t sr_skippable_size(const sr_walker *walker);
sr_walk sr_walk_frame_header(sr_walker *walker, sr_zstd_frame *frame);
/* The next block of an open frame. The last takes the checksum with it. */
sr_walk sr_walk_block(sr_walker *walker, sr_zstd_frame *frame, sr_lz_block *block);

static inline uint32_t sr_most_block_size(const sr_zstd_frame *frame) {
    return (uint32_t)sr_min(frame->window, SR_MOST_ZSTD_BLOCK);
}

#endif
