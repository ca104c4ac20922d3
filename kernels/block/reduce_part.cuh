// The whole block reduces what it holds of a box, and parks that or, if it is the whole box, delivers it.
#ifndef SR_KERNELS_BLOCK_REDUCE_PART_CUH
#define SR_KERNELS_BLOCK_REDUCE_PART_CUH

#include "block/shared_spill.cuh"
#include "reduce/whole_cells.cuh"

// Where a thread stands in run.part: the block is one team for each column, with lanes that alternate.
struct ThreadRole {
    uint32_t width;
    Team team;
    bool active, leads;

    SR_MEMBER explicit ThreadRole(bool one_column)
        : width(one_column ? 1 : run.task.width), team{thread_number() / width, SR_BLOCK / width,
                                                       thread_number() % width},
          active(team.lane < team.lanes && team.leader < run.part.box.width), leads(active && team.lane == 0) {}

    SR_MEMBER uint64_t base() const { return run.part.box.base + sr_column_offset(&run.task, team.leader); }
    SR_MEMBER uint64_t cell() const { return run.part.box.cell + team.leader; }
    SR_MEMBER uint64_t *slot(uint32_t holder) const { return sr_slot(&run.launch, &run.part, holder, team.leader); }
};

// What a thread had done when the block left the fast path: all before place `tile`.
template <class V>
struct Handover {
    FastAccumulator<V, true> fast;
    uint32_t tile;
};

template <class V>
SR_INLINE bool starts_fast() {
    return V::tuned && spans_reach_all() && run.part.box.end - run.part.box.begin <= longest_span;
}

template <class Span>
SR_INLINE Span span_of_part(const ThreadRole &role) {
    const sr_box &box = run.part.box;
    return Span(role.base() + box.begin * sr_position_stride(&run.task), box.begin,
                role.active ? (uint32_t)(box.end - box.begin) : 0, role.team.lane, role.team.lanes);
}

// Where the tiles of a span of `length` positions end, for its idle threads too.
template <class Span>
SR_INLINE uint32_t end_of_tiles(const Span &span, uint64_t length) {
    return Span::contiguous ? span.stop : (uint32_t)length;
}

// Parked cells do not count their elements, since the box knows how many it has.
template <class V>
SR_INLINE void deliver_box(sr_cell &cell, const ThreadRole &role) {
    cell.count[SR_ELEMENTS] = run.part.length;
    cell.flags |= run.has_shared_spills ? SR_SPILLED : 0;
    deliver<V>(&cell, role.cell(), role.team.leader);
}

// In place of a holder: what the block has is all of the box.
constexpr uint32_t no_holder = UINT32_MAX;

SR_INLINE uint32_t own_holder() {
    return run.part.holders > 1 ? block_number() - run.part.first_holder : no_holder;
}

// Either all threads are unproven or none is. A leader is left to deliver its cell if that takes the exact path.
enum Outcome { unproven, settled, left_to_deliver };

// Merges the threads' accumulators into a holder's slot, or else into the results or `left`. Place 0 has the position
// `origin`. If unproven, only results may have been written.
template <class V, bool OneColumn>
SR_INLINE Outcome settle(FastAccumulator<V, true> fast, uint32_t holder, uint64_t origin, bool may_finish,
                         sr_cell *left) {
    const ThreadRole role(OneColumn);
    merge_in_block<V, OneColumn>(fast, role.team, role.width);
    bool open = role.leads, fits = true;
    if (open && holder == no_holder && run.finishes_fast && may_finish && closes_here(role.cell()))
        open = !write_results(fast, role.cell(), (uint32_t)run.part.length, origin);
    sr_cell cell;
    sr_cell_start(&cell, V::held());
    if (open) {
        fits = fast.error_bound() == 0;
        fast.drain(cell, run.task.first_index + origin, [&](int sum, double term) {
            fits &= fabs(term) < SR_LARGEST_ADDEND && sr_expansion_add(&cell.sum[sum], term) == 0;
        });
    }
    if (any_in_block(!fits))
        return unproven;
    if (open && holder == no_holder) {
        sr_cell_copy(left, &cell, V::held());
        return left_to_deliver;
    }
    if (open)
        sr_cell_pack(&cell, V::used(), SR_NO_HANDLE, role.slot(holder));
    return settled;
}

// The usual way, from the first load to the slot or the results. It touches no local memory: with all threads of a
// launch doing so, that traffic alone took 35 microseconds on an H200.
template <class V, class Span>
SR_COLD Outcome reduce_fast(Handover<V> *handover, sr_cell *left) {
    const ThreadRole role(Span::contiguous);
    const auto span = span_of_part<typename Span::Eager>(role);
    auto length = (uint32_t)(run.part.box.end - run.part.box.begin);
    uint32_t tile = 0, end = end_of_tiles(span, length);
    FastAccumulator<V, true> own;
    SR_ROLLED
    for (uint32_t extended_tiles = 1; tile < end;
         extended_tiles = extended_tiles < 4096 ? 4 * extended_tiles : extended_tiles) {
        if (!has_missing()) {
            FastAccumulator<V, false> first;
            if (V::flexible && tile) // two of its tiers do not fit the registers
                set_aside(handover->fast, own);
            uint32_t reached = take_tiles(first, span, tile, end, false);
            if (V::flexible)
                own = tile ? handover->fast : FastAccumulator<V, true>();
            FastAccumulator<V, true> both = own;
            both.absorb(first);
            if (warp_ballot(both.error_bound() != 0))
                break;
            own = both;
            tile = reached;
        }
        auto stop = (uint32_t)sr_min(end, tile + extended_tiles * span.tile_places());
        if ((tile = take_tiles(own, span, tile, stop, false)) < stop)
            break;
    }
    Outcome outcome =
        any_in_block(tile < end) ? unproven : settle<V, Span::contiguous>(own, own_holder(), span.origin, true, left);
    if (outcome == unproven)
        *handover = {own, tile};
    return outcome;
}

template <class V, class Span>
SR_COLD void reduce_exactly(const Handover<V> *handover) {
    const ThreadRole role(Span::contiguous);
    const sr_box &box = run.part.box;
    uint32_t leader = role.team.leader;
    uint64_t begin = box.begin;
    sr_cell cell;
    sr_cell_start(&cell, V::held());
    if constexpr (V::tuned) {
        if (starts_fast<V>()) {
            Span span = span_of_part<Span>(role);
            Stream<V, Span> stream = {cell, leader,         role.base(),
                                      span, handover->tile, end_of_tiles(span, box.end - begin)};
            stream.drain(handover->fast);
            stream.take_all();
            begin = box.end;
        }
        while (begin < box.end && run.task.stretch >= Span::per_tile * role.team.lanes / 4) {
            auto length = (uint32_t)sr_min(sr_stretch_end(&run.task, begin, box.end) - begin, longest_span);
            Span span(role.base() + sr_position_offset(&run.task, begin), begin, role.active ? length : 0,
                      role.team.lane, role.team.lanes);
            Stream<V, Span>{cell, leader, role.base(), span, 0, end_of_tiles(span, length)}.take_all();
            begin += length;
        }
    }
    if (role.active && begin < box.end)
        add_share<V>(&cell, role.team, role.base(), begin, box.end);
    merge_cells_in_block<V, Span::contiguous>(&cell, role.team, role.width);
    if (Span::contiguous && run.part.holders > 1 && any_in_block(role.leads && cell.flags & SR_SPILLED)) {
        share_spills();
        cell.flags &= ~(uint32_t)SR_SPILLED;
    }
    if (role.leads && run.part.holders > 1)
        sr_cell_store(&cell, V::used(), &run.handle[leader], role.slot(own_holder()));
    else if (role.leads)
        deliver_box<V>(cell, role);
}

// It ends with a barrier, after all of its stores.
template <class V, class Span>
SR_INLINE void reduce_part() {
    Uninitialized<Handover<V>> handover;
    Uninitialized<sr_cell> left;
    Outcome outcome = unproven;
    if constexpr (V::tuned)
        if (starts_fast<V>())
            outcome = reduce_fast<V, Span>(&handover.item, &left.item);
    if (outcome == unproven)
        reduce_exactly<V, Span>(&handover.item);
    else if (outcome == left_to_deliver)
        deliver_box<V>(left.item, ThreadRole(Span::contiguous));
    sync_block();
}

#endif
