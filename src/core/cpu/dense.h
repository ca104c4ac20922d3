/* Paths that read a dense stretch of the input as it lies, with no tile. Memory bounds their speed, so they are
 * compiled only for portable C and AVX2, by dense_template.h. They take basic cells. */
#ifndef SR_CORE_CPU_DENSE_H
#define SR_CORE_CPU_DENSE_H

#include "core/cpu/kernels.h"
#include "core/ops/cell.h"

/* Rows of `width` neighbouring elements, `pitch` elements apart. Lane l goes to cell column[l]. */
typedef struct {
    const sr_launch *launch;
    const char *x;
    uint64_t rows, pitch;
    uint32_t width;
    const uint16_t *column;
    sr_cell *cells;
    uint32_t *handles;
    bool is_one_cell, keeps_indices, expects_nans;
} sr_dense_sheet;

/* The rows from `row` on have still to be added to these accumulators, and to the cells' flags. */
typedef struct {
    uint64_t row;
    uint32_t accumulators;
} sr_dense_rest;

typedef sr_dense_rest sr_dense_adder(const sr_dense_sheet *sheet);
sr_dense_adder sr_add_dense_portable, sr_add_dense_avx2;

/* Whole groups of 16 short cells that close, from `first` on. `x` is the first's first element. Either the cells are
 * neighbouring columns, or each is a row. A group whose results must be written over gets a bit in `wrong`. */
typedef struct {
    const sr_spec *spec;
    const sr_task *task;
    const char *x;
    uint64_t first, wrong;
    uint32_t groups;
} sr_short_groups;

/* Each writes the results of its kind of op. The first may lower the count of groups, and the second takes only
 * elements of 8 bytes. */
typedef void sr_short_reducer(sr_short_groups *cells);
sr_short_reducer sr_find_short_peaks_portable, sr_find_short_peaks_avx2;
sr_short_reducer sr_sum_few_longs_portable, sr_sum_few_longs_avx2;

SR_INLINE void *results_of_op(const sr_short_groups *cells, uint32_t op) {
    const sr_spec *spec = cells->spec;
    return cells->task->results + spec->before[op] * cells->task->capacity +
           cells->first * sr_dtype_size(spec->finish[op].type);
}

#if LANES > 2
#define DENSE(name) name##_avx2
#else
#define DENSE(name) name##_portable
#endif

SR_INLINE sr_spill spill_of_lane(const sr_dense_sheet *s, uint32_t lane) {
    return (sr_spill){&s->launch->pool, &s->handles[s->column[lane]]};
}

/* Lanes are taken in chunks. The last chunk ends with the row, so its first lanes may be those of the one before. */
SR_INLINE uint32_t chunk_start(uint32_t width, uint32_t chunk, uint32_t lane) {
    return (uint32_t)sr_min(lane - lane % chunk, width - chunk);
}

/* Where the results of whole chunks have this lane's. */
SR_INLINE uint32_t place_of_lane(uint32_t width, uint32_t chunk, uint32_t lane) {
    return lane - lane % chunk + lane - chunk_start(width, chunk, lane);
}

#endif
