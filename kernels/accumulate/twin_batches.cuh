// The common jobs of the full kernel take two batches at once, through one pass that is compiled for their sums. Over a
// single batch, asking what is wanted costs more than doing it.
#ifndef SR_KERNELS_ACCUMULATE_TWIN_BATCHES_CUH
#define SR_KERNELS_ACCUMULATE_TWIN_BATCHES_CUH

#include "accumulate/full_accumulator.cuh"

template <uint32_t Sums>
struct SumSet {
    static constexpr uint32_t sums = Sums;
};

// Calls use(set) with each set of sums that has a pass, until it returns true.
template <class Use>
SR_INLINE bool any_twin_set(Use use) {
    constexpr uint32_t sides = SR_ACC_SUM | SR_ACC_PAIR_X | SR_ACC_PAIR_Y | SR_ACC_WEIGHTS;
    constexpr uint32_t products = sides | SR_ACC_PAIR_XY | SR_ACC_DOT | SR_ACC_WEIGHTED_SUM;
    return use(SumSet<SR_ACC_SUM>()) || use(SumSet<SR_ACC_GAP_SQUARES>()) || use(SumSet<products>()) ||
           use(SumSet<SR_ACC_GAP_SQUARES | SR_ACC_PAIR_YY>()) || use(SumSet<SR_ACC_SUM | SR_ACC_SQUARES>()) ||
           use(SumSet<products | SR_ACC_SQUARES | SR_ACC_PAIR_XX | SR_ACC_PAIR_YY>());
}

SR_INLINE bool takes_twins(uint32_t accumulators, uint32_t duties) {
    return duties & reads_plainly && !(duties & (drops_nans | drops_missing | minds_missing_other)) &&
           !(duties & tests && duties & reads_other) &&
           !(accumulators & (FullAccumulator<float>::basic_extremes | SR_ACC_INFS_NONZEROS)) &&
           any_twin_set([&](auto set) { return !(accumulators & SR_ACC_SUMS & ~set.sums); });
}

// The twins' own totals have `Levels` for a product. False, with nothing added, if they are not finite and exact, or if
// the sums must `stay_exact` and would not.
template <uint32_t Set, int Levels>
SR_INLINE bool add_twins(Moments<float> &sums, const ChosenBatch<float> (&twins)[2], bool stay_exact) {
    Moments<float> next = sums;
    bool exact = true;
    double lost = 0;
    Moments<float>::for_sums(next, Set, [&](int moment, auto &sum) {
        BoundedSum<1> short_total;
        BoundedSum<2> long_total;
        const bool is_short = Levels == 1 || moment <= of_other;
        SR_UNROLL
        for (int i = 0; i < 2 * batch_of<float>; i++) {
            const double x = twins[i % 2].x[i / 2], other = twins[i % 2].other[i / 2];
            Factors factors(moment, 0, x, other, false);
            if (moment == of_gaps_or_triples) {
                factors.a = factors.b = add_up(x, -other);
                exact &= factors.a == add_down(x, -other);
            }
            if (is_short)
                moment <= of_other ? short_total.add(factors.a) : short_total.add(factors.a, factors.b);
            else if (moment == of_gaps_or_triples)
                add_split_product(long_total, factors.a, factors.b);
            else
                long_total.add(factors.a * factors.b);
        }
        exact &= (is_short ? short_total.error_bound() : long_total.error_bound()) == 0;
        if (is_short)
            sum.add(short_total.up);
        else
            long_total.for_terms([&](double term) { sum.add(term); });
        lost += sum.error_bound();
    });
    if (!exact || (stay_exact && lost != 0))
        return false;
    sums = next;
    return true;
}

// Twin k has its element j at place_of(k, j). If it returns false, it may have noted their largest gap and most steps,
// which taking them again does not change.
template <class PlaceOf>
SR_INLINE bool take_twins(FullAccumulator<float> &fast, const PlainPlace &place, PlaceOf place_of,
                          uint32_t accumulators, uint32_t duties, bool stay_exact) {
    using Batch = ChosenBatch<float>;
    Batch twins[2];
    uint32_t taken = 2 * Batch::N, differing = fast.differing;
    bool usual = true;
    auto both = [&](auto use) { use(twins[0], 0), use(twins[1], 1); };
    Batch::load_plainly(twins, place, duties);
    if (duties & (tests | takes_sizes | weighs)) {
        if (duties & tests) {
            taken = count_bits(twins[0].live | twins[1].live << Batch::N);
            both([](Batch &in, int) { in.each([&](int j) { in.x[j] = in.live >> j & 1 ? in.x[j] : 0; }); });
        }
        if (duties & takes_sizes)
            both([](Batch &in, int) { in.each([&](int j) { in.x[j] = fabsf(in.x[j]); }); });
        if (duties & weighs) {
            float least = -1; // negated
            both([&](Batch &in, int) { in.each([&](int j) { least = larger(least, -in.other[j]); }); });
            usual = least <= 0;
            if (least == 0)
                both([&](Batch &in, int) { in.each([&](int j) { taken -= in.other[j] == 0; }); });
        }
    }
    const uint32_t telling_sums =
        duties & reads_other ? SR_ACC_PAIR_XY | SR_ACC_DOT | SR_ACC_WEIGHTED_SUM | SR_ACC_GAP_SQUARES : SR_ACC_SUMS;
    if (accumulators & (SR_ACC_DIFFERING | SR_ACC_EXTREMES) ||
        !(accumulators & telling_sums)) { // those show what is not finite
        both([&](Batch &in, int) { usual &= in.are_ordinary(in.x) & in.are_ordinary(in.other), in.live = Batch::all; });
        if (!usual)
            return false;
        if (duties & finds_gap)
            both([&](Batch &in, int k) { fast.gap.add(in, [&](uint32_t j) { return place_of(k, j); }); });
        if (duties & counts_steps)
            both([&](Batch &in, int) { fast.steps.add(in); });
        if (accumulators & SR_ACC_DIFFERING)
            both([&](Batch &in, int) { usual &= count_differing(in, duties, differing); });
    }
    if (usual && accumulators & SR_ACC_SUMS)
        any_twin_set([&](auto set) {
            constexpr uint32_t sums = decltype(set)::sums;
            if (accumulators & SR_ACC_SUMS & ~sums)
                return false;
            usual = sums == SR_ACC_SUM || duties & has_halves ? add_twins<sums, 1>(fast.sums, twins, stay_exact)
                                                              : add_twins<sums, 2>(fast.sums, twins, stay_exact);
            return true;
        });
    if (!usual)
        return false;
    fast.present += 2 * Batch::N;
    fast.taken += taken;
    fast.differing = differing;
    return true;
}

#endif
