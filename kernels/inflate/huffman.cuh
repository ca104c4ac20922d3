// A warp's table for a canonical Huffman code: one lookup for a short code, and a search of the limits for a long one.
#ifndef SR_KERNELS_INFLATE_HUFFMAN_CUH
#define SR_KERNELS_INFLATE_HUFFMAN_CUH

#include "block/scan.cuh"
#include "inflate/bits.cuh"

// What bits that are no code give. It is one bit long, so that a lane which is out of step moves on.
constexpr uint32_t no_symbol = 511;

template <uint32_t FastBits, uint32_t Symbols>
class HuffmanTable {
    uint16_t fast[1 << FastBits];   // symbol << 4 | length; 0 for a longer code
    uint16_t sorted[Symbols];       // the symbols by code
    uint16_t limit[16], offset[16]; // for each length: where its codes end, as 15 bits; and where its symbols start

    SR_MEMBER uint32_t search(uint32_t bits) const {
        uint32_t code = reverse_bits(bits) >> 17, shorter = 0;
        SR_UNROLL
        for (uint32_t step = 8; step; step /= 2)
            shorter += code >= limit[shorter + step] ? step : 0;
        if (shorter == 15)
            return no_symbol << 4 | 1;
        return (uint32_t)sorted[offset[shorter + 1] + ((code - limit[shorter]) >> (14 - shorter))] << 4 | (shorter + 1);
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
    SR_MEMBER void build(const uint8_t *lengths, uint32_t count) {
        uint32_t lane = thread_number() % SR_WARP;
        rank_symbols(lengths, count, [](uint32_t, uint32_t, uint32_t) {});
        uint32_t own = fast[lane], space = own << (15 - lane % 16);
        uint32_t before = scan_warp(space << 16 | own, 0U, Add()).before;
        if (lane < 16) {
            limit[lane] = (uint16_t)((before >> 16) + space);
            offset[lane] = (uint16_t)before;
        }
        rank_symbols(lengths, count, [&](uint32_t symbol, uint32_t length, uint32_t rank) {
            sorted[offset[length] + rank] = (uint16_t)symbol;
        });
        for (uint32_t bits = lane; bits < 1 << FastBits; bits += SR_WARP) {
            uint32_t entry = search(bits);
            fast[bits] = (uint16_t)((entry & 15) <= FastBits ? entry : 0);
        }
        sync_warp();
    }

    // symbol << 4 | length.
    SR_MEMBER uint32_t decode(uint32_t bits) const {
        uint32_t entry = fast[low_bits(bits, FastBits)];
        return entry ? entry : search(bits);
    }
};

#endif
