// A full accumulator as a Cell of accumulate/results.cuh.
#ifndef SR_KERNELS_ACCUMULATE_FULL_RESULTS_CUH
#define SR_KERNELS_ACCUMULATE_FULL_RESULTS_CUH

#include "accumulate/full_accumulator.cuh"
#include "accumulate/results.cuh"

template <class Value>
struct FullCell {
    static constexpr uint32_t accumulators = SR_ACC_ALL;
    static constexpr bool has_integers = true;
    const FullAccumulator<Value> &fast;
    uint64_t origin; // the index of place 0

    SR_MEMBER uint32_t count() const { return fast.taken; }
    SR_MEMBER uint32_t nans() const { return fast.nans; }
    SR_MEMBER bool has_nans_that_take_part() const { return false; }
    SR_MEMBER uint32_t counter(int tag) const { return fast.counter(tag); }
    SR_MEMBER sr_interval interval_of(int tag) const { return fast.sums.interval_of(tag); }

    SR_MEMBER bool write_integer(int tag, Result result) const {
        return sr_put_integer_interval(result.of_type(SR_I192), interval_of(tag));
    }

    SR_MEMBER bool write_extreme(sr_finish op, Result result) const {
        sr_finish_any_extreme(fast.extreme(op.source, origin), op, result.of_type((sr_dtype)op.type));
        return true;
    }
};

template <class Value>
SR_INLINE sr_interval sr_interval_of_atom(const FullCell<Value> *cell, int atom) {
    return interval_of_atom(*cell, atom);
}

#endif
