// From a bounded sum of a group's elements to its result.
#ifndef SR_KERNELS_KEYS_GROUP_RESULTS_CUH
#define SR_KERNELS_KEYS_GROUP_RESULTS_CUH

#include "accumulate/bounded_sum.cuh"
#include "core/ops/finish.h"
#include "keys/group_numbers.cuh"
#include "load/loader.cuh"

// Calls use(loader) with the loader of the elements.
template <class Use>
SR_INLINE void with_loader(sr_dtype dtype, Use use) {
    if (dtype == SR_F32)
        use(Loader<SR_F32>());
    else if (dtype == SR_F64)
        use(Loader<SR_F64>());
    else if (dtype == SR_BF16)
        use(Loader<SR_BF16>());
    else
        use(Loader<SR_F16>());
}

template <class Value>
SR_INLINE bool is_finite(Value x) {
    return fabs(x) < (Value)SR_INFINITY;
}

// The SR_SAW flag of an element that is not finite.
SR_INLINE uint32_t flag_of(const sr_group_sums &job, double special) {
    return sr_flag_of(special) & (job.skip_nan ? ~(uint32_t)SR_SAW_NAN : ~0U);
}

struct Rounded {
    uint64_t bits;
    bool is_settled;
};

SR_COLD Rounded round_any(sr_interval sum, uint32_t flags, uint32_t count, uint8_t steps, sr_dtype type) {
    Rounded result = {0, true};
    if (uint32_t saw = sr_result_saw({SR_OF_SUM, SR_SUM, steps, (uint8_t)type, 0}, flags, count, 0))
        result.bits = saw == SR_SAW_PLUS_INFINITY || saw == SR_SAW_MINUS_INFINITY
                          ? sr_infinity_bits(saw == SR_SAW_MINUS_INFINITY, type)
                          : sr_nan_bits(type);
    else
        result.is_settled = fabs(sum.high) + sum.radius < SR_LARGEST_ADDEND &&
                            sr_interval_apply(&sum, sum, SR_ACC_SUM, steps, count, 0) &&
                            sr_interval_round(sum, type, &result.bits);
    return result;
}

// An exact sum, the usual case, needs no call.
SR_INLINE Rounded round_sum(const sr_group_sums &job, sr_interval sum, uint32_t flags, uint32_t count) {
    const auto type = (sr_dtype)job.op.type;
    if (flags || job.op.steps || sum.radius != 0 || !(fabs(sum.high) < SR_LARGEST_ADDEND))
        return round_any(sum, flags, count, job.op.steps, type);
    return {sr_round_pair(sum.high, sum.low, type), true};
}

SR_INLINE void put_result(const sr_group_sums &job, uint32_t cell, uint64_t bits) {
    const auto type = (sr_dtype)job.op.type;
    const uint64_t size = type == SR_F64 ? 8 : type == SR_F32 ? 4 : 2;
    sr_put_bits(static_cast<char *>(job.results) + cell * size, type, bits);
}

#endif
