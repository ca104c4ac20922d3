// Adds a long part of a box to exact cells. A warp goes as far as one tier stays exact, drains that into its cells, and
// takes the tile that failed again with a sturdier tier. The loops that read are functions of their own that call
// nothing, which is what keeps their values in registers.
#ifndef SR_KERNELS_STREAM_CUH
#define SR_KERNELS_STREAM_CUH

#include "bins.cuh"
#include "light.cuh"
#include "spans.cuh"

struct Team {
    uint32_t lane, lanes;
    uint32_t leader; // the thread of lane 0
};

// The careful path, for any dtype and any data: every `step`th place from `place` up to `end`.
template <class V>
SR_COLD void add_each(sr_cell *cell, uint32_t leader, uint64_t base, uint64_t place, uint64_t end, uint32_t step) {
    sr_cell own;
    sr_cell_copy(&own, cell, V::needs);
    SR_ROLLED
    for (; place < end; place += step)
        sr_add_element(&run.launch, &run.task, &own, V::used(), base, sr_position_at(&run.task, place),
                       spill_of(leader));
    sr_cell_copy(cell, &own, V::needs);
}

// Gives the first tile that it could not take. `end` is the same for the whole warp.
template <class V, bool Sturdy, class Span>
SR_COLD uint32_t take_tiles(Span span, uint32_t tile, uint32_t end, bool saw_nan, Light<V, Sturdy> *taken) {
    const Screen<V> screen(saw_nan);
    Light<V, Sturdy> light;
    SR_ROLLED
    for (; tile < end; tile += span.tile_places()) {
        Light<V, Sturdy> next = light;
        span.visit(tile, [&](auto x, auto y, uint32_t place, bool live) { next.add(x, y, place, live, screen); });
        if (votes(next.doubt() != 0))
            break;
        light = next;
    }
    *taken = light;
    return tile;
}

template <class V, class Span>
SR_COLD bool bin_tiles(Span span, uint32_t tile, uint32_t end) {
    Bins<typename V::Value> bins;
    bins.clear();
    SR_ROLLED
    for (; tile < end; tile += span.tile_places())
        span.visit(tile, [&](auto x, auto, uint32_t, bool live) { bins.add(live ? x : 0); });
    return !votes(!bins.finite());
}

template <class V, class Span>
struct Stream {
    sr_cell &cell;
    uint32_t leader;
    uint64_t base;
    Span span;
    uint32_t tile, end;

    // False if it took no tile at all.
    template <bool Sturdy>
    SR_MEMBER bool take() {
        Light<V, Sturdy> light;
        uint32_t first = tile;
        tile = take_tiles<V, Sturdy>(span, tile, end, cell.flags & SR_SAW_NAN, &light);
        light.drain(cell, run.task.first_index + span.origin, spill_of(leader));
        return tile > first;
    }

    // It screens nothing, so it stops where there is a NaN or an infinity.
    SR_MEMBER bool take_in_bins() {
        if constexpr (V::only_sums && Span::contiguous) {
            using Own = Bins<typename V::Value>;
            while (tile < end && !has_missing()) {
                uint32_t stop = (uint32_t)sr_min(end, tile + Own::capacity / Span::per_tile * span.tile_places());
                if (!bin_tiles<V>(span, tile, stop))
                    return false;
                Own().drain(cell, spill_of(leader));
                tile = stop;
            }
        }
        return tile >= end;
    }

    SR_MEMBER void take_carefully(uint32_t tiles) {
        for (; tiles && tile < end; tiles--, tile += span.tile_places())
            span.list(tile, [&](uint32_t from, uint32_t to, uint32_t step) {
                add_each<V>(&cell, leader, base, span.origin + from, span.origin + to, step);
            });
    }

    // The longer the sturdy tier keeps failing at once, the longer it is left alone.
    SR_MEMBER void take_all() {
        if (!has_missing())
            take<false>();
        for (uint32_t penalty = 1; tile < end;) {
            if (take<true>())
                penalty = 1;
            else if (penalty != 2 || !take_in_bins())
                take_carefully(penalty), penalty = (uint32_t)sr_min(2 * penalty, 64);
        }
    }
};

// The whole warp calls it with the same positions; threads that are not `active` add nothing.
template <class V, template <class> class SpanOf>
SR_INLINE void add_positions(sr_cell &cell, Team team, bool active, uint64_t base, uint64_t begin, uint64_t end) {
    if constexpr (V::tuned) {
        while (begin < end && run.task.stretch >= team.lanes) {
            auto length = (uint32_t)sr_min(sr_stretch_end(&run.task, begin, end) - begin, longest_span);
            SpanOf<V> span(base + sr_position_offset(&run.task, begin), begin, active ? length : 0, team.lane,
                           team.lanes);
            Stream<V, SpanOf<V>>{cell, team.leader, base, span, 0, SpanOf<V>::contiguous ? span.stop : length}
                .take_all();
            begin += length;
        }
    }
    if (active && begin < end)
        add_each<V>(&cell, team.leader, base, begin + team.lane, end, team.lanes);
}

#endif
