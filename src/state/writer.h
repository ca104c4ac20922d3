/* The sink of --partial, which writes a state file. */
#ifndef SR_STATE_WRITER_H
#define SR_STATE_WRITER_H

#include "catalog/catalog.h"
#include "output/output.h"
#include "state/header.h"

/* For a reduction of `catalog`, which must outlive the sink. It records the request, and then changes it into the one
 * that the engine has to run: a state keeps the arrays of a total apart, and may need elements counted. */
sr_sink *sr_state_open(sr_request *request, const sr_catalog *catalog, const sr_output *output, sr_error *error);

/* For tables of any origin. `names` has an entry for each, and its texts must outlive the sink. */
sr_sink *sr_state_writer(const sr_state_job *job, const sr_state_names *names, size_t tables, const char *path,
                         sr_error *error);

#endif
