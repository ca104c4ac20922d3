#include "library/state_chores.h"

#include "core/state/state_chore.h"

static sr_state_chore chore_for(const sr_placed_state *state, sr_state_action action, uint64_t count) {
    return (sr_state_chore){
        {SR_CHORE_OF_STATE, .count = count, .walk = {1, {{count, 1}}}}, action, state->form, .state = state->at};
}

bool sr_admit_state(sr_station *station, const sr_placed_state *state, const sr_columns_out *out) {
    const sr_flat_form *form = &state->form;
    return sr_admit_beside(station, "a state", state->at, sr_flat_bytes(form, form->cells), out, form->cells);
}

bool sr_start_state(sr_station *station, const sr_placed_state *state) {
    sr_state_chore start = chore_for(state, SR_STATE_START, sr_max(1, state->form.cells));
    return sr_station_do(station, &start.chore);
}

bool sr_append_to_state(sr_station *station, const sr_placed_state *state, const sr_stored_cells *stored) {
    sr_state_chore append = chore_for(state, SR_STATE_APPEND, stored->count);
    append.chore.from = stored->cells;
    append.chore.first = stored->first;
    append.pool = (uint64_t *)stored->pool;
    append.rows = stored->rows;
    if (stored->places)
        append.chore.walk = *stored->places;
    return sr_station_do(station, &append.chore);
}

bool sr_count_state_rows(sr_station *station, const sr_placed_state *state, uint64_t rows) {
    sr_state_chore count = chore_for(state, SR_STATE_COUNT, 1);
    count.rows = rows;
    return sr_station_do(station, &count.chore);
}

bool sr_merge_states(sr_station *station, const sr_placed_state *state, const sr_flat_state *later) {
    sr_state_chore append = chore_for(state, SR_STATE_APPEND, state->form.cells);
    sr_state_chore count = chore_for(state, SR_STATE_COUNT, 1);
    append.chore.from = sr_flat_cell(&state->form, later, 0);
    append.pool = sr_flat_pool(&state->form, later).words;
    append.later = count.later = later;
    return sr_station_do(station, &append.chore) && sr_station_do(station, &count.chore);
}

bool sr_finish_state(sr_station *station, const sr_placed_state *state, const sr_spec *spec,
                     const sr_columns_out *out) {
    sr_state_chore finish = chore_for(state, SR_STATE_FINISH, sr_max(1, state->form.cells));
    finish.chore.out = *out;
    finish.spec = *spec;
    return sr_station_do(station, &finish.chore);
}
