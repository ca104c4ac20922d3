/* What the two halves of the states' functions share. */
#ifndef SR_LIBRARY_STATE_H
#define SR_LIBRARY_STATE_H

#include "library/state_type.h"

/* Fails unless these bytes were started as a state of the type. */
bool sr_check_state(const sr_partial_type *type, const void *state, sr_error *error);
void sr_start_state(const sr_partial_type *type, sr_flat_state *state);

#endif
