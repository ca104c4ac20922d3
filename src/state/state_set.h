/* The states of a merge: each is read through and checked by itself, and then they are put in order. */
#ifndef SR_STATE_STATE_SET_H
#define SR_STATE_STATE_SET_H

#include "io/spool.h"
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

typedef struct {
    char *name;
    uint64_t size;
    uint64_t spooled; /* where it starts in the spool, or SR_UNKNOWN if it can be opened again by name */
} sr_state_file;

/* Starts zeroed but for `memory` and `error`, and must stay in place. */
typedef struct {
    uint64_t memory;
    sr_error *error;
    SR_VECTOR(sr_state) states;
    SR_VECTOR(sr_state_part) parts;
    SR_VECTOR(sr_stretch) stretches;
    sr_state_job job; /* of the merged state */

    SR_VECTOR(sr_state_file) files;
    sr_spool spool; /* what came from pipes and decoders */
    sr_scanner scanner;
} sr_state_set;

/* Adds a source, which may hold several states end to end, and which the caller can then free. */
bool sr_state_set_add(sr_state_set *set, sr_source *source);
/* After the last source. Fills `job` and the stretches, in the order of their rows. */
bool sr_state_set_check(sr_state_set *set);
/* Fails if a shard is missing, naming it. */
bool sr_state_set_require_all_shards(const sr_state_set *set);
/* The scanner, at the part's `next`. */
sr_scanner *sr_state_set_scan(sr_state_set *set, const sr_state_part *part);
/* Fails unless the set and `more` bytes fit the memory. */
bool sr_state_set_fits(const sr_state_set *set, uint64_t more);
void sr_state_set_free(sr_state_set *set);

static inline sr_state *sr_state_set_state(const sr_state_set *set, size_t number) {
    return set->states.at + number;
}

static inline sr_state_part *sr_state_set_part(const sr_state_set *set, size_t number) {
    return set->parts.at + number;
}

#endif
