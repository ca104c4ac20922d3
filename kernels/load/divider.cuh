// Division by a number that stays the same for long, as a multiplication.
#ifndef SR_KERNELS_LOAD_DIVIDER_CUH
#define SR_KERNELS_LOAD_DIVIDER_CUH

#include <device.cuh>

// The divisor is from 1 to 2^31, and what is divided is under 2^31.
struct Divider {
    uint32_t factor, shift;

    static SR_MEMBER Divider by(uint64_t divisor) {
        const uint32_t shift = 31 + sr_bit_length(divisor - 1);
        return {(uint32_t)sr_divide_up((uint64_t)1 << shift, divisor), shift};
    }

    SR_MEMBER uint32_t quotient(uint32_t n) const { return (uint32_t)((uint64_t)n * factor >> shift); }
};

#endif
