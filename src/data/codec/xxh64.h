/* XXH64 with a seed of 0, whose low half is the checksum of a zstd frame. libzstd does not export its own. */
#ifndef SR_DATA_CODEC_XXH64_H
#define SR_DATA_CODEC_XXH64_H

#include <stddef.h>
#include <stdint.h>

enum { SR_XXH64_STRIPE = 32 };

typedef struct {
    uint64_t lanes[4], size;
    uint8_t rest[SR_XXH64_STRIPE]; /* the bytes after the last whole stripe */
} sr_xxh64;

sr_xxh64 sr_xxh64_start(void);
void sr_xxh64_add(sr_xxh64 *self, const uint8_t *bytes, size_t size);
uint64_t sr_xxh64_end(const sr_xxh64 *self);

#endif
