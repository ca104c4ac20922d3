// What a thread keeps in registers on a fast path, in place of a cell. It makes no calls and checks nothing on the
// way; whoever uses it asks afterwards whether it can be trusted.
#ifndef SR_KERNELS_ACCUMULATE_FAST_ACCUMULATOR_CUH
#define SR_KERNELS_ACCUMULATE_FAST_ACCUMULATOR_CUH

#include "accumulate/bounded_sum.cuh"
#include "config.cuh"

// As sr_rank, in the value's own width. It is its own inverse.
SR_INLINE int32_t flip_negative(int32_t bits) {
    return bits ^ (bits >> 31 & INT32_MAX);
}

SR_INLINE int32_t rank_of(float x) {
    return flip_negative((int32_t)sr_float_bits(x));
}

SR_INLINE int64_t rank_of(double x) {
    return sr_rank(x);
}

SR_INLINE int32_t rank_of_size(float x) {
    return (int32_t)sr_float_bits(x) & INT32_MAX;
}

SR_INLINE int64_t rank_of_size(double x) {
    return (int64_t)sr_bits(x) & INT64_MAX;
}

SR_INLINE double value_of_rank(int32_t rank) {
    return sr_float((uint32_t)flip_negative(rank));
}

SR_INLINE double value_of_rank(int64_t rank) {
    return sr_unrank(rank);
}

struct Itself {
    template <class T>
    SR_MEMBER T operator()(T value) const {
        return value;
    }
};

// The largest rank and its first place. It starts at minus infinity, so a finite value always beats it.
template <class Value>
struct Extreme {
    using Rank = decltype(rank_of(Value()));
    Rank rank = rank_of((Value)-SR_INFINITY);
    uint32_t place = 0;

    // A thread meets its places in rising order.
    SR_MEMBER void offer(Rank offered, uint32_t at, bool live) {
        bool better = live && offered > rank;
        rank = better ? offered : rank;
        place = better ? at : place;
    }

    template <class Fetch>
    SR_MEMBER void merge(const Extreme &from, Fetch fetch) {
        Rank other = fetch(from.rank);
        uint32_t at = fetch(from.place);
        place = other > rank || (other == rank && at < place) ? at : place;
        rank = other > rank ? other : rank;
    }

    // Place 0 has the index `origin`.
    SR_MEMBER void drain(sr_extreme &extreme, uint64_t origin) const {
        if (found())
            sr_extreme_offer(&extreme, sr_rank(value_of_rank(rank)), 0, (int64_t)(origin + place));
    }

    SR_MEMBER void take(const sr_extreme &extreme, uint64_t origin) {
        if (extreme.rank != SR_RANK_EMPTY)
            merge({rank_of((Value)sr_unrank(extreme.rank)), (uint32_t)((uint64_t)extreme.index - origin)}, Itself());
    }

    SR_MEMBER bool found() const { return rank > rank_of((Value)-SR_INFINITY); }
    SR_MEMBER bool finite() const { return rank < rank_of((Value)SR_INFINITY); }
};

// Which elements an extended accumulator counts as NaN and leaves out.
template <class V>
struct NanFilter {
    typename V::Value missing = (typename V::Value)run.launch.spec.missing.high;
    bool on;

    // Where an index is needed, the first NaN that takes part is left to the exact path.
    SR_MEMBER explicit NanFilter(bool saw_nan)
        : on(!(V::accumulators & SR_ACC_EXTREMES) || run.launch.spec.skip_nan || saw_nan) {}
};

// Afterwards the first of each `lanes` neighbouring lanes has them all.
template <class Fast>
SR_INLINE void merge_lanes(Fast &fast, uint32_t lanes) {
    SR_ROLLED
    for (uint32_t distance = lanes / 2; distance; distance /= 2)
        fast.merge(fast, [&](auto value) { return shuffle_down(value, distance); });
}

// Afterwards every lane has all of the warp's.
template <class Fast>
SR_INLINE void share_among_lanes(Fast &fast) {
    SR_UNROLL
    for (uint32_t distance = SR_WARP / 2; distance; distance /= 2)
        fast.merge(fast, [&](auto value) { return shuffle(value, thread_number() % SR_WARP ^ distance); });
}

// The first tier has just the levels that ordinary data needs: one double holds floats within 25 binades or so. The
// extended tier has one more, for skewed data, and filters out NaNs.
template <class V, bool Extended>
struct FastAccumulator {
    using Value = typename V::Value;
    static constexpr bool sums = V::accumulators & SR_ACC_SUM, ranges = V::accumulators & SR_ACC_EXTREMES;
    static constexpr int product_sum = V::accumulators & SR_ACC_DOT ? SR_DOT : SR_SQUARES;
    static constexpr bool multiplies = V::accumulators >> product_sum & 1;
    static constexpr int levels = 1 + !V::narrow + Extended;

    BoundedSum<levels> sum;
    BoundedSum<levels + 1> products;
    Extreme<Value> least, most; // `least` is of the negated values. Between them, they show any NaN or infinity.
    uint32_t nans = 0;

    SR_MEMBER void add(Value x, Value y, uint32_t place, bool live, const NanFilter<V> &filter) {
        if (Extended) {
            bool absent = live && filter.on && (x != x || x == filter.missing);
            nans += absent;
            live = live && !absent;
        }
        if (ranges) {
            least.offer(~rank_of(x), place, live);
            most.offer(rank_of(x), place, live);
        }
        x = live ? x : 0;
        if (sums)
            sum.add(x);
        if (multiplies)
            add_product(products, x, product_sum != SR_DOT ? x : live ? y : 0);
    }

    template <class Fetch>
    SR_MEMBER void merge(const FastAccumulator &other, Fetch fetch) {
        if (sums)
            sum.merge(other.sum, fetch);
        if (multiplies)
            products.merge(other.products, fetch);
        if (ranges) {
            least.merge(other.least, fetch);
            most.merge(other.most, fetch);
        }
        if (Extended)
            nans += fetch(other.nans);
    }

    SR_MEMBER void merge_in_warp(uint32_t lanes) { merge_lanes(*this, lanes); }
    SR_MEMBER void share_in_warp() { share_among_lanes(*this); }

    // The other must be exact.
    SR_MEMBER void absorb(const FastAccumulator<V, false> &other) {
        if (sums)
            other.sum.for_terms([&](double term) { sum.add(term); });
        if (multiplies)
            other.products.for_terms([&](double term) { products.add(term); });
        if (ranges) {
            least.merge(other.least, Itself());
            most.merge(other.most, Itself());
        }
    }

    SR_MEMBER double error_bound() const {
        if (ranges && !(least.finite() && most.finite()))
            return SR_NAN;
        return sums && multiplies ? sum.error_bound() + products.error_bound()
               : sums             ? sum.error_bound()
               : multiplies       ? products.error_bound()
                                  : 0;
    }

    // Its error bound must be 0. Place 0 has the index `origin`. Terms go to add_term(sum, term).
    template <class AddTerm>
    SR_MEMBER void drain(sr_cell &cell, uint64_t origin, AddTerm add_term) const {
        if (sums)
            sum.for_terms([&](double term) { add_term(SR_SUM, term); });
        if (multiplies)
            products.for_terms([&](double term) { add_term(product_sum, term); });
        if (ranges) {
            least.drain(cell.extreme[SR_MIN], origin);
            most.drain(cell.extreme[SR_MAX], origin);
        }
        cell.count[SR_NANS] += nans;
        cell.flags |= nans && !run.launch.spec.skip_nan ? SR_SAW_NAN : 0;
    }

    // The reverse, for a cell with no flags whose places and counts fit 32 bits.
    SR_MEMBER void take(const sr_cell &cell, uint64_t origin) {
        SR_UNROLL
        for (int t = 0; t < SR_TERMS; t++) {
            if (sums)
                sum.add(cell.sum[SR_SUM].term[t]);
            if (multiplies)
                products.add(cell.sum[product_sum].term[t]);
        }
        if (ranges) {
            least.take(cell.extreme[SR_MIN], origin);
            most.take(cell.extreme[SR_MAX], origin);
        }
        nans += (uint32_t)cell.count[SR_NANS];
    }
};

#endif
