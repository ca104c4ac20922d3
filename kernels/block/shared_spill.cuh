// One set of superaccumulators for all holders of a cell. The first holder to park leaves its own to the box, and later
// ones add theirs to those. The last arrival then has only one to take: merging 528 took it 49 microseconds on an H200.
#ifndef SR_KERNELS_BLOCK_SHARED_SPILL_CUH
#define SR_KERNELS_BLOCK_SHARED_SPILL_CUH

#include "accumulate/bounded_sum.cuh"
#include "config.cuh"

// The whole block calls it. It comes after a barrier, and needs one before the run counts itself in.
SR_COLD void share_spills() {
    static SR_SHARED uint32_t first;
    const sr_pool *pool = &run.launch.pool;
    uint32_t own = run.handle[0];
    if (thread_number() == 0) {
        fence();
        first = sr_team_claim(sr_box_handle(&run.launch, &run.part), own);
        fence();
    }
    sync_block();
    uint32_t words =
        first >= SR_FIRST_HANDLE && own >= SR_FIRST_HANDLE ? sr_superacc_words(pool->accumulators, SR_SUMS) : 0;
    for (uint32_t i = thread_number(); i < words; i += SR_BLOCK)
        if (uint64_t word = sr_load_fresh(sr_superacc_of(pool, own, 0) + i))
            sr_team_add(sr_superacc_of(pool, first, 0) + i, word);
    if (thread_number() == 0)
        run.handle[0] = SR_NO_HANDLE;
}

// For one thread of the run that arrives last at the root.
SR_INLINE void take_shared_spills() {
    uint32_t *shared = sr_box_handle(&run.launch, &run.part), handle = sr_launch_add(shared, 0);
    if (handle == SR_NO_HANDLE)
        return;
    *shared = SR_NO_HANDLE;
    run.handle[0] = handle;
    run.has_shared_spills = true;
}

// Each thread adds one word of the box's superaccumulator, which saves finishing in big integers unless the sum is very
// near a tie. Both halves of a word are doubles once scaled, or else overflow and leave an error bound.
template <int Levels>
SR_INLINE void add_shared_digit(BoundedSum<Levels> &sum) {
    if (thread_number() >= SR_SUM_DIGITS || run.handle[0] == SR_DUMP)
        return;
    uint64_t word = sr_load_fresh(sr_superacc_of(&run.launch.pool, run.handle[0], SR_SUM) + thread_number());
    int exponent = ((int)thread_number() - SR_SUM_POINT) * SR_DIGIT_BITS;
    sum.add(ldexp((double)(int32_t)(word >> 32), exponent + 32));
    sum.add(ldexp((double)(uint32_t)word, exponent));
}

#endif
