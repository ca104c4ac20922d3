#include "data/array/chunk_plan.h"

#include "base/tuning.h"

/* For all windows. Large chunks raise the usual bound, or they would be decoded one at a time. */
static uint64_t budget_of(const sr_chunks *chunks) {
    return sr_min(chunks->memory / 4, sr_max(SR_WINDOWS_BYTES, sr_times(sr_threads(), chunks->bytes)));
}

/* The fields of a record are read ahead by as many rows each, so that they share its decoded chunks. */
static uint64_t least_window(const sr_chunk_plan *plan, const sr_chunks *chunks) {
    uint64_t wanted = plan->most_staged ? sr_min(SR_DEVICE_WINDOW, plan->most_staged / 2) : SR_LEAST_WINDOW;
    uint64_t parts = sr_max(1, chunks->library_bytes / sr_max(1, chunks->bytes));
    return sr_max(chunks->chunk.element_size, sr_min(wanted, budget_of(chunks) / 4) / parts);
}

static uint64_t band_bytes(const sr_tiling *tiling, int band_axis) {
    return (tiling->slice.rank ? sr_tiling_depth(tiling, band_axis) : 1) * sr_tiling_bytes_below(tiling, band_axis);
}

/* Windows of about `bytes`, cut along the first axis from `first` to `last` that allows it. */
static void cut_windows(sr_chunk_plan *plan, const sr_tiling *tiling, uint64_t bytes, int first, int last) {
    for (plan->axis = first; plan->axis < last && sr_tiling_bytes_below(tiling, plan->axis) > bytes;)
        plan->axis++;
    plan->length = sr_max(1, bytes / sr_tiling_bytes_below(tiling, plan->axis));
}

/* The chunks that threads may be working on at once. */
static uint64_t most_in_hand(const sr_chunks *chunks) {
    return sr_max(1, chunks->memory / 4 / sr_times(SR_COPIES_OF_A_CHUNK, sr_max(chunks->bytes, chunks->library_bytes)));
}

/* One window is read while the others give every thread two chunks, as far as the memory goes. */
static void count_windows(sr_chunk_plan *plan, const sr_chunks *chunks, const sr_tiling *tiling, uint64_t bytes) {
    uint64_t threads = sr_threads(), parts = sr_max(1, bytes / plan->part_bytes);
    uint64_t wanted = threads == 1 ? 1 : 1 + sr_divide_up(2 * threads, parts);
    uint64_t fitting = most_in_hand(chunks);
    wanted = sr_min(wanted, sr_divide_up(sr_tiling_bytes_below(tiling, -1), bytes));
    plan->window_count = sr_max(1, sr_min(sr_min(wanted, fitting), budget_of(chunks) / bytes));
    plan->workers = fitting >= threads ? threads : fitting / plan->window_count;
}

/* A device's launch waits for its slowest warp, and so takes about as long for few chunks as for many: on an H200, 4.7
 * ms for 60 MiB of deflate, and 4.9 ms for 90. So it gets the widest windows that it can take, and two, to overlap.
 * False if it cannot take even one band. */
static bool plan_wide_windows(sr_chunk_plan *plan, const sr_chunks *chunks, const sr_tiling *tiling, uint64_t band) {
    const sr_block_of_slice first = sr_tiling_block(tiling, 0, plan->band_axis, 1, true);
    const uint64_t staged = sr_times(sr_tiling_parts(tiling, &first), chunks->bytes);
    const uint64_t bands =
        sr_min(plan->most_staged, sr_min(4 * (uint64_t)SR_DEVICE_WINDOW, chunks->memory / 8)) / staged;
    if (!bands)
        return false;
    cut_windows(plan, tiling, bands * band, 0, plan->band_axis);
    plan->window_count = 2;
    plan->workers = sr_min(sr_threads(), sr_max(1, most_in_hand(chunks) / 2));
    return true;
}

sr_chunk_plan sr_plan_c_order(const sr_chunks *chunks, const sr_tiling *tiling, uint64_t most_staged) {
    sr_chunk_plan plan = {.most_staged = most_staged, .part_bytes = tiling->element_size};
    int rank = tiling->slice.rank;
    for (int axis = 0; axis < rank; axis++)
        plan.part_bytes *= sr_tiling_depth(tiling, axis);
    while (plan.band_axis < rank - 1 && sr_tiling_depth(tiling, plan.band_axis) == 1)
        plan.band_axis++;
    uint64_t band = band_bytes(tiling, plan.band_axis), budget = budget_of(chunks), least = least_window(&plan, chunks);
    if (band > sr_max(budget, sr_max(least, plan.part_bytes))) {
        plan.order = SR_SPILLED;
        cut_windows(&plan, tiling, sr_max(least, budget / 4), plan.band_axis, rank - 1);
        count_windows(&plan, chunks, tiling, sr_max(least, budget / 4));
    } else if (!plan_wide_windows(&plan, chunks, tiling, band)) {
        cut_windows(&plan, tiling, least, 0, plan.band_axis);
        count_windows(&plan, chunks, tiling, sr_round_up(least, band));
    }
    return plan;
}

/* Those of a block with these lengths that stay open while it is read in C order. */
static uint64_t open_cells(const sr_tiling *tiling, uint32_t reduced, const uint64_t *lengths) {
    sr_tiling cut = {tiling->slice, lengths, tiling->element_size};
    uint64_t cells = 1;
    bool is_open = false;
    for (int axis = 0; axis < cut.slice.rank; axis++) {
        if (reduced >> axis & 1)
            is_open |= cut.slice.range[axis].count > 1;
        else if (is_open)
            cells *= lengths ? sr_tiling_depth(&cut, axis) : cut.slice.range[axis].count;
    }
    return cells;
}

/* Each tile is a launch, which loads and stores its open cells. So tiles are made deep, and are also chosen to leave
 * far fewer cells open. */
bool sr_plan_tiles(sr_chunk_plan *plan, const sr_chunks *chunks, const sr_tiling *tiling, uint32_t reduced,
                   bool positions_matter) {
    enum { POSITIONS_A_TILE = 64, FEWER_CELLS = 3 };
    uint64_t band = band_bytes(tiling, plan->band_axis), least = least_window(plan, chunks), budget = budget_of(chunks);
    sr_tiles tiles = sr_tiles_of(tiling, reduced, positions_matter, least);
    uint64_t cells = open_cells(tiling, reduced, tiles.length), all_cells = open_cells(tiling, reduced, NULL);
    uint64_t deep = sr_min(sr_times(cells, (uint64_t)POSITIONS_A_TILE * tiling->element_size), budget / 8);
    plan->tiles = deep > least ? sr_tiles_of(tiling, reduced, positions_matter, deep) : tiles;
    uint64_t bytes = plan->tiles.most_bytes;
    bool saves_memory = band > budget / 4 && bytes < band;
    bool saves_cells = all_cells >= SR_MANY_OPEN_CELLS && cells <= all_cells / FEWER_CELLS && bytes <= budget / 2;
    if (!(saves_memory || saves_cells) || bytes > sr_max(chunks->memory / 4, plan->part_bytes))
        return false;
    plan->order = SR_IN_TILES;
    count_windows(plan, chunks, tiling, bytes);
    return true;
}
