/* A batch: tasks that go to the device together, and what their sinks are to be told afterwards. */
#ifndef SR_QUERY_SCAN_BATCH_H
#define SR_QUERY_SCAN_BATCH_H

#include "base/vector.h"
#include "core/device/buffer.h"
#include "core/plan/rearrangement.h"
#include "data/catalog/item.h"
#include "query/output/sink.h"

/* A task, less the pointers to results and carried cells, which the pipeline sets. */
typedef struct {
    sr_task task;
    sr_dim dims[SR_REARRANGED_AXES]; /* the task's first, which it has only on the device */
    const sr_spec *spec;
    sr_pairing pairing;
    const sr_item *item;
    uint64_t first_element; /* of the task, in the whole array */
    uint64_t piece;         /* that it reads if it has carried cells, and replaces if it leaves any open */
    size_t results_at;      /* set by the pipeline */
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
    SR_VECTOR(sr_entry) entries;
    SR_VECTOR(sr_event) events;
    SR_VECTOR(sr_table) tables;
    SR_VECTOR(sr_mapped_range) mapped_ranges;
    sr_streak_search search; /* if it has keys: for the one entry, or for run-length encoding */
    sr_group_sort sort;      /* if it has groups: for the one entry */

    /* Once it is done: on the host. */
    const char *fetched;
    sr_bytes fetched_room, fetched_keys;
    sr_words fetched_pool;
    sr_status status;
} sr_batch;

static inline uint64_t sr_task_cells(const sr_task *task) {
    return task->segments * task->outer * task->columns;
}

/* Only a batch's last entry can read or leave open cells. NULL if it has none. */
static inline sr_entry *sr_last_entry(const sr_batch *batch) {
    return batch->entries.count ? &batch->entries.at[batch->entries.count - 1] : NULL;
}

static inline uint64_t sr_open_cells(const sr_entry *entry) {
    return entry ? sr_task_cells(&entry->task) - entry->task.closed : 0;
}

static inline bool sr_batch_has_work(const sr_batch *batch) {
    return batch->entries.count || batch->search.keys;
}

#endif
