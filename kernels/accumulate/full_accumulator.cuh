// What a thread keeps in registers of a full cell, while it takes batches of finite values.
#ifndef SR_KERNELS_ACCUMULATE_FULL_ACCUMULATOR_CUH
#define SR_KERNELS_ACCUMULATE_FULL_ACCUMULATOR_CUH

#include "accumulate/gaps.cuh"
#include "accumulate/moments.cuh"

SR_COLD void add_to_moment(sr_cell *cell, int moment, double term, uint32_t leader) {
    SR_ROLLED
    for (uint32_t sums = run.launch.spec.accumulators & sums_of(moment); sums; sums &= sums - 1)
        sr_cell_add_term(cell, (int)lowest_bit(sums), term, spill_of(leader));
}

template <class Value>
struct FullAccumulator {
    static constexpr uint32_t basic_extremes = SR_ACC_BASIC & SR_ACC_EXTREMES;
    Moments<Value> sums;
    Extremes<Value> extremes;
    LargestGap<Value> gap;
    MostSteps<Value> steps;
    uint32_t present = 0, taken = 0, nans = 0, nonzeros = 0, differing = 0;

    // All but the sums. False, with nothing added, if the batch must go one element at a time.
    template <class PlaceOf>
    SR_MEMBER bool add(FilteredBatch<Value> &in, PlaceOf place_of, uint32_t accumulators, uint32_t needs) {
        if (accumulators & SR_ACC_DIFFERING) {
            uint32_t more = differing;
            if (!count_differing(in, needs, more))
                return false;
            differing = more;
        }
        present += in.present;
        nans += in.nans;
        taken += count_bits(in.live);
        if (!(accumulators & (SR_ACC_EXTREMES | SR_ACC_INFS_NONZEROS)) || in.live == 0)
            return true;
        if (accumulators & SR_ACC_INFS_NONZEROS)
            in.each([&](int j) { nonzeros += in.x[j] != 0; });
        if (needs & finds_gap)
            gap.add(in, place_of);
        if (needs & counts_steps)
            steps.add(in);
        if (accumulators & basic_extremes) {
            extremes.add(in.x, in.live, place_of, accumulators, run.wants_indices);
            in.clear_others(in.x);
        }
        return true;
    }

    // Afterwards the first of each `lanes` neighbouring lanes has them all.
    SR_MEMBER void merge_in_warp(uint32_t lanes, uint32_t accumulators, uint32_t needs) {
        SR_ROLLED
        for (uint32_t distance = lanes / 2; distance; distance /= 2) {
            auto fetch = [&](auto value) { return shuffle_down(value, distance); };
            sums.merge_lanes(fetch, accumulators);
            if (accumulators & basic_extremes)
                extremes.merge(extremes, fetch, accumulators);
            if (needs & finds_gap)
                gap.merge_lanes(fetch);
            if (needs & counts_steps)
                steps.offer(fetch(steps.most));
            present += fetch(present);
            taken += fetch(taken);
            nans += fetch(nans);
            nonzeros += fetch(nonzeros);
            differing += fetch(differing);
        }
    }

    // As a cell holds it. Place 0 has the index `origin`. The steps between integers are their gap.
    SR_MEMBER sr_extreme extreme(int tag, uint64_t origin) const {
        if (tag < SR_BASIC_ROWS)
            return extremes.get(tag, origin);
        if (taken == 0)
            return {SR_RANK_EMPTY, 0, -1};
        const sr_number value = tag == SR_MAX_STEPS && plan.needs & counts_steps ? steps.exact() : gap.exact();
        if (tag == SR_MAX_STEPS)
            return {sr_rank(value.high), value.low, 0};
        return {sr_gap_rank({value.high, 0, 0, false}), value.low, (int64_t)(origin + gap.place)};
    }

    SR_MEMBER uint32_t counter(int tag) const {
        return tag == SR_NANS         ? nans
               : tag == SR_NONZEROS   ? nonzeros
               : tag == SR_DIFFERING  ? differing
               : tag == SR_INFINITIES ? 0
                                      : taken;
    }

    // The sums must be exact.
    SR_MEMBER void drain(sr_cell *cell, uint32_t leader, uint64_t origin) const {
        const sr_spec &spec = run.launch.spec;
        SR_ROLLED
        for (uint32_t tags = (spec.accumulators & SR_ACC_EXTREMES) >> SR_EXTREME_SHIFT; tags && taken;
             tags &= tags - 1) {
            const sr_extreme own = extreme((int)lowest_bit(tags), origin);
            if (lowest_bit(tags) == SR_MAX_GAP)
                sr_cell_offer_gap(cell, own.rank, own.low, 0, own.index);
            else
                sr_extreme_offer(&cell->extreme[lowest_bit(tags)], own.rank, own.low, own.index);
        }
        cell->count[SR_NANS] += nans;
        cell->count[SR_NONZEROS] += nonzeros;
        cell->count[SR_LEFT_OUT] += present - taken - (spec.skip_nan ? nans : 0);
        cell->count[SR_PAIRS] += taken;
        cell->count[SR_DIFFERING] += differing;
        Moments<Value>::for_sums(sums, spec.accumulators, [&](int moment, const auto &sum) {
            sum.for_terms([&](double term) {
                if (term != 0)
                    add_to_moment(cell, moment, term, leader);
            });
        });
    }
};

#endif
