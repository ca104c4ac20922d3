// Merging the parts of a team's threads into its leader's cell, within a warp or across the block.
#ifndef SR_KERNELS_BLOCK_MERGE_CUH
#define SR_KERNELS_BLOCK_MERGE_CUH

#include "accumulate/long_span.cuh"

#if SR_FULL_CELL
#include "accumulate/full_path.cuh"
#endif

// A thread's share of the places from `begin` up to `end`, which its team adds to one cell.
template <class V>
SR_INLINE void add_share(sr_cell *cell, Team team, uint64_t base, uint64_t begin, uint64_t end) {
#if SR_FULL_CELL
    add_to_full_cell(cell, team, base, begin, end);
#else
    add_each<V>(cell, team.leader, base, begin + team.lane, end, team.lanes);
#endif
}

template <class V>
SR_INLINE void shuffle_cell_down(sr_cell &other, const sr_cell &cell, uint32_t distance) {
    sr_cell_prepare(&other, V::used());
    SR_EACH_ROW
    for (int k = 0; k < SR_SUMS; k++)
        if (sr_has_sum(V::used(), k)) {
            SR_UNROLL
            for (int t = 0; t < SR_TERMS; t++)
                other.sum[k].term[t] = shuffle_down(cell.sum[k].term[t], distance);
        }
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (sr_has_extreme(V::used(), k)) {
            other.extreme[k].rank = shuffle_down(cell.extreme[k].rank, distance);
            other.extreme[k].index = shuffle_down(cell.extreme[k].index, distance);
            if (V::wide_integers)
                other.extreme[k].low = shuffle_down(cell.extreme[k].low, distance);
        }
    SR_UNROLL
    for (int k = 0; k < SR_COUNTERS; k++)
        if (sr_has_counter(V::used(), k))
            other.count[k] = shuffle_down(cell.count[k], distance);
    other.flags = shuffle_down(cell.flags, distance);
}

// For teams of neighbouring lanes, a power of two in size. The whole warp calls it.
template <class V>
SR_INLINE void merge_in_warp(sr_cell &cell, Team team) {
    SR_ROLLED
    for (uint32_t distance = team.lanes / 2; distance; distance /= 2) {
        sr_cell other;
        shuffle_cell_down<V>(other, cell, distance);
        if (team.lane < distance)
            sr_cell_merge(&cell, &other, V::used(), spill_of(team.leader));
    }
    sync_warp(); // orders the team's spills before the leader reads them
}

// A full cell goes through shared memory in slices, each with at most this many sums and extremes.
constexpr uint32_t slice_rows = 8;

constexpr uint32_t most_words(uint32_t accumulators) {
    uint32_t rows = 0;
    for (uint32_t bits = accumulators & (SR_ACC_SUMS | SR_ACC_EXTREMES); bits; bits &= bits - 1)
        rows++;
    return 1 + SR_COUNTERS + 3 * (rows < slice_rows ? rows : slice_rows);
}

// The first slice of a set of accumulators. It has all the counters.
SR_INLINE uint32_t first_slice(uint32_t accumulators) {
    uint32_t later = accumulators & (SR_ACC_SUMS | SR_ACC_EXTREMES);
    for (uint32_t row = 0; row < slice_rows; row++)
        later &= later - 1;
    return accumulators & ~later;
}

// Odd, to spread over the banks.
template <class V>
constexpr uint32_t exchange_words = (sizeof(FastAccumulator<V, true>) / 8 > most_words(V::accumulators)
                                         ? sizeof(FastAccumulator<V, true>) / 8
                                         : most_words(V::accumulators)) |
                                    1;

template <class V, bool OneColumn>
SR_INLINE uint64_t *exchange() {
    static SR_SHARED uint64_t words[(OneColumn ? SR_BLOCK / SR_WARP : SR_BLOCK) / 2 * exchange_words<V>];
    return words;
}

// For `width` teams whose lanes alternate across the block. In each round the upper half of a team hands its parts to
// the lower. A single team must have merged within its warps, and each warp then counts as one lane.
template <class V, bool OneColumn, class Give, class Take>
SR_INLINE void halve_teams(Team team, uint32_t width, Give give, Take take) {
    uint64_t *first = exchange<V, OneColumn>() + team.leader * exchange_words<V>;
    if (OneColumn)
        team = {team.lane % SR_WARP ? (uint32_t)SR_BLOCK : team.lane / SR_WARP, SR_BLOCK / SR_WARP, 0};
    SR_ROLLED
    for (uint32_t count = team.lanes; count > 1;) {
        uint32_t lower = (count + 1) / 2;
        if (team.lane >= lower && team.lane < count)
            give(first + (team.lane - lower) * width * exchange_words<V>);
        sync_block();
        if (team.lane < count - lower)
            take(first + team.lane * width * exchange_words<V>);
        sync_block();
        count = lower;
    }
}

template <class V, bool OneColumn>
SR_INLINE void merge_in_block(FastAccumulator<V, true> &fast, Team team, uint32_t width) {
    if (OneColumn)
        fast.merge_in_warp(SR_WARP);
    halve_teams<V, OneColumn>(
        team, width, [&](uint64_t *words) { *reinterpret_cast<FastAccumulator<V, true> *>(words) = fast; },
        [&](const uint64_t *words) {
            fast.merge(*reinterpret_cast<const FastAccumulator<V, true> *>(words), Itself());
        });
}

template <class V, bool OneColumn>
SR_COLD void merge_cells_in_block(sr_cell *merged, Team team, uint32_t width) {
    sr_cell cell;
    sr_cell_copy(&cell, merged, V::held());
    if (OneColumn)
        merge_in_warp<V>(cell, {team.lane % SR_WARP, SR_WARP, 0});
    uint32_t left = V::used();
    do {
        const uint32_t slice = V::full ? first_slice(left) : left;
        halve_teams<V, OneColumn>(
            team, width,
            [&](uint64_t *words) { sr_cell_pack(&cell, V::full ? slice : V::used(), SR_NO_HANDLE, words); },
            [&](const uint64_t *words) {
                sr_cell other;
                sr_cell_prepare(&other, slice);
                sr_cell_unpack(&other, V::full ? slice : V::used(), words, false);
                sr_cell_merge(&cell, &other, V::full ? slice : V::used(), spill_of(team.leader));
            });
        left &= ~slice;
    } while (V::full && left);
    sr_cell_copy(merged, &cell, V::held());
}

template <class V>
SR_COLD void deliver(const sr_cell *cell, uint64_t number, uint32_t leader) {
    sr_cell own;
    sr_cell_copy(&own, cell, V::held());
    sr_deliver(&run.launch, &run.task, &own, V::used(), number, spill_of(leader));
}

// The exact path for whole cells: teams within a warp each reduce and deliver one. The whole warp calls it. The full
// kernel first tries to do without the exact cell.
template <class V>
SR_COLD void reduce_in_warp(uint32_t lanes, bool active, uint64_t number, uint64_t base, uint64_t begin, uint64_t end) {
    Team team = {thread_number() & (lanes - 1), lanes, thread_number() & ~(lanes - 1)};
#if SR_FULL_CELL
    active &= !finish_full_cell(team, active, number, base, begin, end);
    if (!warp_ballot(active))
        return;
#endif
    sr_cell cell;
    sr_cell_start(&cell, V::held());
    if (active)
        add_share<V>(&cell, team, base, begin, end);
    merge_in_warp<V>(cell, team);
    cell.count[SR_ELEMENTS] = end - begin;
    if (active && team.lane == 0)
        deliver<V>(&cell, number, team.leader);
    sync_warp(); // the leader is done with the handle
}

#endif
