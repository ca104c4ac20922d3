// What a reducing kernel is compiled for, and what the threads of its block share.
#ifndef SR_KERNELS_VARIANT_CUH
#define SR_KERNELS_VARIANT_CUH

#include <device.cuh>
#include <type_traits>

#include "plan/arrival.h"

struct Run {
    sr_launch launch;
    sr_task task;
    sr_share share;
    sr_part part; // that the whole block is working on
    sr_line line;
    sr_run_record record;
    uint64_t long_box[SR_LONG_BOXES];
    uint32_t handle[SR_BLOCK]; // a team uses that of its first thread
    uint32_t task_number, long_boxes;
    sr_dtype plain_sum;     // the result's type, if the launch asks for nothing but the sum
    bool finishes_fast;     // whether the task's whole cells can take the fast finish
    bool has_shared_spills; // whether handle[0] has what the holders of `part` spilled
    bool has_task;
};

static SR_SHARED Run run;

SR_INLINE sr_spill spill_of(uint32_t leader) {
    return {&run.launch.pool, &run.handle[leader]};
}

SR_INLINE bool has_missing() {
    return run.launch.spec.missing.high == run.launch.spec.missing.high;
}

template <sr_dtype Dtype, uint32_t Accumulators>
struct Config {
    static constexpr sr_dtype dtype = Dtype;
    static constexpr uint32_t accumulators = Accumulators;
    static constexpr bool tuned = Dtype != SR_NO_DTYPE, narrow = Dtype != SR_F64;
    static constexpr bool only_sums = Accumulators == SR_TUNED_SUM;
    static constexpr bool windowed = tuned && !(Accumulators & SR_ACC_PAIRED); // a window shows one array
    static constexpr uint32_t eager_loads = !only_sums        ? SR_LOADS
                                            : Dtype == SR_F32 ? SR_F32_SUM_LOADS
                                            : Dtype == SR_F64 ? SR_F64_SUM_LOADS
                                                              : SR_LOADS;

    using Value = std::conditional_t<narrow, float, double>;
    using Stored = std::conditional_t<Dtype == SR_F16 || Dtype == SR_BF16, uint16_t, Value>;
    static constexpr int per_vector = sizeof(Vector) / sizeof(Stored);

    // The accumulators that this launch uses. A tuned kernel's sums are always just those of the launch.
    static SR_MEMBER uint32_t used() {
        return Accumulators & (run.launch.spec.accumulators | (tuned ? SR_ACC_SUMS : 0));
    }

    static SR_MEMBER Value value_of(Stored stored) {
        if constexpr (Dtype == SR_F16)
            return from_half(stored);
        else if constexpr (Dtype == SR_BF16)
            return sr_float((uint32_t)stored << 16);
        else
            return stored;
    }

    static SR_MEMBER Value load(const void *array, uint64_t at) {
        return value_of(read_only(static_cast<const Stored *>(array) + at));
    }

    static SR_MEMBER Value element(const Vector &vector, int i) {
        if constexpr (Dtype == SR_F64)
            return sr_double((uint64_t)vector.word[2 * i + 1] << 32 | vector.word[2 * i]);
        else if constexpr (Dtype == SR_F32)
            return sr_float(vector.word[i]);
        else if constexpr (Dtype == SR_BF16)
            return sr_float(i % 2 ? vector.word[i / 2] & 0xffff0000 : vector.word[i / 2] << 16);
        else
            return from_half(vector.word[i / 2] >> i % 2 * 16);
    }
};

#endif
