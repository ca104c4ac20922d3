// One thread adds elements to its cell: a batch at once where that can be proven exact, else one by one.
#ifndef SR_KERNELS_BATCH_CUH
#define SR_KERNELS_BATCH_CUH

#include "proofs.cuh"
#include "variant.cuh"

// Adds every `step`th place from `place` up to `end`.
template <class V>
SR_INLINE void add_each(sr_cell &cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end, uint32_t step) {
    SR_ROLLED
    for (; place < end; place += step)
        sr_add_element(&run.launch, &run.task, &cell, V::used(), base, sr_position_at(&run.task, place),
                       spill_of(leader));
}

template <class V>
SR_COLD void add_each_apart(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end,
                            uint32_t step) {
    sr_cell own;
    sr_cell_copy(&own, cell, V::needs);
    add_each<V>(own, leader, base, place, end, step);
    sr_cell_copy(cell, &own, V::needs);
}

// The slow path of a tuned kernel. It works on a copy, so that the cell itself can stay in registers.
template <class V>
SR_INLINE void add_carefully(sr_cell &cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end,
                             uint32_t step) {
    sr_cell copy;
    sr_cell_copy(&copy, &cell, V::needs);
    add_each_apart<V>(&copy, leader, base, place, end, step);
    sr_cell_copy(&cell, &copy, V::needs);
    cell.extreme[SR_MIN].low = cell.extreme[SR_MAX].low = 0;
}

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

SR_INLINE double value_of_rank(int32_t rank) {
    return sr_float((uint32_t)flip_negative(rank));
}

SR_INLINE double value_of_rank(int64_t rank) {
    return sr_unrank(rank);
}

// The smallest and the largest of a batch. A thread meets its positions in rising order, so only a strictly better
// value needs its place looked up.
template <class Value, int N>
struct Range {
    using Rank = decltype(rank_of(Value()));
    Rank rank[N], least, most;

    // False if a value is not finite.
    SR_MEMBER bool find(const Value (&x)[N], uint32_t live) {
        least = rank_of((Value)SR_INFINITY) - 1;
        most = ~least;
        SR_UNROLL
        for (int j = 0; j < N; j++) {
            rank[j] = rank_of(x[j]);
            if (live >> j & 1) {
                least = rank[j] < least ? rank[j] : least;
                most = rank[j] > most ? rank[j] : most;
            }
        }
        return most < rank_of((Value)SR_INFINITY) && least > rank_of((Value)-SR_INFINITY);
    }

    template <class Position>
    SR_MEMBER void offer(sr_extreme &best, bool smallest, uint32_t live, Position position_of) const {
        Rank wanted = smallest ? least : most;
        int64_t offered = sr_rank(value_of_rank(smallest ? ~wanted : wanted));
        if (offered <= best.rank || live == 0)
            return;
        uint32_t equal = 0;
        SR_UNROLL
        for (int j = 0; j < N; j++)
            equal |= rank[j] == wanted ? 1U << j : 0;
        best.rank = offered;
        best.index = (int64_t)(run.task.first_index + position_of(lowest_bit(equal & live)));
    }
};

SR_INLINE void add_terms(sr_cell &cell, int sum, const sr_terms &terms, uint32_t leader) {
    SR_UNROLL
    for (int t = 0; t < SR_TERMS; t++)
        if (t == 0 || terms.term[t] != 0)
            sr_cell_add_term(&cell, sum, terms.term[t], spill_of(leader));
}

// Adds the values whose bit is set in `live`. If it returns false, the cell is as it was.
template <class V, int N, class Position>
SR_INLINE bool add_batch(sr_cell &cell, uint32_t leader, typename V::Value (&x)[N], typename V::Value (&y)[N],
                         uint32_t live, Position position_of) {
    uint32_t nans = 0;
    if (run.launch.rules.skip_nan || cell.flags & SR_SAW_NAN) { // after the first NaN, others only count
        auto missing = (typename V::Value)run.launch.rules.missing.high;
        SR_UNROLL
        for (int j = 0; j < N; j++)
            nans |= x[j] < missing || x[j] > missing || (x[j] == x[j] && missing != missing) ? 0 : 1U << j;
        nans &= live;
        live ^= nans;
    }
    if (live != (1U << N) - 1) {
        SR_UNROLL
        for (int j = 0; j < N; j++) {
            x[j] = live >> j & 1 ? x[j] : 0;
            if (V::needs & SR_NEED_DOT)
                y[j] = live >> j & 1 ? y[j] : 0;
        }
    }
    constexpr int products = V::needs & SR_NEED_DOT ? SR_DOT : SR_SQUARES;
    sr_terms sum, product_sum;
    Range<typename V::Value, N> range;
    if ((V::needs & SR_NEED_SUM && !prove_sum(x, sum)) ||
        (sr_needs_sum(V::needs, products) && !prove_products(x, products == SR_DOT ? y : x, product_sum)) ||
        (V::needs & SR_NEED_EXTREMES && !range.find(x, live)))
        return false;
    if (V::needs & SR_NEED_SUM)
        add_terms(cell, SR_SUM, sum, leader);
    if (sr_needs_sum(V::needs, products))
        add_terms(cell, products, product_sum, leader);
    if (V::used() & SR_NEED_MIN)
        range.offer(cell.extreme[SR_MIN], true, live, position_of);
    if (V::used() & SR_NEED_MAX)
        range.offer(cell.extreme[SR_MAX], false, live, position_of);
    cell.nans += count_bits(nans);
    return true;
}

#endif
