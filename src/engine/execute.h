/* One batch on the device: its launches, their retries and repeats, and its results coming back. */
#ifndef SR_ENGINE_EXECUTE_H
#define SR_ENGINE_EXECUTE_H

#include "engine/pipeline.h"

/* Plans the batch and queues its launches. The batch before it must have been collected. */
bool sr_batch_start(sr_pipeline *pipeline, sr_batch *batch);
/* Waits for them, brings the results to the host, and lets the open cells replace their piece. */
bool sr_batch_collect(sr_pipeline *pipeline, sr_batch *batch);

/* Of a batch that has been collected. */
sr_block sr_entry_block(const sr_batch *batch, const sr_entry *entry);
sr_block sr_streak_block_of(const sr_batch *batch);

#endif
