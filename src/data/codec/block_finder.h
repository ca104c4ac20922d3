/* Guesses where a block starts, knowing nothing of what came before. */
#ifndef SR_DATA_CODEC_BLOCK_FINDER_H
#define SR_DATA_CODEC_BLOCK_FINDER_H

#include "data/codec/codec.h"
#include "data/codec/huffman.h"

/* The first bit in the bytes from `offset` to `end` that looks like the start of a dynamic or stored block that is not
 * the last, or else the first block of a gzip member that starts there; SR_UNKNOWN if there is none. */
uint64_t sr_find_block(const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                       sr_block_codes *scratch);
/* The same without dynamic blocks, which are most of the cost, and no further than one stored block's length. */
uint64_t sr_find_stored_block(const sr_packed *packed, uint64_t offset, uint64_t end, sr_framing framing,
                              sr_block_codes *scratch);
/* Whether the block that does start at `bit` is of a kind that is found, other than as a member's first. */
bool sr_is_findable(const sr_packed *packed, uint64_t bit);

#endif
