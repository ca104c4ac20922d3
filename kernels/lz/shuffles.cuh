// Undoes blosc's shuffles. In a block, the first bytes or bits of all items come first, then the second, and so on.
#ifndef SR_KERNELS_LZ_SHUFFLES_CUH
#define SR_KERNELS_LZ_SHUFFLES_CUH

#include "lz/backward.cuh"

// Bytes that make no whole item stay as they are, and so does a block whose planes of bits would not be whole bytes.
SR_INLINE uint32_t unshuffled_byte(const uint8_t *chunk, uint32_t size, const sr_shuffle &shuffle, uint32_t at) {
    const uint32_t start = at / shuffle.block_size * shuffle.block_size;
    const uint32_t items = lesser(shuffle.block_size, size - start) / shuffle.item_size;
    const uint32_t item = (at - start) / shuffle.item_size, plane = at - start - item * shuffle.item_size;
    if (shuffle.kind == SR_NO_SHUFFLE || item >= items || (shuffle.kind == SR_BIT_SHUFFLE && items % 8))
        return read_only(chunk + at);
    const uint8_t *bytes = chunk + start + plane * items;
    if (shuffle.kind == SR_BYTE_SHUFFLE)
        return read_only(bytes + item);
    uint32_t byte = 0;
    SR_UNROLL
    for (uint32_t bit = 0; bit < 8; bit++)
        byte |= (read_only(bytes + bit * (items / 8) + item / 8) >> item % 8 & 1U) << bit;
    return byte;
}

#endif
