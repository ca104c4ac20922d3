/* Gathers tasks into batches and keeps two going: one is read and sent while the other is reduced and written. */
#ifndef SR_ENGINE_PIPELINE_H
#define SR_ENGINE_PIPELINE_H

#include "array/reader.h"
#include "engine/engine.h"

/* Memory on the device. */
typedef struct {
    void *at;
    size_t size;
} sr_buffer;

/* Open cells that are carried from one launch to a later one, with the pool of their superaccumulators. */
typedef struct {
    sr_buffer cells, pool;
    uint64_t count;
} sr_piece;

/* A task, less the pointers to results and carried cells, which the pipeline sets. */
typedef struct {
    sr_task task;
    const sr_spec *spec;
    sr_pairing pairing;
    uint64_t piece;    /* that it reads if it has carried cells, and replaces if it leaves any open */
    size_t results_at; /* set by the pipeline */
} sr_entry;

typedef enum { SR_EVENT_BEGIN, SR_EVENT_CELLS, SR_EVENT_STREAKS, SR_EVENT_END } sr_event_kind;

/* What a sink is to be told once a batch is done. */
typedef struct {
    sr_event_kind kind;
    sr_sink *sink;
    size_t index; /* of the table or the entry */
} sr_event;

/* Input that lies in a mapped file. */
typedef struct {
    const void *at;
    size_t size;
} sr_mapped_range;

typedef struct {
    sr_buffer arena, results;
    size_t arena_used, results_used;
    uint64_t input_bytes;
    sr_bytes entries, events, tables, mapped_ranges;
    sr_streak_search search; /* if it has keys: for the one entry, or for run-length encoding */
    sr_group_sort sort;      /* if it has groups: for the one entry */

    /* Once it is done: on the host. */
    const uint8_t *fetched;
    sr_bytes fetched_room, fetched_keys, fetched_pool;
    sr_status status;
} sr_batch;

typedef struct {
    sr_backend *backend;
    const sr_schedule *schedule;
    sr_outcome *outcome;
    sr_error *error;
    uint64_t memory; /* the limit */
    bool check_finite;

    sr_batch batches[2], *filling, *running;
    sr_table table; /* that sinks are in the middle of */

    /* Of the running batch. */
    sr_bytes launches, tasks;
    sr_buffer device_tasks, slots, counters, status, records, pool, carry_out, scratch, offsets, order, keys;

    sr_bytes pieces;
    uint64_t piece_bytes;
    uint64_t open_key, open_length; /* of the streak that the last search left open */
} sr_pipeline;

void sr_pipeline_start(sr_pipeline *pipeline, sr_backend *backend, const sr_schedule *schedule, sr_outcome *outcome,
                       sr_error *error);
/* Waits until the device has stopped, and drops what it did. This must come before anything is freed. */
void sr_pipeline_halt(sr_pipeline *pipeline);
void sr_pipeline_free(sr_pipeline *pipeline);

/* Makes room for one task with `input` bytes of elements, `extra` bytes of other data and `results` bytes of results.
 * The batch is sent off first if they would take it past `chunk`. */
bool sr_pipeline_room(sr_pipeline *pipeline, uint64_t chunk, uint64_t input, uint64_t extra, uint64_t results);
/* Copies into that room, and gives the place on the device. */
const void *sr_pipeline_put(sr_pipeline *pipeline, const void *data, size_t size);
/* Reads up to *count elements into that room, and lowers *count at the array's end. */
const void *sr_pipeline_feed(sr_pipeline *pipeline, sr_reader *reader, const sr_array *array, uint64_t *count);
/* Reads a whole array into a buffer of its own, while no batch is running. */
bool sr_pipeline_load(sr_pipeline *pipeline, sr_buffer *buffer, sr_reader *reader, const sr_array *array);

/* These reach the sink in order, but later. An entry that reads or leaves open cells, or comes with a search or a
 * sort, sends its batch off. */
bool sr_pipeline_begin(sr_pipeline *pipeline, sr_sink *sink, const sr_table *table);
bool sr_pipeline_add(sr_pipeline *pipeline, sr_sink *sink, const sr_entry *entry);
bool sr_pipeline_add_streaks(sr_pipeline *pipeline, sr_sink *sink);
bool sr_pipeline_end(sr_pipeline *pipeline, sr_sink *sink);

bool sr_pipeline_submit(sr_pipeline *pipeline);
/* Returns when everything has reached its sink. */
bool sr_pipeline_drain(sr_pipeline *pipeline);
/* The same, if any batch still uses input that a reader mapped. */
bool sr_pipeline_release_maps(sr_pipeline *pipeline);

/* Makes a buffer at least `size` bytes long. Its contents are lost if it grows. */
bool sr_buffer_reserve(sr_pipeline *pipeline, sr_buffer *buffer, size_t size);
void sr_buffer_free(sr_pipeline *pipeline, sr_buffer *buffer);
/* Queues a copy to the device. */
bool sr_pipeline_send(sr_pipeline *pipeline, void *to, const void *data, size_t size);

static inline uint64_t sr_task_cells(const sr_task *task) {
    return task->segments * task->outer * task->columns;
}

#endif
