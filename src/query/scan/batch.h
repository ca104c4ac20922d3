/* A batch: views that go to the device together, and what their sinks are to be told afterwards. */
#ifndef SR_QUERY_SCAN_BATCH_H
#define SR_QUERY_SCAN_BATCH_H

#include "core/device/buffer.h"
#include "core/reduce/work.h"
#include "data/catalog/item.h"
#include "query/scan/consumer.h"

/* What the scan knows of a view. */
typedef struct {
    const sr_item *item;
    uint64_t first_element; /* of the task, in the whole array */
    const void *key;        /* of all its cells, if no search gives them keys; or NULL */
    size_t member, members;
    bool is_mapped, leaves_out; /* for a consumer */
    size_t results_at;          /* set by the pipeline */
} sr_view_note;

typedef enum { SR_EVENT_BEGIN, SR_EVENT_CELLS, SR_EVENT_STREAKS, SR_EVENT_END } sr_event_kind;

/* What a sink is to be told once a batch is done. */
typedef struct {
    sr_event_kind kind;
    sr_sink *sink;
    size_t index; /* of the table or the view */
} sr_event;

/* Input that lies in a mapped file. */
typedef struct {
    const void *at;
    size_t size;
} sr_mapped_range;

/* Only its last views, which share their rows, can read or leave open cells, or be cut by a search or a sort. */
typedef struct {
    sr_buffer arena, results;
    size_t arena_used, results_used;
    uint64_t input_bytes;
    SR_VECTOR(sr_view) views;
    SR_VECTOR(sr_view_note) notes;
    SR_VECTOR(sr_event) events;
    SR_VECTOR(sr_table) tables;
    SR_VECTOR(sr_mapped_range) mapped_ranges;
    uint64_t piece; /* that they read their carried cells from, and replace if they leave any open */
    sr_masking masking;
    sr_streak_search search; /* for run-length encoding, if there are no views */
    sr_group_sort sort;

    /* Once it is done: on the host. */
    const char *fetched;
    sr_bytes fetched_room, fetched_keys;
    sr_words fetched_pool;
    sr_status status;
} sr_batch;

/* The words of so many stored cells of a view. One with no ops stores none. */
static inline uint64_t sr_stored_words(const sr_spec *spec, uint64_t cells) {
    return spec->ops ? cells * spec->cell_words : 0;
}

static inline uint64_t sr_open_cells(const sr_view *view) {
    return sr_task_cells(&view->task) - view->task.closed;
}

/* Of its last view. */
static inline uint64_t sr_batch_open_cells(const sr_batch *batch) {
    return batch->views.count ? sr_open_cells(&batch->views.at[batch->views.count - 1]) : 0;
}

static inline bool sr_batch_has_work(const sr_batch *batch) {
    return batch->views.count || batch->search.keys;
}

#endif
