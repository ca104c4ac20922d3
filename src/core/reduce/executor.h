/* Runs one batch at a time on a backend: its steps, their retries and repeats, and its results coming back. */
#ifndef SR_CORE_REDUCE_EXECUTOR_H
#define SR_CORE_REDUCE_EXECUTOR_H

#include "query/scan/batch.h"
#include "query/schedule.h"

/* Open cells that are carried from one launch to a later one, with the pool of their superaccumulators. */
typedef struct {
    sr_buffer cells, pool;
    uint64_t count;
} sr_piece;

/* The caller sets the first six, and leaves the rest zero. */
typedef struct {
    sr_backend *backend;
    const sr_schedule *schedule;
    sr_outcome *outcome;
    sr_error *error;
    uint64_t memory; /* the limit */
    bool check_finite;

    /* Of the running batch. */
    SR_VECTOR(sr_launch) launches;
    SR_VECTOR(sr_task) tasks;
    SR_VECTOR(sr_rearrangement) copies;
    SR_VECTOR(sr_step) steps;
    sr_buffer device_tasks, slots, counters, status, records, pool, carry_out, scratch, offsets, order, keys,
        rearranged;
    sr_buffer findings; /* of the entries that want them */
    SR_VECTOR(sr_findings) fetched_findings;

    SR_VECTOR(sr_piece) pieces;
    uint64_t piece_bytes;
    uint64_t open_key, open_length; /* of the streak that the last search left open */
    const sr_item *told_item;
    uint32_t told_flags; /* that have been found in it so far */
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

/* For a GPU: lists the copies that are worth making, and points their tasks at them. */
bool sr_rearrange_batch(sr_executor *self, sr_batch *batch);

/* Points the batch's tasks at their findings; and, once it is done, fails or gives notices for them. */
bool sr_findings_prepare(sr_executor *self, sr_batch *batch);
bool sr_findings_report(sr_executor *self, const sr_batch *batch);

/* Waits for the steps, brings the results to the host, and lets the open cells replace their piece. */
bool sr_batch_collect(sr_executor *self, sr_batch *batch);
/* Of a batch that has been collected. */
sr_block sr_entry_block(const sr_batch *batch, const sr_entry *entry);
sr_block sr_streak_block_of(const sr_batch *batch);

#endif
