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
        SR_FREE(&batch->views);
        SR_FREE(&batch->notes);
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
                batch->results_used + results > shared || batch->views.count >= SR_MOST_ENTRIES;
    if (full && batch->views.count && !sr_pipeline_submit(p))
        return false;
    batch = p->filling;
    if (batch->views.count == 0)
        batch->arena_used = 0;
    return batch->arena_used || sr_buffer_reserve(p->backend, &batch->arena, sr_max(needed, shared), p->error);
}

/* Small pieces stay end to end, so that one copy takes many. Large ones start on a cache line. */
void *sr_pipeline_take(sr_pipeline *p, size_t size) {
    sr_batch *batch = p->filling;
    batch->arena_used = sr_round_up(batch->arena_used, size < 65536 ? 16 : 256) + size;
    return (char *)batch->arena.at + batch->arena_used - size;
}

void sr_pipeline_give_back(sr_pipeline *p, size_t size) {
    p->filling->arena_used -= size;
}

const void *sr_pipeline_put(sr_pipeline *p, const void *data, size_t size) {
    char *place = sr_pipeline_take(p, size);
    return sr_backend_send(p->backend, place, data, size, p->error) ? place : NULL;
}

bool sr_pipeline_read(sr_pipeline *p, void *place, sr_reader *reader, const sr_array *array, uint64_t *count) {
    char *to = place;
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

bool sr_pipeline_map(sr_pipeline *p, sr_reader *reader, uint64_t count, const void **at) {
    sr_mapped_range mapped = {NULL, count * sr_dtype_size(reader->array->dtype)};
    *at = mapped.at = mapped.size >= SR_LEAST_MAPPED ? sr_reader_map(reader, count) : NULL;
    return !mapped.at || SR_PUSH(&p->filling->mapped_ranges, mapped, p->error);
}

bool sr_pipeline_load(sr_pipeline *p, sr_buffer *buffer, sr_reader *reader, const sr_array *array) {
    uint64_t count = sr_shape_elements(&array->shape), size = count * sr_dtype_size(array->dtype);
    if (size > p->memory)
        return SR_FAIL(p->error, "%s: it is held whole, and needs more than --memory allows", array->title) ||
               sr_fail_for_memory(&p->executor);
    p->outcome->profile.input_bytes += size;
    return sr_buffer_reserve(p->backend, buffer, size, p->error) &&
           sr_pipeline_read(p, buffer->at, reader, array, &count);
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

bool sr_pipeline_add(sr_pipeline *p, sr_sink *sink, const sr_view *view, const sr_view_note *note) {
    sr_batch *batch = p->filling;
    size_t number = batch->views.count;
    uint64_t cells = sr_task_cells(&view->task);
    if (cells > SR_LAUNCH_CELLS)
        return SR_FAIL(p->error, "more than 2^31 cells of segments or groups are open at once; reduce more axes");
    if (!add_event(p, SR_EVENT_CELLS, sink, number) || !SR_PUSH(&batch->notes, *note, p->error) ||
        !SR_PUSH(&batch->views, *view, p->error))
        return false;
    p->outcome->profile.elements += sr_task_elements(&view->task);
    uint64_t capacity = sr_round_up(batch->search.keys ? batch->search.rows * cells : view->task.closed, 4);
    batch->views.at[number].task.capacity = capacity;
    batch->notes.at[number].results_at = batch->results_used;
    batch->results_used += sr_round_up(capacity * sr_closed_cell_bytes(view->spec), 16);
    return true;
}

bool sr_pipeline_add_streaks(sr_pipeline *p, sr_sink *sink) {
    p->outcome->profile.elements += p->filling->search.rows;
    p->filling->results_used = 2 * p->filling->search.rows * sizeof(int64_t);
    return add_event(p, SR_EVENT_STREAKS, sink, 0) && sr_pipeline_submit(p);
}

/* With a consumer, no other batch has been started, so the plan is still this one's. */
static bool deliver(sr_pipeline *p, const sr_batch *batch, size_t number, sr_block *block) {
    const sr_view *view = &batch->views.at[number];
    const sr_view_note *note = &batch->notes.at[number];
    sr_delivery delivery = {sr_planned_task(&p->executor.plan, view),
                            view->spec,
                            note->item->array->title,
                            note->member,
                            note->members,
                            batch->piece,
                            note->is_mapped};
    double start = sr_seconds();
    delivery.task.filter = note->leaves_out ? view->task.filter : NULL;
    bool taken = p->executor.consumer->take(p->executor.consumer, &delivery, block);
    p->outcome->profile.phase[SR_WRITE] -= sr_seconds() - start;
    return taken;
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
        block = sr_view_block(batch, event->index);
        if (p->executor.consumer && !deliver(p, batch, event->index, &block))
            return false;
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
    batch->views.count = batch->notes.count = batch->events.count = batch->tables.count = batch->mapped_ranges.count =
        0;
    batch->arena_used = batch->results_used = batch->input_bytes = 0;
    batch->piece = 0;
    batch->masking = (sr_masking){0};
    batch->search = (sr_streak_search){0};
    batch->sort = (sr_group_sort){0};
    return true;
}

bool sr_pipeline_submit(sr_pipeline *p) {
    sr_batch *done = p->running, *next = p->filling;
    if (done && !sr_batch_collect(&p->executor, done))
        return false;
    p->running = NULL;
    if (p->schedule->on_progress && !p->schedule->on_progress(p->schedule->context, p->error))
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
