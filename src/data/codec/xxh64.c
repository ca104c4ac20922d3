#include "data/codec/xxh64.h"

#include "data/codec/packed.h"

enum { STRIPE = SR_XXH64_STRIPE, PREFETCHED = 4096 /* bytes ahead: a core's own prefetcher stops at each page */ };

static const uint64_t PRIME_1 = 0x9e3779b185ebca87, PRIME_2 = 0xc2b2ae3d27d4eb4f, PRIME_3 = 0x165667b19e3779f9,
                      PRIME_4 = 0x85ebca77c2b2ae63, PRIME_5 = 0x27d4eb2f165667c5;

SR_INLINE uint64_t rotate(uint64_t word, int bits) {
    return word << bits | word >> (64 - bits);
}

/* The empty asm keeps a compiler from putting the lanes in a vector, whose multiplication takes five times as long. */
SR_INLINE uint64_t mix(uint64_t lane, uint64_t word) {
    lane = rotate(lane + word * PRIME_2, 31) * PRIME_1;
    __asm__("" : "+r"(lane));
    return lane;
}

sr_xxh64 sr_xxh64_start(void) {
    return (sr_xxh64){.lanes = {PRIME_1 + PRIME_2, PRIME_2, 0, 0 - PRIME_1}};
}

static void add_stripes(sr_xxh64 *self, const uint8_t *bytes, size_t count) {
    uint64_t lanes[4];
    memcpy(lanes, self->lanes, sizeof lanes);
    for (; count; count--, bytes += STRIPE) {
        __builtin_prefetch(bytes + (count > PREFETCHED / STRIPE ? PREFETCHED : 0), 0, 2);
        SR_UNROLL
        for (int k = 0; k < 4; k++)
            lanes[k] = mix(lanes[k], sr_little_word(bytes + 8 * k));
    }
    memcpy(self->lanes, lanes, sizeof lanes);
}

void sr_xxh64_add(sr_xxh64 *self, const uint8_t *bytes, size_t size) {
    size_t held = self->size % STRIPE, first = held ? sr_min(size, STRIPE - held) : 0;
    self->size += size;
    memcpy(self->rest + held, bytes, first);
    add_stripes(self, self->rest, held + first == STRIPE);
    add_stripes(self, bytes + first, (size - first) / STRIPE);
    memcpy(self->rest, bytes + size - (size - first) % STRIPE, (size - first) % STRIPE);
}

void sr_xxh64_add_lane(sr_xxh64 *self, size_t lane, const uint8_t *words, size_t stripes) {
    uint64_t own = self->lanes[lane];
    for (; stripes; stripes--, words += 8) {
        __builtin_prefetch(words + (stripes > PREFETCHED / 8 ? PREFETCHED : 0), 0, 2);
        own = mix(own, sr_little_word(words));
    }
    self->lanes[lane] = own;
}

static uint64_t merge_lanes(const uint64_t *lanes) {
    uint64_t hash = rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    for (int k = 0; k < 4; k++)
        hash = (hash ^ mix(0, lanes[k])) * PRIME_1 + PRIME_4;
    return hash;
}

uint64_t sr_xxh64_end(const sr_xxh64 *self) {
    uint64_t hash = self->size + (self->size < STRIPE ? PRIME_5 : merge_lanes(self->lanes));
    const uint8_t *at = self->rest, *end = at + self->size % STRIPE;
    for (; end - at >= 8; at += 8)
        hash = rotate(hash ^ mix(0, sr_little_word(at)), 27) * PRIME_1 + PRIME_4;
    for (; end - at >= 4; at += 4)
        hash = rotate(hash ^ sr_little(at, 4) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    for (; at < end; at++)
        hash = rotate(hash ^ *at * PRIME_5, 11) * PRIME_1;
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}
