/* A run's working memory, and the plain way to add elements to its cells. */
#ifndef SR_CORE_CPU_WORKSPACE_H
#define SR_CORE_CPU_WORKSPACE_H

#include "core/cpu/kernels.h"
#include "core/cpu/lane_sums.h"
#include "core/plan/arrival.h"

enum { BUNDLE_WIDTH = 4 * TILE_WIDTH, ROWS_AHEAD = 48 };

/* It is on the stack of the run's thread. */
typedef struct {
    tile x, y, lower[2]; /* the last are for the halves of 64-bit integers */
#if SR_FULL_CELL
    tile weights, spare;
    mask taken[TILE_ROWS * ACROSS];
    bool filtered;
#endif
    levels levels;
    lane_expansions terms[SR_SUMS][SR_CPU_BOX_WIDTH / TILE_WIDTH];
    uint64_t gathered[TILE_ROWS * TILE_WIDTH];
    const sr_launch *launch;
    const sr_task *task;
    sr_box box;
    range expected;     /* of the last tile of x, as it was loaded */
    bool has_longs;     /* a tile of the run had integers that doubles cannot hold */
    bool keeps_indices; /* an op or a state wants those of the extremes */
    /* Small boxes of one length, or neighbours with short stretches, are reduced as a bundle, whose columns are all of
     * theirs. Each column then has a base of its own, and its positions are `shift` above the first box's. */
    bool bundled;
    uint64_t base[SR_CPU_BOX_WIDTH], shift[SR_CPU_BOX_WIDTH];
    sr_cell cell[SR_CPU_BOX_WIDTH];
    uint32_t handle[SR_CPU_BOX_WIDTH];
} workspace;

SR_INLINE sr_spill spill_of(workspace *b, uint32_t column) {
    return (sr_spill){&b->launch->pool, &b->handle[column]};
}

SR_INLINE uint64_t base_of(const workspace *b, uint32_t column) {
    return b->bundled ? b->base[column] : b->box.base + column;
}

SR_INLINE uint64_t position_of(const workspace *b, uint32_t column, uint64_t place) {
    return b->bundled ? place + b->shift[column] : sr_position_at(b->task, place);
}

SR_INLINE void add_each_as(workspace *b, uint32_t accumulators, uint32_t column, uint64_t place, uint64_t end,
                           uint64_t step) {
    for (; place < end; place += step)
        sr_add_element(b->launch, b->task, &b->cell[column], accumulators, base_of(b, column),
                       position_of(b, column, place), spill_of(b, column));
}

/* The rows of small groups lie all over the input, so those of the groups to come are asked for. */
SR_INLINE void look_ahead_in_order(const workspace *b, uint64_t place, uint64_t end) {
    const sr_task *task = b->task;
    size_t row_bytes = task->columns * sr_dtype_size(b->launch->spec.dtype);
    for (place += ROWS_AHEAD, end = sr_min(end + ROWS_AHEAD, task->length); place < end; place++)
        __builtin_prefetch((const char *)task->x + task->order[place] * row_bytes);
}

/* Every `step`th place of one column, one at a time. */
SR_COLD void add_each(workspace *b, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    if (!SR_FULL_CELL && sr_is_plain_sum(&b->launch->spec))
        add_each_as(b, SR_ACC_SUM, column, place, end, step);
    else
        add_each_as(b, b->launch->spec.accumulators, column, place, end, step);
}

#endif
