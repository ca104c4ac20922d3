/* XXH64 with a seed of 0, whose low half is the checksum of a zstd frame. libzstd does not export its own. */
#ifndef SR_DATA_CODEC_XXH64_H
#define SR_DATA_CODEC_XXH64_H

#include <stddef.h>
#include <stdint.h>

enum { SR_XXH64_LANES = 4, SR_XXH64_STRIPE = 8 * SR_XXH64_LANES };

typedef struct {
    uint64_t lanes[SR_XXH64_LANES], size;
    uint8_t rest[SR_XXH64_STRIPE]; /* the bytes after the last whole stripe */
} sr_xxh64;

sr_xxh64 sr_xxh64_start(void);
void sr_xxh64_add(sr_xxh64 *self, const uint8_t *bytes, size_t size);
/* Where the size so far is whole stripes, a thread may add one lane's words of further ones, which lie end to end. The
 * caller then adds their bytes to `size`. */
void sr_xxh64_add_lane(sr_xxh64 *self, size_t lane, const uint8_t *words, size_t stripes);
uint64_t sr_xxh64_end(const sr_xxh64 *self);

#endif
