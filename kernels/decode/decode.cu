// From stored bytes to elements: chunks are unshuffled into their window, stored elements are marked and unpacked, and
// quantized blocks and scaled codes are expanded. The arithmetic is the host's own.
#include <device.cuh>

#include "data/array/device_jobs.h"
#include "data/formats/model/scaled.h"

namespace {

SR_INLINE void store_bits(void *array, uint32_t size, uint64_t at, uint64_t bits) {
    if (size == 8)
        static_cast<uint64_t *>(array)[at] = bits;
    else if (size == 4)
        static_cast<uint32_t *>(array)[at] = (uint32_t)bits;
    else if (size == 2)
        static_cast<uint16_t *>(array)[at] = (uint16_t)bits;
    else
        static_cast<uint8_t *>(array)[at] = (uint8_t)bits;
}

// Bytes that make no whole item were not shuffled.
SR_INLINE uint64_t unshuffle(const sr_placing &job, const uint8_t *chunk, uint32_t item_size, uint32_t byte) {
    uint32_t items = job.chunk_bytes / item_size, item = byte / item_size, plane = byte - item * item_size;
    uint64_t bits = 0;
    SR_UNROLL
    for (uint32_t k = 0; k < 8; k++) {
        if (k < job.element_size)
            bits |= (uint64_t)read_only(chunk + (item < items ? plane * items + item : byte + k)) << 8 * k;
        if (++plane == item_size) {
            plane = 0;
            item++;
        }
    }
    return bits;
}

// False if the part has no such element.
SR_INLINE bool place_element(const sr_placing &job, const sr_placement &part, uint32_t element) {
    uint32_t from = part.from, to = part.to;
    bool is_stored = true;
    SR_UNROLL
    for (int axis = SR_PLACED_AXES - 1; axis >= 0; axis--) {
        if (axis >= (int)job.rank)
            continue;
        uint32_t above = element / part.count[axis], index = element - above * part.count[axis];
        from += index * job.from_step[axis];
        to += index * job.to_step[axis];
        is_stored &= index < part.stored[axis];
        element = above;
    }
    if (element)
        return false;
    uint64_t bits = is_stored ? job.fill : job.padding;
    if (is_stored && part.origin != SR_FROM_FILL)
        bits =
            unshuffle(job, (part.origin == SR_FROM_INPUT ? job.input : job.decoded) + part.chunk, part.shuffle, from);
    store_bits(job.window, job.element_size, to, bits);
    return true;
}

template <class Use>
SR_INLINE void for_each_item(uint64_t count, Use use) {
    for (uint64_t i = (uint64_t)block_number() * SR_BLOCK + thread_number(); i < count;
         i += (uint64_t)block_count() * SR_BLOCK)
        use(i);
}

} // namespace

SR_KERNEL(place_chunks, SR_DECODE_BLOCKS)(sr_placing job) {
    for (uint32_t tile = block_number(); tile < job.part_count * job.tiles; tile += block_count()) {
        const sr_placement part = job.parts[tile / job.tiles];
        uint32_t first = tile % job.tiles * SR_PLACED_TILE, at = thread_number();
        while (at < SR_PLACED_TILE && place_element(job, part, first + at))
            at += SR_BLOCK;
    }
}

SR_KERNEL(convert_elements, SR_DECODE_BLOCKS)(sr_converting job) {
    const uint32_t size = sr_dtype_size(job.decoding.stored);
    bool clashed = false;
    for_each_item(job.count, [&](uint64_t i) {
        const uint8_t *bytes = static_cast<const uint8_t *>(job.from) + i * size;
        uint64_t bits = 0;
        SR_UNROLL
        for (uint32_t k = 0; k < 8; k++)
            if (k < size)
                bits |= (uint64_t)read_only(bytes + (job.decoding.big_endian ? size - 1 - k : k)) << 8 * k;
        bits = sr_value_of(&job.decoding, job.decoding.stored == SR_BOOL ? bits != 0 : bits, &clashed);
        store_bits(job.to, sr_dtype_size(sr_decoded_dtype(&job.decoding)), i, bits);
    });
    if (clashed)
        *job.clashed = 1;
}

SR_KERNEL(expand_blocks, SR_DECODE_BLOCKS)(sr_quant_job job) {
    const uint32_t length = sr_quant_elements(job.type);
    for_each_item(job.count, [&](uint64_t i) {
        uint32_t element = job.first + (uint32_t)i;
        job.to[i] =
            sr_quant_element(job.type, job.from + element / length * sr_quant_bytes(job.type), element % length);
    });
}

SR_KERNEL(expand_scaled, SR_DECODE_BLOCKS)(sr_scaled_job job) {
    const uint64_t width = job.shape.length[job.shape.rank - 1], block = job.block[job.shape.rank - 1];
    for_each_item(job.count, [&](uint64_t i) {
        uint64_t element = job.first + i, line = element / width;
        double scale = sr_scale_at(&job, sr_scale_of_line(&job, line) + (element - line * width) / block);
        job.to[i] = sr_code_value(&job, sr_code_at(&job, job.has_nibbles, element)) * scale;
    });
}
