// A counting sort of rows by group: count, which ranks each row in its group; scan, in two steps; place.
#include "block/scan.cuh"
#include "keys/group_numbers.cuh"

namespace {

constexpr uint32_t loads = SR_SORT_TILE / SR_BLOCK;

// A count for each group, which becomes its first place; then a total for each block of groups.
SR_INLINE uint32_t *counts_of(const sr_group_sort &sort) {
    return static_cast<uint32_t *>(sort.scratch);
}

// Calls store(row, load(row)) for each row of the stretch, with a tile's loads in flight. A row always has the same
// thread.
template <class Load, class Store>
SR_INLINE void for_rows(Stretch rows, Load load, Store store) {
    for (uint32_t first = rows.begin + thread_number(); first < rows.end; first += SR_SORT_TILE) {
        decltype(load(first)) loaded[loads];
        SR_UNROLL
        for (uint32_t k = 0, row = first; k < loads; k++, row += SR_BLOCK)
            loaded[k] = load(row < rows.end ? row : first);
        SR_UNROLL
        for (uint32_t k = 0, row = first; k < loads; k++, row += SR_BLOCK)
            if (row < rows.end)
                store(row, loaded[k]);
    }
}

// The lanes of a warp that have one group count together.
SR_INLINE void rank_rows(const sr_sorting &sorting, Stretch rows) {
    uint32_t lane = thread_number() % SR_WARP;
    for (uint32_t row = rows.begin + thread_number(); row - lane < rows.end; row += SR_BLOCK) {
        uint32_t group = row < rows.end ? sorting.sort.groups[row] : UINT32_MAX, same = match_any(group), old = 0;
        if (row < rows.end && lane == lowest_bit(same))
            old = fetch_add(counts_of(sorting.sort) + group, count_bits(same));
        old = shuffle(old, lowest_bit(same)) + count_bits(same & ((1U << lane) - 1));
        if (row < rows.end)
            sorting.ranks[row] = old;
    }
}

// Few groups would all meet at a few words, so the block counts apart, and takes its share of each group at once.
SR_INLINE void rank_rows_apart(const sr_sorting &sorting, Stretch rows) {
    static SR_SHARED uint32_t own[SR_SHARED_GROUPS];
    const sr_group_sort &sort = sorting.sort;
    for (uint32_t group = thread_number(); group < sort.count; group += SR_BLOCK)
        own[group] = 0;
    sync_block();
    for_rows(
        rows, [&](uint32_t row) { return sort.groups[row]; },
        [&](uint32_t row, uint32_t group) { sorting.ranks[row] = fetch_add(own + group, 1); });
    sync_block();
    for (uint32_t group = thread_number(); group < sort.count; group += SR_BLOCK)
        if (own[group])
            own[group] = fetch_add(counts_of(sort) + group, own[group]);
    sync_block();
    for_rows(
        rows, [&](uint32_t row) { return own[sort.groups[row]] + sorting.ranks[row]; },
        [&](uint32_t row, uint32_t rank) { sorting.ranks[row] = rank; });
}

} // namespace

SR_KERNEL(count_groups, 8)(sr_sorting sorting) {
    const sr_group_sort &sort = sorting.sort;
    if (!is_wanted(sorting))
        return;
    Stretch rows(sort.rows, SR_SORT_TILE);
    if (auto *groups = const_cast<uint32_t *>(sort.groups); sorting.given.at)
        for_rows(
            rows, [&](uint32_t row) { return given_number(sorting, row); },
            [&](uint32_t row, uint64_t number) { groups[row] = checked_group(sorting, number); });
    if (sort.count <= SR_SHARED_GROUPS)
        rank_rows_apart(sorting, rows);
    else
        rank_rows(sorting, rows);
}

SR_KERNEL(total_groups, 8)(sr_sorting sorting) {
    const sr_group_sort &sort = sorting.sort;
    if (!is_wanted(sorting))
        return;
    Stretch groups(sort.count, SR_SORT_TILE);
    uint32_t total = 0;
    for (uint32_t group = groups.begin + thread_number(); group < groups.end; group += SR_BLOCK)
        total += counts_of(sort)[group];
    total = scan_block(total, 0U, Add()).total;
    if (thread_number() == 0)
        counts_of(sort)[sort.count + block_number()] = total;
}

SR_KERNEL(offset_groups, 8)(sr_sorting sorting) {
    const sr_group_sort &sort = sorting.sort;
    if (!is_wanted(sorting))
        return;
    Stretch groups(sort.count, SR_SORT_TILE);
    uint32_t before = 0, *counts = counts_of(sort);
    for (uint32_t block = thread_number(); block < block_number(); block += SR_BLOCK)
        before += counts[sort.count + block];
    before = scan_block(before, 0U, Add()).total;
    for (uint32_t first = groups.begin; first < groups.end; first += SR_BLOCK) {
        uint32_t group = first + thread_number();
        Scanned<uint32_t> rows = scan_block(group < groups.end ? counts[group] : 0, 0U, Add());
        if (group < groups.end)
            sort.offsets[group] = counts[group] = before + rows.before;
        before += rows.total;
    }
    if (block_number() == 0 && thread_number() == 0)
        sort.offsets[sort.count] = (int64_t)sort.rows;
}

SR_KERNEL(place_rows, 8)(sr_sorting sorting) {
    const sr_group_sort &sort = sorting.sort;
    if (!is_wanted(sorting))
        return;
    for_rows(
        Stretch(sort.rows, SR_SORT_TILE),
        [&](uint32_t row) {
            return read_only(counts_of(sort) + read_only(sort.groups + row)) + read_once(sorting.ranks + row);
        },
        [&](uint32_t row, uint32_t place) { sort.order[place] = row; });
}
