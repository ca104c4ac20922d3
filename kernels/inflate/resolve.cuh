// Turns symbols into bytes. The output is cut into groups, whatever its blocks. A block of threads resolves a group
// from its start to its end, as far as it can without the bytes before it; then the groups' tails are resolved; then
// all.
#ifndef SR_KERNELS_INFLATE_RESOLVE_CUH
#define SR_KERNELS_INFLATE_RESOLVE_CUH

#include "inflate/symbols.cuh"

constexpr uint32_t resolve_tile = SR_RESOLVE_TILE, own_symbols = resolve_tile / SR_BLOCK;

// A slot of a tile holds a symbol, or with this bit the number of an earlier slot.
constexpr uint32_t slot_bit = 1 << 16;

SR_INLINE void load_tile(uint32_t (&own)[own_symbols], const uint16_t *tile, uint32_t count) {
    SR_UNROLL
    for (uint32_t k = 0, slot = thread_number(); k < own_symbols; k++, slot += SR_BLOCK)
        own[k] = slot < count ? tile[slot] : literal_bit;
}

// What a symbol in the tile that starts at place `tile` of its group refers to.
SR_INLINE uint32_t follow(uint32_t symbol, const uint16_t *group, uint32_t tile, uint32_t slot) {
    if (symbol & literal_bit)
        return symbol;
    if (symbol < slot)
        return slot_bit | (slot - symbol - 1);
    uint32_t from = SR_HISTORY + tile + slot - symbol - 1;
    return from < SR_HISTORY ? from : group[from - SR_HISTORY];
}

// Pointer jumping. A slot may be read while its owner moves it on, as both values lead to the same byte.
SR_INLINE void jump_within_tile(uint32_t (&own)[own_symbols]) {
    static SR_SHARED volatile uint32_t slots[resolve_tile];
    uint32_t all = 0;
    SR_UNROLL
    for (uint32_t k = 0; k < own_symbols; k++) {
        slots[k * SR_BLOCK + thread_number()] = own[k];
        all |= own[k];
    }
    SR_ROLLED
    while (any_in_block(all & slot_bit)) {
        all = 0;
        SR_UNROLL
        for (uint32_t k = 0; k < own_symbols; k++)
            if (own[k] & slot_bit) {
                own[k] = slots[own[k] ^ slot_bit];
                slots[k * SR_BLOCK + thread_number()] = own[k];
                all |= own[k];
            }
    }
}

SR_INLINE void resolve_group(uint16_t *group, uint32_t size) {
    uint32_t next[own_symbols];
    load_tile(next, group, size);
    SR_ROLLED
    for (uint32_t tile = 0; tile < size; tile += resolve_tile) {
        uint32_t own[own_symbols];
        SR_UNROLL
        for (uint32_t k = 0; k < own_symbols; k++)
            own[k] = follow(next[k], group, tile, k * SR_BLOCK + thread_number());
        load_tile(next, group + tile + resolve_tile, size - lesser(size, tile + resolve_tile));
        jump_within_tile(own);
        SR_UNROLL
        for (uint32_t k = 0, place = tile + thread_number(); k < own_symbols; k++, place += SR_BLOCK)
            if (place < size)
                group[place] = (uint16_t)own[k];
        sync_block();
    }
}

// The literal that a symbol of the group which starts at place `group` stands for.
SR_INLINE uint32_t literal_of(const sr_inflate_job &job, uint32_t symbol, uint32_t group) {
    SR_ROLLED
    for (; !(symbol & literal_bit); group -= job.group_size)
        symbol = group ? job.symbols[group - SR_HISTORY + symbol] : literal_bit | job.history[symbol];
    return symbol;
}

// A tail only ever changes to its literal, so threads may meet in any order. Blocks start in about the order of their
// numbers, which keeps the walks short.
SR_INLINE void resolve_tail(const sr_inflate_job &job, uint32_t number) {
    uint32_t group = number / SR_HISTORY * job.group_size;
    uint16_t &own = job.symbols[group + job.group_size - SR_HISTORY + number % SR_HISTORY];
    if (!(own & literal_bit))
        own = (uint16_t)literal_of(job, own, group);
}

// Eight of them, from `place` on.
SR_INLINE void write_bytes(const sr_inflate_job &job, uint32_t place) {
    const Vector symbols = *reinterpret_cast<const Vector *>(job.symbols + place);
    uint32_t group = place / job.group_size * job.group_size, own[8];
    SR_UNROLL
    for (uint32_t k = 0; k < 8; k++) {
        own[k] = place + k < job.output_size ? symbols.word[k / 2] >> k % 2 * 16 & 0xffff : literal_bit;
        if (!(own[k] & literal_bit))
            own[k] = group ? read_only(job.symbols + group - SR_HISTORY + own[k]) : read_only(job.history + own[k]);
    }
    uint64_t bytes = 0;
    SR_UNROLL
    for (uint32_t k = 0; k < 8; k++)
        bytes |= (uint64_t)(own[k] & 255) << 8 * k;
    *reinterpret_cast<uint64_t *>(job.output + place) = bytes;
}

#endif
