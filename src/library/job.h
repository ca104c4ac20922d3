/* A caller's job, once it has been checked. */
#ifndef SR_LIBRARY_JOB_H
#define SR_LIBRARY_JOB_H

#include "core/ops/request.h"
#include "library/tensor.h"

/* Of one launch, and so of a job with offsets or groups. */
enum { SR_MOST_CELLS = (1 << 30) - 1 };

typedef struct {
    sr_request request;
    sr_spec spec;
    sr_strided x, y, weights, where; /* all of x's shape */
    sr_strided offsets, group;
    uint32_t reduced; /* a bit for each axis of x */
    sr_shape cells;   /* the shape of each result */
} sr_checked_job;

bool sr_check_job(sr_checked_job *checked, const sr_job *job, sr_error *error);

static inline bool sr_is_ragged(const sr_checked_job *job) {
    return job->offsets.dtype || job->group.dtype;
}

#endif
