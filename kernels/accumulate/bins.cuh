// Plain sums of any range, in a warp's own shared memory, at a speed that does not depend on the data.
#ifndef SR_KERNELS_ACCUMULATE_BINS_CUH
#define SR_KERNELS_ACCUMULATE_BINS_CUH

#include "config.cuh"
#include "load/window.cuh"

constexpr uint32_t bin_doubles = 16 * SR_WARP;
static_assert(bin_doubles * sizeof(double) <= SR_WINDOW_BYTES, "they take the window's room");

SR_INLINE double *warp_bins() {
    return reinterpret_cast<double *>(warp_room());
}

template <class Value>
struct Bins;

// Each thread has 16 doubles, chosen by the top four bits of a float's exponent. The floats of a bin are multiples of
// one unit and under 2^39 of them, so 2^14 add up exactly: 512 from each lane.
template <>
struct Bins<float> {
    static constexpr uint32_t capacity = 512;
    double *own = warp_bins() + thread_number() % SR_WARP;

    SR_MEMBER void clear() const {
        SR_UNROLL
        for (uint32_t bin = 0; bin < 16; bin++)
            own[bin * SR_WARP] = 0;
    }

    SR_MEMBER void add(float x) const { own[(sr_float_bits(x) >> 27 & 15) * SR_WARP] += x; }

    // NaNs and infinities have the top exponent.
    SR_MEMBER bool finite() const { return sr_is_finite(own[15 * SR_WARP]); }

    // Lane k takes bin k of all lanes, so that its cell's terms need span only that bin.
    SR_MEMBER void drain(sr_cell &cell, sr_spill spill) const {
        uint32_t lane = thread_number() % SR_WARP;
        double total = 0;
        sync_warp();
        for (uint32_t i = 0; lane < 16 && i < SR_WARP; i++)
            total += warp_bins()[lane * SR_WARP + (lane + i) % SR_WARP];
        sr_cell_add_finite(&cell, SR_SUM, total, spill);
        sync_warp();
    }
};

// Doubles are cut into 16-bit digits, which 32-bit atomics add: shared memory has no fast wider ones. Every eighth lane
// shares one of four copies, so a word gets at most 8 * 2048 digits, which stays under 2^31.
template <>
struct Bins<double> {
    static constexpr uint32_t capacity = 2048, digits = 160, copies = 4;
    static_assert(digits * copies <= 2 * bin_doubles, "they fit");
    uint32_t *words = reinterpret_cast<uint32_t *>(warp_bins());
    bool all_finite = true;

    SR_MEMBER void clear() const {
        for (uint32_t i = thread_number() % SR_WARP; i < digits * copies; i += SR_WARP)
            words[i] = 0;
        sync_warp();
    }

    SR_MEMBER void add(double x) {
        int exponent;
        uint64_t mantissa = sr_mantissa(x, &exponent);
        uint32_t bit = (uint32_t)(exponent + 1074), shift = bit % 16, sign = x < 0 ? ~0U : 1;
        uint32_t *word = words + bit / 16 * copies + thread_number() % copies;
        all_finite &= sr_is_finite(x);
        SR_UNROLL
        for (uint32_t i = 0; i < 4; i++)
            fetch_add(word + i * copies, sign * (uint32_t)(mantissa << shift >> 16 * i & 0xffff));
        if (shift > 11)
            fetch_add(word + 4 * copies, sign * (uint32_t)(mantissa >> (64 - shift)));
    }

    SR_MEMBER bool finite() const { return all_finite; }

    SR_MEMBER void drain(sr_cell &cell, sr_spill spill) const {
        sync_warp();
        for (uint32_t digit = thread_number() % SR_WARP; digit < digits; digit += SR_WARP) {
            double total = 0;
            for (uint32_t copy = 0; copy < copies; copy++)
                total += (int32_t)words[digit * copies + copy];
            if (total != 0) {
                sr_spill_add(spill, SR_SUM, total, 16 * (int)digit - 1074);
                cell.flags |= SR_SPILLED;
            }
        }
        sync_warp();
    }
};

#endif
