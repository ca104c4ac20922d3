// How far pairs of finite values are apart, in registers: the largest gap, the most steps, and how many differ.
#ifndef SR_KERNELS_ACCUMULATE_GAPS_CUH
#define SR_KERNELS_ACCUMULATE_GAPS_CUH

#include "accumulate/extremes.cuh"
#include "load/filtered_batch.cuh"

// The gap is a rounded value and what that lacks.
template <class Value>
struct LargestGap {
    Value high = -1, low = 0;
    uint32_t place = UINT32_MAX;

    // A thread meets its places in rising order.
    template <class Batch, class PlaceOf>
    SR_MEMBER void add(const Batch &in, PlaceOf place_of) {
        Value most = 0;
        in.each([&](int j) { most = larger(most, fabs(in.x[j] - in.other[j])); });
        if (most < high || (most == 0 && high == 0))
            return;
        Value best = most > high ? (Value)-SR_INFINITY : low;
        int winner = -1;
        in.each([&](int j) {
            Value a = in.x[j], b = -in.other[j], gap = a + b, b_part = gap - a;
            Value rest = (a - (gap - b_part)) + (b - b_part);
            rest = gap < 0 ? -rest : rest;
            if (fabs(gap) == most && rest > best && in.live >> j & 1) {
                best = rest;
                winner = j;
            }
        });
        high = most;
        low = best;
        place = winner < 0 ? place : place_of(winner);
    }

    template <class Fetch>
    SR_MEMBER void merge_lanes(Fetch fetch) {
        const LargestGap other = {fetch(high), fetch(low), fetch(place)};
        if (other.high != high ? other.high > high : other.low != low ? other.low > low : other.place < place)
            *this = other;
    }

    SR_MEMBER sr_number exact() const {
        sr_number gap;
        gap.high = sr_two_sum(high, low, &gap.low);
        gap.low += 0.0; // never -0
        return gap;
    }
};

// A float's place among the others, where -0 and +0 share one.
SR_INLINE int32_t ordinal_of(float x, float scale) {
    const uint32_t bits = sr_float_bits(x * scale);
    return (int32_t)(bits >> 31 ? (1U << 31) - bits : bits);
}

SR_INLINE int64_t ordinal_of(double x, float) {
    const uint64_t bits = sr_bits(x);
    return (int64_t)(bits >> 63 ? ((uint64_t)1 << 63) - bits : bits);
}

template <class Value>
struct MostSteps {
    using Steps = std::conditional_t<sizeof(Value) == 4, uint32_t, uint64_t>;
    Steps most = 0;

    SR_MEMBER void offer(Steps steps) { most = steps > most ? steps : most; }

    SR_MEMBER void add(const FilteredBatch<Value> &in) {
        const float scale = plan.scale_of_steps;
        in.each([&](int j) {
            auto a = ordinal_of(in.x[j], scale), b = ordinal_of(in.other[j], scale);
            offer(a > b ? (Steps)a - (Steps)b : (Steps)b - (Steps)a);
        });
    }

    SR_MEMBER sr_number exact() const {
        const sr_dtype dtype = run.launch.spec.dtype;
        const int precision = dtype == SR_F8E4M3 ? 4 : dtype == SR_F8E5M2 ? 3 : sr_precision(dtype);
        const uint64_t steps = most >> (sr_precision(sizeof(Value) == 4 ? SR_F32 : SR_F64) - precision);
        return sr_from_halves((double)(uint32_t)(steps >> 32), (uint32_t)steps);
    }
};

// False if some pair is too close to a tolerance to call.
template <class Batch>
SR_INLINE bool count_differing(const Batch &in, uint32_t needs, uint32_t &differing) {
    using Value = std::decay_t<decltype(in.x[0])>;
    bool sure = true;
    if (needs & compares_bits) {
        in.each([&](int j) { differing += !same_bits(in.x[j], in.other[j]); });
    } else if (needs & tolerates) {
        const Tolerance<Value> tolerance = plan.tolerance<Value>();
        in.each([&](int j) {
            Value gap = fabs(in.x[j] - in.other[j]), size = fabs(in.other[j]);
            bool differs = gap > fma(tolerance.most[1], size, tolerance.most[0]);
            sure &= differs | (gap <= larger((Value)0, fma(tolerance.least[1], size, tolerance.least[0])));
            differing += differs;
        });
    } else {
        in.each([&](int j) { differing += in.x[j] != in.other[j]; });
    }
    return sure;
}

#endif
