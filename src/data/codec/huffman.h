/* The two Huffman codes of a deflate block (RFC 1951, 3.2), as tables to decode with. */
#ifndef SR_DATA_CODEC_HUFFMAN_H
#define SR_DATA_CODEC_HUFFMAN_H

#include "data/codec/packed.h"

enum { SR_LONGEST_CODE = 15, SR_LITERAL_SYMBOLS = 288, SR_LITERAL_TABLE_BITS = 11, SR_DISTANCE_TABLE_BITS = 9 };

/* A table's entry has, from its low end: a byte for the bits that the symbol takes, extra ones included; four bits for
 * those of its code alone; these flags; and 16 bits for the literal, or the least length or distance. */
enum {
    SR_ENTRY_END = 1 << 12,  /* of the block */
    SR_ENTRY_LONG = 1 << 13, /* the code is longer than the table's index, or is no code */
    SR_ENTRY_RARE = 1 << 14, /* either of those, or a symbol that must not occur */
    SR_ENTRY_LITERAL = 1 << 15,
};

/* Codes are canonical, so the few that are too long for the table are found by comparing. */
typedef struct {
    uint32_t limit[SR_LONGEST_CODE + 1]; /* past the codes of each length, aligned to the left of 15 bits */
    uint32_t shift[SR_LONGEST_CODE + 1]; /* from a code of each length to its place in `entries` */
    uint32_t entries[SR_LITERAL_SYMBOLS];
} sr_sorted_codes;

typedef struct {
    uint32_t literals[1 << SR_LITERAL_TABLE_BITS], distances[1 << SR_DISTANCE_TABLE_BITS];
    sr_sorted_codes sorted_literals, sorted_distances;
} sr_block_codes;

void sr_fixed_codes(sr_block_codes *codes);
/* From the header of the dynamic block that starts at `*bit`, which moves past it. False if zlib would refuse it, or if
 * it is not all there. */
bool sr_dynamic_codes(sr_block_codes *codes, const sr_packed *packed, uint64_t *bit);

SR_INLINE uint32_t sr_reverse_code(uint32_t code) {
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return (uint32_t)__builtin_bswap16((uint16_t)code) >> 1;
}

/* What an entry with SR_ENTRY_LONG stands for. */
SR_INLINE uint32_t sr_long_entry(const sr_sorted_codes *sorted, unsigned table_bits, uint64_t bits) {
    uint32_t code = sr_reverse_code((uint32_t)bits);
    for (unsigned length = table_bits + 1; length <= SR_LONGEST_CODE; length++)
        if (code < sorted->limit[length])
            return sorted->entries[(code >> (SR_LONGEST_CODE - length)) + sorted->shift[length]];
    return SR_ENTRY_RARE;
}

/* The length or distance whose code starts `bits`. The entry has no flag. */
SR_INLINE size_t sr_entry_value(uint32_t entry, uint64_t bits) {
    return (entry >> 16) + (sr_low_bits(bits, (uint8_t)entry) >> (entry >> 8 & 63));
}

#endif
