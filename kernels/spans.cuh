// How a team of threads loads part of one cell. A span is taken in tiles, each with all of a thread's loads in flight
// before the first is used. Its elements have places, which are their positions less `origin`.
#ifndef SR_KERNELS_SPANS_CUH
#define SR_KERNELS_SPANS_CUH

#include "variant.cuh"

// Places are 32 bits.
constexpr uint32_t longest_span = 1 << 30;

// Neighbouring elements. It loads the aligned 16-byte vectors that cover them and masks what lies outside, so that
// ragged ends need no loop of their own. The host aligns and pads every array for that.
template <class V>
struct VectorSpan {
    static constexpr uint32_t per_vector = V::per_vector, per_tile = SR_LOADS * per_vector;
    static constexpr bool contiguous = true;
    uint64_t at, origin;      // the element and the position of place 0
    uint32_t first, stop;     // places
    uint32_t own_first, step; // between a thread's vectors

    SR_MEMBER VectorSpan(uint64_t element, uint64_t position, uint32_t length, uint32_t lane, uint32_t lanes)
        : at(element & ~(uint64_t)(per_vector - 1)), origin(position - element % per_vector),
          first((uint32_t)element % per_vector), stop(length ? first + length : 0), own_first(lane * per_vector),
          step(lanes * per_vector) {}

    SR_MEMBER uint32_t tile_places() const { return SR_LOADS * step; }

    // Calls use(x, y, place, live) for the thread's elements of the tile that starts at place `tile`.
    template <class Use>
    SR_MEMBER void visit(uint32_t tile, Use use) const {
        uint32_t from = tile + own_first;
        if (from >= first && from + (SR_LOADS - 1) * step + per_vector <= stop)
            visit_as<true>(from, use);
        else
            visit_as<false>(from, use);
    }

    // Calls use(first place, end place, step) for the same elements.
    template <class Use>
    SR_MEMBER void list(uint32_t tile, Use use) const {
        SR_ROLLED
        for (uint32_t k = 0, from = tile + own_first; k < SR_LOADS && from < stop; k++, from += step)
            use(from < first ? first : from, from + per_vector < stop ? from + per_vector : stop, 1);
    }

  private:
    template <bool Full>
    SR_MEMBER void load(Vector (&vectors)[SR_LOADS], const void *array, uint32_t from) const {
        const auto *start = static_cast<const typename V::Stored *>(array) + at;
        SR_UNROLL
        for (uint32_t k = 0; k < SR_LOADS; k++)
            if (Full || from + k * step < stop)
                vectors[k] = read_only(reinterpret_cast<const Vector *>(start + (from + k * step)));
    }

    template <bool Full, class Use>
    SR_MEMBER void visit_as(uint32_t from, Use use) const {
        auto place_of = [&](uint32_t j) { return from + j / per_vector * step + j % per_vector; };
        auto is_live = [&](uint32_t j) { return Full || (place_of(j) >= first && place_of(j) < stop); };
        Vector xs[SR_LOADS] = {}, ys[SR_LOADS] = {};
        typename V::Value y[per_tile] = {};
        load<Full>(xs, run.task.x, from);
        if (V::needs & SR_NEED_DOT && run.launch.pairing == SR_PAIR_SAME) {
            load<Full>(ys, run.task.y, from);
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                y[j] = V::element(ys[j / per_vector], j % per_vector);
        } else if (V::needs & SR_NEED_DOT) {
            bool gathers = run.launch.pairing == SR_PAIR_GATHER;
            const auto *partners = static_cast<const typename V::Stored *>(run.task.y) + (gathers ? 0 : origin);
            uint32_t index[per_tile];
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                index[j] = gathers && is_live(j) ? read_only(run.task.gather + at + place_of(j)) : place_of(j);
            SR_UNROLL
            for (uint32_t j = 0; j < per_tile; j++)
                y[j] = is_live(j) ? V::load(partners, index[j]) : 0;
        }
        SR_UNROLL
        for (uint32_t k = 0; k < SR_LOADS; k++) {
            if (!Full && from + k * step >= stop)
                break;
            SR_UNROLL
            for (uint32_t j = k * per_vector; j < (k + 1) * per_vector; j++)
                use(V::element(xs[k], j % per_vector), y[j], place_of(j), is_live(j));
        }
    }
};

// One column. Neighbouring threads take neighbouring columns, so loads of single elements coalesce, and a thread holds
// one cell's state where 16-byte loads would make it hold four.
template <class V>
struct StridedSpan {
    static constexpr uint32_t per_tile = SR_LOADS * V::per_vector;
    static constexpr bool contiguous = false;
    static_assert(!(V::tuned && V::needs & SR_NEED_DOT), "it loads no y");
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
        for (; from < stop; from += per_tile / 2 * step)
            visit_as<false, per_tile / 2>(from, use);
    }

    template <class Use>
    SR_MEMBER void list(uint32_t tile, Use use) const {
        use(tile + own_first, (uint32_t)sr_min(stop, tile + tile_places()), step);
    }

  private:
    template <bool Full, uint32_t N, class Use>
    SR_MEMBER void visit_as(uint32_t from, Use use) const {
        uint64_t columns = run.task.columns, pitch = step * columns;
        const auto *next = static_cast<const typename V::Stored *>(run.task.x) + at + from * columns;
        typename V::Value x[N];
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++, next += pitch)
            x[j] = Full || from + j * step < stop ? V::load(next, 0) : 0;
        SR_UNROLL
        for (uint32_t j = 0; j < N; j++)
            use(x[j], x[j], from + j * step, Full || from + j * step < stop);
    }
};

#endif
