/* A run's working memory, and the plain way to add elements to its cells. */
#ifndef SR_CPU_BENCH_H
#define SR_CPU_BENCH_H

#include "cpu/kernels.h"
#include "cpu/lanes.h"
#include "plan/arrival.h"

/* It is on the stack of the run's thread. */
typedef struct {
    tile x, y;
    levels levels;
    lane_terms terms[SR_SUMS][SR_CPU_BOX_WIDTH / TILE_WIDTH];
    uint64_t gathered[TILE_ROWS * TILE_WIDTH];
    const sr_launch *launch;
    const sr_task *task;
    sr_box box;
    uint64_t spacing; /* elements from one column of the box to the next: 1, unless its columns are short rows */
    sr_cell cell[SR_CPU_BOX_WIDTH];
    uint32_t handle[SR_CPU_BOX_WIDTH];
} bench;

SR_INLINE sr_spill spill_of(bench *b, uint32_t column) {
    return (sr_spill){&b->launch->pool, &b->handle[column]};
}

SR_INLINE void add_each_as(bench *b, uint32_t needs, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    for (; place < end; place += step)
        sr_add_element(b->launch, b->task, &b->cell[column], needs, b->box.base + column * b->spacing,
                       sr_position_at(b->task, place), spill_of(b, column));
}

/* Every `step`th place of one column, one at a time. */
SR_COLD void add_each(bench *b, uint32_t column, uint64_t place, uint64_t end, uint64_t step) {
    uint32_t needs = b->launch->rules.needs;
    if ((needs & ~(uint32_t)SR_NEED_COUNT) == SR_NEED_SUM)
        add_each_as(b, SR_NEED_SUM, column, place, end, step);
    else
        add_each_as(b, needs, column, place, end, step);
}

#endif
