// A thread adds its elements to a full cell. Narrow floats go in stints of up to 32 octets: the conditions are applied
// to a whole stint, its octets are added in registers, and what that could not take or prove is then done again.
#ifndef SR_KERNELS_ACCUMULATE_FULL_PATH_CUH
#define SR_KERNELS_ACCUMULATE_FULL_PATH_CUH

#include "accumulate/long_span.cuh"
#include "accumulate/octet_accumulator.cuh"

constexpr uint32_t stint_octets = 32, all_live = (1 << octet) - 1;

// Element j of octet k has the position first + k * stride + j * step.
struct Stint {
    uint64_t base, first;
    uint32_t stride, step, octets;

    SR_MEMBER uint64_t position(uint32_t k, uint32_t j = 0) const { return first + k * stride + j * step; }
    SR_MEMBER uint64_t at(uint32_t k, uint32_t j = 0) const { return base + position(k, j) * run.task.columns; }
    SR_MEMBER uint64_t pitch() const { return step * run.task.columns; }
};

// For each octet, a bit for each element that passes the conditions.
using Passes = uint8_t[stint_octets];

SR_INLINE bool has_values(const sr_missing &missing) {
    return missing.listed_count || missing.own.high == missing.own.high;
}

// The one missing value of x, or NaN.
SR_INLINE float missing_value() {
    const sr_missing &missing = run.task.choice->x;
    return (float)(missing.listed_count ? missing.listed[0].high : missing.own.high);
}

SR_INLINE bool takes_stints() {
    const sr_spec &spec = run.launch.spec;
    const sr_task_choice &choice = *run.task.choice;
    bool paired = spec.accumulators & SR_ACC_PAIRED;
    return is_narrow_float(spec.dtype) && !run.task.order && run.task.reduced_rank == 0 &&
           !(spec.accumulators & (SR_ACC_ASUM | SR_ACC_INFS_NONZEROS)) &&
           count_bits(OctetAccumulator::basic_extremes()) <= 2 &&
           choice.x.listed_count + (choice.x.own.high == choice.x.own.high) <= 1 &&
           (!paired || (octet_size(spec.y_dtype) && run.launch.pairing != SR_PAIR_GATHER && !has_values(choice.y))) &&
           (!choice.weights.data || (octet_size(spec.weight_dtype) && !has_values(choice.weights.missing)));
}

SR_COLD uint32_t test_each(const sr_fitted *test, uint64_t at, uint64_t pitch) {
    uint32_t passes = 0;
    SR_ROLLED
    for (int j = 0; j < octet; j++, at += pitch)
        passes |=
            (uint32_t)sr_passes(test, test->data ? sr_load_fitted(test, at) : sr_load_any(test->dtype, run.task.x, at))
            << j;
    return passes;
}

SR_INLINE uint32_t test_octet(const Octet &values, sr_dtype dtype, float bound, uint32_t accepts) {
    float x[octet];
    uint32_t passes = 0;
    values.decode(dtype, x);
    SR_UNROLL
    for (int j = 0; j < octet; j++)
        if ((x[j] < bound && accepts & SR_BELOW) || (x[j] == bound && accepts & SR_SAME) ||
            (x[j] > bound && accepts & SR_ABOVE))
            passes |= 1U << j;
    return passes;
}

// Gives a bit for each octet that is left to be tested one element at a time. The bound is a value of the dtype, or
// else stands to all bytes as its nearest float does.
SR_COLD uint32_t test_octets(Passes &passes, const Stint stint, const sr_fitted *given) {
    sr_dim alike = {1, 1};
    sr_fitted test = *given;
    if (!test.data) {
        test.data = run.task.x;
        test.dims = &alike;
        test.rank = 1;
    }
    uint32_t uneven = 0;
    SR_ROLLED
    for (uint32_t first = 0; first < stint.octets; first += SR_TESTED_OCTETS) {
        Octet values[SR_TESTED_OCTETS];
        SR_UNROLL
        for (uint32_t i = 0, k = first; i < SR_TESTED_OCTETS; i++, k++)
            if (k < stint.octets && !values[i].load_fitted(test, stint.at(k), stint.pitch()))
                uneven |= 1U << k;
        SR_UNROLL
        for (uint32_t i = 0, k = first; i < SR_TESTED_OCTETS; i++, k++)
            if (k < stint.octets && !(uneven >> k & 1))
                passes[k] &= test_octet(values[i], test.dtype, (float)test.value.high, test.accepts);
    }
    return uneven;
}

SR_INLINE void apply_conditions(Passes &passes, const Stint &stint) {
    const sr_task_choice &choice = *run.task.choice;
    SR_UNROLL
    for (uint8_t &each : passes)
        each = all_live;
    SR_ROLLED
    for (const sr_fitted *test = choice.conditions; test != choice.conditions + choice.condition_count; test++) {
        bool narrow = octet_size(test->dtype) && !has_values(test->missing);
        uint32_t left = narrow ? test_octets(passes, stint, test) : UINT32_MAX >> (stint_octets - stint.octets);
        SR_ROLLED
        for (; left; left &= left - 1)
            passes[lowest_bit(left)] &= test_each(test, stint.at(lowest_bit(left)), stint.pitch());
    }
}

// Gives the elements of octets that take part, in the order of sr_add_chosen.
struct OctetReader {
    sr_fitted weights = run.task.choice->weights;
    float missing = missing_value();
    bool drops_nans = !run.launch.spec.missing_is_nan && (run.launch.spec.skip_nan || run.task.choice->x.own_nans);
    bool tested = run.task.choice->condition_count;

    SR_MEMBER bool load(Elements &in, const Stint &stint, uint32_t k) const {
        const sr_spec &spec = run.launch.spec;
        Octet x, other;
        bool paired = spec.accumulators & SR_ACC_PAIRED, alike = run.launch.pairing == SR_PAIR_SAME, even = true;
        x.load(spec.dtype, run.task.x, stint.at(k), stint.pitch());
        if (paired)
            other.load(spec.y_dtype, run.task.y, alike ? stint.at(k) : stint.position(k),
                       alike ? stint.pitch() : stint.step);
        else if (weights.data)
            even = other.load_fitted(weights, stint.at(k), stint.pitch());
        x.decode(spec.dtype, in.x);
        other.decode(paired ? spec.y_dtype : weights.data ? spec.weight_dtype : SR_F32, in.other);
        return even;
    }

    static SR_MEMBER void clear_others(Elements &in) {
        SR_UNROLL
        for (int j = 0; j < octet; j++) {
            in.x[j] = in.live >> j & 1 ? in.x[j] : 0;
            in.other[j] = in.live >> j & 1 ? in.other[j] : 0;
        }
    }

    // False if one that passed is negative, infinite or NaN.
    static SR_MEMBER bool drop_weightless(Elements &in) {
        uint32_t least = UINT32_MAX, most = 0;
        SR_UNROLL
        for (float weight : in.other) {
            least = sr_float_bits(weight) < least ? sr_float_bits(weight) : least;
            most = sr_float_bits(weight) > most ? sr_float_bits(weight) : most;
        }
        if (least == 0) {
            SR_UNROLL
            for (int j = 0; j < octet; j++)
                in.live &= in.other[j] == 0 ? ~(1U << j) : UINT32_MAX;
        }
        return most <= sr_float_bits(FLT_MAX);
    }

    SR_MEMBER uint32_t find_absent(const Elements &in) const {
        uint32_t absent = 0;
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            if (in.x[j] == missing || (drops_nans && in.x[j] != in.x[j]))
                absent |= 1U << j;
        return absent & in.live;
    }

    // All are finite and small enough that no gap, or step in finding its error, overflows.
    static SR_MEMBER bool is_ordinary(const Elements &in) {
        float sizes = 0;
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            sizes += fabsf(in.x[j]) + fabsf(in.other[j]);
        return sizes < 0x1p126F;
    }

    // False if the octet must be added one element at a time. `nans` counts the missing values and NaNs that are
    // dropped.
    SR_MEMBER bool read(Elements &in, uint32_t &nans, const Stint &stint, const Passes &passes, uint32_t k) const {
        const sr_spec &spec = run.launch.spec;
        bool usual = load(in, stint, k);
        in.live = tested ? passes[k] : all_live;
        if (weights.data)
            usual &= drop_weightless(in);
        uint32_t absent = drops_nans || missing == missing ? find_absent(in) : 0;
        nans = count_bits(absent);
        in.live &= ~absent;
        if (in.live != all_live)
            clear_others(in);
        if (spec.absolute) {
            SR_UNROLL
            for (float &each : in.x)
                each = fabsf(each);
        }
        return usual && is_ordinary(in) && !(absent && spec.missing_is_nan);
    }
};

SR_INLINE bool count_differing(const Elements &in, const Tolerance &tolerance, uint32_t &differing) {
    const sr_spec &spec = run.launch.spec;
    if (spec.bitwise) {
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            differing += sr_float_bits(in.x[j]) != sr_float_bits(in.other[j]);
    } else if (sr_bits(spec.atol) | sr_bits(spec.rtol)) {
        return tolerance.count(in, differing);
    } else {
        SR_UNROLL
        for (int j = 0; j < octet; j++)
            differing += in.x[j] != in.other[j];
    }
    return true;
}

// What a stint left undone.
struct Undone {
    uint32_t octets, moments; // a bit for each
};

SR_COLD Undone add_octets(sr_cell *cell, uint32_t leader, const Stint stint, const Passes &passes) {
    const sr_spec &spec = run.launch.spec;
    const OctetReader reader = {};
    const Tolerance tolerance(spec);
    OctetAccumulator fast;
    uint32_t odd = 0, all_nans = 0;
    SR_ROLLED
    for (uint32_t k = 0; k < stint.octets; k++) {
        Elements in;
        uint32_t nans, differing = 0;
        if (!reader.read(in, nans, stint, passes, k) ||
            (spec.accumulators & SR_ACC_DIFFERING && !count_differing(in, tolerance, differing))) {
            odd |= 1U << k;
            continue;
        }
        all_nans += nans;
        fast.differing += differing;
        fast.add(in, spec, k * octet);
    }
    cell->count[SR_NANS] += all_nans;
    cell->count[SR_LEFT_OUT] += (stint.octets - count_bits(odd)) * octet - fast.taken - (spec.skip_nan ? all_nans : 0);
    return {odd, fast.drain(cell, leader, [&](uint32_t place) {
                return (int64_t)(run.task.first_index + stint.position(place / octet, place % octet));
            })};
}

SR_COLD void add_moments_again(sr_cell *cell, uint32_t leader, const Stint stint, const Passes &passes, Undone undone) {
    const OctetReader reader = {};
    const bool triples = run.launch.spec.accumulators & SR_ACC_WEIGHTED_SQUARES;
    SR_ROLLED
    for (uint32_t k = 0, nans; k < stint.octets; k++) {
        Elements in;
        if (undone.octets >> k & 1 || !reader.read(in, nans, stint, passes, k))
            continue;
        SR_ROLLED
        for (uint32_t left = undone.moments; left; left &= left - 1) {
            auto moment = (int)lowest_bit(left);
            SR_UNROLL
            for (int j = 0; j < octet; j++) {
                double x = in.x[j], other = in.other[j];
                if (triples && moment == of_other_squares)
                    sr_cell_add_triple(cell, SR_WEIGHTED_SQUARES, other, x, x, spill_of(leader));
                else
                    add_to_moment(cell, moment, addend_of(moment, x, other), leader);
            }
        }
    }
}

// Every `step`th place from `place` up to `end`.
SR_COLD void add_each_chosen(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end,
                             uint32_t step) {
    SR_ROLLED
    for (; place < end; place += step)
        sr_add_element(&run.launch, &run.task, cell, SR_ACC_FULL, base, sr_position_at(&run.task, place),
                       spill_of(leader));
}

SR_INLINE void add_stint(sr_cell *cell, uint32_t leader, const Stint &stint) {
    alignas(16) Passes passes;
    if (run.task.choice->condition_count)
        apply_conditions(passes, stint);
    Undone undone = add_octets(cell, leader, stint, passes);
    if (undone.moments)
        add_moments_again(cell, leader, stint, passes, undone);
    SR_ROLLED
    for (; undone.octets; undone.octets &= undone.octets - 1) {
        uint32_t k = lowest_bit(undone.octets);
        add_each_chosen(cell, leader, stint.base, stint.position(k), stint.position(k, octet), stint.step);
    }
}

// In a row, an octet is eight neighbours. In a column it is the next eight of the thread's own, so that loads coalesce.
SR_COLD void add_to_full_cell(sr_cell *cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
    const bool in_row = run.task.columns == 1;
    const uint32_t stride = octet * team.lanes;
    if (end - begin >= (in_row ? octet : stride) && takes_stints()) {
        uint64_t all = in_row ? (end - begin) / octet : sr_divide(end - begin, stride) * team.lanes;
        uint64_t own = sr_divide(all + team.lanes - 1 - team.lane, team.lanes);
        Stint stint = {base, begin + team.lane * (in_row ? octet : 1), stride, in_row ? 1 : team.lanes, 0};
        SR_ROLLED
        for (; own; own -= stint.octets, stint.first += stint_octets * stride) {
            stint.octets = (uint32_t)sr_min(own, stint_octets);
            add_stint(cell, team.leader, stint);
        }
        begin += all * octet;
    }
    add_each_chosen(cell, team.leader, base, begin + team.lane, end, team.lanes);
}

#endif
