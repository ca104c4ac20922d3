// Finite state entropy (RFC 8878, 4.1): one lane reads the description of a table, and builds it.
#ifndef SR_KERNELS_LZ_FSE_CUH
#define SR_KERNELS_LZ_FSE_CUH

#include "lz/backward.cuh"

constexpr uint32_t most_fse_symbols = 53;

// How many of a table's 2^log states each symbol has. -1 stands for one state, at the table's end.
struct Distribution {
    int16_t counts[most_fse_symbols];
    uint8_t symbols, log; // no symbols if the description is bad
};

// A state. Its fields lie so that the sum of three cells still has their bits: at the bottom, those that the next
// states take; at the top, those and the symbols' extra bits.
struct Cell {
    uint32_t word;

    SR_MEMBER static Cell of(uint32_t symbol, uint32_t bits, uint32_t base, uint32_t extra_bits) {
        return {bits | base << 7 | symbol << 16 | (bits + extra_bits) << 24};
    }

    SR_MEMBER uint32_t state_bits() const { return word & 31; }
    SR_MEMBER uint32_t all_bits() const { return word >> 24; }
    SR_MEMBER uint32_t symbol() const { return word >> 16 & 255; }
    // Of the bits that it takes, at the bottom of `bits`.
    SR_MEMBER uint32_t next(uint32_t bits) const { return (word >> 7 & 511) + low_bits(bits, state_bits()); }
};

// Gives the byte after the description at `first`. It reads at most 12 bits for each symbol.
SR_INLINE uint32_t read_distribution(const uint8_t *input, uint32_t first, uint32_t most_symbols, uint32_t most_log,
                                     Distribution &to) {
    uint32_t bit = 8 * first + 4, log = 5 + (read_only(input + first) & 15U), symbols = 0, left = 1U << log;
    SR_ROLLED
    while (left && symbols < most_symbols && log <= most_log) {
        // A value goes up to left + 1, and the smallest take a bit less.
        uint32_t width = width_of(left + 1), short_values = (1U << width) - 2 - left;
        uint32_t value = low_bits(peek_bits(input, bit), width), low = low_bits(value, width - 1);
        bit += width - (low < short_values);
        value = low < short_values || low == value ? low : value - short_values;
        to.counts[symbols++] = (int16_t)(value - 1);
        left -= value ? value - 1 : 1;
        SR_ROLLED
        for (uint32_t zeros = 3; value == 1 && zeros == 3 && symbols < most_symbols; bit += 2) {
            zeros = peek_bits(input, bit) & 3;
            for (uint32_t end = lesser(symbols + zeros, most_symbols); symbols < end;)
                to.counts[symbols++] = 0;
        }
    }
    to.symbols = (uint8_t)(left ? 0 : symbols);
    to.log = (uint8_t)log;
    return (bit + 7) / 8;
}

// It uses up the counts.
template <class ExtraBits>
SR_INLINE void build_cells(Distribution &from, Cell *cells, ExtraBits extra_bits) {
    const uint32_t log = from.log, size = 1U << log, step = size / 2 + size / 8 + 3;
    uint32_t spread = size, at = 0;
    SR_ROLLED
    for (uint32_t symbol = 0; symbol < from.symbols; symbol++)
        if (from.counts[symbol] < 0)
            cells[--spread].word = symbol;
    SR_ROLLED
    for (uint32_t symbol = 0; symbol < from.symbols; symbol++) {
        SR_ROLLED
        for (int32_t left = from.counts[symbol]; left > 0; at = (at + step) & (size - 1))
            if (at < spread) {
                cells[at].word = symbol;
                left--;
            }
        if (from.counts[symbol] < 0)
            from.counts[symbol] = 1;
    }
    SR_ROLLED
    for (uint32_t state = 0; state < size; state++) {
        uint32_t symbol = cells[state].word, rank = (uint32_t)from.counts[symbol]++, bits = log + 1 - width_of(rank);
        cells[state] = Cell::of(symbol, bits, (rank << bits) - size, extra_bits(symbol));
    }
}

#endif
