/* Where a command's time went. */
#ifndef SR_QUERY_PROFILE_H
#define SR_QUERY_PROFILE_H

#include "base/vector.h"
#include "core/plan/launch.h"

typedef enum { SR_STARTUP, SR_READ, SR_DECODE, SR_COPY, SR_REDUCE, SR_WRITE, SR_PHASES } sr_phase;

enum { SR_MOST_TRACED_RUNS = 100000 };

/* The record's times are on the device's own clock. */
typedef struct {
    uint64_t launch;
    uint32_t run;
    sr_run_record record;
} sr_traced_run;

/* Starts zeroed. */
typedef struct {
    uint64_t input_bytes, launches;
    uint64_t elements;                /* of the arrays that were reduced, and not of their operands */
    double phase[SR_PHASES];          /* busy seconds */
    SR_VECTOR(double) reduce_seconds; /* of each repeat */
    SR_VECTOR(sr_traced_run) runs;    /* of the first repeat, if runs are traced */
} sr_profile;

static inline void sr_profile_free(sr_profile *profile) {
    SR_FREE(&profile->reduce_seconds);
    SR_FREE(&profile->runs);
}

#endif
