// What a thread keeps in registers of a full cell, while it takes octets of finite floats. An element that does not
// take part stands as 0 on both sides. `other` is its partner or its weight.
#ifndef SR_KERNELS_ACCUMULATE_OCTET_ACCUMULATOR_CUH
#define SR_KERNELS_ACCUMULATE_OCTET_ACCUMULATOR_CUH

#include "accumulate/bounded_sum.cuh"
#include "block/run_state.cuh"
#include "load/octet.cuh"

struct Elements {
    float x[octet], other[octet];
    uint32_t live; // a bit for each that takes part
};

// The sums in registers, and the cell's sums that each goes to. Gaps are squared as x^2 - 2 x y + y^2.
enum Moment { of_x, of_other, of_squares, of_other_squares, of_products, moments };

SR_INLINE uint32_t sums_of(int moment) {
    return moment == of_x               ? SR_ACC_SUM | SR_ACC_PAIR_X
           : moment == of_other         ? SR_ACC_WEIGHTS | SR_ACC_PAIR_Y
           : moment == of_squares       ? SR_ACC_SQUARES | SR_ACC_PAIR_XX | SR_ACC_GAP_SQUARES
           : moment == of_other_squares ? SR_ACC_WEIGHTED_SQUARES | SR_ACC_PAIR_YY | SR_ACC_GAP_SQUARES
                                        : SR_ACC_WEIGHTED_SUM | SR_ACC_DOT | SR_ACC_PAIR_XY | SR_ACC_GAP_SQUARES;
}

// Exact, since a product of floats is a double. Weighted squares are not among these.
SR_INLINE double addend_of(int moment, double x, double other) {
    return moment == of_x               ? x
           : moment == of_other         ? other
           : moment == of_squares       ? x * x
           : moment == of_other_squares ? other * other
                                        : x * other;
}

SR_COLD void add_to_moment(sr_cell *cell, int moment, double term, uint32_t leader) {
    SR_ROLLED
    for (uint32_t sums = run.launch.spec.accumulators & sums_of(moment); sums; sums &= sums - 1) {
        auto sum = (int)lowest_bit(sums);
        sr_cell_add_term(cell, sum, sum == SR_GAP_SQUARES && moment == of_products ? -2 * term : term,
                         spill_of(leader));
    }
}

// An integer that orders as the float does, with -0 below +0.
SR_INLINE int32_t float_rank(uint32_t bits) {
    return (int32_t)(bits ^ ((uint32_t)((int32_t)bits >> 31) & INT32_MAX));
}

// One of the basic extremes. Places count a thread's elements, and so rise as their indices do.
struct Peak {
    int32_t rank = INT32_MIN;
    uint32_t place = 0;

    SR_MEMBER void add(const Elements &in, int extreme, uint32_t first) {
        const uint32_t keep = sr_has_extreme(SR_ACC_ABSOLUTE, extreme) ? INT32_MAX : UINT32_MAX;
        const uint32_t flip = sr_has_extreme(SR_ACC_MINIMA, extreme) ? 1U << 31 : 0;
        SR_UNROLL
        for (int j = 0; j < octet; j++) {
            int32_t own = float_rank((sr_float_bits(in.x[j]) & keep) ^ flip);
            if (own > rank && in.live >> j & 1) {
                rank = own;
                place = first + j;
            }
        }
    }
};

// The largest gap, as a rounded float and what that lacks.
struct LargestGap {
    float high = -1, low = 0;
    uint32_t place = 0;

    SR_MEMBER void add(const Elements &in, uint32_t first) {
        float most = 0;
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            most = fmaxf(most, fabsf(in.x[j] - in.other[j]));
        if (most < high || (most == 0 && high == 0))
            return;
        SR_UNROLL
        for (int j = 0; j < octet; j++) {
            float a = fmaxf(in.x[j], in.other[j]), b = -fminf(in.x[j], in.other[j]), gap = a + b, b_part = gap - a;
            float rest = (a - (gap - b_part)) + (b - b_part);
            if ((gap > high || (gap == high && rest > low)) && in.live >> j & 1) {
                high = gap;
                low = rest;
                place = first + j;
            }
        }
    }
};

// Floats on either side of a tolerance, by more than all that rounds or underflows in comparing with them.
struct Tolerance {
    float least[2], most[2];

    SR_MEMBER explicit Tolerance(const sr_spec &spec)
        : least{(float)(spec.atol * (1 - 0x1p-20)) - FLT_MIN,
                (float)fmin(spec.rtol * (1 - 0x1p-20), 0x1p100) - FLT_MIN},
          most{(float)(spec.atol * (1 + 0x1p-20)) + FLT_MIN, (float)(spec.rtol * (1 + 0x1p-20)) + FLT_MIN} {}

    // False if some pair is too close to call.
    SR_MEMBER bool count(const Elements &in, uint32_t &differing) const {
        bool sure = true;
        SR_UNROLL
        for (int j = 0; j < octet; j++) {
            float gap = fabsf(in.x[j] - in.other[j]), size = fabsf(in.other[j]);
            bool differs = gap > fmaf(most[1], size, most[0]);
            sure &= differs || gap <= fmaxf(0, fmaf(least[1], size, least[0]));
            differing += differs;
        }
        return sure;
    }
};

// Scaled so that its subnormal numbers are a float's, each dtype has a float's steps with some low bits left off.
SR_INLINE uint32_t most_steps(const Elements &in, float scale) {
    uint32_t most = 0;
    SR_UNROLL
    for (int j = 0; j < octet; j++) {
        uint32_t a = sr_float_bits(fmaxf(in.x[j], in.other[j]) * scale),
                 b = sr_float_bits(fminf(in.x[j], in.other[j]) * scale);
        uint32_t steps = (a >> 31 ? (1U << 31) - a : a) - (b >> 31 ? (1U << 31) - b : b);
        most = steps > most ? steps : most;
    }
    return most;
}

struct OctetAccumulator {
    BoundedSum<2> sum[moments];
    Peak peak[2];
    LargestGap gap;
    uint32_t steps = 0, differing = 0, taken = 0;

    // Eight addends of up to 24 bits seldom need more than a double, which takes a third of the operations.
    template <int Which>
    SR_MEMBER void add_moment(const double (&x)[octet], const double (&other)[octet], bool is_short) {
        if (is_short) {
            BoundedSum<1> part;
            SR_UNROLL
            for (int j = 0; j < octet; j++)
                part.add(addend_of(Which, x[j], other[j]));
            if (part.error_bound() == 0)
                return sum[Which].add(part.up);
        }
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            sum[Which].add(addend_of(Which, x[j], other[j]));
    }

    SR_MEMBER void add_sums(const Elements &in, uint32_t accumulators, bool short_products) {
        double x[octet], other[octet] = {};
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            x[j] = in.x[j];
        if (accumulators & sums_of(of_x))
            add_moment<of_x>(x, other, true);
        if (accumulators & sums_of(of_squares))
            add_moment<of_squares>(x, other, short_products);
        if (!(accumulators & (SR_ACC_PAIRED | SR_ACC_WEIGHTED)))
            return;
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            other[j] = in.other[j];
        if (accumulators & sums_of(of_other))
            add_moment<of_other>(x, other, true);
        if (accumulators & sums_of(of_products))
            add_moment<of_products>(x, other, short_products);
        if (accumulators & SR_ACC_WEIGHTED_SQUARES) {
            SR_UNROLL
            for (int j = 0; j < octet; j++)
                add_product(sum[of_other_squares], other[j] * x[j], x[j]);
        } else if (accumulators & sums_of(of_other_squares)) {
            add_moment<of_other_squares>(x, other, short_products);
        }
    }

    // Element 0 has the place `first`.
    SR_MEMBER void add(const Elements &in, const sr_spec &spec, uint32_t first) {
        const uint32_t accumulators = spec.accumulators, extremes = basic_extremes();
        taken += count_bits(in.live);
        if (extremes)
            peak[0].add(in, (int)lowest_bit(extremes), first);
        if (extremes & (extremes - 1))
            peak[1].add(in, (int)lowest_bit(extremes & (extremes - 1)), first);
        if (accumulators & SR_ACC_MAX_GAP)
            gap.add(in, first);
        if (accumulators & SR_ACC_MAX_STEPS) {
            uint32_t most = most_steps(in, spec.dtype == SR_F16 ? 0x1p-112F : 1);
            steps = most > steps ? most : steps;
        }
        if (accumulators & SR_ACC_SUMS)
            add_sums(in, accumulators, spec.dtype != SR_F32 && spec.y_dtype != SR_F32 && spec.weight_dtype != SR_F32);
    }

    // A bit for the tag of each.
    static SR_MEMBER uint32_t basic_extremes() {
        return (run.launch.spec.accumulators & SR_ACC_BASIC & SR_ACC_EXTREMES) >> SR_EXTREME_SHIFT;
    }

    // Moves all to the cell but the moments that lost something, and gives a bit for each of those.
    template <class IndexOf>
    SR_MEMBER uint32_t drain(sr_cell *cell, uint32_t leader, IndexOf index_of) const {
        const sr_spec &spec = run.launch.spec;
        uint32_t extremes = basic_extremes(), lost = 0;
        SR_UNROLL
        for (int k = 0; k < 2; k++, extremes &= extremes - 1)
            if (extremes && taken)
                sr_extreme_offer(&cell->extreme[lowest_bit(extremes)],
                                 sr_rank(sr_float((uint32_t)float_rank((uint32_t)peak[k].rank))), 0,
                                 index_of(peak[k].place));
        if (spec.accumulators & SR_ACC_MAX_GAP && taken) {
            sr_gap exact = {0, 0, 0, false};
            exact.high = sr_two_sum(fabsf(gap.high), gap.low, &exact.low);
            sr_cell_offer_gap(cell, sr_gap_rank(exact), exact.low + 0.0, 0, index_of(gap.place));
        }
        if (spec.accumulators & SR_ACC_MAX_STEPS)
            sr_cell_offer_steps(cell, sr_number_of(steps >> (sr_precision(SR_F32) - sr_precision(spec.dtype))));
        cell->count[SR_PAIRS] += taken;
        cell->count[SR_DIFFERING] += differing;
        SR_UNROLL
        for (int moment = 0; moment < moments; moment++) {
            if (sum[moment].error_bound() != 0)
                lost |= 1U << moment;
            else
                sum[moment].for_terms([&](double term) {
                    if (term != 0)
                        add_to_moment(cell, moment, term, leader);
                });
        }
        return lost;
    }
};

#endif
