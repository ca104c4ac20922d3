// A warp's table for a canonical Huffman code: one lookup for a short code, and a search of the limits for a long one.
#ifndef SR_KERNELS_INFLATE_HUFFMAN_CUH
#define SR_KERNELS_INFLATE_HUFFMAN_CUH

#include "block/scan.cuh"
#include "inflate/block_header.cuh"

// A table's entry has the code's length in bits 0 to 3, a count of extra bits above that, and a value in its high byte.
struct Entry {
    static constexpr uint32_t is_length = 0x80; // or the block's end, or invalid; a length has 3 bits of count
    static constexpr uint32_t special = 0xf0, no_length = 7, block_end = special, invalid = 0x100 | special;

    // A length is 3 + value + extra bits.
    static SR_MEMBER uint32_t of_literal(uint32_t symbol) {
        uint32_t code = symbol - 257, extra = code < 8 || code == 28 ? 0 : code / 4 - 1;
        if (symbol <= end_of_block || symbol >= most_literal_codes)
            return symbol < end_of_block ? symbol << 8 : symbol == end_of_block ? block_end : invalid;
        return (code < 8 ? code : code == 28 ? 255 : (4 + code % 4) << extra) << 8 | is_length | extra << 4;
    }

    // A distance is 1 + (value << count) + extra bits.
    static SR_MEMBER uint32_t of_distance(uint32_t symbol) {
        return symbol < 4                     ? symbol << 8
               : symbol < most_distance_codes ? (2 + symbol % 2) << 8 | (symbol / 2 - 1) << 4
                                              : invalid;
    }
};

template <uint32_t FastBits, uint32_t Symbols>
class HuffmanTable {
    uint16_t fast[1 << FastBits];   // entries; 0 for a longer code
    uint16_t sorted[Symbols];       // entries by code, without their lengths
    uint16_t limit[16], offset[16]; // for each length: where its codes end, as 15 bits; and where its symbols start

    SR_MEMBER uint32_t search(uint32_t bits) const {
        uint32_t code = reverse_bits(bits) >> 17, shorter = 0;
        SR_UNROLL
        for (uint32_t step = 8; step; step /= 2)
            shorter += code >= limit[shorter + step] ? step : 0;
        if (shorter == 15)
            return Entry::invalid | 1; // one bit long, so that a lane which is out of step moves on
        return (uint32_t)sorted[offset[shorter + 1] + ((code - limit[shorter]) >> (14 - shorter))] | (shorter + 1);
    }

    // Calls use(symbol, its length, how many symbols of that length came before it), and leaves the counts in `fast`.
    template <class Use>
    SR_MEMBER void rank_symbols(const uint8_t *lengths, uint32_t count, Use use) {
        uint32_t lane = thread_number() % SR_WARP;
        fast[lane] = 0;
        sync_warp();
        SR_ROLLED
        for (uint32_t symbol = lane; symbol - lane < count; symbol += SR_WARP) {
            uint32_t length = symbol < count ? lengths[symbol] : 0, before = fast[length], peers = match_any(length);
            if (length)
                use(symbol, length, before + count_bits(low_bits(peers, lane)));
            sync_warp();
            if (length && lowest_bit(peers) == lane)
                fast[length] = (uint16_t)(before + count_bits(peers));
            sync_warp();
        }
    }

  public:
    // The whole warp calls it, with lengths that take no more than the code space.
    template <class EntryOf>
    SR_MEMBER void build(const uint8_t *lengths, uint32_t count, EntryOf entry_of) {
        uint32_t lane = thread_number() % SR_WARP;
        rank_symbols(lengths, count, [](uint32_t, uint32_t, uint32_t) {});
        uint32_t own = fast[lane], space = own << (15 - lane % 16);
        uint32_t before = scan_warp(space << 16 | own, 0U, Add()).before;
        if (lane < 16) {
            limit[lane] = (uint16_t)((before >> 16) + space);
            offset[lane] = (uint16_t)before;
        }
        rank_symbols(lengths, count, [&](uint32_t symbol, uint32_t length, uint32_t rank) {
            sorted[offset[length] + rank] = (uint16_t)entry_of(symbol);
        });
        for (uint32_t bits = lane; bits < 1 << FastBits; bits += SR_WARP) {
            uint32_t entry = search(bits);
            fast[bits] = (uint16_t)((entry & 15) <= FastBits ? entry : 0);
        }
        sync_warp();
    }

    SR_MEMBER uint32_t decode(uint32_t bits) const {
        uint32_t entry = fast[low_bits(bits, FastBits)];
        return entry ? entry : search(bits);
    }
};

#endif
