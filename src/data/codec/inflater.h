/* The fast decoder of deflate's blocks. It stops between any two symbols, and accepts nothing that zlib refuses. */
#ifndef SR_DATA_CODEC_INFLATER_H
#define SR_DATA_CODEC_INFLATER_H

#include "data/codec/huffman.h"

/* A header has 17 bits, 19 lengths of 3 bits, and 316 of up to 7; it may start at a byte's last bit. */
enum { SR_LONGEST_MATCH = 258, SR_LONGEST_BLOCK_HEADER = 287 };
enum { SR_BLOCK_STORED, SR_BLOCK_FIXED, SR_BLOCK_DYNAMIC };

typedef enum { SR_AT_BLOCK, SR_IN_STORED_BLOCK, SR_IN_CODED_BLOCK, SR_AT_TRAILER } sr_inflater_stage;

/* It starts zeroed, but for `bit`. */
typedef struct {
    uint64_t bit;
    sr_inflater_stage stage;
    bool is_last, has_fixed_codes;
    uint32_t stored_left;
    uint32_t header_start, header_end; /* bits of `header`, with which zlib can take over within a coded block */
    uint8_t header[SR_LONGEST_BLOCK_HEADER];
    sr_block_codes codes;
} sr_inflater;

/* Output goes from `next` up to `end`, and may copy from as far back as `history`. Wide symbols take 16 bits, and have
 * a whole window of history. What lies between `next` and `end` is not kept. */
typedef struct {
    uint8_t *history, *next, *end;
    bool is_wide;
} sr_symbols;

typedef enum {
    SR_BLOCK_ENDED,
    SR_OUTPUT_FULL, /* the next symbol does not fit */
    SR_DECLINED     /* what comes next is damaged, or is not all there */
} sr_inflate_status;

/* Goes on to the end of a block. If zeros lead from there to the length of a stored block, it skips all but three, so
 * that such a block has one start, which can be found without knowing the block before. */
sr_inflate_status sr_inflate_block(sr_inflater *inflater, const sr_packed *packed, sr_symbols *output);

#endif
