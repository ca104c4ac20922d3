// The whole block reduces what it holds of a box, and parks that or, if it is the whole box, delivers it.
#ifndef SR_KERNELS_PART_CUH
#define SR_KERNELS_PART_CUH

#include "quick.cuh"

// Where a thread stands in run.part: the block is one team for each column, with lanes that alternate.
struct Seat {
    uint32_t width;
    Team team;
    bool active, leads;

    SR_MEMBER explicit Seat(bool one_column)
        : width(one_column ? 1 : run.task.width), team{thread_number() / width, SR_BLOCK / width,
                                                       thread_number() % width},
          active(team.lane < team.lanes && team.leader < run.part.box.width), leads(active && team.lane == 0) {}

    SR_MEMBER uint64_t base() const { return run.part.box.base + team.leader; }
    SR_MEMBER uint64_t cell() const { return run.part.box.cell + team.leader; }
    SR_MEMBER uint64_t *slot(uint32_t holder) const { return sr_slot(&run.launch, &run.part, holder, team.leader); }
};

// What a thread had done when the block left the fast path: all before place `tile`.
template <class V>
struct Handover {
    Light<V, true> light;
    uint32_t tile;
};

template <class V>
SR_INLINE bool starts_lightly() {
    return V::tuned && run.task.reduced_rank == 0 && run.part.box.end - run.part.box.begin <= longest_span;
}

template <class Span>
SR_INLINE Span span_of_part(const Seat &seat) {
    const sr_box &box = run.part.box;
    return Span(seat.base() + box.begin * run.task.columns, box.begin,
                seat.active ? (uint32_t)(box.end - box.begin) : 0, seat.team.lane, seat.team.lanes);
}

// Where the tiles of a span of `length` positions end, for its idle threads too.
template <class Span>
SR_INLINE uint32_t end_of_tiles(const Span &span, uint64_t length) {
    return Span::contiguous ? span.stop : (uint32_t)length;
}

template <class V>
SR_INLINE bool park_lightly(const Light<V, true> &light, const Seat &seat, uint64_t origin) {
    sr_cell cell;
    bool fits = light.doubt() == 0;
    sr_cell_start(&cell, V::needs);
    cell.elements = run.part.box.end - run.part.box.begin;
    light.drain(cell, run.task.first_index + origin, [&](int sum, double term) {
        fits &= fabs(term) < SR_LARGEST_ADDEND && sr_terms_add(&cell.sum[sum], term) == 0;
    });
    sr_cell_pack(&cell, V::used(), SR_NO_HANDLE, seat.slot(block_number() - run.part.first_holder));
    return fits;
}

// The usual way, from the first load to the slot or the results. It makes no call and touches no local memory: with
// all threads of a launch doing so, that traffic alone took 35 microseconds on an H200. If any thread fails, all
// return false, and what was written will be written again.
template <class V, class Span>
SR_COLD bool reduce_lightly(Handover<V> *handover) {
    const Seat seat(Span::contiguous);
    const Span span = span_of_part<Span>(seat);
    auto length = (uint32_t)(run.part.box.end - run.part.box.begin);
    uint32_t tile = 0, end = end_of_tiles(span, length);
    Light<V, true> own;
    SR_ROLLED
    for (uint32_t sturdy_tiles = 1; tile < end; sturdy_tiles = sturdy_tiles < 4096 ? 4 * sturdy_tiles : sturdy_tiles) {
        if (!has_missing()) {
            Light<V, false> first;
            Light<V, true> both = own;
            uint32_t reached = take_tiles(first, span, tile, end, false);
            both.absorb(first);
            if (votes(both.doubt() != 0))
                break;
            own = both;
            tile = reached;
        }
        auto stop = (uint32_t)sr_min(end, tile + sturdy_tiles * span.tile_places());
        if ((tile = take_tiles(own, span, tile, stop, false)) < stop)
            break;
    }

    Light<V, true> all = own;
    merge_in_block<V, Span::contiguous>(all, seat.team, seat.width);
    bool done = tile >= end;
    if (seat.leads && run.part.holders > 1)
        done &= park_lightly(all, seat, span.origin);
    else if (seat.leads)
        done &= run.quick && closes_here(seat.cell()) && write_results(all, seat.cell(), length, span.origin);
    if (!any_in_block(!done))
        return true;
    *handover = {own, tile};
    return false;
}

template <class V, class Span>
SR_COLD void reduce_exactly(const Handover<V> *handover) {
    const Seat seat(Span::contiguous);
    const sr_box &box = run.part.box;
    uint32_t leader = seat.team.leader;
    uint64_t begin = box.begin;
    sr_cell cell;
    sr_cell_start(&cell, V::needs);
    if constexpr (V::tuned) {
        if (starts_lightly<V>()) {
            Span span = span_of_part<Span>(seat);
            Stream<V, Span> stream = {cell, leader,         seat.base(),
                                      span, handover->tile, end_of_tiles(span, box.end - begin)};
            stream.drain(handover->light);
            stream.take_all();
            begin = box.end;
        }
        while (begin < box.end && run.task.stretch >= Span::per_tile * seat.team.lanes / 4) {
            auto length = (uint32_t)sr_min(sr_stretch_end(&run.task, begin, box.end) - begin, longest_span);
            Span span(seat.base() + sr_position_offset(&run.task, begin), begin, seat.active ? length : 0,
                      seat.team.lane, seat.team.lanes);
            Stream<V, Span>{cell, leader, seat.base(), span, 0, end_of_tiles(span, length)}.take_all();
            begin += length;
        }
    }
    if (seat.active && begin < box.end)
        add_each<V>(&cell, leader, seat.base(), begin + seat.team.lane, box.end, seat.team.lanes);
    cell.elements = seat.leads ? box.end - box.begin : 0;
    merge_cells_in_block<V, Span::contiguous>(&cell, seat.team, seat.width);
    if (seat.leads && run.part.holders > 1)
        sr_cell_store(&cell, V::used(), &run.handle[leader], seat.slot(block_number() - run.part.first_holder));
    else if (seat.leads)
        deliver<V>(&cell, seat.cell(), leader);
    sync_block();
}

// It ends with a barrier, after all of its stores.
template <class V, class Span>
SR_INLINE void reduce_part() {
    union Room { // so that nothing is stored in it unless it is needed
        Handover<V> handover;
        SR_MEMBER Room() {}
    } room;
    if constexpr (V::tuned)
        if (starts_lightly<V>() && reduce_lightly<V, Span>(&room.handover))
            return;
    reduce_exactly<V, Span>(&room.handover);
}

#endif
