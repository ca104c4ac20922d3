// The headers of blocks (RFC 1951, 3.2), read in one thread's registers. Whatever passes here, zlib accepts too.
#ifndef SR_KERNELS_INFLATE_BLOCK_HEADER_CUH
#define SR_KERNELS_INFLATE_BLOCK_HEADER_CUH

#include "inflate/bits.cuh"

enum : uint32_t { STORED_BLOCK, FIXED_BLOCK, DYNAMIC_BLOCK };
constexpr uint32_t end_of_block = 256, most_literal_codes = 286, most_distance_codes = 30, precode_symbols = 19;

// The byte of a stored block's length, which its complement and the data follow.
SR_INLINE uint32_t stored_length_at(uint32_t header_bit) {
    return (header_bit + 3 + 7) / 8;
}

SR_INLINE bool is_stored_length(uint32_t word) {
    return ((word ^ word >> 16) & 0xffff) == 0xffff;
}

// The 3-bit lengths of a dynamic block's precode, in the order of the stream.
SR_INLINE uint64_t precode_lengths(uint32_t first, uint32_t second, uint32_t third) {
    uint32_t count = (first >> 13 & 15) + 4;
    return (funnel_right(first, second, 17) | (uint64_t)funnel_right(second, third, 17) << 32) &
           (((uint64_t)1 << 3 * count) - 1);
}

// The canonical code that spells the lengths of the other two. Each table has a byte for each length.
class Precode {
    uint64_t limits = 0, offsets = 0; // where each length's codes end, as 7 bits; and where its symbols start
    sr_u128 sorted = 0;               // the symbols by code, 5 bits each

    static SR_MEMBER uint32_t byte_of(uint64_t table, uint32_t length) { return (uint32_t)(table >> 8 * length) & 255; }

    static SR_MEMBER uint32_t length_of(uint64_t lengths, uint32_t symbol) {
        constexpr uint8_t place[precode_symbols] = {3, 17, 15, 13, 11, 9, 7, 5, 4, 6, 8, 10, 12, 14, 16, 18, 0, 1, 2};
        return (uint32_t)(lengths >> 3 * place[symbol]) & 7;
    }

  public:
    // False unless the code is complete.
    SR_MEMBER bool build(uint64_t lengths) {
        uint64_t counts = 0;
        SR_UNROLL
        for (uint32_t symbol = 0; symbol < precode_symbols; symbol++)
            counts += (uint64_t)1 << 8 * length_of(lengths, symbol);
        uint32_t space = 0;
        SR_UNROLL
        for (uint32_t length = 1; length < 8; length++) {
            space += byte_of(counts, length) << (7 - length);
            limits |= (uint64_t)(space & 255) << 8 * length;
        }
        uint64_t next = offsets = (counts >> 8 << 16) * 0x0101010101010101U;
        SR_UNROLL
        for (uint32_t symbol = 0; symbol < precode_symbols; symbol++)
            if (uint32_t length = length_of(lengths, symbol)) {
                sorted |= (sr_u128)symbol << 5 * byte_of(next, length);
                next += (uint64_t)1 << 8 * length;
            }
        return space == 128;
    }

    // A code's length is the number of limits that it has reached, the zero of length 0 among them.
    SR_MEMBER uint32_t decode(uint32_t bits, uint32_t &length) const {
        constexpr uint64_t tops = 0x8080808080808080U;
        uint32_t code = reverse_bits(bits) >> 25;
        uint64_t reached = ((code * 0x0101010101010101U | tops) - limits) & tops;
        length = count_bits((uint32_t)reached | (uint32_t)(reached >> 33));
        uint32_t number = byte_of(offsets, length) + ((code - byte_of(limits, length - 1)) >> (7 - length));
        return (uint32_t)(sorted >> 5 * number) & 31;
    }
};

// How much of the space of 15-bit codes some lengths take.
struct CodeSpace {
    static constexpr uint32_t whole = 1 << 15;
    uint32_t used = 0, codes = 0;

    SR_MEMBER void add(uint32_t length, uint32_t count) {
        count = length ? count : 0;
        used += count * (whole >> length);
        codes += count;
    }

    // Distances may also have no code, or a single one of one bit.
    SR_MEMBER bool serves_distances() const { return used == whole || codes == 0 || (codes == 1 && used == whole / 2); }
};

struct DynamicHeader {
    uint32_t end = SR_NO_BIT; // so it stays if the header is not sound
    uint32_t literal_codes = 0, distance_codes = 0;

    // Calls use(first symbol, count, length) for the lengths of both codes, one code after the other.
    template <class Use>
    SR_MEMBER DynamicHeader(const sr_inflate_job &job, uint32_t bit, Use use) {
        uint32_t first = peek_bits(job.input, bit);
        Precode precode;
        literal_codes = (first >> 3 & 31) + 257;
        distance_codes = (first >> 8 & 31) + 1;
        if (literal_codes > most_literal_codes || distance_codes > most_distance_codes ||
            !precode.build(precode_lengths(first, peek_bits(job.input, bit + 32), peek_bits(job.input, bit + 64))))
            return;
        bit += 17 + 3 * ((first >> 13 & 15) + 4);
        CodeSpace literals, distances;
        SR_ROLLED
        for (uint32_t symbol = 0, length = 0, all = literal_codes + distance_codes, count; symbol < all;
             symbol += count) {
            uint32_t bits = peek_bits(job.input, bit), width, value = precode.decode(bits, width);
            uint32_t extra = value < 16 ? 0 : value == 18 ? 7 : value - 14;
            count = (value < 16 ? 1 : value == 18 ? 11 : 3) + low_bits(bits >> width, extra);
            length = value < 16 ? value : value == 16 ? length : 0;
            bit += width + extra;
            uint32_t among_literals = symbol < literal_codes ? lesser(count, literal_codes - symbol) : 0;
            literals.add(length, among_literals);
            distances.add(length, count - among_literals);
            if ((value == 16 && symbol == 0) || symbol + count > all ||
                (end_of_block - symbol < count && length == 0) || literals.used > CodeSpace::whole ||
                distances.used > CodeSpace::whole || bit > 8 * job.size)
                return;
            use(symbol, count, length);
        }
        if (literals.used == CodeSpace::whole && distances.serves_distances())
            end = bit;
    }
};

#endif
