#include "data/codec/huffman.h"

enum { END_SYMBOL = 256, USED_LITERALS = 286, USED_DISTANCES = 30, DISTANCE_SYMBOLS = 32 };
enum { LENGTH_SYMBOLS = 19, LENGTH_TABLE_BITS = 7, LONGEST_REPEAT = 138, ALL_CODES = 1 << SR_LONGEST_CODE };

typedef enum { LITERALS, DISTANCES, CODE_LENGTHS } alphabet;

/* Without the code's length. */
SR_INLINE uint32_t entry_of(alphabet kind, uint32_t symbol) {
    if (kind == CODE_LENGTHS)
        return symbol << 16;
    if (kind == DISTANCES) {
        uint32_t extra = symbol < 4 ? 0 : symbol / 2 - 1, least = symbol < 4 ? symbol : (2 + symbol % 2) << extra;
        return symbol < USED_DISTANCES ? (least + 1) << 16 | extra : SR_ENTRY_RARE;
    }
    if (symbol < END_SYMBOL)
        return symbol << 16 | SR_ENTRY_LITERAL;
    if (symbol == END_SYMBOL || symbol >= USED_LITERALS)
        return symbol == END_SYMBOL ? SR_ENTRY_RARE | SR_ENTRY_END : SR_ENTRY_RARE;
    if (symbol == USED_LITERALS - 1)
        return 258U << 16;
    uint32_t rank = symbol - END_SYMBOL - 1, extra = rank < 8 ? 0 : rank / 4 - 1;
    return ((rank < 8 ? rank : (4 + rank % 4) << extra) + 3) << 16 | extra;
}

/* `ends` gets where each length's entries end. As in zlib, codes must be complete, but for a literal or distance code
 * with no symbol or with one of one bit. */
SR_INLINE bool sort_codes(sr_sorted_codes *sorted, alphabet kind, const uint8_t *lengths, uint32_t symbols,
                          uint32_t ends[SR_LONGEST_CODE + 1]) {
    uint32_t counts[SR_LONGEST_CODE + 1] = {0}, code = 0, used = 0;
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        counts[lengths[symbol]]++;
    for (unsigned length = 1; length <= SR_LONGEST_CODE; length++) {
        ends[length] = used;
        sorted->shift[length] = used - 2 * code;
        code = 2 * code + counts[length];
        sorted->limit[length] = code << (SR_LONGEST_CODE - length);
        used += counts[length];
    }
    if (code != ALL_CODES && (kind == CODE_LENGTHS || used > 1 || used != counts[1]))
        return false;
    ends[0] = used;
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        sorted->entries[ends[lengths[symbol]]++] = entry_of(kind, symbol) + lengths[symbol] * 0x101U;
    return true;
}

/* The table for one more bit is two copies of the one before, and the codes of that length. */
SR_INLINE bool build(uint32_t *table, unsigned table_bits, sr_sorted_codes *sorted, alphabet kind,
                     const uint8_t *lengths, uint32_t symbols) {
    uint32_t ends[SR_LONGEST_CODE + 1], place = 0;
    if (!sort_codes(sorted, kind, lengths, symbols, ends))
        return false;
    table[0] = SR_ENTRY_RARE | SR_ENTRY_LONG;
    for (unsigned length = 1; length <= table_bits; length++) {
        memcpy(table + (1 << (length - 1)), table, sizeof *table << (length - 1));
        for (; place < ends[length]; place++) {
            uint32_t code = place - sorted->shift[length];
            table[sr_reverse_code(code << (SR_LONGEST_CODE - length))] = sorted->entries[place];
        }
    }
    return true;
}

static bool build_both(sr_block_codes *codes, const uint8_t *lengths, uint32_t literals, uint32_t distances) {
    return build(codes->distances, SR_DISTANCE_TABLE_BITS, &codes->sorted_distances, DISTANCES, lengths + literals,
                 distances) &&
           build(codes->literals, SR_LITERAL_TABLE_BITS, &codes->sorted_literals, LITERALS, lengths, literals);
}

void sr_fixed_codes(sr_block_codes *codes) {
    uint8_t lengths[SR_LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    for (size_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < SR_LITERAL_SYMBOLS ? 8 : 5;
    build_both(codes, lengths, SR_LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

static bool read_length_code(uint32_t *table, uint64_t bits, uint32_t count) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LENGTH_SYMBOLS] = {0};
    sr_sorted_codes sorted;
    for (uint32_t i = 0; i < count; i++)
        lengths[order[i]] = bits >> 3 * i & 7;
    return build(table, LENGTH_TABLE_BITS, &sorted, CODE_LENGTHS, lengths, LENGTH_SYMBOLS);
}

/* `lengths` has room for one repeat too many. */
static bool read_lengths(const uint32_t *table, const sr_packed *packed, uint64_t *start, uint8_t *lengths,
                         uint32_t wanted) {
    uint64_t bit = *start, count = 0;
    while (count < wanted) {
        uint64_t bits = sr_packed_bits(packed, bit);
        uint32_t entry = table[sr_low_bits(bits, LENGTH_TABLE_BITS)], symbol = entry >> 16;
        bit += (uint8_t)entry;
        if (symbol < 16) {
            lengths[count++] = (uint8_t)symbol;
            continue;
        }
        if (symbol == 16 && count == 0)
            return false;
        unsigned extra = symbol == 18 ? 7 : symbol - 14;
        uint64_t repeats = (symbol == 18 ? 11 : 3) + sr_low_bits(bits >> (uint8_t)entry, extra);
        memset(lengths + count, symbol == 16 ? lengths[count - 1] : 0, repeats);
        count += repeats;
        bit += extra;
    }
    *start = bit;
    return count == wanted && bit <= packed->end * 8;
}

bool sr_dynamic_codes(sr_block_codes *codes, const sr_packed *packed, uint64_t *bit) {
    uint32_t head = (uint32_t)sr_packed_bits(packed, *bit), table[1 << LENGTH_TABLE_BITS];
    uint32_t literals = 257 + (head >> 3 & 31), distances = 1 + (head >> 8 & 31), count = 4 + (head >> 13 & 15);
    uint8_t lengths[USED_LITERALS + USED_DISTANCES + LONGEST_REPEAT] = {0};
    if (literals > USED_LITERALS || distances > USED_DISTANCES ||
        !read_length_code(table, sr_packed_bits(packed, *bit + 17), count))
        return false;
    *bit += 17 + 3 * count;
    return read_lengths(table, packed, bit, lengths, literals + distances) && lengths[END_SYMBOL] &&
           build_both(codes, lengths, literals, distances);
}
