#include "query/scan/pipeline.h"

#include "base/system.h"
#include "base/tuning.h"

enum {
    TASK_SLACK = 4096, /* a task's alignment and dims */
};

void sr_pipeline_start(sr_pipeline *pipeline, sr_backend *backend, const sr_schedule *schedule, sr_outcome *outcome,
                       sr_error *error) {
    *pipeline = (sr_pipeline){.backend = backend, .schedule = schedule, .outcome = outcome, .error = error};
    pipeline->memory = sr_min(schedule->memory, backend->memory / 10 * 9);
    pipeline->executor = (sr_executor){backend, schedule, outcome, error, .memory = pipeline->memory};
    pipeline->filling = &pipeline->batches[0];
}

void sr_pipeline_halt(sr_pipeline *p) {
    double seconds;
    sr_error ignored;
    if (p->running)
        p->backend->wait(p->backend, &seconds, &ignored);
    p->running = NULL;
}

void sr_pipeline_free(sr_pipeline *p) {
    for (sr_batch *batch = p->batches; batch < p->batches + 2; batch++) {
        SR_FREE(&batch->entries);
        SR_FREE(&batch->events);
        SR_FREE(&batch->tables);
        SR_FREE(&batch->mapped_ranges);
        sr_bytes_free(&batch->fetched_room);
        sr_bytes_free(&batch->fetched_keys);
        SR_FREE(&batch->fetched_pool);
        sr_buffer_free(p->backend, &batch->arena);
        sr_buffer_free(p->backend, &batch->results);
    }
    sr_executor_free(&p->executor);
}

bool sr_pipeline_room(sr_pipeline *p, uint64_t chunk, uint64_t input, uint64_t extra, uint64_t results) {
    sr_batch *batch = p->filling;
    uint64_t needed = input + extra + TASK_SLACK, shared = sr_min(chunk + chunk / 4, SR_SHARED_ARENA);
    bool full = batch->arena_used + needed > batch->arena.size || batch->input_bytes + input > chunk ||
                batch->results_used + results > shared || batch->entries.count >= SR_MOST_ENTRIES;
    if (full && batch->entries.count && !sr_pipeline_submit(p))
        return false;
    batch = p->filling;
    if (batch->entries.count == 0)
        batch->arena_used = 0;
    return batch->arena_used || sr_buffer_reserve(p->backend, &batch->arena, sr_max(needed, shared), p->error);
}

/* Small pieces stay end to end, so that one copy takes many. Large ones start on a cache line. */
static char *next_place(sr_batch *batch, size_t size) {
    batch->arena_used = sr_round_up(batch->arena_used, size < 65536 ? 16 : 256);
    return (char *)batch->arena.at + batch->arena_used;
}

const void *sr_pipeline_put(sr_pipeline *p, const void *data, size_t size) {
    char *place = next_place(p->filling, size);
    p->filling->arena_used += size;
    return sr_backend_send(p->backend, place, data, size, p->error) ? place : NULL;
}

static bool read_to_device(sr_pipeline *p, char *to, sr_reader *reader, const sr_array *array, uint64_t *count) {
    uint64_t size = sr_dtype_size(array->dtype), done = 0;
    double *phase = &p->outcome->profile.phase[sr_array_is_decoded(array) ? SR_DECODE : SR_READ];
    if (sr_reader_is_on_device(reader)) {
        double start = sr_seconds();
        bool read =
            p->backend->flush(p->backend, p->error) && sr_reader_read_on_device(reader, to, *count, count, p->error);
        *phase += sr_seconds() - start;
        return read;
    }
    for (bool more = true; more && done < *count;) {
        size_t part = (*count - done) * size;
        uint64_t got;
        void *room = p->backend->stage(p->backend, to + done * size, &part, p->error);
        double start = sr_seconds();
        if (!room || !sr_reader_read(reader, room, part / size, &got, p->error))
            return false;
        *phase += sr_seconds() - start;
        if (got && !p->backend->send(p->backend, to + done * size, got * size, p->error))
            return false;
        done += got;
        more = got == part / size;
    }
    *count = done;
    return true;
}

const void *sr_pipeline_feed(sr_pipeline *p, sr_reader *reader, const sr_array *array, uint64_t *count) {
    sr_batch *batch = p->filling;
    uint64_t size = sr_dtype_size(array->dtype);
    sr_mapped_range mapped = {NULL, *count * size};
    char *place = next_place(batch, mapped.size);
    if (!p->backend->is_gpu && mapped.size >= SR_LEAST_MAPPED)
        mapped.at = reader ? sr_reader_map(reader, *count) : NULL;
    if (mapped.at ? !SR_PUSH(&batch->mapped_ranges, mapped, p->error)
                  : reader && !read_to_device(p, place, reader, array, count))
        return NULL;
    batch->arena_used += mapped.at ? 0 : *count * size;
    batch->input_bytes += *count * size;
    p->outcome->profile.input_bytes += *count * size;
    return mapped.at ? mapped.at : place;
}

bool sr_pipeline_load(sr_pipeline *p, sr_buffer *buffer, sr_reader *reader, const sr_array *array) {
    uint64_t count = sr_shape_elements(&array->shape), size = count * sr_dtype_size(array->dtype);
    if (size > p->memory)
        return SR_FAIL(p->error, "%s: it is held whole, and needs more than --memory allows", array->title) ||
               sr_fail_for_memory(&p->executor);
    p->outcome->profile.input_bytes += size;
    return sr_buffer_reserve(p->backend, buffer, size, p->error) &&
           read_to_device(p, buffer->at, reader, array, &count);
}

static bool add_event(sr_pipeline *p, sr_event_kind kind, sr_sink *sink, size_t index) {
    sr_event event = {kind, sink, index};
    return SR_PUSH(&p->filling->events, event, p->error);
}

bool sr_pipeline_begin(sr_pipeline *p, sr_sink *sink, const sr_table *table) {
    return add_event(p, SR_EVENT_BEGIN, sink, p->filling->tables.count) &&
           SR_PUSH(&p->filling->tables, *table, p->error);
}

bool sr_pipeline_end(sr_pipeline *p, sr_sink *sink) {
    return add_event(p, SR_EVENT_END, sink, 0);
}

bool sr_pipeline_add(sr_pipeline *p, sr_sink *sink, const sr_entry *entry) {
    sr_batch *batch = p->filling;
    sr_entry added = *entry;
    if (sr_task_cells(&added.task) > SR_LAUNCH_CELLS)
        return SR_FAIL(p->error, "more than 2^31 cells of segments or groups are open at once; reduce more axes");
    uint64_t most_closed = batch->search.keys ? batch->search.rows * sr_task_cells(&added.task) : added.task.closed;
    added.task.capacity = sr_round_up(most_closed, 4);
    added.results_at = batch->results_used;
    batch->results_used += sr_round_up(added.task.capacity * sr_closed_cell_bytes(added.spec), 16);
    bool alone = added.task.carried || added.task.closed < sr_task_cells(&added.task);
    return add_event(p, SR_EVENT_CELLS, sink, batch->entries.count) && SR_PUSH(&batch->entries, added, p->error) &&
           (!alone || sr_pipeline_submit(p));
}

bool sr_pipeline_add_streaks(sr_pipeline *p, sr_sink *sink) {
    p->filling->results_used = 2 * p->filling->search.rows * sizeof(int64_t);
    return add_event(p, SR_EVENT_STREAKS, sink, 0) && sr_pipeline_submit(p);
}

static bool tell(sr_pipeline *p, const sr_batch *batch, const sr_event *event) {
    sr_block block;
    switch (event->kind) {
    case SR_EVENT_BEGIN:
        p->table = batch->tables.at[event->index];
        return event->sink->begin(event->sink, &p->table, p->error);
    case SR_EVENT_END:
        return event->sink->end(event->sink, p->error);
    case SR_EVENT_CELLS:
        block = sr_entry_block(batch, batch->entries.at + event->index);
        break;
    default:
        block = sr_streak_block_of(batch);
    }
    return block.cells == 0 || event->sink->write(event->sink, &block, p->error);
}

static bool hand_over(sr_pipeline *p, sr_batch *batch) {
    double start = sr_seconds();
    for (size_t i = 0; i < batch->events.count && !p->schedule->on_plan; i++)
        if (!tell(p, batch, batch->events.at + i))
            return false;
    p->outcome->profile.phase[SR_WRITE] += sr_seconds() - start;
    for (size_t i = 0; i < batch->mapped_ranges.count; i++)
        sr_evict_pages(batch->mapped_ranges.at[i].at, batch->mapped_ranges.at[i].size);
    batch->entries.count = batch->events.count = batch->tables.count = batch->mapped_ranges.count = 0;
    batch->arena_used = batch->results_used = batch->input_bytes = 0;
    batch->search = (sr_streak_search){0};
    batch->sort = (sr_group_sort){0};
    if (p->schedule->on_progress)
        p->schedule->on_progress(p->schedule->context, p->outcome->profile.input_bytes);
    return true;
}

bool sr_pipeline_submit(sr_pipeline *p) {
    sr_batch *done = p->running, *next = p->filling;
    if (done && !sr_batch_collect(&p->executor, done))
        return false;
    p->running = next->events.count ? next : NULL;
    if (p->running) {
        p->filling = &p->batches[next == &p->batches[0]];
        if (!sr_batch_start(&p->executor, next))
            return false;
    }
    return !done || hand_over(p, done);
}

bool sr_pipeline_drain(sr_pipeline *p) {
    return sr_pipeline_submit(p) && (!p->running || sr_pipeline_submit(p));
}

bool sr_pipeline_release_maps(sr_pipeline *p) {
    return (p->batches[0].mapped_ranges.count == 0 && p->batches[1].mapped_ranges.count == 0) || sr_pipeline_drain(p);
}
