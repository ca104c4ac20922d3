// The tuned and the flexible accumulators as Cells of accumulate/results.cuh.
#ifndef SR_KERNELS_ACCUMULATE_BASIC_RESULTS_CUH
#define SR_KERNELS_ACCUMULATE_BASIC_RESULTS_CUH

#include "accumulate/flexible_accumulator.cuh"
#include "accumulate/results.cuh"

template <class V, bool Extended>
struct BasicCell {
    static constexpr uint32_t accumulators = V::accumulators;
    const FastAccumulator<V, Extended> &fast;
    uint32_t length;
    uint64_t origin; // the position of place 0

    SR_MEMBER uint32_t count() const { return length - (run.launch.spec.skip_nan ? fast.nans : 0); }
    SR_MEMBER uint32_t nans() const { return fast.nans; }
    SR_MEMBER bool has_nans_that_take_part() const { return fast.nans && !run.launch.spec.skip_nan; }
};

template <class V, bool Extended>
struct WholeCell : BasicCell<V, Extended> {
    using BasicCell<V, Extended>::fast;
    static constexpr bool has_integers = false;

    SR_MEMBER uint32_t counter(int) const { return fast.nans; }

    SR_MEMBER sr_interval interval_of(int tag) const {
        return fast.multiplies && (!fast.sums || tag != SR_SUM) ? fast.products.interval() : fast.sum.interval();
    }

    SR_MEMBER bool write_extreme(sr_finish op, Result result) const {
        const bool smallest = op.source == SR_MIN;
        if (op.kind == SR_OF_INDEX)
            result.as<uint64_t>() =
                run.task.first_index + this->origin + (smallest ? fast.least.place : fast.most.place);
        else
            result.write_float(value_of_rank(smallest ? ~fast.least.rank : fast.most.rank), (sr_dtype)op.type);
        return smallest ? fast.least.found() : fast.most.found();
    }
};

// A whole number of under 180 bits, from a few terms that are whole numbers.
template <bool Long>
struct IntegerDigits {
    int64_t digit[3] = {}; // of 60 bits, with no carries

    SR_MEMBER void add(double term) {
        SR_UNROLL
        for (int k = Long ? 2 : 1; k >= 0; k--) {
            const double unit = k == 2 ? 0x1p120 : k ? 0x1p60 : 1;
            const auto own = (int64_t)(term * (1 / unit));
            digit[k] += own;
            term -= (double)own * unit;
        }
    }

    SR_MEMBER sr_i192 value() const {
        const sr_i128 low = digit[1] * ((sr_i128)1 << 60) + digit[0],
                      high = (low >> 64) + digit[2] * ((sr_i128)1 << 56);
        return {{(uint64_t)low, (uint64_t)high, (uint64_t)(high >> 64)}};
    }
};

template <sr_dtype Class, bool Extended>
struct WholeCell<Config<Class, SR_TUNED_FLEXIBLE>, Extended> : BasicCell<Config<Class, SR_TUNED_FLEXIBLE>, Extended> {
    using V = Config<Class, SR_TUNED_FLEXIBLE>;
    using BasicCell<V, Extended>::fast;
    static constexpr bool has_integers = Class != SR_F32 && Class != SR_F64;

    SR_MEMBER uint32_t counter(int tag) const {
        return tag == SR_NANS ? fast.nans : tag == SR_NONZEROS ? fast.counted_nonzeros() : 0;
    }

    SR_MEMBER sr_interval interval_of(int tag) const {
        sr_interval interval = fast.sums.sum.interval();
        fast.sums.for_sums(1U << tag & ~SR_ACC_SUM, [&](int, const auto &sum) { interval = sum.interval(); });
        return interval;
    }

    SR_MEMBER bool write_integer(int tag, Result result) const {
        IntegerDigits<Class == SR_I64> digits;
        if (fast.error_bound() != 0)
            return false;
        fast.sums.for_sums(1U << tag,
                           [&](int, const auto &sum) { sum.for_terms([&](double term) { digits.add(term); }); });
        result.as<sr_i192>() = digits.value();
        return true;
    }

    SR_MEMBER bool write_extreme(sr_finish op, Result result) const {
        const sr_extreme best = fast.extremes.get(op.source, run.task.first_index + this->origin);
        const double sign = sr_extreme_sign(op.source), high = fast.extremes.seen ? sign * sr_unrank(best.rank) : 0;
        result.write_extreme(op, {high, Class == SR_I64 ? sign * best.low : 0}, (uint64_t)best.index);
        return fast.extremes.seen;
    }
};

#endif
