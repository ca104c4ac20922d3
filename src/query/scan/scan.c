#include "query/scan/scan.h"

#include <inttypes.h>

#include "base/system.h"
#include "base/tuning.h"
#include "data/io/threads.h"

enum {
    LEAST_CHUNK = 4096,
    ELEMENTS_AN_OPEN_CELL = 64,
    MOST_DEEPENING = 12,
    MOST_DECODING_THREADS = 32,
    MEMBER_SLACK = 512
};

uint64_t sr_scan_launch_elements(const sr_scan *scan) {
    uint32_t accumulators = 0;
    SR_EACH_MEMBER (member, scan)
        accumulators |= member->spec->accumulators;
    return sr_launch_elements(accumulators);
}

uint64_t sr_scan_element_bytes(const sr_scan *scan) {
    return sr_columns_element_bytes(&scan->scanner->columns) + (scan->pairing == SR_PAIR_GATHER ? sizeof(uint32_t) : 0);
}

uint64_t sr_scan_cell_bytes(const sr_scan *scan) {
    uint64_t words = 0;
    SR_EACH_MEMBER (member, scan)
        words += sr_stored_words(member->spec, 1);
    return words * sizeof(uint64_t);
}

static uint64_t closed_cell_bytes(const sr_scan *scan) {
    uint64_t bytes = scan->consumer ? scan->consumer->cell_bytes : 0;
    SR_EACH_MEMBER (member, scan)
        bytes += sr_closed_cell_bytes(member->spec);
    return bytes;
}

/* A launch loads and stores each open cell, which on the CPU costs as much as adding dozens of elements to it. With
 * 2^20 cells of f64, chunks of 8, 32 and 128 MiB took 2.7, 0.8 and 0.3 s for 64 rows. A mapped one may be as large as
 * the cells that it would carry. So a few long rows make one launch, whose short cells need no state. */
static uint64_t default_chunk(const sr_scan *scan, uint64_t open_cells) {
    const sr_pipeline *p = scan->pipeline;
    const sr_array *array = scan->item->array;
    if ((p->schedule->planned_for ? p->schedule->planned_for : p->backend)->is_gpu)
        return p->schedule->is_on_trial ? SR_GPU_CHUNK / 4 : SR_GPU_CHUNK;
    bool mapped = !sr_array_has_input(array) || (sr_scan_reader(scan) && sr_reader_can_map(sr_scan_reader(scan)));
    uint64_t elements = sr_shape_elements(&scan->shape), bytes = sr_times(elements, sr_scan_element_bytes(scan));
    bool large = bytes > SR_COPIED_CHUNK;
    uint64_t copied = !mapped && sr_threads() == 1 ? SR_LONE_COPIED_CHUNK : SR_COPIED_CHUNK;
    if (sr_reader_can_expect(sr_scan_reader(scan)) ||
        (array->table && sr_threads() > 1)) /* each thread wants a few pages */
        copied = sr_max(copied, sr_min(sr_threads(), MOST_DECODING_THREADS) * SR_COPIED_CHUNK / 4);
    uint64_t busy = mapped && large ? sr_min(SR_GPU_CHUNK, (uint64_t)sr_threads() * SR_MAPPED_CHUNK_A_THREAD) : copied;
    if (mapped && large && bytes <= SR_MOST_SHORT_LAUNCH && elements <= sr_times(open_cells, SR_SHORT_CELL))
        return bytes;
    uint64_t carried = mapped ? sr_times(open_cells, 2 * sr_scan_cell_bytes(scan)) : 0;
    uint64_t deep =
        sr_min(sr_times(open_cells, ELEMENTS_AN_OPEN_CELL * sr_max(mapped ? 8 : 1, sr_scan_element_bytes(scan))),
               sr_max((uint64_t)MOST_DEEPENING * SR_COPIED_CHUNK, carried));
    return sr_max(busy, deep);
}

/* Two batches hold input and two hold results, so each gets a quarter of what the open cells leave. */
bool sr_scan_budget(sr_scan *scan, uint64_t cells, uint64_t row_bytes, uint64_t row_elements) {
    const sr_pipeline *p = scan->pipeline;
    uint64_t cell_bytes = sr_scan_cell_bytes(scan);
    uint64_t open = sr_times(cells, sr_max(cell_bytes, sr_shape_elements(&scan->shape) ? 0 : sizeof(uint64_t)));
    if (open > p->memory)
        return SR_FAIL(scan->error,
                       "%s: its open cells (%" PRIu64 ") take %" PRIu64 " bytes, but --memory allows %" PRIu64
                       "; raise it, or reduce more axes",
                       scan->item->array->title, cells, open, p->memory) ||
               sr_fail_for_memory(&p->executor);
    uint64_t quarter = sr_max(LEAST_CHUNK, (p->memory - open) / 4), asked = p->schedule->chunk;
    uint64_t closed_bytes = closed_cell_bytes(scan) + (row_bytes ? sizeof(int64_t) : 0);
    scan->chunk = sr_min(asked ? asked : default_chunk(scan, cells), quarter);
    scan->most_elements =
        (uint64_t)((sr_u128)scan->chunk * row_elements / (row_elements * sr_scan_element_bytes(scan) + row_bytes));
    scan->most_elements = sr_min(scan->most_elements, sr_scan_launch_elements(scan));
    scan->most_cells = sr_max(1, (asked ? quarter : sr_min(quarter, 4 * scan->chunk)) /
                                     sr_max(sizeof(uint32_t), sr_max(closed_bytes, cell_bytes / 2)));
    scan->most_cells = sr_min(scan->most_cells, SR_LAUNCH_CELLS / 2);
    return true;
}

bool sr_scan_read_integers(sr_scan *scan, sr_operand operand, int64_t *to, uint64_t *count) {
    sr_dtype dtype = scan->item->operand[operand]->dtype;
    uint64_t size = sr_dtype_size(dtype), shift = 64 - 8 * size;
    double start = sr_seconds();
    if (!sr_reader_read(scan->operand[operand], to, *count, count, scan->error))
        return false;
    for (uint64_t i = *count; dtype != SR_I64 && i-- > 0;) { /* widens in place, from the end */
        uint64_t bits = sr_bits_at(to, (uint32_t)size, i);
        to[i] = dtype == SR_BOOL        ? bits != 0
                : sr_is_unsigned(dtype) ? (int64_t)sr_min(bits, INT64_MAX)
                                        : (int64_t)(bits << shift) >> shift;
    }
    scan->pipeline->outcome->profile.input_bytes += *count * size;
    scan->pipeline->outcome->profile.phase[SR_READ] += sr_seconds() - start;
    return true;
}

bool sr_scan_mismatch(const sr_scan *scan, sr_operand operand, bool has_fewer) {
    return sr_columns_refuse(&scan->scanner->columns, scan->item->array, scan->item->operand[operand], operand,
                             has_fewer);
}

/* Indices are checked here, so that no device ever reads out of bounds. */
static const uint32_t *feed_indices(sr_scan *scan, uint64_t done, uint64_t count) {
    const sr_array *indices = scan->item->operand[SR_GATHER], *vector = scan->item->operand[SR_WITH];
    uint64_t got = count, limit = sr_shape_elements(&vector->shape);
    if (!SR_RESERVE(&scan->indices, count, scan->error) ||
        !sr_scan_read_integers(scan, SR_GATHER, scan->indices.at, &got) ||
        (got < count && !sr_scan_mismatch(scan, SR_GATHER, true)))
        return NULL;
    const int64_t *wide = scan->indices.at;
    const uint64_t stored_bits = UINT64_MAX >> (64 - 8 * sr_dtype_size(indices->dtype)) % 64;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t narrow = (uint32_t)wide[i];
        if (indices->has_missing && ((uint64_t)wide[i] & stored_bits) == indices->missing_bits) {
            sr_error_set(scan->error, SR_BAD_INPUT,
                         "%s: position %" PRIu64
                         ": the index is missing, as its fill value says; --no-decode takes it as it is stored",
                         indices->title, done + i);
            return NULL;
        }
        if ((uint64_t)wide[i] >= limit) {
            sr_error_set(scan->error, SR_BAD_INPUT,
                         "%s: position %" PRIu64 ": index %" PRId64 " is outside %s, which has %" PRIu64 " elements",
                         indices->title, done + i, wide[i], vector->title, limit);
            return NULL;
        }
        memcpy((char *)scan->indices.at + i * sizeof narrow, &narrow, sizeof narrow);
    }
    return sr_pipeline_put(scan->pipeline, scan->indices.at, count * sizeof(uint32_t));
}

bool sr_scan_begin(sr_scan *scan, const sr_shape *cells) {
    sr_member *first = scan->members;
    if (!sr_deferrer_start(&scan->deferrer, scan->member_count - 1, scan->error))
        return false;
    SR_EACH_MEMBER (member, scan) {
        member->table.shape = *cells;
        if (member > first)
            member->sink = sr_defer(&scan->deferrer, &member->table);
    }
    return sr_pipeline_begin(scan->pipeline, first->sink, &first->table);
}

bool sr_scan_end(sr_scan *scan) {
    sr_pipeline *p = scan->pipeline;
    return sr_pipeline_end(p, scan->members->sink) &&
           (scan->member_count == 1 ||
            (sr_pipeline_drain(p) &&
             (p->schedule->on_plan || sr_deferrer_write(&scan->deferrer, scan->members->sink, scan->error))));
}

static bool feed_filters(sr_scan *scan, uint64_t done, uint64_t count) {
    sr_filter_feed *filters = &scan->scanner->filters;
    if (count && filters->item && !sr_filter_feed_next(filters, scan->batch_element, done, count))
        return false;
    SR_EACH_MEMBER (member, scan) {
        member->filter = NULL;
        if (count && member->has_filter && !(member->filter = sr_filter_feed_for(filters, member->item)))
            return false;
    }
    return true;
}

bool sr_scan_feed(sr_scan *scan, sr_view *view, uint64_t *slices, uint64_t slice, uint64_t extra_bytes,
                  uint64_t cells) {
    const sr_filter_feed *filters = &scan->scanner->filters;
    uint64_t count = *slices * slice, done = sr_scan_elements_read(scan);
    *view = (sr_view){.pairing = scan->pairing, .broadcasts = sr_item_broadcasts(scan->item)};
    scan->batch_element = scan->first_element + done;
    extra_bytes += sr_filter_feed_batch_bytes(filters, count) +
                   scan->member_count * (MEMBER_SLACK + sr_filter_feed_member_bytes(filters));
    if (!sr_pipeline_room(scan->pipeline, scan->chunk, count * sr_scan_element_bytes(scan), extra_bytes,
                          cells * closed_cell_bytes(scan)) ||
        !sr_columns_read(&scan->scanner->columns, slices, slice))
        return false;
    count = *slices * slice;
    view->task.x = sr_scan_column_at(scan, scan->members->column)->at;
    view->task.y = scan->pairing == SR_PAIR_SAME     ? sr_scan_column_at(scan, scan->y_column)->at
                   : scan->pairing == SR_PAIR_GATHER ? scan->scanner->vector.at
                                                     : NULL;
    return (scan->pairing != SR_PAIR_GATHER || (view->task.gather = feed_indices(scan, done, count))) &&
           feed_filters(scan, done, count);
}

bool sr_scan_place(sr_scan *scan, sr_view *view, const sr_geometry *geometry, int axis, uint64_t count,
                   uint64_t position) {
    sr_task *task = &view->task;
    sr_dim dims[SR_MOST_AXES];
    uint32_t rank = sr_shape_view(view, geometry, axis, count, dims);
    position += scan->first_position;
    task->first_index = scan->first_index + position;
    if (scan->pairing == SR_PAIR_VECTOR) {
        if (position + task->length > sr_shape_elements(&scan->item->operand[SR_WITH]->shape))
            return sr_scan_mismatch(scan, SR_WITH, true);
        task->y = (const char *)scan->scanner->vector.at + position * sr_dtype_size(scan->members->spec->y_dtype);
    }
    return rank == 0 || (task->dims = sr_pipeline_put(scan->pipeline, dims, rank * sizeof *dims)) != NULL;
}

static bool add_member(sr_scan *scan, const sr_member *member, sr_view view) {
    enum { SHARE_FOR_BINS = 4 };
    sr_pipeline *p = scan->pipeline;
    const sr_group_sort *sort = &p->filling->sort;
    const sr_scan_column *column = sr_scan_column_at(scan, member->column);
    sr_view_note note = {member->item,
                         scan->batch_element,
                         scan->closing_key,
                         (size_t)(member - scan->members),
                         scan->member_count,
                         column->is_mapped,
                         .leaves_out = member->leaves_out};
    view.spec = member->spec;
    view.task.filter = view.task.x ? member->filter : NULL;
    view.task.x = view.task.x ? column->at : NULL;
    if (view.method != SR_SORTED)
        view.method =
            sr_group_method_for(p->backend, member->spec, sort->rows, sort->count, p->memory / SHARE_FOR_BINS);
    return sr_pipeline_add(p, member->sink, &view, &note);
}

/* A batch goes off at once if no other views can share it. A consumer takes it before the next is read. */
bool sr_scan_add(sr_scan *scan, const sr_view *view, uint64_t piece) {
    sr_pipeline *p = scan->pipeline;
    const sr_batch *batch = p->filling;
    p->filling->piece = piece;
    SR_EACH_MEMBER (member, scan)
        if (!add_member(scan, member, *view))
            return false;
    if (scan->consumer)
        return sr_pipeline_drain(p);
    return !(view->task.carried || sr_open_cells(view) || batch->sort.groups || batch->masking.filter) ||
           sr_pipeline_submit(p);
}

bool sr_scan_close_cells(sr_scan *scan, uint64_t count, bool carried, uint64_t piece) {
    for (uint64_t done = 0, cells; done < count; done += cells) {
        cells = carried ? count : sr_min(count - done, scan->most_cells);
        const sr_view view = sr_bare_view(cells, carried, scan->pairing);
        if (!sr_pipeline_room(scan->pipeline, scan->chunk, 0, 0, cells * closed_cell_bytes(scan)) ||
            !sr_scan_add(scan, &view, piece))
            return false;
    }
    return true;
}
