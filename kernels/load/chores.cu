// SR_STEP_CHORE, and the bytes that a backend on a caller's stream sends.
#include <device.cuh>

#include "core/plan/chore.h"

namespace {

// A thread has all of a tile's loads in flight before it stores the first.
template <class Unit>
SR_INLINE void copy_strided(const sr_chore &chore) {
    constexpr uint64_t tile = uint64_t(SR_LOADS) * SR_BLOCK;
    const char *from = static_cast<const char *>(chore.from);
    for (uint64_t first = block_number() * tile + thread_number(); first < chore.count; first += block_count() * tile) {
        Unit units[SR_LOADS];
        SR_UNROLL
        for (uint64_t k = 0; k < SR_LOADS; k++) {
            uint64_t unit = first + k * SR_BLOCK < chore.count ? first + k * SR_BLOCK : first;
            units[k] = read_only(reinterpret_cast<const Unit *>(from + sr_walk_to(&chore.walk, chore.first + unit)));
        }
        SR_UNROLL
        for (uint64_t k = 0; k < SR_LOADS; k++)
            if (first + k * SR_BLOCK < chore.count)
                static_cast<Unit *>(chore.to)[first + k * SR_BLOCK] = units[k];
    }
}

} // namespace

SR_KERNEL(copy_view, SR_REARRANGE_BLOCKS)(sr_chore chore) {
    if (chore.unit_size == sizeof(Vector))
        copy_strided<Vector>(chore);
    else if (chore.unit_size == 8)
        copy_strided<uint64_t>(chore);
    else if (chore.unit_size == 4)
        copy_strided<uint32_t>(chore);
    else if (chore.unit_size == 2)
        copy_strided<uint16_t>(chore);
    else
        copy_strided<uint8_t>(chore);
}

SR_KERNEL(do_chore, SR_REARRANGE_BLOCKS)(sr_chore chore) {
    sr_do_chore(&chore, uint64_t(block_number()) * SR_BLOCK + thread_number(), chore.count,
                uint64_t(block_count()) * SR_BLOCK);
}

// A block for each piece.
SR_KERNEL(prepare, 1)(sr_preparation all) {
    const auto piece = all.piece[block_number()];
    for (uint32_t i = thread_number(); i < piece.words; i += SR_BLOCK)
        piece.to[i] = piece.first < SR_PREPARED_WORDS ? all.word[piece.first + i] : 0;
}
