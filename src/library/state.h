/* What the two halves of the states' functions share. */
#ifndef SR_LIBRARY_STATE_H
#define SR_LIBRARY_STATE_H

#include "library/state_chores.h"
#include "library/state_type.h"

/* A caller's state, once it has been checked. */
typedef struct {
    const sr_partial_type *type;
    sr_placed_state placed;
    int card; /* or SR_ON_HOST */
} sr_checked_state;

/* On the host, it also fails unless the bytes were started as a state of the type. */
bool sr_check_state(sr_call *call, sr_checked_state *checked, const sr_partial *state);

#endif
