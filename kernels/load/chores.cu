// SR_STEP_CHORE, and the bytes that a backend on a caller's stream sends.
#define SR_BASIC_CELL
#include "load/copy_units.cuh"
#include "load/state_chore.cuh"

// Its 64-bit places need 64 registers.
SR_KERNEL(copy_view, 4)(sr_chore chore) {
    copy_units(chore.to, chore.count, chore.unit_size, [&](uint64_t unit, size_t) {
        return static_cast<const char *>(chore.from) + sr_walk_to(&chore.walk, chore.first + unit);
    });
}

SR_KERNEL(do_chore, SR_REARRANGE_BLOCKS)(sr_chore chore) {
    sr_do_chore(&chore, uint64_t(block_number()) * SR_BLOCK + thread_number(), chore.count,
                uint64_t(block_count()) * SR_BLOCK);
}

SR_KERNEL(state_chore, 1)(sr_state_chore chore) {
    do_state_chore(chore);
}

// A block for each piece.
SR_KERNEL(prepare, 1)(sr_preparation all) {
    const auto piece = all.piece[block_number()];
    for (uint32_t i = thread_number(); i < piece.words; i += SR_BLOCK)
        piece.to[i] = piece.first < SR_PREPARED_WORDS ? all.word[piece.first + i] : 0;
}
