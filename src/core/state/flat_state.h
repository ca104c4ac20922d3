/* Exact cells as one block of bytes: a head, the stored cells, and a pool with room for the superaccumulators of every
 * cell. Handles are places in that pool, so the block can move. What is not in use of the pool is never touched. */
#ifndef SR_CORE_STATE_FLAT_STATE_H
#define SR_CORE_STATE_FLAT_STATE_H

#include "core/ops/stored_cell.h"

typedef struct {
    uint32_t stamp; /* tells it from other bytes, and from a state of another job */
    uint32_t spills;
    uint64_t rows;
} sr_flat_state;

typedef struct {
    uint32_t stamp, accumulators, cell_words;
    uint32_t cells;
    uint64_t row_positions; /* that each row adds to a cell's indices */
    uint64_t most_rows;
} sr_flat_form;

/* The bytes from the head to the last superaccumulator that is in use, with so many spills. */
SR_INLINE uint64_t sr_flat_bytes(const sr_flat_form *form, uint32_t spills) {
    uint64_t pool = (spills + (uint64_t)1) * sr_superacc_words(form->accumulators, SR_SUMS);
    return sizeof(sr_flat_state) + ((uint64_t)form->cells * form->cell_words + pool) * sizeof(uint64_t);
}

SR_INLINE uint64_t *sr_flat_cell(const sr_flat_form *form, const sr_flat_state *state, uint64_t at) {
    return (uint64_t *)(state + 1) + at * form->cell_words;
}

SR_INLINE sr_pool sr_flat_pool(const sr_flat_form *form, const sr_flat_state *state) {
    sr_pool pool = {sr_flat_cell(form, state, form->cells), (uint32_t *)&state->spills, form->cells,
                    form->accumulators};
    return pool;
}

SR_INLINE bool sr_flat_is_started(const sr_flat_form *form, const sr_flat_state *state) {
    return state->stamp == form->stamp && state->spills <= form->cells;
}

/* Empties cell `at`, if there is one. The head goes with cell 0. */
SR_INLINE void sr_flat_start(const sr_flat_form *form, sr_flat_state *state, uint64_t at) {
    const sr_flat_state head = {form->stamp, 0, 0};
    sr_cell empty;
    sr_cell_start(&empty, SR_ACC_ALL);
    if (at == 0)
        *state = head;
    if (at < form->cells)
        sr_cell_pack(&empty, form->accumulators, SR_NO_HANDLE, sr_flat_cell(form, state, at));
}

/* Gives the handle. */
SR_INLINE uint32_t sr_flat_unpack(const sr_flat_form *form, const uint64_t *stored, sr_cell *cell) {
    sr_cell_start(cell, SR_ACC_ALL);
    return sr_cell_unpack(cell, form->accumulators, stored, false);
}

/* Adds a cell, whose handle belongs to `pool` and whose rows follow the state's, to cell `at`. It may be that very
 * cell. The caller then counts those rows. A cell takes at most one handle, so the state's pool cannot run out.
 * `handle` is a word to work in, which on a GPU must be in shared memory. */
SR_INLINE void sr_flat_append(const sr_flat_form *form, sr_flat_state *state, uint64_t at, sr_cell *later,
                              const sr_pool *pool, uint32_t later_handle, uint32_t *handle) {
    sr_cell cell;
    uint64_t *stored = sr_flat_cell(form, state, at);
    const sr_pool own = sr_flat_pool(form, state);
    const sr_spill spill = {&own, handle};
    *handle = sr_flat_unpack(form, stored, &cell);
    SR_EACH_ROW
    for (int k = 0; k < SR_EXTREMES; k++)
        if (later->extreme[k].rank != SR_RANK_EMPTY)
            later->extreme[k].index = (int64_t)((uint64_t)later->extreme[k].index + state->rows * form->row_positions);
    if (later_handle != SR_NO_HANDLE)
        sr_spill_merge(spill, pool, later_handle);
    sr_cell_merge(&cell, later, form->accumulators, spill);
    sr_cell_store(&cell, form->accumulators, handle, stored);
}

#endif
