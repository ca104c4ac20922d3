// How a team of threads loads part of one cell. A span is taken in tiles, each with all of a thread's loads in flight
// before the first is used. Its elements have places, which are their positions less `origin`.
#ifndef SR_KERNELS_LOAD_SPANS_CUH
#define SR_KERNELS_LOAD_SPANS_CUH

#include "config.cuh"
#include "load/window.cuh"

// Places are 32 bits.
constexpr uint32_t longest_span = 1 << 30;

// Bit i is set if element i of N is at a place from `first` up to `stop`.
template <int N, class PlaceOf>
SR_INLINE uint32_t live_among(PlaceOf place_of, uint32_t first, uint32_t stop) {
    uint32_t live = ~0U >> (32 - N);
    if (place_of(0) < first || place_of(N - 1) >= stop) {
        SR_UNROLL
        for (int i = 0; i < N; i++)
            live &= place_of(i) >= first && place_of(i) < stop ? ~0U : ~(1U << i);
    }
    return live;
}

// A flexible kernel takes elements in batches, as use(x, live, place_of). These are of vectors that are `step` apart.
template <class V, int Vectors, class Use>
SR_INLINE void use_batch(const Vector *vectors, uint32_t from, uint32_t step, uint32_t first, uint32_t stop, Use use) {
    constexpr int count = Vectors * V::per_vector;
    auto place_of = [&](int i) { return from + i / V::per_vector * step + i % V::per_vector; };
    V::template visit<count>([&](int i) { return V::bits_of(vectors, i); },
                             [&](auto &x) { use(x, live_among<count>(place_of, first, stop), place_of); });
}

// Whether the vectors from one that starts at element `first` up to element `end` reach outside a caller's view.
SR_INLINE bool passes_ends(uint64_t first, uint64_t end) {
    return run.task.end && (first < run.task.lead || end > run.task.end);
}

// Neighbouring elements. It loads the aligned 16-byte vectors that cover them and masks what lies outside, so that
// ragged ends need no loop of their own. The host aligns and pads every array for that, or else gives the task an
// `end`.
template <class V, uint32_t Loads = SR_LOADS>
struct VectorSpan {
    static constexpr uint32_t per_vector = V::per_vector, per_tile = Loads * per_vector;
    static constexpr bool contiguous = true;
    // For a loop with registers to spare. A thread has the same places in it, so this span can go on where it stops.
    using Eager = VectorSpan<V, V::eager_loads>;
    uint64_t at, origin;      // the element and the position of place 0
    uint32_t first, stop;     // places
    uint32_t own_first, step; // between a thread's vectors

    SR_MEMBER VectorSpan(uint64_t element, uint64_t position, uint32_t length, uint32_t lane, uint32_t lanes)
        : at(element & ~(uint64_t)(per_vector - 1)), origin(position - element % per_vector),
          first((uint32_t)element % per_vector), stop(length ? first + length : 0), own_first(lane * per_vector),
          step(lanes * per_vector) {}

    SR_MEMBER uint32_t tile_places() const { return Loads * step; }

    // Calls use(x, y, place, live) for the thread's elements of the tile that starts at place `tile`.
    template <class Use>
    SR_MEMBER void visit(uint32_t tile, Use use) const {
        if constexpr (V::flexible)
            visit_batches(tile + own_first, use);
        else if (is_full(tile + own_first))
            visit_as<true>(tile + own_first, use);
        else
            visit_as<false>(tile + own_first, use);
    }

    // The same for x alone and the tiles up to `end`, each of which is loaded while the one before is in use.
    template <class Use>
    SR_MEMBER void visit_ahead(uint32_t tile, uint32_t end, Use use) const {
        const typename V::Value no_y[per_tile] = {};
        Vector next[Loads] = {};
        load<false, true>(next, run.task.x, at, tile + own_first);
        SR_ROLLED
        for (uint32_t from = tile + own_first; from - own_first < end; from += tile_places()) {
            Vector xs[Loads];
            SR_UNROLL
            for (uint32_t k = 0; k < Loads; k++)
                xs[k] = next[k];
            if (from - own_first + tile_places() < end)
                load<false, true>(next, run.task.x, at, from + tile_places());
            if (is_full(from))
                use_as<true>(from, xs, no_y, use);
            else
                use_as<false>(from, xs, no_y, use);
        }
    }

    // Calls use(first place, end place, step) for the thread's elements of the tiles from `tile` up to `end`.
    template <class Use>
    SR_MEMBER void list(uint32_t tile, uint32_t end, Use use) const {
        SR_ROLLED
        for (uint32_t from = tile + own_first; from < tile + own_first + per_vector; from++)
            use(from < first ? from + step : from, end < stop ? end : stop, step);
    }

  private:
    SR_MEMBER bool is_full(uint32_t from) const {
        return from >= first && from + (Loads - 1) * step + per_vector <= stop;
    }

    SR_MEMBER uint32_t place_of(uint32_t from, uint32_t j) const {
        return from + j / per_vector * step + j % per_vector;
    }

    template <bool Full>
    SR_MEMBER bool is_live(uint32_t from, uint32_t j) const {
        return Full || (place_of(from, j) >= first && place_of(from, j) < stop);
    }

    // `start` is the element at place 0. Only x is read once.
    template <bool Full, bool Once>
    SR_MEMBER void load(Vector (&vectors)[Loads], const void *array, uint64_t start, uint32_t from) const {
        const auto *own = static_cast<const typename V::Stored *>(array) + start + from;
        if (!Full && SR_RARELY(passes_ends(start + from, start + from + (Loads - 1) * step + per_vector))) {
            SR_UNROLL
            for (uint32_t k = 0; k < Loads; k++) {
                const uint64_t element = start + from + k * step;
                if (from + k * step < stop)
                    vectors[k] = passes_ends(element, element + per_vector)
                                     ? run.ends[!Once][element != 0]
                                     : read_only(reinterpret_cast<const Vector *>(own + k * step));
            }
            return;
        }
        SR_UNROLL
        for (uint32_t k = 0; k < Loads; k++) {
            const auto *vector = reinterpret_cast<const Vector *>(own + k * step);
            if (Full || from + k * step < stop)
                vectors[k] = Once ? read_once(vector) : read_only(vector);
        }
    }

    // The vectors move down their registers, so that the loop need not be unrolled. These kernels wait for
    // arithmetic as much as for memory, and gain up to 9% on an H200 by asking for the next tile.
    template <class Use>
    SR_MEMBER void visit_batches(uint32_t from, Use use) const {
        constexpr uint32_t vectors = SR_FLEXIBLE_BATCH < per_tile ? SR_FLEXIBLE_BATCH / per_vector : Loads;
        static_assert(Loads % vectors == 0, "a tile is whole batches");
        Vector xs[Loads] = {};
        load<false, true>(xs, run.task.x, at, from);
        SR_UNROLL
        for (uint32_t k = Loads; k < 2 * Loads; k++)
            if (from + k * step < stop)
                prefetch(static_cast<const typename V::Stored *>(run.task.x) + at + from + k * step);
        SR_ROLLED
        for (uint32_t k = 0; k < Loads && from < stop; k += vectors, from += vectors * step) {
            use_batch<V, vectors>(xs, from, step, first, stop, use);
            SR_UNROLL
            for (uint32_t j = vectors; j < Loads; j++)
                xs[j - vectors] = xs[j];
        }
    }

    template <bool Full, class Use>
    SR_MEMBER void visit_as(uint32_t from, Use use) const {
        Vector xs[Loads] = {}, ys[Loads] = {};
        typename V::Value y[per_tile] = {};
        sr_pairing pairing = run.launch.pairing;
        load<Full, true>(xs, run.task.x, at, from);
        if (V::accumulators & SR_ACC_PAIRED &&
            (pairing == SR_PAIR_SAME || (pairing == SR_PAIR_VECTOR && origin % per_vector == 0))) {
            load<Full, false>(ys, run.task.y, pairing == SR_PAIR_SAME ? at : origin, from);
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                y[j] = V::element(ys[j / per_vector], j % per_vector);
        } else if (V::accumulators & SR_ACC_PAIRED) {
            bool gathers = pairing == SR_PAIR_GATHER;
            const auto *partners = static_cast<const typename V::Stored *>(run.task.y) + (gathers ? 0 : origin);
            uint32_t index[per_tile];
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                index[j] = gathers && is_live<Full>(from, j) ? read_once(run.task.gather + at + place_of(from, j))
                                                             : place_of(from, j);
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                y[j] = is_live<Full>(from, j) ? V::load(partners, index[j]) : 0;
        }
        use_as<Full>(from, xs, y, use);
    }

    template <bool Full, class Use>
    SR_MEMBER void use_as(uint32_t from, const Vector (&xs)[Loads], const typename V::Value (&y)[per_tile],
                          Use use) const {
        SR_UNROLL
        for (uint32_t k = 0; k < Loads; k++) {
            if (!Full && from + k * step >= stop)
                break;
            SR_UNROLL
            for (uint32_t j = k * per_vector; j < (k + 1) * per_vector; j++)
                use(V::element(xs[k], j % per_vector), y[j], place_of(from, j), is_live<Full>(from, j));
        }
    }
};

// Neighbouring elements that the warp's window shows. It has no tiles, as shared memory needs no loads in flight.
template <class V>
struct WindowSpan {
    static constexpr uint32_t per_vector = V::per_vector;
    uint64_t origin;
    uint32_t base; // the window's vector that has place 0
    uint32_t first, stop, own_first, step;

    SR_MEMBER WindowSpan(uint32_t shown_at, uint64_t position, uint32_t length, uint32_t lane, uint32_t lanes)
        : origin(position - shown_at % per_vector), base(shown_at / per_vector), first(shown_at % per_vector),
          stop(length ? first + length : 0), own_first(lane * per_vector), step(lanes * per_vector) {}

    template <class Use>
    SR_MEMBER void visit_all(Use use) const {
        SR_ROLLED
        for (uint32_t from = own_first; from < stop; from += step) {
            const Vector vector = window_vector(base + from / per_vector);
            if constexpr (V::flexible) {
                use_batch<V, 1>(&vector, from, step, first, stop, use);
            } else if (from >= first && from + per_vector <= stop) {
                SR_UNROLL
                for (uint32_t j = 0; j < per_vector; j++)
                    use(V::element(vector, j), V::element(vector, j), from + j, true);
            } else {
                SR_UNROLL
                for (uint32_t j = 0; j < per_vector; j++)
                    use(V::element(vector, j), V::element(vector, j), from + j, from + j - first < stop - first);
            }
        }
    }
};

// Which elements of the task the warp's window shows.
template <class V>
struct Window {
    static constexpr uint32_t per_vector = V::per_vector, room = window_vectors * per_vector;
    uint32_t first = 0; // its low bits
    uint64_t end = 0;

    // Whether so many elements fit, however they are aligned.
    static SR_MEMBER bool fits(uint32_t length) { return length <= room - (per_vector - 1); }

    // Elements are asked for in rising order.
    SR_MEMBER bool shows(uint64_t element, uint32_t length) const { return element + length <= end; }

    // Shows as much as it can from `element` up to `limit`. The whole warp calls it.
    SR_MEMBER void move(uint64_t element, uint64_t limit) {
        element &= ~(uint64_t)(per_vector - 1);
        first = (uint32_t)element;
        end = sr_min(element + room, limit);
        const uint32_t vectors = ((uint32_t)end - first + per_vector - 1) / per_vector;
        const bool cuts_first = passes_ends(element, 0),
                   cuts_last = passes_ends(UINT64_MAX, element + vectors * per_vector);
        fill_window(static_cast<const typename V::Stored *>(run.task.x) + element, cuts_first, vectors - cuts_last);
        if (SR_RARELY(cuts_first || cuts_last)) {
            if (cuts_first && thread_number() % SR_WARP == 0)
                window_vector(0) = run.ends[0][0];
            if (cuts_last && thread_number() % SR_WARP == 0)
                window_vector(vectors - 1) = run.ends[0][1];
            sync_warp();
        }
    }

    SR_MEMBER WindowSpan<V> span(uint64_t element, uint64_t position, uint32_t length, uint32_t lane,
                                 uint32_t lanes) const {
        return {(uint32_t)element - first, position, length, lane, lanes};
    }
};

// One column. Neighbouring threads take neighbouring columns, so loads of single elements coalesce, and a thread holds
// one cell's state where 16-byte loads would make it hold four. A `Long` one is a block's.
template <class V, bool Long = false>
struct StridedSpan {
    static constexpr uint32_t per_tile = SR_LOADS * (V::per_vector < 8 ? V::per_vector : 8);
    static constexpr bool contiguous = false;
    static constexpr uint32_t per_end = V::flexible ? SR_COLUMN_END : per_tile / 2; // at a time, of a ragged end
    using Eager = StridedSpan;
    uint64_t at, origin;
    uint32_t stop, own_first, step;

    SR_MEMBER StridedSpan(uint64_t element, uint64_t position, uint32_t length, uint32_t lane, uint32_t lanes)
        : at(element), origin(position), stop(length), own_first(lane), step(lanes) {}

    SR_MEMBER uint32_t tile_places() const { return per_tile * step; }

    template <class Use>
    SR_MEMBER void visit(uint32_t tile, Use use) const {
        uint32_t from = tile + own_first;
        if (from + (per_tile - 1) * step < stop) {
            visit_as<true, per_tile>(from, use);
            return;
        }
        SR_ROLLED
        for (; from < stop; from += per_end * step)
            visit_as<false, per_end>(from, use);
    }

    template <class Use>
    SR_MEMBER void list(uint32_t tile, uint32_t end, Use use) const {
        use(tile + own_first, end < stop ? end : stop, step);
    }

  private:
    using Stored = typename V::Stored;

    // For a task whose stretches are skipped.
    SR_MEMBER const Stored *address_of(uint32_t place) const {
        const auto columns = (uint32_t)run.task.columns, position = (uint32_t)origin + place;
        const uint32_t element = (uint32_t)at + place * columns + run.by_stretch.quotient(position) * run.stretch_gap;
        return static_cast<const Stored *>(run.task.x) + element;
    }

    // Loads of one narrow element each cannot keep the memory busy. So the warp copies its rows in vectors.
    // Plain sums gain up to 19% by that on an H200, and flexible kernels would lose 10%.
    template <uint32_t N>
    static SR_MEMBER void load_in_vectors(const Stored *first, uint64_t pitch, uint32_t (&bits)[N]) {
        constexpr uint32_t per_row = SR_WARP / V::per_vector;
        static SR_SHARED Vector rooms[SR_BLOCK / SR_WARP][N * per_row];
        Vector *room = rooms[thread_number() / SR_WARP];
        const uint32_t lane = thread_number() % SR_WARP;
        sync_warp();
        SR_UNROLL
        for (uint32_t i = 0, k = lane; i < N * per_row / SR_WARP; i++, k += SR_WARP)
            start_copy(room + k, reinterpret_cast<const Vector *>(first + k / per_row * pitch) + k % per_row);
        finish_copies();
        sync_warp();
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++)
            bits[j] = reinterpret_cast<const Stored *>(room)[j * SR_WARP + lane];
    }

    // The thread's next N elements, with 0 for those past the end.
    template <bool Full, uint32_t N, class Bits>
    SR_MEMBER void load(uint32_t from, Bits (&bits)[N]) const {
        if (Long && run.skips_stretches) {
            SR_UNROLL
            for (uint32_t j = 0; j < N; j++)
                bits[j] = Full || from + j * step < stop ? read_once(address_of(from + j * step)) : 0;
            return;
        }
        const uint64_t stride = sr_position_stride(&run.task), pitch = step * stride;
        const auto *next = static_cast<const Stored *>(run.task.x) + at + from * stride;
        if constexpr (Long && Full && !V::flexible && sizeof(Stored) < 4)
            if (run.has_aligned_rows && run.part.box.width % SR_WARP == 0)
                return load_in_vectors(next - thread_number() % SR_WARP, pitch, bits);
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++, next += pitch)
            bits[j] = Full || from + j * step < stop ? read_once(next) : 0;
    }

    template <bool Full, uint32_t N, class Use>
    SR_MEMBER void visit_as(uint32_t from, Use use) const {
        std::conditional_t<(sizeof(Stored) < 4), uint32_t, Stored> bits[N];
        auto place_of = [&](int j) { return from + j * step; };
        load<Full>(from, bits);
        if constexpr (V::flexible) {
            V::template visit<N>(
                [&](int j) { return bits[j]; },
                [&](auto &x) { use(x, Full ? ~0U >> (32 - N) : live_among<N>(place_of, 0, stop), place_of); });
        } else {
            SR_UNROLL
            for (uint32_t j = 0; j < N; j++) {
                const auto x = V::value_of((Stored)bits[j]);
                use(x, x, place_of(j), Full || place_of(j) < stop);
            }
        }
    }
};

template <class Span, class Use>
SR_INLINE void visit_all(const Span &span, Use use) {
    SR_ROLLED
    for (uint32_t tile = 0; tile < span.stop; tile += span.tile_places())
        span.visit(tile, use);
}

template <class V, class Use>
SR_INLINE void visit_all(const WindowSpan<V> &span, Use use) {
    span.visit_all(use);
}

#endif
