/* The stretches of time that a cut makes of an axis of time. */
#ifndef SR_QUERY_OUTPUT_PERIODS_H
#define SR_QUERY_OUTPUT_PERIODS_H

#include "query/output/sink.h"

/* In the units of the axis. */
typedef struct {
    double first, last; /* its earliest and latest steps */
    double start, end;  /* their outer bounds, or the same again if they have none */
} sr_time_span;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_time_span) spans; /* of each segment or streak in turn, or of each group */
    sr_string_table keys;          /* of groups: the text of each one's key */
} sr_periods;

static inline double sr_span_middle(sr_time_span span) {
    return span.first / 2 + span.last / 2;
}

/* Finds none unless the table's cut makes periods, and each has a step. */
bool sr_periods_find(sr_periods *periods, const sr_table *table, sr_error *error);
/* That of a group, or NULL. */
const sr_time_span *sr_period_of_key(const sr_periods *periods, const char *text, size_t length);
void sr_periods_free(sr_periods *periods);

#endif
