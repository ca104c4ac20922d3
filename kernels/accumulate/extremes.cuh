// The four extremes of one array, in registers, taken a batch at a time. Only those that are wanted cost anything.
#ifndef SR_KERNELS_ACCUMULATE_EXTREMES_CUH
#define SR_KERNELS_ACCUMULATE_EXTREMES_CUH

#include <type_traits>

#include "block/run_state.cuh"

SR_INLINE bool same_bits(float a, float b) {
    return sr_float_bits(a) == sr_float_bits(b);
}

SR_INLINE bool same_bits(double a, double b) {
    return sr_bits(a) == sr_bits(b);
}

SR_INLINE bool same_bits(int64_t a, int64_t b) {
    return a == b;
}

// An int64_t has the bits of an element of either sign's dtype.
SR_INLINE uint64_t size_of_long(int64_t x, bool is_signed) {
    return is_signed && x < 0 ? 0 - (uint64_t)x : (uint64_t)x;
}

// Each extreme is the largest key, which stands for an element, its size, or the negative of either.
template <class Value>
struct Keys {
    static SR_MEMBER Value lowest() { return (Value)-SR_INFINITY; }
    static SR_MEMBER Value best(Value a, Value b) { return larger(a, b); }

    static SR_MEMBER Value of(int k, Value x) {
        x = sr_has_extreme(SR_ACC_ABSOLUTE, k) ? fabs(x) : x;
        return sr_has_extreme(SR_ACC_MINIMA, k) ? -x : x;
    }

    static SR_MEMBER sr_extreme extreme(int, Value key, int64_t index) { return {sr_rank(key), 0, index}; }
    static SR_MEMBER Value of(int, const sr_extreme &extreme) { return (Value)sr_unrank(extreme.rank); }
};

template <>
struct Keys<int64_t> {
    static SR_MEMBER int64_t lowest() { return INT64_MIN; }
    static SR_MEMBER int64_t best(int64_t a, int64_t b) { return a > b ? a : b; }

    static SR_MEMBER bool is_signed(int k) {
        return !sr_has_extreme(SR_ACC_ABSOLUTE, k) && run.launch.spec.dtype == SR_I64;
    }

    static SR_MEMBER int64_t flip(int k) {
        return (is_signed(k) ? 0 : INT64_MIN) ^ (sr_has_extreme(SR_ACC_MINIMA, k) ? -1 : 0);
    }

    static SR_MEMBER int64_t of(int k, int64_t x) {
        return (sr_has_extreme(SR_ACC_ABSOLUTE, k) ? (int64_t)size_of_long(x, is_signed(SR_MAX)) : x) ^ flip(k);
    }

    static SR_MEMBER sr_extreme extreme(int k, int64_t key, int64_t index) {
        int64_t x = key ^ flip(k);
        sr_number value = sr_from_halves(is_signed(k) ? (double)(int32_t)(x >> 32) : (uint32_t)(x >> 32), (uint32_t)x);
        return {sr_rank(sr_extreme_sign(k) * value.high), sr_extreme_sign(k) * value.low, index};
    }

    static SR_MEMBER int64_t of(int k, const sr_extreme &extreme) {
        sr_number value = {sr_extreme_sign(k) * sr_unrank(extreme.rank), sr_extreme_sign(k) * extreme.low};
        return (int64_t)sr_number_to_integer(value) ^ flip(k);
    }
};

// It is given only finite elements, or else is not trusted afterwards.
template <class Value>
struct Extremes {
    using Key = Keys<Value>;
    static constexpr int placed = 2; // no op asks where a size is
    Value key[SR_BASIC_ROWS] = {Key::lowest(), Key::lowest(), Key::lowest(), Key::lowest()};
    uint32_t place[placed] = {UINT32_MAX, UINT32_MAX};
    uint32_t seen = 0;

    // Element i is at place_of(i), and takes part if bit i of `live` is set, as some bit is. A thread meets its places
    // in rising order. The elements that take no part are overwritten.
    template <int N, class PlaceOf>
    SR_MEMBER void add(Value (&x)[N], uint32_t live, PlaceOf place_of, uint32_t wanted, bool wants_places) {
        if (live != ~0U >> (32 - N))
            hide_others(x, live);
        SR_UNROLL
        for (int k = 0; k < SR_BASIC_ROWS; k++) {
            if (!sr_has_extreme(wanted, k))
                continue;
            Value best[2] = {key[k], Key::of(k, x[0])}; // two chains, which overlap
            SR_UNROLL
            for (int i = 1; i < N; i++)
                best[i % 2] = Key::best(best[i % 2], Key::of(k, x[i]));
            best[0] = Key::best(best[0], best[1]);
            if (k < placed && wants_places && (!same_bits(best[0], key[k]) || !seen)) {
                const Value winner = Key::of(k, best[0]); // for these two, the key of a key is the element
                uint32_t equal = 0;
                SR_UNROLL
                for (int i = 0; i < N; i++)
                    equal |= same_bits(x[i], winner) ? 1U << i : 0;
                place[k % placed] = place_of(lowest_bit(equal & live));
            }
            key[k] = best[0];
        }
        seen = 1;
    }

    SR_MEMBER void offer(int k, Value offered, uint32_t at) {
        Value best = Key::best(key[k], offered);
        if (k < placed && same_bits(offered, best) && (!same_bits(key[k], best) || at < place[k % placed]))
            place[k % placed] = at;
        key[k] = best;
    }

    template <class Fetch>
    SR_MEMBER void merge(const Extremes &other, Fetch fetch, uint32_t wanted) {
        SR_UNROLL
        for (int k = 0; k < SR_BASIC_ROWS; k++)
            if (sr_has_extreme(wanted, k))
                offer(k, fetch(other.key[k]), k < placed ? fetch(other.place[k % placed]) : 0);
        seen |= fetch(other.seen);
    }

    // As a cell holds it. Place 0 has the index `origin`.
    SR_MEMBER sr_extreme get(int k, uint64_t origin) const {
        Value own = k == 0 ? key[0] : k == 1 ? key[1] : k == 2 ? key[2] : key[3];
        uint32_t at = k >= placed || !run.wants_indices ? 0 : k ? place[1] : place[0];
        return seen ? Key::extreme(k, own, (int64_t)(origin + at)) : sr_extreme{SR_RANK_EMPTY, 0, -1};
    }

    SR_MEMBER void drain(sr_cell &cell, uint64_t origin, uint32_t wanted) const {
        SR_UNROLL
        for (int k = 0; k < SR_BASIC_ROWS; k++) {
            if (sr_has_extreme(wanted, k) && seen) {
                const sr_extreme own = get(k, origin);
                sr_extreme_offer(&cell.extreme[k], own.rank, own.low, own.index);
            }
        }
    }

    SR_MEMBER void take(const sr_cell &cell, uint64_t origin) {
        SR_UNROLL
        for (int k = 0; k < SR_BASIC_ROWS; k++) {
            if (cell.extreme[k].rank != SR_RANK_EMPTY) {
                offer(k, Key::of(k, cell.extreme[k]), (uint32_t)((uint64_t)cell.extreme[k].index - origin));
                seen = 1;
            }
        }
    }

  private:
    // Neither a NaN nor a repeated element changes an extreme.
    template <int N>
    static SR_MEMBER void hide_others(Value (&x)[N], uint32_t live) {
        Value harmless = 0;
        if constexpr (std::is_integral_v<Value>) {
            SR_UNROLL
            for (int i = 0; i < N; i++)
                harmless = live >> i & 1 ? x[i] : harmless;
        } else {
            harmless = (Value)SR_NAN;
        }
        SR_UNROLL
        for (int i = 0; i < N; i++)
            x[i] = live >> i & 1 ? x[i] : harmless;
    }
};

#endif
