// Reads and checks the groups that a caller gave.
#ifndef SR_KERNELS_KEYS_GROUP_NUMBERS_CUH
#define SR_KERNELS_KEYS_GROUP_NUMBERS_CUH

#include <device.cuh>

#include "core/plan/group_sums.h"
#include "splitred.h"

// A negative one comes out as 2^31 or more.
SR_INLINE uint64_t given_number(const sr_sorting &sorting, uint32_t row) {
    if (sorting.given.size == 8)
        return read_once(static_cast<const uint64_t *>(sorting.given.at) + row);
    return read_once(static_cast<const uint32_t *>(sorting.given.at) + row);
}

SR_INLINE uint32_t checked_group(const sr_sorting &sorting, uint64_t number) {
    if (!SR_RARELY(number >= sorting.sort.count))
        return (uint32_t)number;
    if (sorting.given.faults)
        sr_launch_or(sorting.given.faults, SR_FAULT_GROUP);
    return 0;
}

SR_INLINE bool is_wanted(const sr_sorting &sorting) {
    return !sorting.is_wanted || *sorting.is_wanted;
}

#endif
