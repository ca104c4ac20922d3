/* What the kernels for zstd and LZ4 are given. Pointers are in the device's memory. Positions count from the start of
 * `input`, which is under 256 MiB, and places from the start of `output`. */
#ifndef SR_DATA_CODEC_LZ_JOB_H
#define SR_DATA_CODEC_LZ_JOB_H

#include "base/common.h"

#define SR_LZ_UNIT "lz"

enum {
    SR_LZ_SEATS = 8,         /* blocks whose codes one block of threads decodes */
    SR_LZ_STRETCH = 128,     /* places for each entry of the index */
    SR_LZ_WRITTEN = 4,       /* places that a thread writes */
    SR_LZ_RESOLVED = 1024,   /* places that a block of threads resolves */
    SR_LZ_UNSHUFFLED = 4096, /* bytes that it unshuffles */
    SR_LZ_LIMIT = 1 << 30,   /* every size, count and distance is below it */
    SR_LZ_DESCRIPTION = 256, /* bytes that a Huffman tree, or the modes with three tables, are never read past */
    SR_LZ_HASH_LANES = 4,    /* words of a stripe of XXH64 */
    SR_LZ_REPEATS = 3
};

/* A block's literals lie in the input, are one byte of the input over and over, or are decoded first. */
typedef enum { SR_STORED_LITERALS, SR_REPEATED_LITERALS, SR_CODED_LITERALS } sr_literal_kind;
/* The FSE tables of a zstd block, in the order of their descriptions, and how each is given. */
enum { SR_LITERAL_LENGTHS, SR_OFFSETS, SR_MATCH_LENGTHS, SR_FSE_TABLES };
enum { SR_PREDEFINED_TABLE, SR_ONE_SYMBOL, SR_DESCRIBED_TABLE, SR_EARLIER_TABLE };

SR_INLINE uint32_t sr_table_mode(uint32_t modes, uint32_t table) {
    return modes >> (6 - 2 * table) & 3;
}

/* A distance that a block hands on to the next. Below SR_LZ_LIMIT it is itself. Otherwise it stands for one that the
 * block was handed, perhaps less a little: subtracting from either sort is plain subtraction. */
SR_INLINE uint32_t sr_handed_distance(uint32_t number) {
    return (number + 1) * SR_LZ_LIMIT + SR_LZ_LIMIT / 2;
}

SR_INLINE uint32_t sr_distance_after(uint32_t distance, const uint32_t handed[SR_LZ_REPEATS]) {
    uint32_t which = distance / SR_LZ_LIMIT, known = which == 1 ? handed[0] : which == 2 ? handed[1] : handed[2];
    return which ? known + distance % SR_LZ_LIMIT - SR_LZ_LIMIT / 2 : distance;
}

/* Literals, then sequences: each takes some of the literals and then copies a match, and the literals that are left
 * come last. A block that is stored or is one byte repeated has only literals. One of LZ4 has them in its sequences. */
typedef struct {
    sr_literal_kind literal_kind;
    uint32_t literals, literal_count;                  /* the first is a position; if they are coded, in `literals` */
    uint32_t tree, streams, streams_end, stream_count; /* of coded ones; the tree may be an earlier block's */

    uint32_t is_lz4, first, end;      /* the sequences' bytes; those of zstd start with the modes */
    uint32_t modes[SR_FSE_TABLES];    /* for each table, those of the block that gives it */
    uint32_t records, sequence_count; /* its first in `records`; for LZ4, the count is a bound until it is measured */

    uint32_t is_bad, size, repeats[SR_LZ_REPEATS]; /* set by measuring; the first starts at zero */
} sr_lz_block;

/* What the serial pass leaves of a sequence: the bit after its extra bits and its three codes, or its token's byte. */
typedef struct {
    uint32_t at, codes;
} __attribute__((aligned(8))) sr_lz_record;

/* A sound block, once those before it are measured. */
typedef struct {
    uint32_t block, place, first_sequence; /* it has one sequence more than its count, for the last literals */
    int32_t floor;                         /* the first place that a match may copy */
    uint32_t repeats[SR_LZ_REPEATS];
} sr_lz_placed;

/* The literals end at the place `match`, and are read backward from `literals_end`, whose top bits have their kind. */
typedef struct {
    uint32_t literals_end, match, end, distance;
} __attribute__((aligned(16))) sr_lz_sequence;

/* They start at zero. */
typedef struct {
    uint32_t too_far;    /* a match reaches below its floor, so nothing is written */
    uint32_t unresolved; /* resolving must run again */
} sr_lz_flags;

typedef struct {
    const uint8_t *input; /* 16-byte aligned, and followed by SR_LZ_DESCRIPTION readable bytes */
    sr_lz_block *blocks;
    uint8_t *literals;
    sr_lz_record *records;
    uint32_t block_count;

    uint32_t sequence_count, size;
    const sr_lz_placed *placed; /* they fill the output without a gap */
    sr_lz_sequence *sequences;
    uint32_t *index;  /* the sequence of the first place of each stretch, and that of the last place */
    uint32_t *places; /* for each, its byte or an earlier place; with room for a multiple of SR_LZ_WRITTEN */
    uint8_t *output;  /* the bytes down to the lowest floor lie before it */
    sr_lz_flags *flags;
} sr_lz_job;

/* Sorts the words of XXH64's stripes by their lanes, within each piece of so many stripes. */
typedef struct {
    const uint8_t *from;
    uint64_t *to;
    uint32_t stripes, piece_stripes;
} sr_lane_sorting;

/* How the bytes of one of blosc's chunks were shuffled, block by block. */
typedef enum { SR_NO_SHUFFLE, SR_BYTE_SHUFFLE, SR_BIT_SHUFFLE } sr_shuffle_kind;
typedef struct {
    sr_shuffle_kind kind;
    uint32_t item_size, block_size;
} sr_shuffle;

typedef struct {
    const uint8_t *from;
    uint8_t *to;
    const sr_shuffle *shuffles; /* of each chunk */
    uint32_t chunk_size;
} sr_unshuffling;

#endif
