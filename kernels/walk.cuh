// How the `lanes` threads of a team go through one cell's positions. Each thread ends with its own part.
#ifndef SR_KERNELS_WALK_CUH
#define SR_KERNELS_WALK_CUH

#include "batch.cuh"

struct Team {
    uint32_t lane, lanes;
    uint32_t leader; // the thread of lane 0
};

template <class V>
SR_INLINE typename V::Value partner(uint64_t at, uint64_t position) {
    sr_pairing pairing = run.launch.pairing;
    return V::load(run.task.y, pairing == SR_PAIR_GATHER   ? read_only(run.task.gather + at)
                               : pairing == SR_PAIR_VECTOR ? position
                                                           : at);
}

// For one column. It loads the aligned 16-byte vectors that cover a stretch and masks what lies outside, so that
// ragged ends need no code of their own. The host aligns and pads every array for that.
template <class V>
struct VectorWalk {
    static constexpr int per_vector = V::per_vector;
    static constexpr int batch_vectors = per_vector > 4 ? SR_LOADS / 2 : SR_LOADS, batch = batch_vectors * per_vector;

    // Bits for the elements of a vector that lie in [from, to), both counted from its first.
    static SR_MEMBER uint32_t between(int32_t from, int32_t to) {
        uint32_t below_to = (1U << (to < 0 ? 0 : to < per_vector ? to : per_vector)) - 1;
        return from > 0 ? below_to >> from << from : below_to;
    }

    // Elements at, at + pitch, ... start the vectors; `origin` is the element of position 0 along this stretch.
    static SR_MEMBER void add(sr_cell &cell, Team team, uint64_t base, uint64_t origin, uint64_t at, uint32_t pitch,
                              const Vector *xs, const Vector *ys, uint32_t live) {
        typename V::Value x[batch], y[batch];
        SR_UNROLL
        for (int j = 0; j < batch; j++) {
            x[j] = V::element(xs[j / per_vector], j % per_vector);
            if (V::needs & SR_NEED_DOT)
                y[j] = V::element(ys[j / per_vector], j % per_vector);
        }
        auto element_of = [&](uint32_t j) { return at + j / per_vector * pitch + j % per_vector; };
        if (V::needs & SR_NEED_DOT && run.launch.pairing != SR_PAIR_SAME) {
            SR_UNROLL
            for (int j = 0; j < batch; j++)
                y[j] = live >> j & 1 ? partner<V>(element_of(j), element_of(j) - origin) : 0;
        }
        if (add_batch<V>(cell, team.leader, x, y, live, [&](uint32_t j) { return element_of(j) - origin; }))
            return;
        SR_ROLLED
        for (int j = 0; j < batch; j += per_vector) {
            uint32_t bits = live >> j & ((1U << per_vector) - 1);
            if (bits == 0)
                continue;
            uint64_t first = element_of(j + lowest_bit(bits)) - origin;
            add_carefully<V>(cell, team.leader, base, first, first + count_bits(bits), 1);
        }
    }

    // Positions begin to end - 1, which are elements origin + begin and on.
    static SR_MEMBER void stretch(sr_cell &cell, Team team, uint64_t base, uint64_t origin, uint64_t begin,
                                  uint64_t end) {
        uint32_t pitch = team.lanes * per_vector;
        uint64_t first = origin + begin, stop = origin + end;
        bool paired = V::needs & SR_NEED_DOT && run.launch.pairing == SR_PAIR_SAME;
        for (uint64_t at = first - first % per_vector + team.lane * per_vector; at < stop; at += SR_LOADS * pitch) {
            const Vector *x = static_cast<const Vector *>(run.task.x) + at / per_vector;
            const Vector *y = static_cast<const Vector *>(run.task.y) + (paired ? at / per_vector : 0);
            Vector xs[SR_LOADS] = {}, ys[SR_LOADS] = {};
            uint32_t live = ~0U >> (32 - SR_LOADS * per_vector), left = (uint32_t)sr_min(stop - at, 1 << 30);
            SR_UNROLL
            for (uint32_t k = 0; k < SR_LOADS; k++) {
                if (k * pitch < left)
                    xs[k] = read_only(x + k * team.lanes);
                if (k * pitch < left && paired)
                    ys[k] = read_only(y + k * team.lanes);
            }
            if (at < first || left < (SR_LOADS - 1) * pitch + per_vector) {
                live = between(at < first ? (int32_t)(first - at) : 0, (int32_t)left);
                SR_UNROLL
                for (uint32_t k = 1; k < SR_LOADS; k++)
                    live |= between(0, (int32_t)(left - k * pitch)) << k * per_vector;
            }
            SR_UNROLL
            for (uint32_t k = 0; k < SR_LOADS; k += batch_vectors)
                add(cell, team, base, origin, at + k * pitch, pitch, xs + k, ys + k,
                    live >> k * per_vector & ((1U << batch) - 1));
        }
    }

    // Where stretches are short, the team splits into squads that take them in turn.
    static SR_MEMBER void positions(sr_cell &cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
        const sr_task &task = run.task;
        if constexpr (!V::tuned) {
            add_each<V>(cell, team.leader, base, begin + team.lane, end, team.lanes);
        } else {
            uint64_t from = begin, to = end, start = 0, skip = 0;
            if (task.reduced_rank) {
                uint32_t squads = 1;
                for (; team.lanes > 1 && team.lanes * batch > task.stretch; squads *= 2)
                    team.lanes /= 2;
                start = (sr_divide(begin, task.stretch) + team.lane / team.lanes) * task.stretch;
                skip = squads * task.stretch;
                team.lane %= team.lanes;
            }
            do {
                uint64_t origin = base;
                if (skip) {
                    from = sr_max(begin, start);
                    to = sr_min(end, start + task.stretch);
                    origin += sr_position_offset(&task, start) - start;
                    start += skip;
                }
                if (from < to)
                    stretch(cell, team, base, origin, from, to);
            } while (skip && start < end);
        }
    }
};

// For several columns: neighbouring threads take neighbouring columns, so single elements coalesce.
template <class V>
struct StridedWalk {
    static constexpr int batch = SR_LOADS * sizeof(Vector) / sizeof(typename V::Value);
    static_assert(!(V::tuned && V::needs & SR_NEED_DOT), "it loads no y");

    // Gives the thread's first position past the stretch.
    static SR_MEMBER uint64_t stretch(sr_cell &cell, Team team, uint64_t base, uint64_t position, uint64_t end) {
        uint64_t at = base + sr_position_offset(&run.task, position), pitch = team.lanes * run.task.columns;
        const auto *array = static_cast<const typename V::Stored *>(run.task.x);
        while (position < end) {
            typename V::Value x[batch];
            uint32_t count = batch;
            if (end - position < batch * team.lanes)
                count = ((uint32_t)(end - position) + team.lanes - 1) / team.lanes;
            SR_UNROLL
            for (uint32_t j = 0; j < batch; j++, at += pitch)
                x[j] = j < count ? V::load(array, at) : 0;
            uint64_t next = position + count * team.lanes;
            if (!add_batch<V>(cell, team.leader, x, x, (1U << count) - 1,
                              [&](uint32_t j) { return position + j * team.lanes; }))
                add_carefully<V>(cell, team.leader, base, position, next, team.lanes);
            position = next;
        }
        return position;
    }

    static SR_MEMBER void positions(sr_cell &cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
        if constexpr (!V::tuned)
            add_each<V>(cell, team.leader, base, begin + team.lane, end, team.lanes);
        else
            for (uint64_t position = begin + team.lane; position < end;)
                position = stretch(cell, team, base, position, sr_stretch_end(&run.task, position, end));
    }
};

#endif
