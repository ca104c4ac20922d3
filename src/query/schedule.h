/* How the work is to be done, and how it went. */
#ifndef SR_QUERY_SCHEDULE_H
#define SR_QUERY_SCHEDULE_H

#include "core/device/backend.h"
#include "query/profile.h"

/* How the work is done. None of it can change a result. Zero is the default of each but `memory`. */
typedef struct {
    uint32_t runs, repeat;
    uint64_t chunk, memory;
    bool trace_runs;
    bool is_on_trial; /* a card takes smaller batches, so that its pace shows sooner */
    void *context;    /* for the two below */
    /* Called between two batches, while the device is idle. The work ends if it fails. */
    bool (*on_progress)(void *context, sr_error *error);
    /* If set, nothing is reduced: each run is reported instead. The backend must then be the CPU's, and `planned_for`
     * the one whose habits are shown. */
    bool (*on_plan)(void *context, uint64_t launch, uint32_t run, sr_run_plan plan, sr_error *error);
    sr_backend *planned_for;
} sr_schedule;

typedef struct {
    sr_profile profile;
    bool non_finite;      /* took part, if the request asked to check */
    const char *with_nan; /* the title of an array in which a NaN made a result nan, or NULL */
} sr_outcome;

#endif
