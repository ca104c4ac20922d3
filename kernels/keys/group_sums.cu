// SR_STEP_SUM_GROUPS, but for its sort.
#define SR_BASIC_CELL

#include "keys/group_digits.cuh"
#include "keys/group_strips.cuh"

SR_KERNEL(scale_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    with_loader(job.dtype, [&](auto loader) { find_largest<decltype(loader)>(job); });
}

SR_KERNEL(add_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    with_loader(job.dtype, [&](auto loader) { add_rows_to_digits<decltype(loader)>(job); });
}

// A thread for each cell.
SR_KERNEL(finish_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    const uint32_t cell = block_number() * SR_BLOCK + thread_number();
    const uint32_t cells = (uint32_t)job.sorting.sort.count * job.width;
    if (cell < cells && !round_digits(job, cell, cells))
        *job.sorting.is_wanted = 1;
}

SR_KERNEL(sum_strips, 3)(sr_group_sums job) {
    if (!is_wanted(job.sorting))
        return;
    const Strip strip(job, block_number() * SR_BLOCK + thread_number());
    StripSums sums;
    with_loader(job.dtype, [&](auto loader) {
        using Load = decltype(loader);
        if (!strip.is_active || strip.rows == 0)
            return;
        if (StripItems<typename Load::Stored>::are_whole(job.x, job.width))
            add_strip<Load, true>(job, strip, sums);
        else
            add_strip<Load, false>(job, strip, sums);
    });
    settle_doubts(job, strip, strip.is_active && merge_stretches(job, strip, sums) ? round_strip(job, strip, sums) : 0);
}
