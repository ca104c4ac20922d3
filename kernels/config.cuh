// What a reducing kernel is compiled for: a loader and a set of accumulators.
#ifndef SR_KERNELS_CONFIG_CUH
#define SR_KERNELS_CONFIG_CUH

#include "block/run_state.cuh"
#include "load/class_loader.cuh"
#include "load/loader.cuh"
#include "op_sets.h"

template <sr_dtype Dtype, uint32_t Accumulators>
struct Config : std::conditional_t<Accumulators == SR_TUNED_FLEXIBLE, ClassLoader<Dtype>, Loader<Dtype>> {
    static constexpr sr_dtype dtype = Dtype;
    static constexpr uint32_t accumulators = Accumulators;
    static constexpr bool tuned = Dtype != SR_NO_DTYPE;
    static constexpr bool flexible = Accumulators == SR_TUNED_FLEXIBLE;
    // It may meet integers that no double holds.
    static constexpr bool wide_integers = !tuned || (flexible && Dtype == SR_I64);
    static constexpr bool full = Accumulators & SR_ACC_FULL;
    static constexpr bool only_sums = Accumulators == SR_TUNED_SUM;
    static constexpr bool windowed = tuned && !(Accumulators & SR_ACC_PAIRED); // a window shows one array
    static constexpr uint32_t eager_loads = !only_sums        ? SR_LOADS
                                            : Dtype == SR_F32 ? SR_F32_SUM_LOADS
                                            : Dtype == SR_F64 ? SR_F64_SUM_LOADS
                                                              : SR_LOADS;

    static_assert(tuned || Accumulators == SR_ACC_ALL, "a kernel of any dtype must take any ops");
    static_assert(Accumulators & SR_ACC_COUNT, "every kernel counts");
    static_assert(!tuned || flexible || !(Accumulators & ~(SR_TUNED_SUMMARY | SR_TUNED_DOT)),
                  "an accumulator has no fast path");
    static_assert(!(Accumulators & SR_ACC_MIN) == !(Accumulators & SR_ACC_MAX), "min and max go together");
    static_assert(!tuned || !(Accumulators & SR_ACC_SQUARES) || !(Accumulators & SR_ACC_DOT),
                  "the fast path has one sum of products");

    // The accumulators that this launch uses. Unless it is flexible, a tuned kernel's sums are just those of the
    // launch.
    static SR_MEMBER uint32_t used() {
        return Accumulators & (run.launch.spec.accumulators | (tuned && !flexible ? SR_ACC_SUMS : 0));
    }

    // Those that are started and copied. A basic cell has them all, which lets the compiler keep it in registers.
    static SR_MEMBER uint32_t held() { return full ? used() : Accumulators; }
};

#endif
