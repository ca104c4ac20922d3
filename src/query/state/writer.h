/* The sink of --partial, which writes a state file. */
#ifndef SR_QUERY_STATE_WRITER_H
#define SR_QUERY_STATE_WRITER_H

#include "core/state/header.h"
#include "data/catalog/catalog.h"
#include "query/output/output.h"

/* For a reduction of `catalog`, which must outlive the sink. It records the request, and then changes it into the one
 * that the engine has to run: a state keeps the arrays of a total apart, and may need elements counted. */
sr_sink *sr_state_open(sr_request *request, const sr_catalog *catalog, const sr_output *output, sr_error *error);
/* The same, but it leaves the request as it is. For counts and hist it takes tallies, and one for a total. */
sr_sink *sr_state_open_as(sr_state_kind kind, const sr_request *request, const sr_catalog *catalog, const char *path,
                          sr_error *error);

/* What a state says of an array, beyond what its table or tally knows. */
typedef struct {
    sr_state_names names;
    int join_axis;
} sr_state_entry;

/* For tables or tallies of any origin, with an entry for each. It frees the entries, also if it fails, but not their
 * texts, which must outlive the sink. */
sr_sink *sr_state_writer(const sr_state_job *job, sr_state_entry *entries, const char *path, sr_error *error);

/* Starts the next array, whose header lacks only its entry, and gives the emitter for its tally. `array` has its
 * grid, and may be NULL. */
sr_emitter *sr_state_begin_tally(sr_sink *state, sr_array_header header, const sr_array *array, sr_error *error);
/* Writes what was emitted, if that is much. False after any failure of the emitter. */
bool sr_state_drain(sr_sink *state);

#endif
