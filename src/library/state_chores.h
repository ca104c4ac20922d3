/* What is done to a flat state on a station's device. */
#ifndef SR_LIBRARY_STATE_CHORES_H
#define SR_LIBRARY_STATE_CHORES_H

#include "core/state/flat_state.h"
#include "library/results.h"

typedef struct {
    sr_flat_form form;
    sr_flat_state *at;
} sr_placed_state;

/* Stored cells of so many rows. Cell i belongs at place `first` + i of the walk; with none, at place i. */
typedef struct {
    const uint64_t *cells, *pool;
    uint64_t count, first, rows;
    const sr_walk *places;
} sr_stored_cells;

/* As sr_admit_beside. */
bool sr_admit_state(sr_station *station, const sr_placed_state *state, const sr_columns_out *out);
bool sr_start_state(sr_station *station, const sr_placed_state *state);
/* The rows are counted apart, once all of their cells are in. */
bool sr_append_to_state(sr_station *station, const sr_placed_state *state, const sr_stored_cells *stored);
bool sr_count_state_rows(sr_station *station, const sr_placed_state *state, uint64_t rows);
bool sr_merge_states(sr_station *station, const sr_placed_state *state, const sr_flat_state *later);
bool sr_finish_state(sr_station *station, const sr_placed_state *state, const sr_spec *spec, const sr_columns_out *out);

#endif
