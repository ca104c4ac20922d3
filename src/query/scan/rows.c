#include "query/scan/rows.h"

/* Positions, and which of two equal elements comes first, go by the order of the reduced axes. */
static bool check_positions(const sr_job *job) {
    const sr_array *x = job->item->array;
    bool is_reordered = sr_shape_long_axes(&x->shape, job->reduced & sr_first_axes(x->cut_axis + 1) & ~1U) > 0;
    for (uint32_t k = 0; is_reordered && k < job->spec->ops; k++)
        if (job->spec->finish[k].kind == SR_OF_INDEX)
            return SR_FAIL(job->error,
                           "%s: %s cannot count positions over an axis before '%s', which the keys cut; keep that axis",
                           x->title, job->table.column[k].heading, x->axes[0].name);
    return true;
}

bool sr_rows_start(sr_rows *rows, sr_job *job, uint64_t segments, uint64_t key_bytes) {
    const sr_shape *shape = &job->shape;
    *rows = (sr_rows){.job = job,
                      .elements = sr_shape_product(shape, ~1U),
                      .positions = sr_shape_product(shape, job->reduced & ~1U),
                      .cells = sr_shape_product(shape, ~job->reduced),
                      .ended = shape->length[0] == 0};
    job->table.shape = sr_shape_pick(shape, ~job->reduced | 1);
    job->table.shape.length[0] = segments;
    /* Rows without elements are not backed by any input, so all of their cells count as open. */
    uint64_t open = rows->elements ? rows->cells : sr_times(sr_max(1, rows->cells), shape->length[0]);
    if (!check_positions(job) || !sr_job_budget(job, open, key_bytes, sr_max(1, rows->elements)))
        return false;
    if (rows->elements > sr_job_launch_elements(job) ||
        rows->elements * sr_dtype_size(job->spec->dtype) > job->pipeline->memory / 2)
        return SR_FAIL(job->error, "%s: two rows are held at once, which needs more than --memory allows",
                       job->item->array->title);
    rows->most_rows = sr_max(1, sr_min(job->most_elements / sr_max(1, rows->elements), INT32_MAX));
    rows->most_segments = sr_max(1, sr_min(job->most_cells / sr_max(1, rows->cells), INT32_MAX));
    return true;
}

bool sr_rows_feed(sr_rows *rows, sr_entry *entry, uint64_t *count, uint64_t extra_bytes, uint64_t segments) {
    sr_job *job = rows->job;
    uint64_t asked = *count;
    *count = sr_min(asked, job->shape.length[0] - rows->done);
    if (!sr_job_feed(job, entry, count, rows->elements, extra_bytes, segments * rows->cells))
        return false;
    sr_shape shape = job->shape;
    shape.length[0] = *count;
    sr_geometry geometry = sr_geometry_of(&shape, job->reduced, false, true);
    if (rows->elements == 0) /* one column stands in for no cells at all */
        geometry = (sr_geometry){2, {0, sr_max(1, rows->cells)}, {true, false}};
    if (!sr_job_place(job, entry, &geometry, 0, geometry.length[0], rows->done * rows->positions))
        return false;
    entry->task.row_positions = rows->elements ? rows->positions : 0;
    rows->done += *count;
    rows->ended = *count < asked || rows->done == job->shape.length[0];
    return true;
}

bool sr_rows_write_bare(const sr_rows *rows, const void *keys, uint64_t count) {
    const sr_job *job = rows->job;
    sr_block block = {.bare_rows = count, .keys = keys};
    return count == 0 || job->pipeline->schedule->on_plan ||
           (sr_pipeline_drain(job->pipeline) && job->sink->write(job->sink, &block, job->error));
}
