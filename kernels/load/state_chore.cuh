// SR_CHORE_OF_STATE.
#ifndef SR_KERNELS_LOAD_STATE_CHORE_CUH
#define SR_KERNELS_LOAD_STATE_CHORE_CUH

#include <device.cuh>

#include "core/state/state_chore.h"

// The argument is too large for each thread to have a copy, as it would once its address is passed on.
SR_INLINE void do_state_chore(const sr_state_chore &given) {
    static SR_SHARED sr_state_chore shared;
    static SR_SHARED uint32_t handle[SR_BLOCK];
    if (thread_number() == 0)
        shared = given;
    sync_block();
    sr_do_state_chore(&shared, uint64_t(block_number()) * SR_BLOCK + thread_number(), shared.chore.count,
                      uint64_t(block_count()) * SR_BLOCK, &handle[thread_number()]);
}

#endif
