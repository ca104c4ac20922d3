// SR_STEP_SUM_GROUPS, but for its sort.
#define SR_BASIC_CELL

#include "keys/group_digits.cuh"
#include "keys/group_strips.cuh"

SR_KERNEL(scale_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    with_loader(job.dtype, [&](auto loader) { find_largest<decltype(loader)>(job); });
}

SR_KERNEL(add_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    with_loader(job.dtype, [&](auto loader) {
        using Load = decltype(loader);
        if constexpr (Load::narrow)
            add_rows_to_digits<Load, 1>(job);
        else if (job.upper_words == 2)
            add_rows_to_digits<Load, 2>(job);
        else
            add_rows_to_digits<Load, cell_words>(job);
    });
}

// A thread for each cell.
SR_KERNEL(finish_digits, SR_DIGIT_BLOCKS)(sr_group_sums job) {
    const uint32_t cell = block_number() * SR_BLOCK + thread_number();
    const uint32_t cells = (uint32_t)job.sorting.sort.count * job.width;
    if (cell < cells && !round_digits(job, cell, cells))
        *job.sorting.is_wanted = 1;
}

SR_KERNEL(sum_strips, SR_STRIP_BLOCKS)(sr_group_sums job) {
    const uint32_t all = is_wanted(job.sorting) ? (job.stretches + (uint32_t)job.sorting.sort.count) * job.strips : 0;
    SR_ROLLED
    for (uint32_t first = block_number() * SR_BLOCK; first < all; first += block_count() * SR_BLOCK)
        sum_strip(job, Strip(job, first + thread_number()));
}
