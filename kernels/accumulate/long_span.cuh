// Adds a long span to exact cells, for data that a fast accumulator cannot hold to the end. A warp goes as far as the
// extended tier stays exact and drains that into its cells. Tiles that defeat it go through bins, or element by
// element.
#ifndef SR_KERNELS_ACCUMULATE_LONG_SPAN_CUH
#define SR_KERNELS_ACCUMULATE_LONG_SPAN_CUH

#include "accumulate/bins.cuh"
#include "accumulate/exact_path.cuh"
#include "accumulate/flexible_accumulator.cuh"
#include "load/spans.cuh"

struct Team {
    uint32_t lane, lanes;
    uint32_t leader; // the thread of lane 0
};

// Afterwards the compiler cannot tell what `room` holds, and so does not keep it in registers too.
template <class T>
SR_INLINE void set_aside(T &room, const T &item) {
    room = item;
    asm volatile("" ::: "memory");
}

// What an accumulator held before a tile. It goes to the warp's window where two would not fit the registers.
template <class Fast, bool InWindow>
struct Checkpoint {
    Fast held;

    SR_MEMBER explicit Checkpoint(const Fast &fast) : held(fast) {}
    SR_MEMBER void restore(Fast &fast) const { fast = held; }
};

template <class Fast>
struct Checkpoint<Fast, true> {
    static constexpr uint32_t vectors = (sizeof(Fast) + sizeof(Vector) - 1) / sizeof(Vector);
    static_assert(vectors <= window_vectors / SR_WARP, "it fits a lane's share of the window");

    static SR_MEMBER Vector &room(uint32_t k) { return warp_room()[k * SR_WARP + thread_number() % SR_WARP]; }

    SR_MEMBER explicit Checkpoint(const Fast &fast) {
        Vector copy[vectors] = {};
        memcpy(copy, &fast, sizeof fast);
        SR_UNROLL
        for (uint32_t k = 0; k < vectors; k++)
            set_aside(room(k), copy[k]);
    }

    SR_MEMBER void restore(Fast &fast) const {
        Vector copy[vectors];
        SR_UNROLL
        for (uint32_t k = 0; k < vectors; k++)
            copy[k] = room(k);
        memcpy(static_cast<void *>(&fast), copy, sizeof fast);
    }
};

// Gives the first tile that would leave an error bound in any lane. `end` is the same for the whole warp.
template <class V, bool Extended, class Span>
SR_INLINE uint32_t take_tiles(FastAccumulator<V, Extended> &fast, const Span &span, uint32_t tile, uint32_t end,
                              bool saw_nan) {
    const NanFilter<V> filter(saw_nan);
    SR_ROLLED
    for (; tile < end; tile += span.tile_places()) {
        const Checkpoint<FastAccumulator<V, Extended>, V::flexible && V::narrow && Span::contiguous> before(fast);
        span.visit(tile, [&](auto &&...elements) { fast.add(elements..., filter); });
        if (warp_ballot(fast.error_bound() != 0)) {
            before.restore(fast);
            break;
        }
    }
    return tile;
}

// Loops that read are functions of their own that call nothing, which is what keeps their values in registers.
template <class V, class Span>
SR_COLD uint32_t take_tiles_apart(Span span, uint32_t tile, uint32_t end, bool saw_nan,
                                  FastAccumulator<V, true> *taken) {
    FastAccumulator<V, true> fast;
    tile = take_tiles(fast, span, tile, end, saw_nan);
    *taken = fast;
    return tile;
}

template <class V, class Span>
SR_COLD bool bin_tiles(Span span, uint32_t tile, uint32_t end) {
    Bins<typename V::Value> bins;
    bins.clear();
    span.visit_ahead(tile, end, [&](auto x, auto, uint32_t, bool live) { bins.add(live ? x : 0); });
    return !warp_ballot(!bins.finite());
}

template <class V, class Span>
struct Stream {
    sr_cell &cell;
    uint32_t leader;
    uint64_t base;
    Span span;
    uint32_t tile, end;

    SR_MEMBER void drain(const FastAccumulator<V, true> &fast) {
        fast.drain(cell, run.task.first_index + span.origin,
                   [&](int sum, double term) { sr_cell_add_finite(&cell, sum, term, spill_of(leader)); });
    }

    // False if it took no tile at all.
    SR_MEMBER bool take() {
        FastAccumulator<V, true> fast;
        uint32_t first = tile;
        tile = take_tiles_apart<V>(span, tile, end, cell.flags & SR_SAW_NAN, &fast);
        drain(fast);
        return tile > first;
    }

    // Binned terms lie too far apart to merge. Here all lanes spill at once, and in a merge they would take turns.
    SR_MEMBER void spill_terms() {
        SR_UNROLL
        for (double &term : cell.sum[SR_SUM].term) {
            if (term != 0) {
                sr_spill_add(spill_of(leader), SR_SUM, term, 0);
                cell.flags |= SR_SPILLED;
            }
            term = 0;
        }
    }

    // It filters nothing, so it stops where there is a NaN or an infinity.
    SR_MEMBER bool take_in_bins() {
        if constexpr (V::only_sums && Span::contiguous) {
            using Own = Bins<typename V::Value>;
            if (has_missing())
                return false;
            while (tile < end) {
                uint32_t stop = (uint32_t)sr_min(end, tile + Own::capacity / Span::per_tile * span.tile_places());
                if (!bin_tiles<V>(span, tile, stop))
                    return false;
                Own().drain(cell, spill_of(leader));
                tile = stop;
            }
            spill_terms();
        }
        return tile >= end;
    }

    SR_MEMBER void take_exactly(uint32_t tiles) {
        uint32_t first = tile;
        tile += tiles * span.tile_places();
        span.list(first, tile, [&](uint32_t from, uint32_t to, uint32_t step) {
            if (from < to)
                add_each<V>(&cell, leader, base, span.origin + from, span.origin + to, step);
        });
    }

    // The longer the extended tier keeps failing at once, the longer it is left alone.
    SR_MEMBER void take_all() {
        for (uint32_t penalty = 1; tile < end;) {
            if (take()) {
                penalty = 1;
            } else if (penalty > 1 || !take_in_bins()) {
                take_exactly(penalty);
                penalty = (uint32_t)sr_min(2 * penalty, 64);
            }
        }
    }
};

#endif
