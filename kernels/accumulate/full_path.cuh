// How a thread of the full kernel takes its elements: in batches and in registers, and what that cannot take or prove
// one element at a time.
#ifndef SR_KERNELS_ACCUMULATE_FULL_PATH_CUH
#define SR_KERNELS_ACCUMULATE_FULL_PATH_CUH

#include "accumulate/full_results.cuh"
#include "accumulate/long_span.cuh"
#include "load/plain_loads.cuh"

// A thread's batches between two drains into its exact cell, and what was left undone of them.
struct Stint {
    static constexpr uint32_t batches = SR_STINT_BATCHES, everything = 1 << moments;
    sr_cell *cell;
    uint32_t leader, words;
    uint32_t marked[batches / 32]; // a bit for each batch with something undone
    using Bits = std::conditional_t<(moments < 8), uint8_t, uint16_t>;
    Bits undone[batches]; // for those: a bit for each moment, or `everything`

    // Calls use(place of the batch) for each batch that has one of those bits.
    template <class Use>
    SR_MEMBER void for_undone(const Walk &walk, uint32_t bits, Use use) const {
        uint32_t word = 0, left = marked[0];
        SR_ROLLED
        for (;; left &= left - 1) {
            while (left == 0 && ++word < words)
                left = marked[word];
            if (left == 0)
                return;
            if (const uint32_t batch = 32 * word + lowest_bit(left); undone[batch] & bits)
                use(walk.own_first + batch * walk.stride);
        }
    }
};

// How far ahead of a batch the element is that is asked for while it is read. Near the end of a whole cell, that is in
// the next cell of its team of `lanes`; otherwise `lanes` is 0. The lanes of neighbouring columns share a batch's rows.
struct Lookahead {
    uint32_t end, within, beyond;

    SR_MEMBER Lookahead(const Walk &walk, uint32_t batch, uint32_t lanes) {
        const uint32_t columns = (uint32_t)run.task.columns,
                       places = (plan.x.source.size > 2 ? 1 : 2) * SR_BATCHES_AHEAD * walk.stride;
        const uint32_t row = columns == 1 ? 0 : thread_number() % batch * walk.step;
        const uint32_t next =
            columns == 1 ? (SR_WARP >> lowest_bit(lanes | SR_WARP)) * (walk.stop - walk.first) : (uint32_t)SR_BLOCK;
        end = walk.stop > places ? walk.stop - places : 0;
        within = (places + row) * columns;
        beyond = lanes ? next + (row - end) * columns : 0;
    }

    SR_MEMBER uint32_t from(uint32_t place, uint32_t element) const {
        return element + (place < end ? within : beyond);
    }
};

// What a thread has taken of its batches.
template <class Value>
struct Taken {
    FullAccumulator<Value> fast;
    uint32_t next, all_undone = 0;

    // False if it must stop: without a stint, at the first batch that it cannot take whole.
    SR_MEMBER bool add(FilteredBatch<Value> &in, bool usual, const Walk &walk, uint32_t from, Stint *stint,
                       uint32_t accumulators, uint32_t needs) {
        auto place_of = [&](uint32_t j) { return from + j * walk.step; };
        uint32_t undone = Stint::everything;
        if (in.choose(needs) & usual && fast.add(in, place_of, accumulators, needs))
            undone = accumulators & SR_ACC_SUMS ? fast.sums.add({in, needs}, accumulators, needs, stint) : 0;
        if (SR_RARELY(undone)) {
            all_undone |= undone;
            if (!stint)
                return false;
            const uint32_t batch = from / walk.stride;
            stint->marked[batch / 32] |= 1U << batch % 32;
            stint->undone[batch] = (Stint::Bits)undone;
        }
        return true;
    }
};

// The batches up to plain_end, of which there is one at least. The next one is loaded while one is added.
template <class Loop, class Loads>
SR_COLD Taken<typename Loads::Value> take_plainly(const Walk walk, Stint *stint, uint32_t lanes) {
    using Value = typename Loads::Value;
    const uint32_t accumulators = run.launch.spec.accumulators & Loop::accumulators,
                   needs = (plan.needs & Loop::needs) | Loop::sure_needs | Loads::needs;
    const uint32_t columns = Loads::in_row ? 1 : (uint32_t)run.task.columns;
    const uint32_t end = plain_end<Value>(walk);
    const Lookahead ahead(walk, batch_of<Value>, lanes);
    uint32_t from = walk.first_whole(), at = walk.element_at(from);
    Taken<Value> taken;
    Loads loads;
    loads.start(at, walk.step * columns, needs);
    SR_ROLLED
    for (; from < end; from += walk.stride) {
        FilteredBatch<Value> in;
        loads.finish(in, needs);
        const uint32_t soon = ahead.from(from, at);
        at += from + walk.stride < end ? walk.stride * columns : 0;
        loads.start(at, walk.step * columns, needs);
        loads.fetch(soon, needs);
        if (!taken.add(in, true, walk, from, stint, accumulators, needs))
            break;
    }
    taken.next = from;
    return taken;
}

// With a stint, it adds the walk to that one's cell, and gives all its bits of what is undone. Without, the whole warp
// calls it, and the first of each `lanes` lanes tells whether it wrote the results of the team's cell, if that is
// `active`. A row's first batch, if it is not whole, is taken after the plain ones.
template <class Value>
SR_COLD uint32_t take_batches(const Walk walk, Stint *stint, uint32_t lanes, bool active, uint32_t number) {
    const uint32_t accumulators = run.launch.spec.accumulators, needs = plan.needs;
    Taken<Value> taken;
    taken.next = walk.first_whole();
    if (taken.next < plain_end<Value>(walk))
        with_plain_loop<Value>(accumulators, needs, [&](auto loop, auto loads) {
            taken = take_plainly<decltype(loop), decltype(loads)>(walk, stint, lanes);
        });
    const Lookahead ahead(walk, batch_of<Value>, lanes);
    SR_ROLLED
    for (uint32_t from = walk.own_first < walk.first ? walk.own_first : taken.next;
         from < walk.stop && (stint || !taken.all_undone); from = from < walk.first ? taken.next : from + walk.stride) {
        FilteredBatch<Value> in;
        const bool usual = in.load(walk, from, ahead.from(from, walk.element_at(from)), needs);
        taken.add(in, usual, walk, from, stint, accumulators, needs);
    }
    FullAccumulator<Value> &fast = taken.fast;
    const uint64_t origin = run.task.first_index + (uint32_t)(walk.origin + walk.first) - walk.first;
    if (stint) {
        fast.drain(stint->cell, stint->leader, origin);
        return taken.all_undone;
    }
    const uint32_t lane = thread_number() % SR_WARP;
    const bool whole = !(warp_ballot(taken.all_undone) >> lane & UINT32_MAX >> (SR_WARP - lanes));
    fast.merge_in_warp(lanes, accumulators, needs);
    return active && whole && lane % lanes == 0 && write_ops(FullCell<Value>{fast, origin}, number);
}

// Skewed data needs more levels than all moments together have registers for. What even these cannot hold goes to the
// cell.
template <class Value>
SR_COLD void add_in_depth(const Walk walk, const Stint *stint, int moment) {
    const uint32_t needs = plan.needs;
    double levels[SR_DEEP_LEVELS] = {};
    auto hand_on = [&](double term) {
        if (SR_RARELY(term != 0))
            add_to_moment(stint->cell, moment, term, stint->leader);
    };
    auto add = [&](double term, int first_level) {
        SR_UNROLL
        for (int k = first_level; k < SR_DEEP_LEVELS; k++)
            levels[k] = sr_two_sum(levels[k], term, &term);
        hand_on(term);
    };
    const Lookahead ahead(walk, batch_of<Value>, 0);
    stint->for_undone(walk, 1U << moment, [&](uint32_t from) {
        FilteredBatch<Value> in;
        in.load(walk, from, ahead.from(from, walk.element_at(from)), needs);
        in.choose(needs);
        Addends<Value>(in, needs).for_products(moment, [&](double a, double b) {
            double error;
            add(sr_two_product(a, b, &error), 0);
            if (error != 0)
                add(error, 1);
        });
    });
    SR_UNROLL
    for (double term : levels)
        hand_on(term);
}

SR_INLINE uint32_t batch_length() {
    return plan.is_wide ? batch_of<double> : batch_of<float>;
}

SR_INLINE uint32_t take_batches(const Walk &walk, Stint *stint, uint32_t lanes, bool active, uint32_t number) {
    return plan.is_wide ? take_batches<double>(walk, stint, lanes, active, number)
                        : take_batches<float>(walk, stint, lanes, active, number);
}

// The whole warp calls it. True in all lanes of a team that has written its cell's results.
SR_INLINE bool finish_full_cell(Team team, bool active, uint64_t number, uint64_t base, uint64_t begin, uint64_t end) {
    if (!plan.is_usable || run.launch.spec.partial || run.launch.spec.divides)
        return false;
    active &= number >= run.task.carried && number < run.task.closed;
    const Walk walk(batch_length(), base, begin, active ? end : begin, team.lane, team.lanes);
    return warp_ballot(take_batches(walk, nullptr, team.lanes, active, (uint32_t)number)) >> team.leader % SR_WARP & 1;
}

// Every `step`th place from `place` up to `end`.
SR_COLD void add_each_filtered(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end,
                               uint32_t step) {
    SR_ROLLED
    for (; place < end; place += step)
        sr_add_element(&run.launch, &run.task, cell, run.launch.spec.accumulators, base,
                       sr_position_at(&run.task, place), spill_of(leader));
}

SR_COLD void add_to_full_cell(sr_cell *cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
    if (!plan.is_usable)
        return add_each_filtered(cell, team.leader, base, begin + team.lane, end, team.lanes);
    const uint32_t batch = batch_length();
    Uninitialized<Stint> room;
    Stint &stint = room.item;
    stint.cell = cell;
    stint.leader = team.leader;
    SR_ROLLED
    for (uint64_t stop; begin < end; begin = stop) {
        stop = sr_min(end, begin + (Stint::batches - 1) * batch * team.lanes);
        const Walk walk(batch, base, begin, stop, team.lane, team.lanes);
        stint.words = (walk.stop - 1) / walk.stride / 32 + 1;
        SR_ROLLED
        for (uint32_t word = 0; word < stint.words; word++)
            stint.marked[word] = 0;
        const uint32_t undone = take_batches(walk, &stint, 0, false, 0);
        SR_ROLLED
        for (int moment = 0; undone % Stint::everything >> moment; moment++)
            if (undone >> moment & 1)
                plan.is_wide ? add_in_depth<double>(walk, &stint, moment) : add_in_depth<float>(walk, &stint, moment);
        if (undone & Stint::everything)
            stint.for_undone(walk, Stint::everything, [&](uint32_t from) {
                add_each_filtered(cell, team.leader, base, begin + sr_max(from, walk.first) - walk.first,
                                  begin + sr_min(from + batch * walk.step, walk.stop) - walk.first, walk.step);
            });
    }
}

#endif
