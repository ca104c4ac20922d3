/* The states of `counts` and `hist`, and their merging. The format is in splitred-state(5). */
#ifndef SR_ORDER_SUMMARY_STATE_H
#define SR_ORDER_SUMMARY_STATE_H

#include "io/source.h"
#include "order/summary.h"
#include "output/options.h"

/* The sink of --partial. It takes summaries, and no tables. */
sr_sink *sr_summary_state_open(const sr_order_request *order, const sr_request *request, const sr_catalog *catalog,
                               const sr_output *output, sr_error *error);
/* `array` is NULL for a total. */
bool sr_summary_state_add(sr_sink *state, const sr_summary *summary, const sr_array *array, sr_error *error);

/* What states must share. */
typedef struct {
    bool is_hist;
    char *choices;   /* the options that choose elements */
    uint64_t shards; /* 0 without --shard */
    uint64_t tables;
} sr_summary_job;

typedef struct {
    sr_summary summary;
    char *name, *own_name, *type; /* the last is its dtype and its axes past the first */
    uint64_t rows;                /* of the whole array, if it is cut into shards */
} sr_kept_summary;

/* The sum of the states so far. Starts zeroed but for the first two. */
typedef struct {
    uint64_t memory;
    sr_error *error;
    char *first; /* the name of the first state, or NULL before it */
    sr_summary_job job;
    sr_words shards; /* that it has */
    SR_VECTOR(sr_kept_summary) tables;
    sr_string_table labels;
} sr_summary_merger;

bool sr_is_summary_state(sr_source *source);
bool sr_summary_merger_add(sr_summary_merger *self, sr_source *state);
/* To a state at `path`. */
bool sr_summary_merger_keep(sr_summary_merger *self, const char *path);
/* Refuses a set of shards that is not whole. */
bool sr_summary_merger_check(sr_summary_merger *self);
void sr_summary_merger_free(sr_summary_merger *self);

#endif
