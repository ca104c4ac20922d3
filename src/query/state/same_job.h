/* Whether two states were made with the same options. */
#ifndef SR_QUERY_STATE_SAME_JOB_H
#define SR_QUERY_STATE_SAME_JOB_H

#include "core/state/job.h"

/* The option in which two jobs differ, or NULL. Their ops are the same. */
const char *sr_jobs_differ_in(const sr_state_job *a, const sr_state_job *b);

#endif
