/* The states of a merge: each is read through and checked by itself, and then they are put in order. */
#ifndef SR_STATE_STATE_SET_H
#define SR_STATE_STATE_SET_H

#include "state/header.h"

/* One array of one state. */
typedef struct {
    sr_mark next, end; /* `next` is at its head, and moves as it is read */
    size_t state;
    /* Set when arrays are matched. */
    size_t array, following; /* the whole that it is part of, and the next part of that, or SIZE_MAX */
    uint64_t first_row;      /* of its array, in that whole */
    uint64_t rows, keys;     /* as its head gives them */
} sr_state_part;

typedef struct {
    char *name;
    size_t file;
    sr_state_job job;
    size_t first_part, parts;
} sr_state;

/* A state that is no shard, or a range of the shards that one holds. */
typedef struct {
    size_t state;
    sr_shard_range range;
} sr_stretch;

/* Starts zeroed but for `memory` and `error`, and must stay in place. */
typedef struct {
    uint64_t memory;
    sr_error *error;
    sr_bytes states, parts, stretches; /* of the types above */
    sr_state_job job;                  /* of the merged state */

    sr_bytes files;
    sr_spool spool; /* what came from pipes and decoders */
    sr_scanner scanner;
} sr_roster;

/* Adds a source, which may hold several states end to end, and which the caller can then free. */
bool sr_roster_add(sr_roster *roster, sr_source *source);
/* After the last source. Fills `job` and the stretches, in the order of their rows. */
bool sr_roster_check(sr_roster *roster);
/* Fails if a shard is missing, naming it. */
bool sr_roster_require_all_shards(const sr_roster *roster);
/* The scanner, at the part's `next`. */
sr_scanner *sr_roster_scan(sr_roster *roster, const sr_state_part *part);
/* Fails unless the roster and `more` bytes fit the memory. */
bool sr_roster_fits(const sr_roster *roster, uint64_t more);
void sr_roster_free(sr_roster *roster);

static inline sr_state *sr_roster_state(const sr_roster *roster, size_t number) {
    return (sr_state *)roster->states.data + number;
}

static inline sr_state_part *sr_roster_part(const sr_roster *roster, size_t number) {
    return (sr_state_part *)roster->parts.data + number;
}

#endif
