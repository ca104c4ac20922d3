// Merging the parts of a team's threads into its leader's cell, within a warp or across the block.
#ifndef SR_KERNELS_MERGE_CUH
#define SR_KERNELS_MERGE_CUH

#include "walk.cuh"

template <class V>
SR_INLINE void cell_from_above(sr_cell &other, const sr_cell &cell, uint32_t distance) {
    sr_cell_start(&other, SR_NEED_ALL);
    SR_UNROLL
    for (int k = 0; k < SR_SUMS; k++) {
        if (sr_needs_sum(V::used(), k)) {
            SR_UNROLL
            for (int t = 0; t < SR_TERMS; t++)
                other.sum[k].term[t] = from_above(cell.sum[k].term[t], distance);
        }
        if (sr_needs_extreme(V::used(), k)) {
            other.extreme[k].rank = from_above(cell.extreme[k].rank, distance);
            other.extreme[k].index = from_above(cell.extreme[k].index, distance);
            if (!V::tuned)
                other.extreme[k].low = from_above(cell.extreme[k].low, distance);
        }
    }
    if (V::used() & SR_NEED_COUNT) {
        other.elements = from_above(cell.elements, distance);
        other.nans = from_above(cell.nans, distance);
    }
    if (V::used() & SR_NEED_CENSUS) {
        other.infinities = from_above(cell.infinities, distance);
        other.nonzeros = from_above(cell.nonzeros, distance);
    }
    other.flags = from_above(cell.flags, distance);
}

// For teams of neighbouring lanes, a power of two in size. The whole warp calls it.
template <class V>
SR_INLINE void merge_in_warp(sr_cell &cell, Team team) {
    SR_ROLLED
    for (uint32_t distance = team.lanes / 2; distance; distance /= 2) {
        sr_cell other;
        cell_from_above<V>(other, cell, distance);
        if (team.lane < distance)
            sr_cell_merge(&cell, &other, V::used(), spill_of(team.leader));
    }
    sync_warp(); // orders the team's spills before the leader reads them
}

// Where a thread stands when the block is cut into boxes of `width` columns with `lanes` threads for each column.
struct Seat {
    Team team;
    uint32_t box, column, width;
    bool taken;

    SR_MEMBER Seat(uint32_t box_width, uint32_t lanes) : width(box_width) {
        uint32_t row = thread_number() / width;
        column = thread_number() - row * width;
        box = row / lanes;
        team = {row - box * lanes, lanes, box * lanes * width + column};
        taken = (box + 1) * lanes * width <= SR_BLOCK;
    }
};

constexpr int most_words(uint32_t needs) {
    int words = 5;
    for (uint32_t bits = needs & (SR_NEED_SUMS | SR_NEED_EXTREMES); bits; bits &= bits - 1)
        words += 3;
    return words;
}

template <class V>
constexpr int exchange_words = SR_BLOCK / 2 * most_words(V::needs);

// For any teams. The whole block calls it. In each round the upper half of a team hands its cells to the lower.
template <class V>
SR_INLINE void merge_in_block(sr_cell &cell, Seat seat) {
    static SR_SHARED uint64_t exchange[exchange_words<V>];
    uint32_t lane = seat.team.lane, words = run.launch.rules.cell_words | 1; // odd, to spread over the banks
    uint64_t *first = exchange + (seat.box * (seat.team.lanes / 2) * seat.width + seat.column) * words;
    SR_ROLLED
    for (uint32_t count = seat.team.lanes; count > 1;) {
        uint32_t lower = (count + 1) / 2;
        if (seat.taken && lane >= lower && lane < count)
            sr_cell_pack(&cell, V::used(), SR_NO_HANDLE, first + (lane - lower) * seat.width * words);
        sync_block();
        if (seat.taken && lane < count - lower) {
            sr_cell other;
            sr_cell_start(&other, SR_NEED_ALL);
            sr_cell_unpack(&other, V::used(), first + lane * seat.width * words, false);
            sr_cell_merge(&cell, &other, V::used(), spill_of(seat.team.leader));
        }
        sync_block();
        count = lower;
    }
}

template <class V>
SR_INLINE void deliver(sr_cell &cell, uint64_t number, uint32_t leader) {
    sr_deliver(&run.launch, &run.task, &cell, V::used(), number, spill_of(leader));
}

// Teams within a warp each reduce and deliver one cell. The whole warp calls it; idle teams are not `active`.
template <class V>
SR_INLINE void reduce_in_warp(uint32_t lanes, bool active, uint64_t number, uint64_t base, uint64_t begin,
                              uint64_t end) {
    Team team = {thread_number() & (lanes - 1), lanes, thread_number() & ~(lanes - 1)};
    sr_cell cell;
    sr_cell_start(&cell, V::needs);
    if (active)
        VectorWalk<V>::positions(cell, team, base, begin, end);
    merge_in_warp<V>(cell, team);
    cell.elements = end - begin;
    if (active && team.lane == 0)
        deliver<V>(cell, number, team.leader);
    sync_warp(); // the leader is done with the handle
}

#endif
