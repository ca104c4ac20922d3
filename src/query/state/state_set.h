/* The states of a merge: each is read through and checked by itself, and then they are put in order. */
#ifndef SR_QUERY_STATE_STATE_SET_H
#define SR_QUERY_STATE_STATE_SET_H

#include "core/state/header.h"
#include "data/array/join_axis.h"
#include "data/io/spool.h"
#include "query/state/grid.h"

_Static_assert((int)SR_TAKEN_ONCE == SR_NO_JOIN_AXIS, "a header holds what sr_join_axis gives");

/* One array of one state. */
typedef struct {
    sr_mark next, end; /* `next` is at its head, and moves as it is read */
    size_t state;
    sr_array *grid; /* as its header gives it, or NULL */
    /* Set when arrays are matched. */
    size_t array, following;      /* the whole that it is part of, and the next part of that, or SIZE_MAX */
    sr_dtype dtype, integer_keys; /* the latter is SR_NO_DTYPE for text keys, or none */
    uint64_t rows, keys;          /* as its head gives them */
    uint64_t start, length;       /* of its array in that whole, along the axis of the join */
    bool is_left_out;             /* its array is taken from an earlier input alone */
    bool starts_input;            /* it is no shard, or the first of them */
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

/* Starts zeroed but for the first three, and must stay in place. */
typedef struct {
    uint64_t memory;
    bool no_align; /* --no-align */
    sr_error *error;
    SR_VECTOR(sr_state) states;
    SR_VECTOR(sr_state_part) parts;
    SR_VECTOR(sr_stretch) stretches;
    sr_state_job job; /* of the merged state */
    sr_grids grids;

    SR_VECTOR(sr_state_file) files;
    sr_spool spool; /* what came from pipes and decoders */
    sr_wire_reader reader;
} sr_state_set;

/* Adds a source, which may hold several states end to end, and which the caller can then free. */
bool sr_state_set_add(sr_state_set *set, sr_source *source);
/* After the last source. Fills `job` and the stretches, in the order of their rows. */
bool sr_state_set_check(sr_state_set *set);
/* Fails if a shard is missing, naming it. */
bool sr_state_set_require_all_shards(const sr_state_set *set);
/* The reader, at the part's `next`. */
sr_wire_reader *sr_state_set_read(sr_state_set *set, const sr_state_part *part);
/* Reads the header at a part's `next`, without its grid. The names are the caller's to free. */
bool sr_state_set_header(sr_state_set *set, sr_state_part *part, sr_array_header *header);
/* After the last of a part: its checksum was right when it was checked, but the file has been opened again since. */
bool sr_state_set_is_unchanged(sr_state_set *set, const sr_state_part *part);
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
