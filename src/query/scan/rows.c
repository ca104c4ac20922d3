#include "query/scan/rows.h"

/* Positions, and which of two equal elements comes first, go by the order of the reduced axes. */
static bool check_positions(const sr_scan *scan) {
    const sr_array *x = scan->item->array;
    bool is_reordered = sr_shape_long_axes(&x->shape, scan->reduced & sr_first_axes(x->cut_axis + 1) & ~1U) > 0;
    for (uint32_t k = 0; is_reordered && k < scan->members->spec->ops; k++)
        if (scan->members->spec->finish[k].kind == SR_OF_INDEX)
            return SR_FAIL(scan->error,
                           "%s: %s cannot count positions over an axis before '%s', which the keys cut; keep that axis",
                           x->title, scan->request->ops[k]->name, x->axes[0].name);
    return true;
}

bool sr_rows_start(sr_rows *rows, sr_scan *scan, uint64_t segments, uint64_t key_bytes) {
    const sr_shape *shape = &scan->shape;
    *rows = (sr_rows){.scan = scan,
                      .elements = sr_shape_product(shape, ~1U),
                      .positions = sr_shape_product(shape, scan->reduced & ~1U),
                      .cells = sr_shape_product(shape, ~scan->reduced),
                      .ended = shape->length[0] == 0};
    rows->table = sr_shape_pick(shape, ~scan->reduced | 1);
    rows->table.length[0] = segments;
    /* Rows without elements are not backed by any input, so all of their cells count as open. */
    uint64_t open = rows->elements ? rows->cells : sr_times(sr_max(1, rows->cells), shape->length[0]);
    if (!check_positions(scan) || !sr_scan_budget(scan, open, key_bytes, sr_max(1, rows->elements)))
        return false;
    if (rows->elements > sr_scan_launch_elements(scan) ||
        rows->elements * scan->member_count * sr_dtype_size(scan->item->array->dtype) > scan->pipeline->memory / 2)
        return SR_FAIL(scan->error, "%s: two rows are held at once, which needs more than --memory allows",
                       scan->item->array->title);
    rows->most_rows = sr_max(1, sr_min(scan->most_elements / sr_max(1, rows->elements), INT32_MAX));
    rows->most_segments = sr_max(1, sr_min(scan->most_cells / sr_max(1, rows->cells), INT32_MAX));
    return true;
}

bool sr_rows_feed(sr_rows *rows, sr_view *view, uint64_t *count, uint64_t extra_bytes, uint64_t segments) {
    sr_scan *scan = rows->scan;
    uint64_t asked = *count;
    *count = sr_min(asked, scan->shape.length[0] - rows->done);
    if (!sr_scan_feed(scan, view, count, rows->elements, extra_bytes, segments * rows->cells))
        return false;
    sr_shape shape = scan->shape;
    shape.length[0] = *count;
    sr_geometry geometry = sr_geometry_of(&shape, scan->reduced, false, true);
    if (rows->elements == 0) /* one column stands in for no cells at all */
        geometry = (sr_geometry){2, {0, sr_max(1, rows->cells)}, {true, false}};
    if (!sr_scan_place(scan, view, &geometry, 0, geometry.length[0], rows->done * rows->positions))
        return false;
    view->task.row_positions = rows->elements ? rows->positions : 0;
    rows->done += *count;
    rows->ended = *count < asked || rows->done == scan->shape.length[0];
    return true;
}

bool sr_rows_write_bare(const sr_rows *rows, const void *keys, uint64_t count) {
    const sr_scan *scan = rows->scan;
    sr_block block = {.bare_rows = count, .keys = keys};
    if (count == 0 || scan->pipeline->schedule->on_plan)
        return true;
    bool done = sr_pipeline_drain(scan->pipeline);
    SR_EACH_MEMBER (member, scan)
        done = done && member->sink->write(member->sink, &block, scan->error);
    return done;
}
