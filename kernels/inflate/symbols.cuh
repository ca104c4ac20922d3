// Between decoding and the bytes, each byte of output is a 16-bit symbol: a literal, or a reference to an earlier byte.
#ifndef SR_KERNELS_INFLATE_SYMBOLS_CUH
#define SR_KERNELS_INFLATE_SYMBOLS_CUH

#include "inflate/bits.cuh"

// With this bit, the low byte is the literal. Without it, a symbol is first its distance less one; and once its group
// is resolved, a place in the SR_HISTORY bytes before the group.
constexpr uint32_t literal_bit = 0x8000;

// Writes a lane's symbols as whole vectors, but for the two that it may share with its neighbours. Of a
// span's several writers, each leaves out the others' vectors.
class SymbolWriter {
    uint16_t *symbols;
    uint32_t first, turn, turns; // a vector is its own if its place has just the bits `turn` among `turns`
    uint64_t low = 0, high = 0;  // the vector that holds `place`

    SR_MEMBER void store_singly(uint32_t from, uint32_t end) const {
        SR_ROLLED
        for (; from < end; from++)
            symbols[from] = (uint16_t)((from % 8 < 4 ? low : high) >> from % 4 * 16);
    }

    SR_MEMBER void store(uint32_t vector) const {
        *reinterpret_cast<Vector *>(symbols + vector) = {
            {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
    }

  public:
    uint32_t place;

    SR_MEMBER SymbolWriter(uint16_t *all, const sr_deflate_span &span, uint32_t start)
        : symbols(all), first(start), turn(8U * span.writer), turns(8U * span.writers - 8), place(start) {}

    SR_MEMBER void put(uint32_t symbol, uint32_t count) {
        uint32_t pair = symbol * 0x10001;
        uint64_t all = (uint64_t)pair << 32 | pair, fresh = ~(uint64_t)0 << place % 4 * 16;
        uint64_t low_fresh = place % 8 < 4 ? fresh : 0, high_fresh = place % 8 < 4 ? ~(uint64_t)0 : fresh;
        low = (low & ~low_fresh) | (all & low_fresh);
        high = (high & ~high_fresh) | (all & high_fresh);
        uint32_t vector = place / 8 * 8;
        if ((place += count) < vector + 8)
            return;
        if (vector < first)
            store_singly(first, vector + 8);
        else if ((vector & turns) == turn)
            store(vector);
        low = high = all;
        SR_ROLLED
        for (vector += 8 + ((turn - vector - 8) & turns); vector + 8 <= place; vector += turns + 8)
            store(vector);
    }

    SR_MEMBER void finish() const { store_singly(place / 8 * 8 < first ? first : place / 8 * 8, place); }
};

#endif
