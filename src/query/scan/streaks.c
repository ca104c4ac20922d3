/* Streaks of equal neighbours: --keys, and run-length encoding. The device finds where each streak closes, so the last
 * one of the input is left to the host. */
#include "base/tuning.h"
#include "query/scan/rows.h"

/* A sink that gives the blocks it passes on one fixed key. */
typedef struct {
    sr_sink sink, *next;
    uint64_t key;
} keyer;

static bool write_with_key(sr_sink *sink, const sr_block *block, sr_error *error) {
    keyer *self = (keyer *)sink;
    sr_block keyed = *block;
    keyed.keys = &self->key;
    return self->next->write(self->next, &keyed, error);
}

static bool close_last_streak(sr_job *job, uint64_t cells) {
    if (!sr_pipeline_drain(job->pipeline))
        return false;
    keyer last = {{.write = write_with_key}, job->sink, job->pipeline->executor.open_key};
    job->sink = &last.sink;
    bool closed = sr_job_close_cells(job, cells, true, 0) && sr_pipeline_drain(job->pipeline);
    job->sink = last.next;
    return closed;
}

static sr_streak_search search_of(const void *keys, sr_dtype dtype, uint64_t first_row, uint64_t rows, uint64_t least) {
    return (sr_streak_search){
        .keys = keys, .key_size = sr_dtype_size(dtype), .first_row = first_row, .rows = rows, .least = least};
}

static bool reduce_launch(sr_rows *rows) {
    sr_job *job = rows->job;
    const sr_array *keys = job->item->operand[SR_KEYS];
    uint64_t first = rows->done, count = sr_min(rows->most_rows, rows->most_segments);
    sr_entry entry;
    count = sr_min(count, job->shape.length[0] - first);
    if (!sr_rows_feed(rows, &entry, &count, count * sr_dtype_size(keys->dtype), count))
        return false;
    uint64_t got = count;
    const void *on_device = sr_pipeline_feed(job->pipeline, job->operand[SR_KEYS], keys, &got);
    if (!on_device || (got < count && !sr_job_mismatch(job, SR_KEYS, "keys", true)))
        return false;
    if (count == 0)
        return true;
    entry.task.carried = first ? rows->cells : 0;
    job->pipeline->filling->search = search_of(on_device, keys->dtype, first, count, 1);
    return sr_pipeline_add(job->pipeline, job->sink, &entry);
}

/* With no cells there is nothing to launch, so the host finds the streaks. */
static bool list_bare_streaks(sr_rows *rows) {
    sr_job *job = rows->job;
    uint32_t size = sr_dtype_size(job->table.key_dtype);
    for (uint64_t open = 0, keys[SR_BARE_KEYS], count, got; !rows->ended;) {
        uint64_t first = rows->done, streaks = 0;
        sr_entry unused;
        count = SR_BARE_KEYS;
        if (!sr_rows_feed(rows, &unused, &count, 0, 0) ||
            !sr_reader_read(job->operand[SR_KEYS], keys, count, &got, job->error) ||
            (got < count && !sr_job_mismatch(job, SR_KEYS, "keys", true)))
            return false;
        for (uint64_t i = 0; i < count; i++) {
            uint64_t key = sr_bits_at(keys, size, i);
            if (key != open || first + i == 0)
                memcpy((char *)keys + streaks++ * size, &key, size);
            open = key;
        }
        if (!sr_rows_write_bare(rows, keys, streaks))
            return false;
    }
    return true;
}

static bool reduce_launches(sr_rows *rows) {
    while (!rows->ended)
        if (!reduce_launch(rows))
            return false;
    return rows->done == 0 || close_last_streak(rows->job, rows->cells);
}

bool sr_reduce_streaks(sr_job *job) {
    const sr_array *keys = job->item->operand[SR_KEYS];
    sr_rows rows;
    job->table.key_dtype = keys->dtype;
    job->table.labels = keys->labels;
    return sr_rows_start(&rows, job, SR_UNKNOWN, sr_dtype_size(keys->dtype)) &&
           sr_pipeline_begin(job->pipeline, job->sink, &job->table) &&
           (rows.cells ? reduce_launches(&rows) : list_bare_streaks(&rows)) &&
           sr_pipeline_end(job->pipeline, job->sink);
}

static bool write_last_streak(sr_job *job, uint64_t least) {
    sr_pipeline *p = job->pipeline;
    if (!sr_pipeline_drain(p))
        return false;
    int64_t length = (int64_t)p->executor.open_length, start = (int64_t)job->elements_read - length;
    sr_block block = {.cells = 1, .column = {&p->executor.open_key, &start, &length}};
    return job->elements_read == 0 || p->executor.open_length < least || p->schedule->on_plan ||
           job->sink->write(job->sink, &block, job->error);
}

bool sr_encode_streaks(sr_job *job) {
    const sr_array *array = job->item->array;
    sr_pipeline *p = job->pipeline;
    uint64_t least = sr_max(1, job->request->min_length), elements = sr_shape_elements(&array->shape);
    job->table.shape = (sr_shape){1, {SR_UNKNOWN}};
    job->table.columns = 3;
    job->table.column[0] = sr_column_of_elements("value", array->dtype);
    job->table.column[1] = (sr_column){"start", SR_I64, SR_I64};
    job->table.column[2] = (sr_column){"length", SR_I64, SR_I64};
    if (sr_array_is_transposed(array))
        return SR_FAIL(job->error, "%s: rle runs in C order, but this is a Fortran-order matrix; save it in C order",
                       array->title);
    if (!sr_job_budget(job, 0, 0, 1) || !sr_pipeline_begin(p, job->sink, &job->table))
        return false;
    /* The budget's cells are half a word each, and a streak takes up to three words. */
    uint64_t most = sr_max(1, sr_min(sr_min(job->most_elements, job->most_cells / 6), INT32_MAX));
    for (uint64_t count = most; count == most;) {
        uint64_t first = job->elements_read;
        sr_entry entry;
        count = sr_min(most, elements - first);
        if (!sr_job_feed(job, &entry, &count, 1, 0, 0))
            return false;
        if (count == 0)
            break;
        p->filling->search = search_of(entry.task.x, array->dtype, first, count, least);
        if (!sr_pipeline_add_streaks(p, job->sink))
            return false;
    }
    return write_last_streak(job, least) && sr_pipeline_end(p, job->sink);
}
