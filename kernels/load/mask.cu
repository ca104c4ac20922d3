// SR_STEP_MASK.
#include <device.cuh>

#include "core/plan/filter.h"
#include "core/plan/mask.h"

SR_KERNEL(mask, SR_REARRANGE_BLOCKS)(sr_masking job) {
    const sr_filter *filter = job.filter;
    for (uint64_t at = block_number() * SR_BLOCK + thread_number(); at < job.count;
         at += uint64_t(block_count()) * SR_BLOCK) {
        sr_number x = job.x ? sr_load_any(job.dtype, job.x, at) : sr_number_of(0);
        bool takes_part = !job.x || !sr_is_missing(&filter->x, x);
        for (uint32_t i = 0; i < filter->condition_count; i++) {
            const sr_broadcast *test = &filter->conditions[i];
            takes_part &= sr_passes(test, test->data ? sr_load_broadcast(test, at) : x);
        }
        job.mask[at] = takes_part;
    }
}
