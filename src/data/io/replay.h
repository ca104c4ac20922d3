/* Records what is read from pipes, so that a command can run again from their first bytes. */
#ifndef SR_DATA_IO_REPLAY_H
#define SR_DATA_IO_REPLAY_H

#include "data/io/source.h"

/* Of all pipes together. */
typedef struct {
    uint64_t bytes; /* that have been recorded */
    double seconds; /* spent reading them */
} sr_pipe_totals;

/* Starts zeroed, and outlives the sources that it gives. */
typedef struct {
    uint64_t most_bytes;
    sr_pipe_totals totals;
    bool has_gap; /* some bytes were read but not recorded, so there can be no second start */
    SR_VECTOR(struct sr_recorded_pipe *) pipes;
} sr_replay;

/* Sets how much is recorded, of all pipes together. False if that comes too late. */
bool sr_replay_limit(sr_replay *replay, uint64_t most_bytes);
sr_pipe_totals sr_replay_totals(const sr_replay *replay);

typedef sr_source *sr_path_opener(const char *path, sr_error *error);

/* What `open` gives. But a pipe that was opened before gives its recording, and then goes on. While it is recorded,
 * each of its sources gets all of its bytes. `replay` may be NULL. */
sr_source *sr_replay_open(sr_replay *replay, const char *path, sr_path_opener *open, sr_error *error);
void sr_replay_free(sr_replay *replay);

#endif
