// The fast accumulator of a kernel that takes any ops of one array. It has them all, and makes a pass over a batch of
// elements for each that the launch wants.
#ifndef SR_KERNELS_ACCUMULATE_FLEXIBLE_ACCUMULATOR_CUH
#define SR_KERNELS_ACCUMULATE_FLEXIBLE_ACCUMULATOR_CUH

#include "accumulate/fast_accumulator.cuh"

template <sr_dtype Class>
struct NanFilter<Config<Class, SR_TUNED_FLEXIBLE>> {
    using Value = typename ClassLoader<Class>::Value;
    Value missing = (Value)run.launch.spec.missing.high;
    uint32_t passes = run.launch.spec.accumulators;
    bool on, wants_places = run.wants_indices;

    SR_MEMBER explicit NanFilter(bool saw_nan)
        : on(!(passes & SR_ACC_EXTREMES) || run.launch.spec.skip_nan || saw_nan) {
        // Counting alone would not show a NaN or an infinity.
        passes |= passes & (SR_ACC_SUMS | SR_ACC_EXTREMES) ? 0 : SR_ACC_ABSMAX;
    }
};

template <sr_dtype Class, bool Extended>
struct FastAccumulator<Config<Class, SR_TUNED_FLEXIBLE>, Extended> {
    using V = Config<Class, SR_TUNED_FLEXIBLE>;
    using Value = typename V::Value;
    using Rank = typename Extreme<Value>::Rank;
    static constexpr uint32_t ranges = SR_ACC_MIN | SR_ACC_MAX, size_ranges = SR_ACC_ABSMIN | SR_ACC_ABSMAX;
    // Sums of 32-bit integers fit a double for 2^21 elements, and the squares of bytes for longer.
    static constexpr int levels = 1 + (Class == SR_F64) + Extended;

    BoundedSum<levels> sum, sizes;
    BoundedSum<levels + (Class != SR_U8)> squares;
    Extreme<Value> least, most;                                    // as in the plain accumulator
    Rank least_size = rank_of((Value)SR_INFINITY), most_size = -1; // no op asks where these are
    uint32_t nans = 0, nonzeros = 0;

    static SR_MEMBER Rank larger(Rank a, Rank b) { return a > b ? a : b; }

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
            each([&](int i) { absent |= x[i] != x[i] || x[i] == filter.missing ? 1U << i : 0; });
            nans += count_bits(absent & live);
            live &= ~absent;
        }
        if (filter.passes & ranges && filter.wants_places)
            each([&](int i) {
                least.offer(~rank_of(x[i]), place_of(i), live >> i & 1);
                most.offer(rank_of(x[i]), place_of(i), live >> i & 1);
            });
        if (live == 0)
            return;
        const bool has_gaps = live != ~0U >> (32 - N);
        if (filter.passes & SR_ACC_EXTREMES) {
            if (has_gaps) { // a repeated element changes no extreme
                Value some = 0;
                each([&](int i) { some = live >> i & 1 ? x[i] : some; });
                each([&](int i) { x[i] = live >> i & 1 ? x[i] : some; });
            }
            if (filter.passes & ranges && !filter.wants_places) {
                Rank smallest = ~least.rank;
                each([&](int i) {
                    smallest = rank_of(x[i]) < smallest ? rank_of(x[i]) : smallest;
                    most.rank = larger(most.rank, rank_of(x[i]));
                });
                least.rank = ~smallest;
            }
            if (filter.passes & size_ranges)
                each([&](int i) { offer_size(rank_of_size(x[i])); });
        }
        if (has_gaps)
            each([&](int i) { x[i] = live >> i & 1 ? x[i] : 0; });
        if (filter.passes & SR_ACC_SUM)
            each([&](int i) { sum.add(x[i]); });
        if (filter.passes & SR_ACC_ASUM)
            each([&](int i) { sizes.add(fabs((double)x[i])); });
        if (filter.passes & SR_ACC_SQUARES)
            each([&](int i) { add_product(squares, x[i], x[i]); });
        if (filter.passes & SR_ACC_INFS_NONZEROS)
            each([&](int i) { nonzeros += x[i] != 0; });
    }

    SR_MEMBER void offer_size(Rank size) {
        least_size = size < least_size ? size : least_size;
        most_size = larger(most_size, size);
    }

    template <class Fetch>
    SR_MEMBER void merge(const FastAccumulator &other, Fetch fetch) {
        const uint32_t passes = NanFilter<V>(false).passes;
        if (passes & SR_ACC_SUM)
            sum.merge(other.sum, fetch);
        if (passes & SR_ACC_ASUM)
            sizes.merge(other.sizes, fetch);
        if (passes & SR_ACC_SQUARES)
            squares.merge(other.squares, fetch);
        if (passes & ranges) {
            least.merge(other.least, fetch);
            most.merge(other.most, fetch);
        }
        if (passes & size_ranges)
            merge_sizes(fetch(other.least_size), fetch(other.most_size));
        if (passes & SR_ACC_INFS_NONZEROS)
            nonzeros += fetch(other.nonzeros);
        if (Extended)
            nans += fetch(other.nans);
    }

    SR_MEMBER void merge_sizes(Rank other_least, Rank other_most) {
        least_size = other_least < least_size ? other_least : least_size;
        most_size = larger(most_size, other_most);
    }

    SR_MEMBER void merge_in_warp(uint32_t lanes) { merge_lanes(*this, lanes); }
    SR_MEMBER void share_in_warp() { share_among_lanes(*this); }

    SR_MEMBER void absorb(const FastAccumulator<V, false> &other) {
        other.sum.for_terms([&](double term) { sum.add(term); });
        other.sizes.for_terms([&](double term) { sizes.add(term); });
        other.squares.for_terms([&](double term) { squares.add(term); });
        least.merge(other.least, Itself());
        most.merge(other.most, Itself());
        merge_sizes(other.least_size, other.most_size);
        nonzeros += other.nonzeros;
    }

    SR_MEMBER double error_bound() const {
        if (!least.finite() || !most.finite() || most_size >= rank_of((Value)SR_INFINITY))
            return SR_NAN;
        return sum.error_bound() + sizes.error_bound() + squares.error_bound();
    }

    // The cell's own count includes the NaNs that take part.
    SR_MEMBER uint32_t counted_nonzeros() const { return nonzeros + (run.launch.spec.skip_nan ? 0 : nans); }

    template <class AddTerm>
    SR_MEMBER void drain(sr_cell &cell, uint64_t origin, AddTerm add_term) const {
        const uint32_t used = V::used();
        if (used & SR_ACC_SUM)
            sum.for_terms([&](double term) { add_term(SR_SUM, term); });
        if (used & SR_ACC_ASUM)
            sizes.for_terms([&](double term) { add_term(SR_ASUM, term); });
        if (used & SR_ACC_SQUARES)
            squares.for_terms([&](double term) { add_term(SR_SQUARES, term); });
        least.drain(cell.extreme[SR_MIN], origin);
        most.drain(cell.extreme[SR_MAX], origin);
        if (most_size >= 0) {
            sr_extreme_offer(&cell.extreme[SR_ABSMIN], sr_rank(-value_of_rank(least_size)), 0, 0);
            sr_extreme_offer(&cell.extreme[SR_ABSMAX], sr_rank(value_of_rank(most_size)), 0, 0);
        }
        cell.count[SR_NANS] += nans;
        cell.count[SR_NONZEROS] += counted_nonzeros();
        cell.flags |= nans && !run.launch.spec.skip_nan ? SR_SAW_NAN : 0;
    }

    // A cell that has only one of the sizes gives that for both, which leaves the one that is wanted right.
    SR_MEMBER void take(const sr_cell &cell, uint64_t origin) {
        SR_UNROLL
        for (int t = 0; t < SR_TERMS; t++) {
            sum.add(cell.sum[SR_SUM].term[t]);
            sizes.add(cell.sum[SR_ASUM].term[t]);
            squares.add(cell.sum[SR_SQUARES].term[t]);
        }
        least.take(cell.extreme[SR_MIN], origin);
        most.take(cell.extreme[SR_MAX], origin);
        SR_UNROLL
        for (int k = SR_MIN; k <= SR_ABSMAX; k++) {
            if (k >= SR_ABSMIN && cell.extreme[k].rank != SR_RANK_EMPTY)
                offer_size(rank_of_size((Value)sr_unrank(cell.extreme[k].rank)));
            if (Class == SR_F64 && cell.extreme[k].low != 0)
                offer_size(rank_of((Value)SR_INFINITY));
        }
        nans += (uint32_t)cell.count[SR_NANS];
        nonzeros += (uint32_t)cell.count[SR_NONZEROS];
    }
};

#endif
