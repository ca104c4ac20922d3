// The fast accumulator of a kernel that takes any ops of one array. It has them all, and makes a pass over a batch of
// elements for each that the launch wants.
#ifndef SR_KERNELS_ACCUMULATE_FLEXIBLE_ACCUMULATOR_CUH
#define SR_KERNELS_ACCUMULATE_FLEXIBLE_ACCUMULATOR_CUH

#include "accumulate/batch_sums.cuh"
#include "accumulate/fast_accumulator.cuh"

template <sr_dtype Class>
struct NanFilter<Config<Class, SR_TUNED_FLEXIBLE>> {
    using Value = typename ClassLoader<Class>::Value;
    Value missing = 0;
    uint32_t passes = run.launch.spec.accumulators;
    sr_dtype dtype = run.launch.spec.dtype;
    bool on = has_missing(), wants_places = run.wants_indices;

    SR_MEMBER explicit NanFilter(bool saw_nan) {
        if constexpr (Class == SR_I64) {
            missing = on ? (Value)sr_number_to_integer(run.launch.spec.missing) : 0;
        } else {
            missing = (Value)run.launch.spec.missing.high;
            on |= sr_is_float(dtype) && (!(passes & SR_ACC_EXTREMES) || run.launch.spec.skip_nan || saw_nan);
        }
    }
};

template <sr_dtype Class, bool Extended>
struct FastAccumulator<Config<Class, SR_TUNED_FLEXIBLE>, Extended> {
    using V = Config<Class, SR_TUNED_FLEXIBLE>;
    using Value = typename V::Value;
    static constexpr bool has_floats = Class != SR_I32 && Class != SR_I64;

    BatchSums<Class, Extended> sums;
    Extremes<Value> extremes;
    uint32_t nans = 0, nonzeros = 0;

    // Element i is at place_of(i), and takes part if bit i of `live` is set. It changes x.
    template <int N, class PlaceOf>
    SR_MEMBER void add(Value (&x)[N], uint32_t live, PlaceOf place_of, const NanFilter<V> &filter) {
        auto each = [&](auto use) {
            SR_UNROLL
            for (int i = 0; i < N; i++)
                use(i);
        };
        if (Extended && filter.on) {
            uint32_t absent = 0;
            each([&](int i) { absent |= (has_floats && x[i] != x[i]) || x[i] == filter.missing ? 1U << i : 0; });
            nans += count_bits(absent & live);
            live &= ~absent;
        }
        if (live == 0)
            return;
        if (filter.passes & SR_ACC_EXTREMES)
            extremes.add(x, live, place_of, filter.passes, filter.wants_places);
        if (live != ~0U >> (32 - N))
            each([&](int i) { x[i] = live >> i & 1 ? x[i] : 0; });
        if (filter.passes & SR_ACC_INFS_NONZEROS)
            each([&](int i) { nonzeros += x[i] != 0; });
        if (filter.passes & SR_ACC_SUMS) {
            sums.add(x, filter.passes, filter.dtype);
        } else if constexpr (has_floats) { // a sum would show a NaN or an infinity, and so does a product with 0
            Value probes[2] = {};
            each([&](int i) { probes[i % 2] = fma(x[i], (Value)0, probes[i % 2]); });
            sums.sum.widen(probes[0] + probes[1]);
        }
    }

    template <class Fetch>
    SR_MEMBER void merge(const FastAccumulator &other, Fetch fetch) {
        const uint32_t passes = run.launch.spec.accumulators;
        sums.merge(other.sums, fetch, passes & SR_ACC_SUMS ? passes : has_floats ? SR_ACC_SUM : 0);
        if (passes & SR_ACC_EXTREMES)
            extremes.merge(other.extremes, fetch, passes);
        if (passes & SR_ACC_INFS_NONZEROS)
            nonzeros += fetch(other.nonzeros);
        if (Extended)
            nans += fetch(other.nans);
    }

    SR_MEMBER void merge_in_warp(uint32_t lanes) { merge_lanes(*this, lanes); }
    SR_MEMBER void share_in_warp() { share_among_lanes(*this); }

    SR_MEMBER void absorb(const FastAccumulator<V, false> &other) {
        other.sums.for_sums(SR_ACC_SUMS, [&](int tag, const auto &sum) {
            sum.for_terms([&](double term) { sums.add_term(tag, term); });
        });
        extremes.merge(other.extremes, Itself(), SR_ACC_EXTREMES);
        nonzeros += other.nonzeros;
    }

    SR_MEMBER double error_bound() const { return sums.error_bound(); }

    // The cell's own count includes the NaNs that take part.
    SR_MEMBER uint32_t counted_nonzeros() const { return nonzeros + (run.launch.spec.skip_nan ? 0 : nans); }

    template <class AddTerm>
    SR_MEMBER void drain(sr_cell &cell, uint64_t origin, AddTerm add_term) const {
        sums.for_sums(V::used(),
                      [&](int tag, const auto &sum) { sum.for_terms([&](double term) { add_term(tag, term); }); });
        extremes.drain(cell, origin, V::used());
        cell.count[SR_NANS] += nans;
        cell.count[SR_NONZEROS] += counted_nonzeros();
        cell.flags |= nans && !run.launch.spec.skip_nan ? SR_SAW_NAN : 0;
    }

    SR_MEMBER void take(const sr_cell &cell, uint64_t origin) {
        SR_UNROLL
        for (int i = 0; i < SR_TERMS * SR_DOT; i++)
            sums.add_term(i / SR_TERMS, cell.sum[i / SR_TERMS].term[i % SR_TERMS]);
        extremes.take(cell, origin);
        nans += (uint32_t)cell.count[SR_NANS];
        nonzeros += (uint32_t)cell.count[SR_NONZEROS];
    }
};

#endif
