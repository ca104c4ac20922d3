/* Streaks of equal neighbours: --keys, and run-length encoding. The device finds where each streak closes, so the last
 * one of the input is left to the host. */
#include "base/tuning.h"
#include "query/scan/rows.h"

static bool close_last_streak(sr_scan *scan, uint64_t cells) {
    scan->closing_key = &scan->pipeline->executor.open_key;
    return sr_pipeline_drain(scan->pipeline) && sr_scan_close_cells(scan, cells, true, 0) &&
           sr_pipeline_drain(scan->pipeline);
}

static sr_streak_search search_of(const void *keys, sr_dtype dtype, uint64_t first_row, uint64_t rows, uint64_t least) {
    return (sr_streak_search){
        .keys = keys, .key_size = sr_dtype_size(dtype), .first_row = first_row, .rows = rows, .least = least};
}

static bool reduce_launch(sr_rows *rows) {
    sr_scan *scan = rows->scan;
    const sr_array *keys = scan->item->operand[SR_KEYS];
    uint64_t first = rows->done, count = sr_min(rows->most_rows, rows->most_segments);
    sr_view view;
    count = sr_min(count, scan->shape.length[0] - first);
    if (!sr_rows_feed(rows, &view, &count, count * sr_dtype_size(keys->dtype), count))
        return false;
    if (count == 0)
        return true;
    view.task.carried = first ? rows->cells : 0;
    scan->pipeline->filling->search =
        search_of(sr_scan_column_at(scan, scan->key_column)->at, keys->dtype, first, count, 1);
    return sr_scan_add(scan, &view, 0);
}

/* With no cells there is nothing to launch, so the host finds the streaks. */
static bool list_bare_streaks(sr_rows *rows) {
    sr_scan *scan = rows->scan;
    uint32_t size = sr_dtype_size(scan->members->table.key_dtype);
    for (uint64_t open = 0, keys[SR_BARE_KEYS], count; !rows->ended;) {
        uint64_t first = rows->done, streaks = 0;
        sr_view unused;
        count = SR_BARE_KEYS;
        if (!sr_rows_feed(rows, &unused, &count, 0, 0))
            return false;
        for (uint64_t i = 0; i < count; i++) {
            uint64_t key = sr_bits_at(sr_scan_column_at(scan, scan->key_column)->at, size, i);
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
    return rows->done == 0 || close_last_streak(rows->scan, rows->cells);
}

bool sr_reduce_streaks(sr_scan *scan) {
    const sr_array *keys = scan->item->operand[SR_KEYS];
    sr_rows rows;
    return sr_rows_start(&rows, scan, SR_UNKNOWN, sr_dtype_size(keys->dtype)) && sr_scan_begin(scan, &rows.table) &&
           (rows.cells ? reduce_launches(&rows) : list_bare_streaks(&rows)) && sr_scan_end(scan);
}

static bool write_last_streak(sr_scan *scan, uint64_t least) {
    sr_pipeline *p = scan->pipeline;
    if (!sr_pipeline_drain(p))
        return false;
    int64_t length = (int64_t)p->executor.open_length, start = (int64_t)sr_scan_elements_read(scan) - length;
    sr_block block = {.cells = 1, .column = {&p->executor.open_key, &start, &length}};
    return sr_scan_elements_read(scan) == 0 || p->executor.open_length < least || p->schedule->on_plan ||
           scan->members->sink->write(scan->members->sink, &block, scan->error);
}

bool sr_encode_streaks(sr_scan *scan) {
    const sr_array *array = scan->item->array;
    sr_pipeline *p = scan->pipeline;
    uint64_t least = sr_max(1, scan->request->min_length), elements = sr_shape_elements(&array->shape);
    sr_table *table = &scan->members->table;
    table->columns = 3;
    table->column[0] = sr_column_scaled(sr_column_of_elements("value", array->dtype), sr_array_scale(array));
    table->column[1] = (sr_column){"start", SR_I64, SR_I64, 0};
    table->column[2] = (sr_column){"length", SR_I64, SR_I64, 0};
    if (sr_array_is_transposed(array))
        return SR_FAIL(scan->error, "%s: rle runs in C order, but this is a Fortran-order matrix; save it in C order",
                       array->title);
    if (!sr_scan_budget(scan, 0, 0, 1) || !sr_scan_begin(scan, &(sr_shape){1, {SR_UNKNOWN}}))
        return false;
    /* The budget's cells are half a word each, and a streak takes up to three words. */
    uint64_t most = sr_max(1, sr_min(sr_min(scan->most_elements, scan->most_cells / 6), INT32_MAX));
    for (uint64_t count = most; count == most;) {
        uint64_t first = sr_scan_elements_read(scan);
        sr_view view;
        count = sr_min(most, elements - first);
        if (!sr_scan_feed(scan, &view, &count, 1, 0, 0))
            return false;
        if (count == 0)
            break;
        p->filling->search = search_of(view.task.x, array->dtype, first, count, least);
        if (!sr_pipeline_add_streaks(p, scan->members->sink))
            return false;
    }
    return write_last_streak(scan, least) && sr_scan_end(scan);
}
