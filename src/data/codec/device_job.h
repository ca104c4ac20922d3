/* What the inflating kernels are given. Pointers are in the device's memory. Bits count from the start of `input`, and
 * places from the start of `output`. */
#ifndef SR_DATA_CODEC_DEVICE_JOB_H
#define SR_DATA_CODEC_DEVICE_JOB_H

#include "base/common.h"

#define SR_INFLATE_UNIT "inflate"

enum {
    SR_HISTORY = 32768,      /* how far back a match can reach */
    SR_RESOLVE_BLOCKS = 5,   /* on a multiprocessor */
    SR_RESOLVE_TILE = 2048,  /* symbols that a block resolves at a time */
    SR_CHECKSUM_BYTES = 1024 /* for each thread */
};
#define SR_NO_BIT UINT32_MAX

/* Whole blocks of one member, which a warp decodes. */
typedef struct {
    uint32_t start;
    uint32_t end, size, is_last; /* set by measuring; end == start if not even one block was sound */
    uint32_t number, place;      /* set for decoding; the first is that under which it was measured */
    int32_t floor;               /* the place of its member's first byte, or one that no match can reach before */
    uint16_t writer, writers;    /* so many warps decode it, a power of two, and they write its vectors in turn */
} sr_deflate_span;

/* What measuring leaves of a span's first tiles, so that decoding need not bring their lanes into step again. */
enum { SR_KEPT_TILES = 8 };
typedef struct {
    struct {
        uint32_t end, size : 30, stop : 2;
    } lanes[SR_KEPT_TILES][32];
} sr_kept_tiles;

/* One member's bytes in the output. The sums start at zero. */
typedef struct {
    uint32_t end, crc;
    uint64_t sum, weighted_sum; /* Adler-32's, without its ones */
} sr_member_sums;

typedef struct {
    const uint8_t *input; /* 16-byte aligned */
    uint32_t first, size; /* bytes: where the search begins, and where the input ends */

    uint32_t stride, strides; /* the bytes that one warp searches, and how many such there are */
    uint32_t *starts;         /* for each, the first bit that looks like a block's start, or SR_NO_BIT */
    uint32_t magic, magic_mask, most_marks;
    uint32_t *marks; /* a count, which starts at zero; then up to most_marks bytes at which the magic number stands */

    sr_deflate_span *spans;
    sr_kept_tiles *kept; /* for each that is measured */
    uint32_t span_count, most_span_bits, most_span_size;

    const uint8_t *history; /* the SR_HISTORY bytes before the output */
    uint16_t *symbols;      /* scratch, one for each byte of output; both have room for a multiple of 16 */
    uint8_t *output;
    uint32_t output_size, group_size;
    sr_member_sums *sums;
    uint32_t sum_count, wants_adler;
    uint32_t *too_far; /* starts at zero, and is set if a match reaches below a floor */
} sr_inflate_job;

#endif
