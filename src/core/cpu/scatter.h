/* What scatter.c, which shares out the rows of groups, has in common with scatter_template.h, which adds them. */
#ifndef SR_CORE_CPU_SCATTER_H
#define SR_CORE_CPU_SCATTER_H

#include "core/cpu/kernels.h"
#include "core/plan/arrival.h"

/* The first word of each accumulator in a stored cell, or 0. The cell's own first word has its flags and its handle. */
typedef struct {
    uint8_t sum[SR_ALL_SUMS], extreme[SR_ALL_EXTREMES], counter[SR_ALL_COUNTERS];
} sr_stored_layout;

/* What one thread adds: of the rows from `first` to `end`, those whose groups fall to its share. */
struct sr_scatter_part {
    const sr_launch *launch;
    const sr_group_sort *sort;
    sr_stored_layout layout;
    uint64_t *cells;
    uint32_t first, end, share, shares;
};

/* The plain way, for any row. The second is only quicker. */
void sr_scatter_row(const sr_launch *launch, uint64_t *cell, uint32_t row);
void sr_scatter_basic_row(const sr_launch *launch, uint64_t *cell, uint32_t row);

SR_INLINE void add_row_as(const sr_launch *launch, uint64_t *words, uint32_t row) {
    const uint32_t accumulators = launch->spec.accumulators & ~(uint32_t)SR_ACC_PAIRED;
    const sr_task *task = launch->tasks;
    sr_cell cell;
    sr_cell_prepare(&cell, accumulators);
    uint32_t handle = sr_cell_unpack(&cell, accumulators, words, false), known = cell.flags;
    cell.count[SR_ELEMENTS]++;
    sr_add_element(launch, task, &cell, accumulators, 0, row, (sr_spill){&launch->pool, &handle});
    sr_cell_pack(&cell, accumulators, handle, words);
    if (SR_RARELY(cell.flags != known) && task->findings)
        sr_launch_or(&task->findings->flags, cell.flags & SR_SAW_NON_FINITE);
}

SR_COLD void spill_from_stored(const sr_launch *launch, uint64_t *cell, int sum, double x) {
    uint32_t handle = (uint32_t)(*cell >> 32);
    sr_spill_add((sr_spill){&launch->pool, &handle}, sum, x, 0);
    *cell = (uint64_t)handle << 32 | (uint32_t)*cell | SR_SPILLED;
}

/* As sr_cell_add_term, for the sum at that word. Whether the second term is needed cannot be foreseen, so it is not
 * asked. */
SR_INLINE void add_to_stored(const sr_launch *launch, uint64_t *cell, uint32_t word, int sum, double x) {
    double *term = (double *)cell + word;
    SR_UNROLL
    for (int t = 0; t < SR_TERMS; t++)
        if (t < 2 || SR_RARELY(x != 0))
            term[t] = sr_two_sum(term[t], x, &x);
    if (SR_RARELY(x != 0))
        spill_from_stored(launch, cell, sum, x);
}

#endif
