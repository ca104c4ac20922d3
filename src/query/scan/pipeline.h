/* Gathers views into batches and keeps two going: one is read and sent while the other is reduced and written. */
#ifndef SR_QUERY_SCAN_PIPELINE_H
#define SR_QUERY_SCAN_PIPELINE_H

#include "data/array/reader.h"
#include "query/scan/executor.h"

typedef struct {
    sr_backend *backend;
    const sr_schedule *schedule;
    sr_outcome *outcome;
    sr_error *error;
    uint64_t memory; /* the limit */
    sr_executor executor;

    sr_batch batches[2], *filling, *running;
    sr_table table; /* that sinks are in the middle of */
} sr_pipeline;

void sr_pipeline_start(sr_pipeline *pipeline, sr_backend *backend, const sr_schedule *schedule, sr_outcome *outcome,
                       sr_error *error);
/* Waits until the device has stopped, and drops what it did. This must come before anything is freed. */
void sr_pipeline_halt(sr_pipeline *pipeline);
void sr_pipeline_free(sr_pipeline *pipeline);

/* Makes room for views with `input` bytes of elements, `extra` bytes of other data and `results` bytes of results.
 * The batch is sent off first if they would take it past `chunk`. */
bool sr_pipeline_room(sr_pipeline *pipeline, uint64_t chunk, uint64_t input, uint64_t extra, uint64_t results);
/* Copies into that room, and gives the place on the device. */
const void *sr_pipeline_put(sr_pipeline *pipeline, const void *data, size_t size);
/* Takes so many bytes of that room. Of the last that were taken, some may be given back. */
void *sr_pipeline_take(sr_pipeline *pipeline, size_t size);
void sr_pipeline_give_back(sr_pipeline *pipeline, size_t size);
/* The next `count` elements where they lie in a file, if that is worth it; *at is
 * otherwise NULL. */
bool sr_pipeline_map(sr_pipeline *pipeline, sr_reader *reader, uint64_t count, const void **at);
/* Reads up to *count elements to the device, and lowers *count at the array's end. */
bool sr_pipeline_read(sr_pipeline *pipeline, void *to, sr_reader *reader, const sr_array *array, uint64_t *count);
/* Reads a whole array into a buffer of its own, while no batch is running. */
bool sr_pipeline_load(sr_pipeline *pipeline, sr_buffer *buffer, sr_reader *reader, const sr_array *array);

/* These reach the sink in order, but later. */
bool sr_pipeline_begin(sr_pipeline *pipeline, sr_sink *sink, const sr_table *table);
bool sr_pipeline_add(sr_pipeline *pipeline, sr_sink *sink, const sr_view *view, const sr_view_note *note);
bool sr_pipeline_add_streaks(sr_pipeline *pipeline, sr_sink *sink);
bool sr_pipeline_end(sr_pipeline *pipeline, sr_sink *sink);

bool sr_pipeline_submit(sr_pipeline *pipeline);
/* Returns when everything has reached its sink. */
bool sr_pipeline_drain(sr_pipeline *pipeline);
/* The same, if any batch still uses input that a reader mapped. */
bool sr_pipeline_release_maps(sr_pipeline *pipeline);

#endif
