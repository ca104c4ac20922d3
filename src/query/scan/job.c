#include "query/scan/job.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"
#include "data/io/threads.h"

enum { LEAST_CHUNK = 4096, ELEMENTS_AN_OPEN_CELL = 64, MOST_DEEPENING = 12 };

static uint64_t element_bytes(const sr_job *job) {
    uint64_t size = sr_dtype_size(job->item->array->dtype) + sr_filter_feed_element_bytes(job->filters);
    if (job->pairing == SR_PAIR_SAME)
        return size + sr_dtype_size(job->spec->y_dtype);
    return job->pairing == SR_PAIR_GATHER ? size + sizeof(uint32_t) : size;
}

/* A launch loads and stores each open cell, which on the CPU costs as much as adding dozens of elements to it. With
 * 2^20 cells of f64, chunks of 8, 32 and 128 MiB took 2.7, 0.8 and 0.3 s for 64 rows. A mapped one may be as large as
 * the cells that it would carry. So a few long rows make one launch, whose short cells need no state. */
static uint64_t default_chunk(const sr_job *job, uint64_t open_cells) {
    const sr_pipeline *p = job->pipeline;
    const sr_array *array = job->item->array;
    if ((p->schedule->planned_for ? p->schedule->planned_for : p->backend)->is_gpu)
        return SR_GPU_CHUNK;
    bool mapped = !sr_array_has_input(array) || (job->x && sr_reader_can_map(job->x));
    uint64_t elements = sr_shape_elements(&job->shape), bytes = sr_times(elements, element_bytes(job));
    bool large = bytes > SR_COPIED_CHUNK;
    uint64_t copied = !mapped && sr_threads() == 1 ? SR_LONE_COPIED_CHUNK : SR_COPIED_CHUNK;
    uint64_t busy = mapped && large ? sr_min(SR_GPU_CHUNK, (uint64_t)sr_threads() * SR_MAPPED_CHUNK_A_THREAD) : copied;
    if (mapped && large && bytes <= SR_MOST_SHORT_LAUNCH && elements <= sr_times(open_cells, SR_SHORT_CELL))
        return bytes;
    uint64_t carried = mapped ? sr_times(open_cells, 2 * sizeof(uint64_t) * job->spec->cell_words) : 0;
    uint64_t deep = sr_min(sr_times(open_cells, ELEMENTS_AN_OPEN_CELL * sr_max(mapped ? 8 : 1, element_bytes(job))),
                           sr_max((uint64_t)MOST_DEEPENING * SR_COPIED_CHUNK, carried));
    return sr_max(busy, deep);
}

/* Two batches hold input and two hold results, so each gets a quarter of what the open cells leave. */
bool sr_job_budget(sr_job *job, uint64_t cells, uint64_t row_bytes, uint64_t row_elements) {
    const sr_pipeline *p = job->pipeline;
    uint64_t cell_bytes = job->spec->cell_words * sizeof(uint64_t), open = sr_times(cells, cell_bytes);
    if (open > p->memory)
        return SR_FAIL(job->error,
                       "%s: its open cells (%" PRIu64 ") take %" PRIu64 " bytes, but --memory allows %" PRIu64
                       "; raise it, or reduce more axes",
                       job->item->array->title, cells, open, p->memory) ||
               sr_fail_for_memory(&p->executor);
    uint64_t quarter = sr_max(LEAST_CHUNK, (p->memory - open) / 4), asked = p->schedule->chunk;
    uint64_t closed_bytes = sr_closed_cell_bytes(job->spec) + (row_bytes ? sizeof(int64_t) : 0);
    job->chunk = sr_min(asked ? asked : default_chunk(job, cells), quarter);
    job->most_elements =
        (uint64_t)((sr_u128)job->chunk * row_elements / (row_elements * element_bytes(job) + row_bytes));
    job->most_elements = sr_min(job->most_elements, sr_job_launch_elements(job));
    job->most_cells =
        sr_max(1, (asked ? quarter : sr_min(quarter, 4 * job->chunk)) / sr_max(closed_bytes, cell_bytes / 2));
    job->most_cells = sr_min(job->most_cells, SR_LAUNCH_CELLS / 2);
    return true;
}

bool sr_job_read_integers(sr_job *job, sr_operand operand, int64_t *to, uint64_t *count) {
    sr_dtype dtype = job->item->operand[operand]->dtype;
    uint64_t size = sr_dtype_size(dtype), shift = 64 - 8 * size;
    double start = sr_seconds();
    if (!sr_reader_read(job->operand[operand], to, *count, count, job->error))
        return false;
    for (uint64_t i = *count; dtype != SR_I64 && i-- > 0;) { /* widens in place, from the end */
        uint64_t bits = sr_bits_at(to, (uint32_t)size, i);
        to[i] = dtype == SR_BOOL        ? bits != 0
                : sr_is_unsigned(dtype) ? (int64_t)sr_min(bits, INT64_MAX)
                                        : (int64_t)(bits << shift) >> shift;
    }
    job->pipeline->outcome->profile.input_bytes += *count * size;
    job->pipeline->outcome->profile.phase[SR_READ] += sr_seconds() - start;
    return true;
}

bool sr_job_mismatch(const sr_job *job, sr_operand operand, const char *units, bool fewer) {
    return SR_FAIL(job->error, "%s: %s has %s %s than %s (%s) needs, which shows after element %" PRIu64,
                   job->item->operand[operand]->title, sr_operand_flags[operand], fewer ? "fewer" : "more", units,
                   job->item->array->title, sr_shape_spell(&job->item->array->shape).text, job->elements_read);
}

/* Indices are checked here, so that no device ever reads out of bounds. */
static const uint32_t *feed_indices(sr_job *job, uint64_t count) {
    const sr_array *indices = job->item->operand[SR_GATHER], *vector = job->item->operand[SR_WITH];
    uint64_t got = count, limit = sr_shape_elements(&vector->shape);
    if (!SR_RESERVE(&job->indices, count, job->error) || !sr_job_read_integers(job, SR_GATHER, job->indices.at, &got) ||
        (got < count && !sr_job_mismatch(job, SR_GATHER, "indices", true)))
        return NULL;
    const int64_t *wide = job->indices.at;
    const uint64_t stored_bits = UINT64_MAX >> (64 - 8 * sr_dtype_size(indices->dtype));
    for (uint64_t i = 0; i < count; i++) {
        uint32_t narrow = (uint32_t)wide[i];
        if (indices->has_missing && ((uint64_t)wide[i] & stored_bits) == indices->missing_bits) {
            sr_error_set(job->error, SR_BAD_INPUT,
                         "%s: position %" PRIu64
                         ": the index is missing, as its fill value says; --no-decode takes it as it is stored",
                         indices->title, job->elements_read + i);
            return NULL;
        }
        if ((uint64_t)wide[i] >= limit) {
            sr_error_set(job->error, SR_BAD_INPUT,
                         "%s: position %" PRIu64 ": index %" PRId64 " is outside %s, which has %" PRIu64 " elements",
                         indices->title, job->elements_read + i, wide[i], vector->title, limit);
            return NULL;
        }
        memcpy((char *)job->indices.at + i * sizeof narrow, &narrow, sizeof narrow);
    }
    return sr_pipeline_put(job->pipeline, job->indices.at, count * sizeof(uint32_t));
}

bool sr_job_feed(sr_job *job, sr_entry *entry, uint64_t *slices, uint64_t slice, uint64_t extra_bytes, uint64_t cells) {
    sr_pipeline *p = job->pipeline;
    uint64_t count = *slices * slice;
    *entry = (sr_entry){.spec = job->spec, .pairing = job->pairing, .item = job->item};
    entry->first_element = job->first_element + job->elements_read;
    extra_bytes += sr_filter_feed_extra_bytes(job->filters, count);
    if (!sr_pipeline_room(p, job->chunk, count * element_bytes(job), extra_bytes,
                          cells * sr_closed_cell_bytes(job->spec)) ||
        !(entry->task.x = sr_pipeline_feed(p, job->x, job->item->array, &count)))
        return false;
    if (slice)
        *slices = count / slice;
    if (job->pairing == SR_PAIR_SAME) {
        uint64_t got = count;
        if (!(entry->task.y = sr_pipeline_feed(p, job->operand[SR_WITH], job->item->operand[SR_WITH], &got)) ||
            (got < count && !sr_job_mismatch(job, SR_WITH, "elements", true)))
            return false;
    }
    if (job->pairing == SR_PAIR_GATHER) {
        entry->task.y = job->vector;
        if (!(entry->task.gather = feed_indices(job, count)))
            return false;
    }
    if (count && sr_needs_full_cell(job->spec) &&
        !(entry->task.filter = sr_filter_feed_next(job->filters, entry->first_element, job->elements_read, count)))
        return false;
    job->elements_read += count;
    return true;
}

bool sr_job_place(sr_job *job, sr_entry *entry, const sr_geometry *geometry, int axis, uint64_t count,
                  uint64_t position) {
    sr_task *task = &entry->task;
    sr_dim dims[SR_MOST_AXES];
    uint32_t rank = sr_task_shape(task, geometry, axis, count, dims);
    memcpy(entry->dims, dims, sr_min(rank, SR_REARRANGED_AXES) * sizeof *dims);
    position += job->first_position;
    task->first_index = job->first_index + position;
    if (job->pairing == SR_PAIR_VECTOR) {
        if (position + task->length > sr_shape_elements(&job->item->operand[SR_WITH]->shape))
            return sr_job_mismatch(job, SR_WITH, "elements", true);
        task->y = (const char *)job->vector + position * sr_dtype_size(job->spec->y_dtype);
    }
    return rank == 0 || (task->dims = sr_pipeline_put(job->pipeline, dims, rank * sizeof *dims)) != NULL;
}

bool sr_job_close_cells(sr_job *job, uint64_t count, bool carried, uint64_t piece) {
    for (uint64_t done = 0, cells; done < count; done += cells) {
        cells = carried ? count : sr_min(count - done, job->most_cells);
        sr_entry entry = {.spec = job->spec, .pairing = job->pairing, .item = job->item, .piece = piece};
        entry.task = (sr_task){.outer = 1, .columns = cells, .stretch = 1, .segments = 1, .closed = cells};
        entry.task.carried = carried ? cells : 0;
        if (!sr_pipeline_room(job->pipeline, job->chunk, 0, 0, cells * sr_closed_cell_bytes(job->spec)) ||
            !sr_pipeline_add(job->pipeline, job->sink, &entry))
            return false;
    }
    return true;
}
