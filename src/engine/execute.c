#include "engine/execute.h"

#include <inttypes.h>

#include "engine/digest.h"
#include "ops/stored_cell.h"

enum { LEAST_SPILLS = 16 };

static sr_entry *entries_of(const sr_batch *batch, size_t *count) {
    *count = batch->entries.size / sizeof(sr_entry);
    return batch->entries.data;
}

static sr_launch *launches_of(const sr_pipeline *p, size_t *count) {
    *count = p->launches.size / sizeof(sr_launch);
    return p->launches.data;
}

/* Only a batch's last entry can read or leave open cells. */
static sr_entry *last_entry(const sr_batch *batch) {
    size_t count;
    sr_entry *entries = entries_of(batch, &count);
    return count ? &entries[count - 1] : NULL;
}

static uint64_t open_cells(const sr_entry *entry) {
    return entry ? sr_task_cells(&entry->task) - entry->task.closed : 0;
}

static uint64_t spill_bytes(uint32_t accumulators) {
    return sr_superacc_words(accumulators, SR_SUMS) * sizeof(uint64_t);
}

static sr_piece *piece_of(sr_pipeline *p, uint64_t number) {
    const sr_piece empty = {0};
    while (p->pieces.size <= number * sizeof empty)
        if (!sr_bytes_append(&p->pieces, &empty, sizeof empty, p->error))
            return NULL;
    return (sr_piece *)p->pieces.data + number;
}

static bool reserve_within_limit(sr_pipeline *p, sr_buffer *buffer, uint64_t size, const char *what, const char *cure) {
    if (size > buffer->size && size > sr_max(p->memory, 1 << 20) - sr_min(p->memory, p->piece_bytes))
        return SR_FAIL(p->error, "%s need %" PRIu64 " MiB, more than --memory leaves; raise it, or try %s", what,
                       sr_divide_up(size, 1 << 20), cure);
    return sr_buffer_reserve(p, buffer, size);
}

static bool reserve_spills(sr_pipeline *p, uint64_t spills) {
    size_t count;
    sr_launch *launches = launches_of(p, &count);
    uint32_t accumulators = launches[0].spec.accumulators;
    if (!reserve_within_limit(p, &p->pool, (spills + 1) * spill_bytes(accumulators), "cells of a wide range",
                              "a smaller --chunk"))
        return false;
    uint32_t capacity = (uint32_t)sr_min(p->pool.size / sr_max(1, spill_bytes(accumulators)) - 1, INT32_MAX);
    for (size_t i = 0; i < count; i++)
        launches[i].pool = (sr_pool){p->pool.at, &((sr_status *)p->status.at)->spills, capacity, accumulators};
    return true;
}

/* Gives the streak search and the group sort their memory, and points the entry at what they will write. */
static bool prepare_ragged(sr_pipeline *p, sr_batch *batch) {
    sr_streak_search *search = &batch->search;
    sr_group_sort *sort = &batch->sort;
    sr_entry *entry = last_entry(batch);
    uint64_t segments = search->keys ? search->rows + 1 : sort->count;
    if (!search->keys && !sort->groups)
        return true;
    if (!sr_buffer_reserve(p, &p->scratch, search->keys ? sr_streak_scratch(search->rows) : sr_sort_scratch(sort)) ||
        (entry && !sr_buffer_reserve(p, &p->offsets, (segments + 1) * sizeof(int64_t))))
        return false;
    if (entry)
        entry->task.offsets = p->offsets.at;
    if (sort->groups) {
        if (!entry || !sr_buffer_reserve(p, &p->order, sort->binned ? 0 : sort->rows * sizeof *sort->order))
            return false;
        sort->scratch = p->scratch.at;
        sort->offsets = p->offsets.at;
        entry->task.order = sort->order = p->order.at;
        return true;
    }
    if (!sr_buffer_reserve(p, &p->keys, search->rows * search->key_size))
        return false;
    search->values = p->keys.at;
    search->scratch = p->scratch.at;
    search->status = p->status.at;
    search->open_key = p->open_key;
    search->open_length = search->first_row ? p->open_length : 0;
    search->offsets = entry ? p->offsets.at : NULL;
    search->starts = batch->results.at;
    search->lengths = search->starts + (entry ? 0 : search->rows);
    return true;
}

static bool place_cells(sr_pipeline *p, sr_batch *batch) {
    size_t count;
    sr_entry *entries = entries_of(batch, &count), *last = last_entry(batch);
    for (size_t i = 0; i < count; i++)
        entries[i].task.results = (uint8_t *)batch->results.at + entries[i].results_at;
    if (!last || (!last->task.carried && !open_cells(last)))
        return true;
    sr_piece *piece = piece_of(p, last->piece);
    uint64_t size = open_cells(last) * last->spec->cell_words * sizeof(uint64_t);
    if (!piece || !sr_buffer_reserve(p, &p->carry_out, p->schedule->on_plan ? 0 : size))
        return false;
    last->task.carry_in = piece->cells.at;
    last->task.carry_out = p->carry_out.at;
    return true;
}

static bool belongs(const sr_entry *entry, const sr_entry *first) {
    return entry->spec == first->spec && entry->pairing == first->pairing && !entry->task.order == !first->task.order &&
           sr_shape_class_of(&entry->task) == sr_shape_class_of(&first->task);
}

/* Appends a launch of `first` and all later entries that can share it. launch.tasks is set later. */
static bool plan_launch(sr_pipeline *p, const sr_batch *batch, const sr_entry *first, bool *planned) {
    sr_backend *device = p->schedule->planned_for ? p->schedule->planned_for : p->backend;
    sr_launch launch = {.spec = *first->spec,
                        .status = p->status.at,
                        .shape = sr_shape_class_of(&first->task),
                        .pairing = first->pairing,
                        .check_finite = p->check_finite,
                        .indirect = first->task.order != NULL};
    size_t start = p->tasks.size / sizeof(sr_task);
    for (const sr_entry *entry = first; entry <= last_entry(batch); entry++, planned++) {
        if (*planned || !belongs(entry, first))
            continue;
        if (!sr_bytes_append(&p->tasks, &entry->task, sizeof entry->task, p->error))
            return false;
        if (entry->task.carried)
            launch.carried_pool =
                (sr_pool){((sr_piece *)p->pieces.data)[entry->piece].pool.at, NULL, 0, launch.spec.accumulators};
        launch.task_count++;
        *planned = true;
    }
    sr_task *tasks = (sr_task *)p->tasks.data + start;
    sr_plan(&launch, tasks, device->occupancy(device, &launch), p->schedule->runs);
    return sr_bytes_append(&p->launches, &launch, sizeof launch, p->error);
}

static bool plan_launches(sr_pipeline *p, const sr_batch *batch) {
    size_t count;
    const sr_entry *entries = entries_of(batch, &count);
    bool *planned = sr_new(count, sizeof *planned, p->error), done = planned != NULL;
    p->launches.size = p->tasks.size = 0;
    for (size_t i = 0; done && i < count; i++)
        done = planned[i] || plan_launch(p, batch, &entries[i], &planned[i]);
    free(planned);
    return done;
}

static bool traces(const sr_pipeline *p) {
    return p->schedule->trace_runs && p->outcome->profile.runs.size < SR_MOST_TRACED_RUNS * sizeof(sr_traced_run);
}

/* The launches run one after another, so they share slots and counters. */
static bool equip_launches(sr_pipeline *p, sr_batch *batch) {
    size_t count;
    sr_launch *launches = launches_of(p, &count);
    uint64_t slot_bytes = 0, most_runs = 0, all_runs = 0, tasks = 0;
    for (const sr_launch *l = launches; l < launches + count; l++) {
        slot_bytes = sr_max(slot_bytes, (uint64_t)2 * l->runs * l->slot_width * l->spec.cell_words * sizeof(uint64_t));
        most_runs = sr_max(most_runs, l->runs);
        all_runs += l->runs;
    }
    uint64_t counter_bytes = most_runs * SR_RUN_COUNTERS * sizeof(uint32_t);
    if (counter_bytes > p->counters.size && (!sr_buffer_reserve(p, &p->counters, counter_bytes) ||
                                             !p->backend->zero(p->backend, p->counters.at, p->counters.size, p->error)))
        return false;
    if (!reserve_within_limit(p, &p->slots, p->schedule->on_plan ? 0 : slot_bytes, "the runs' slots", "fewer --runs") ||
        !sr_buffer_reserve(p, &p->records, traces(p) ? all_runs * sizeof(sr_run_record) : 0) ||
        !sr_buffer_reserve(p, &p->device_tasks, p->tasks.size) || !reserve_spills(p, LEAST_SPILLS))
        return false;
    all_runs = 0;
    for (sr_launch *l = launches; l < launches + count; all_runs += l->runs, tasks += l->task_count, l++) {
        l->tasks = (sr_task *)p->device_tasks.at + tasks;
        l->slots = p->slots.at;
        l->counters = p->counters.at;
        l->records = traces(p) ? (sr_run_record *)p->records.at + all_runs : NULL;
    }
    batch->search.task = p->device_tasks.at;
    return sr_pipeline_send(p, p->device_tasks.at, p->tasks.data, p->tasks.size);
}

static bool has_work(const sr_batch *batch) {
    return batch->entries.size || batch->search.keys;
}

static bool report_plan(const sr_pipeline *p, const sr_launch *launch, uint64_t number) {
    for (uint32_t run = 0; run < launch->runs; run++)
        if (!p->schedule->on_plan(p->schedule->context, number, run, sr_plan_of_run(launch, run), p->error))
            return false;
    return true;
}

static bool submit_steps(sr_pipeline *p, const sr_batch *batch) {
    sr_backend *backend = p->backend;
    size_t count;
    const sr_launch *launches = launches_of(p, &count);
    if (!backend->zero(backend, p->status.at, sizeof(sr_status), p->error) || !backend->begin(backend, p->error) ||
        (batch->search.keys && !backend->find_streaks(backend, &batch->search, p->error)) ||
        (batch->sort.groups && !backend->sort_groups(backend, &batch->sort, p->error)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (p->schedule->on_plan ? !report_plan(p, &launches[i], p->outcome->profile.launches + i)
                                 : !backend->reduce(backend, &launches[i], p->error))
            return false;
    return backend->end(backend, p->error);
}

bool sr_batch_start(sr_pipeline *p, sr_batch *batch) {
    if (!has_work(batch))
        return true;
    return sr_buffer_reserve(p, &p->status, sizeof(sr_status)) &&
           sr_buffer_reserve(p, &batch->results, batch->results_used) && prepare_ragged(p, batch) &&
           place_cells(p, batch) && plan_launches(p, batch) && (!batch->entries.size || equip_launches(p, batch)) &&
           submit_steps(p, batch);
}

/* A submission that ran out of superaccumulators changed nothing that it reads, and knows how many it asked for. */
static bool await_steps(sr_pipeline *p, sr_batch *batch, double *seconds) {
    size_t count;
    const sr_launch *launches = launches_of(p, &count);
    for (*seconds = 0;;) {
        double turn;
        if (!p->backend->wait(p->backend, &turn, p->error) ||
            !p->backend->fetch(p->backend, &batch->status, p->status.at, sizeof batch->status, p->error))
            return false;
        *seconds += turn;
        if (count == 0 || batch->status.spills <= launches->pool.capacity)
            return true;
        if (!reserve_spills(p, (uint64_t)batch->status.spills + batch->status.spills / 8) || !submit_steps(p, batch))
            return false;
    }
}

static bool fetch_bytes(sr_pipeline *p, sr_bytes *to, const void *from, size_t size) {
    to->size = 0;
    return sr_bytes_extend(to, size, p->error) && p->backend->fetch(p->backend, to->data, from, size, p->error);
}

static bool fetch_pool(sr_pipeline *p, sr_batch *batch) {
    uint64_t size = (batch->status.spills + (uint64_t)1) * spill_bytes(last_entry(batch)->spec->accumulators);
    return fetch_bytes(p, &batch->fetched_pool, p->pool.at, batch->status.spills ? size : 0);
}

static bool fetch_range(sr_pipeline *p, sr_batch *batch, size_t start, size_t size) {
    return !p->backend->is_gpu || p->backend->fetch(p->backend, (char *)batch->fetched_room.data + start,
                                                    (char *)batch->results.at + start, size, p->error);
}

/* After a search, only the start of each column is in use. */
static bool fetch_streaks(sr_pipeline *p, sr_batch *batch) {
    sr_entry *entry = last_entry(batch);
    uint64_t streaks = batch->status.streaks;
    if (!fetch_bytes(p, &batch->fetched_keys, p->keys.at, streaks * batch->search.key_size))
        return false;
    if (!entry)
        return fetch_range(p, batch, 0, streaks * sizeof(int64_t)) &&
               fetch_range(p, batch, batch->search.rows * sizeof(int64_t), streaks * sizeof(int64_t));
    entry->task.segments = streaks + 1;
    entry->task.closed = streaks * entry->task.outer * entry->task.columns;
    for (uint32_t k = 0; k < entry->spec->ops; k++)
        if (!fetch_range(p, batch, entry->spec->before[k] * entry->task.capacity,
                         entry->task.closed * sr_dtype_size(entry->spec->finish[k].type)))
            return false;
    return true;
}

static bool fetch_results(sr_pipeline *p, sr_batch *batch) {
    const sr_entry *last = last_entry(batch);
    if (p->backend->is_gpu && !sr_bytes_reserve(&batch->fetched_room, batch->results_used, p->error))
        return false;
    batch->fetched = p->backend->is_gpu ? batch->fetched_room.data : batch->results.at;
    if (batch->search.keys || !last)
        return fetch_streaks(p, batch);
    return fetch_range(p, batch, 0, batch->results_used) && (!last->spec->partial || fetch_pool(p, batch));
}

sr_block sr_entry_block(const sr_batch *batch, const sr_entry *entry) {
    sr_block block =
        sr_block_of(entry->spec, batch->fetched + entry->results_at, entry->task.capacity, entry->task.closed);
    block.keys = batch->search.keys ? batch->fetched_keys.data : NULL;
    block.pool = (sr_pool){batch->fetched_pool.data, NULL, batch->status.spills, entry->spec->accumulators};
    return block;
}

sr_block sr_streak_block_of(const sr_batch *batch) {
    return (sr_block){
        .cells = batch->status.streaks,
        .column = {batch->fetched_keys.data, batch->fetched, batch->fetched + batch->search.rows * sizeof(int64_t)}};
}

/* Of all that a submission produced: results, and the exact values of the cells that it left open. */
static bool digest_results(sr_pipeline *p, sr_batch *batch, uint64_t *digest) {
    size_t count;
    const sr_entry *entries = entries_of(batch, &count), *last = last_entry(batch);
    *digest = sr_digest_bytes(0, batch->fetched_keys.data, batch->search.keys ? batch->fetched_keys.size : 0);
    if (!last) {
        for (int k = 1; k < 3; k++)
            *digest =
                sr_digest_bytes(*digest, sr_streak_block_of(batch).column[k], batch->status.streaks * sizeof(int64_t));
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        sr_block block = sr_entry_block(batch, &entries[i]);
        *digest = sr_digest_block(*digest, entries[i].spec, &block);
    }
    if (!open_cells(last))
        return true;
    sr_bytes cells = {0};
    bool fetched = fetch_pool(p, batch) && fetch_bytes(p, &cells, p->carry_out.at,
                                                       open_cells(last) * last->spec->cell_words * sizeof(uint64_t));
    sr_block block = {.cells = open_cells(last), .states = cells.data, .pool = sr_entry_block(batch, last).pool};
    if (fetched)
        *digest = sr_digest_block(*digest, last->spec, &block);
    sr_bytes_free(&cells);
    return fetched;
}

static bool trace_runs(sr_pipeline *p) {
    size_t count;
    sr_launch *launches = launches_of(p, &count);
    sr_profile *profile = &p->outcome->profile;
    sr_bytes records = {0};
    bool traced = true;
    for (size_t i = 0; traced && i < count && launches[i].records; i++) {
        traced = fetch_bytes(p, &records, launches[i].records, launches[i].runs * sizeof(sr_run_record));
        for (uint32_t run = 0; traced && run < launches[i].runs && traces(p); run++) {
            sr_traced_run event = {profile->launches + i, run, ((sr_run_record *)records.data)[run]};
            traced = sr_bytes_append(&profile->runs, &event, sizeof event, p->error);
        }
        launches[i].records = NULL;
    }
    sr_bytes_free(&records);
    return traced;
}

static void swap(sr_buffer *a, sr_buffer *b) {
    sr_buffer old = *a;
    *a = *b;
    *b = old;
}

/* The open cells' handles name places in this submission's pool, so the pool goes with them. */
static void keep_open_cells(sr_pipeline *p, const sr_batch *batch) {
    const sr_entry *last = last_entry(batch);
    if (batch->search.keys) {
        p->open_key = batch->status.open_key;
        p->open_length = batch->search.rows - (uint64_t)batch->status.open_row;
    }
    if (!open_cells(last))
        return;
    sr_piece *piece = (sr_piece *)p->pieces.data + last->piece;
    p->piece_bytes -= piece->cells.size + piece->pool.size;
    piece->count = open_cells(last);
    swap(&piece->cells, &p->carry_out);
    if (batch->status.spills)
        swap(&piece->pool, &p->pool);
    p->piece_bytes += piece->cells.size + piece->pool.size;
}

static bool queue_again(sr_pipeline *p, const sr_batch *batch) {
    return (!p->backend->flush_cache || p->backend->flush_cache(p->backend, p->error)) && submit_steps(p, batch);
}

bool sr_batch_collect(sr_pipeline *p, sr_batch *batch) {
    sr_profile *profile = &p->outcome->profile;
    size_t repeats = profile->reduce_seconds.size / sizeof(double);
    uint64_t first_digest = 0, digest = 0;
    if (!has_work(batch))
        return true;
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        double seconds;
        if ((repeat && !queue_again(p, batch)) || !await_steps(p, batch, &seconds) || !fetch_results(p, batch) ||
            (repeat == 0 && !trace_runs(p)) || (repeats > 1 && !digest_results(p, batch, &digest)))
            return false;
        ((double *)profile->reduce_seconds.data)[repeat] += seconds;
        profile->phase[SR_REDUCE] += seconds;
        if (repeat == 0)
            first_digest = digest;
        if (digest != first_digest)
            return SR_FAIL_DEVICE(p->error, "%s: repeat %zu gave other bits than the first; the device may be faulty",
                                  p->backend->name, repeat + 1);
    }
    profile->launches += sr_max(1, p->launches.size / sizeof(sr_launch));
    p->outcome->non_finite |= batch->status.non_finite != 0;
    keep_open_cells(p, batch);
    return true;
}
