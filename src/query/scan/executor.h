/* Runs one batch at a time through the core: lends it memory, tries again with more, and fetches its results. */
#ifndef SR_QUERY_SCAN_EXECUTOR_H
#define SR_QUERY_SCAN_EXECUTOR_H

#include "query/scan/batch.h"
#include "query/schedule.h"

/* Open cells that are carried from one launch to a later one, with the pool of their superaccumulators. Those of
 * several arrays follow each other. */
typedef struct {
    sr_buffer cells, pool;
    uint64_t count; /* for each array */
} sr_piece;

/* The caller sets the first eight, and leaves the rest zero. */
typedef struct {
    sr_backend *backend;
    const sr_schedule *schedule;
    sr_outcome *outcome;
    sr_error *error;
    uint64_t memory;       /* the limit */
    const sr_item *items;  /* of the command */
    sr_consumer *consumer; /* or NULL */
    bool check_finite, seeks_nans;

    /* Of the running batch. */
    sr_work work;
    sr_work_plan plan;
    sr_buffer workspace, pool, carry_out;
    bool redoes;
    SR_VECTOR(sr_findings) findings;

    SR_VECTOR(sr_piece) pieces;
    uint64_t piece_bytes;
    uint64_t open_key, open_length; /* of the streak that the last search left open */
    SR_VECTOR(uint32_t) told;       /* for each item, the flags that have been found in it so far */
} sr_executor;

/* Plans the batch and submits its steps. The batch before it must have been collected. */
bool sr_batch_start(sr_executor *self, sr_batch *batch);
/* Submits the same steps again. If `spills` is not 0, they first get room for so many superaccumulators. */
bool sr_batch_restart(sr_executor *self, uint64_t spills);
/* Whether the runs of the next launch are to be recorded. */
bool sr_executor_traces(const sr_executor *self);
/* Follows a failure that blames --memory, and is false. If the card's free memory was the real limit, the failure
 * becomes the card's. */
bool sr_fail_for_memory(const sr_executor *self);
void sr_executor_free(sr_executor *self);

/* Once a batch is done, fails or gives notices for what it found. */
bool sr_findings_report(sr_executor *self, const sr_batch *batch);

/* Waits for the steps, brings the results to the host, and lets the open cells replace their piece. */
bool sr_batch_collect(sr_executor *self, sr_batch *batch);
/* Of a batch that has been collected. */
sr_block sr_view_block(const sr_batch *batch, size_t view);
sr_block sr_streak_block_of(const sr_batch *batch);

#endif
