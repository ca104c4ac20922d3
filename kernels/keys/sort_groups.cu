// A counting sort of rows by group: count, scan in two steps, place.
#include "block/scan.cuh"
#include "keys/group_numbers.cuh"

namespace {

// A count for each group, which becomes its next free place; then a total for each block of groups.
SR_INLINE uint32_t *counts_of(const sr_group_sort &sort) {
    return static_cast<uint32_t *>(sort.scratch);
}

// Each thread writes the groups of the rows that it will count.
SR_INLINE void number_rows(const sr_sorting &sorting, Stretch rows) {
    for (uint32_t first = rows.begin + thread_number(); first < rows.end; first += SR_SORT_TILE) {
        uint64_t numbers[SR_SORT_TILE / SR_BLOCK];
        SR_UNROLL
        for (uint32_t k = 0, row = first; k < SR_SORT_TILE / SR_BLOCK; k++, row += SR_BLOCK)
            numbers[k] = row < rows.end ? given_number(sorting, row) : 0;
        SR_UNROLL
        for (uint32_t k = 0, row = first; k < SR_SORT_TILE / SR_BLOCK; k++, row += SR_BLOCK)
            if (row < rows.end)
                const_cast<uint32_t *>(sorting.sort.groups)[row] = checked_group(sorting, numbers[k]);
    }
}

// Calls use(row, old count) for each row of the stretch. The lanes of a warp that have one group count together.
template <class Use>
SR_INLINE void count_rows(const sr_group_sort &sort, Stretch rows, uint32_t *counts, Use use) {
    uint32_t lane = thread_number() % SR_WARP;
    for (uint32_t row = rows.begin + thread_number(); row - lane < rows.end; row += SR_BLOCK) {
        uint32_t group = row < rows.end ? sort.groups[row] : UINT32_MAX, same = match_any(group), old = 0;
        if (row < rows.end && lane == lowest_bit(same))
            old = fetch_add(counts + group, count_bits(same));
        old = shuffle(old, lowest_bit(same)) + count_bits(same & ((1U << lane) - 1));
        if (row < rows.end)
            use(row, old);
    }
}

// Few groups would all meet at a few words, so the block counts apart, and takes its share of each group at once.
// Leaves where each of its shares starts in `own`.
SR_INLINE void count_apart(const sr_group_sort &sort, Stretch rows, uint32_t *own) {
    for (uint32_t group = thread_number(); group < sort.count; group += SR_BLOCK)
        own[group] = 0;
    sync_block();
    for (uint32_t row = rows.begin + thread_number(); row < rows.end; row += SR_BLOCK)
        fetch_add(own + sort.groups[row], 1);
    sync_block();
    for (uint32_t group = thread_number(); group < sort.count; group += SR_BLOCK)
        if (own[group])
            own[group] = fetch_add(counts_of(sort) + group, own[group]);
    sync_block();
}

} // namespace

SR_KERNEL(count_groups, 8)(sr_sorting sorting) {
    const sr_group_sort &sort = sorting.sort;
    if (!is_wanted(sorting))
        return;
    static SR_SHARED uint32_t own[SR_SHARED_GROUPS];
    Stretch rows(sort.rows, SR_SORT_TILE);
    if (sorting.given.at)
        number_rows(sorting, rows);
    if (sort.count <= SR_SHARED_GROUPS)
        count_apart(sort, rows, own);
    else
        count_rows(sort, rows, counts_of(sort), [](uint32_t, uint32_t) {});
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
    static SR_SHARED uint32_t own[SR_SHARED_GROUPS];
    Stretch rows(sort.rows, SR_SORT_TILE);
    bool few = sort.count <= SR_SHARED_GROUPS;
    if (few)
        count_apart(sort, rows, own);
    count_rows(sort, rows, few ? own : counts_of(sort), [&](uint32_t row, uint32_t place) { sort.order[place] = row; });
}
