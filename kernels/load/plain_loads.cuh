// Most jobs of the full kernel read floats of one dtype and shape, with at most a mask of bytes. Their batches need no
// indices, and have loops that are compiled for a few accumulators and needs, which leaves registers for loads.
#ifndef SR_KERNELS_LOAD_PLAIN_LOADS_CUH
#define SR_KERNELS_LOAD_PLAIN_LOADS_CUH

#include "accumulate/moments.cuh"

template <class Stored, bool InRow>
struct PlainLoads {
    using Value = std::conditional_t<sizeof(Stored) == 8, double, float>;
    static constexpr bool in_row = InRow;
    static constexpr uint32_t needs = may_be_odd | (sizeof(Stored) < 8 ? (uint32_t)has_short_sums : 0) |
                                      (sizeof(Stored) == 2 ? (uint32_t)has_short_products : 0);
    const Stored *xs = reinterpret_cast<const Stored *>(plan.x.source.data),
                 *others = reinterpret_cast<const Stored *>(plan.other.source.data);
    const uint8_t *masks = reinterpret_cast<const uint8_t *>(plan.conditions[0].operand.source.data);
    uint32_t last = plan.last_element;
    // Unknown to the compiler. It would otherwise copy a batch as soon as it is asked for, and so wait for it.
    uint32_t ones = 0 - (plan.needs / reads_plainly & 1);
    RawBatch<Value> x, other, mask;

    // The batch starts at element `at`, and its elements are `pitch` apart.
    SR_MEMBER void start(uint32_t at, uint32_t pitch, uint32_t wanted) {
        x.template load_evenly<InRow>(xs + at, pitch);
        if (wanted & reads_other)
            other.template load_evenly<InRow>(others + at, pitch);
        mask.packed = InRow;
        if (wanted & tests)
            mask.template load_evenly<InRow>(masks + at, pitch);
    }

    SR_MEMBER void finish(FilteredBatch<Value> &in, uint32_t wanted) {
        auto decode = [&](sr_dtype dtype) {
            x.decode(dtype, in.x);
            if (wanted & reads_other)
                other.decode(dtype, in.other);
        };
        if (sizeof(Stored) != 2) {
            SR_UNROLL
            for (int k = 0; k < 8; k++)
                x.word[k] &= ones, other.word[k] &= ones;
            decode(sizeof(Stored) == 8 ? SR_F64 : SR_F32);
        } else if (wanted & has_f16) {
            decode(SR_F16);
        } else {
            decode(SR_BF16);
        }
        in.present = in.N;
        in.live = wanted & tests ? passing(mask, plan.conditions[0]) : in.all;
    }

    SR_MEMBER void fetch(uint32_t element, uint32_t wanted) const {
        element = element < last ? element : last;
        prefetch(xs + element);
        if (wanted & reads_other)
            prefetch(others + element);
        if (wanted & tests)
            prefetch(masks + element);
    }
};

// It takes jobs that have all of the sure needs, and nothing but these accumulators and needs.
template <uint32_t Accumulators, uint32_t Needs, uint32_t SureNeeds>
struct PlainLoop {
    static constexpr uint32_t accumulators = Accumulators | SR_ACC_COUNT | SR_ACC_FULL;
    static constexpr uint32_t sure_needs = SureNeeds | reads_plainly;
    static constexpr uint32_t needs = Needs | sure_needs | has_f16 | compares_bits | tolerates;
};

// Calls use(loop, loads) with the first loop that takes the job, if there is one.
template <class Value, class Use>
SR_INLINE void with_plain_loop(uint32_t accumulators, uint32_t needs, Use use) {
    auto offer = [&](auto loop) {
        auto use_as = [&](auto stored) {
            using Stored = decltype(stored);
            run.task.columns == 1 ? use(loop, PlainLoads<Stored, true>()) : use(loop, PlainLoads<Stored, false>());
        };
        if (accumulators & ~loop.accumulators || loop.sure_needs & ~needs ||
            needs & ~(loop.needs | PlainLoads<uint16_t, true>::needs))
            return false;
        if constexpr (sizeof(Value) == 8)
            use_as(uint64_t());
        else
            plan.x.source.size == 2 ? use_as(uint16_t()) : use_as(uint32_t()); // NOLINT(bugprone-branch-clone)
        return true;
    };
    constexpr uint32_t chooses = tests | drops_nans | drops_missing | takes_sizes;
    constexpr uint32_t gaps =
        SR_ACC_GAP_SQUARES | SR_ACC_PAIR_YY | SR_ACC_MAX_GAP | SR_ACC_MAX_STEPS | SR_ACC_DIFFERING;
    constexpr uint32_t moments_of_pairs =
        SR_ACC_DOT | SR_ACC_PAIR_X | SR_ACC_PAIR_Y | SR_ACC_PAIR_XX | SR_ACC_PAIR_YY | SR_ACC_PAIR_XY;
    constexpr uint32_t powers = SR_ACC_SUM | SR_ACC_SQUARES | SR_ACC_CUBES | SR_ACC_FOURTH_POWERS;
    if constexpr (has_powers)
        offer(PlainLoop<powers, drops_nans | drops_missing, 0>());
    else
        (void)(offer(PlainLoop<SR_ACC_BASIC & ~SR_ACC_DOT, chooses, 0>()) ||
               offer(PlainLoop<SR_ACC_WEIGHTED & ~SR_ACC_TRIPLES, chooses, reads_other | weighs>()) ||
               offer(PlainLoop<SR_ACC_WEIGHTED, chooses, reads_other | weighs>()) ||
               offer(PlainLoop<gaps, finds_gap | counts_steps, reads_other>()) ||
               offer(PlainLoop<moments_of_pairs, 0, reads_other>()) ||
               offer(PlainLoop<moments_of_pairs | gaps, finds_gap | counts_steps, reads_other>()));
}

// The batches before this place are whole and aligned, but for one before walk.first. That one would be met out of
// order, which an index cannot bear.
template <class Value>
SR_INLINE uint32_t plain_end(const Walk &walk) {
    const uint32_t reach = (batch_of<Value> - 1) * walk.step;
    const bool aligned = run.task.columns > 1 || walk.element_at(0) % batch_of<Value> == 0;
    return aligned && walk.stop > reach && !(walk.first && run.wants_indices) ? walk.stop - reach : 0;
}

#endif
