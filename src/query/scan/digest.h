/* Short checks of what a launch produced, so that --repeat can compare repeats without keeping them. */
#ifndef SR_QUERY_SCAN_DIGEST_H
#define SR_QUERY_SCAN_DIGEST_H

#include "query/output/sink.h"

uint64_t sr_digest_bytes(uint64_t digest, const void *data, size_t size);
/* Of a block's results, or of the exact values of its states, however they are split into terms. */
uint64_t sr_digest_block(uint64_t digest, const sr_spec *spec, const sr_block *block);

#endif
