/* Reduces an array along axes, slab by slab in its storage order. */
#include "query/scan/job.h"

/* A stream may be short, so it first takes what room the batch has, rather than send the batch off for a full chunk. */
static uint64_t fit_stream(const sr_job *job, uint64_t count) {
    uint64_t used = job->pipeline->filling->input_bytes;
    return used == 0 || used > job->chunk / 2 || count < 2 ? count : count / 2;
}

static bool close_pieces(sr_job *job, uint64_t pieces) {
    if (!sr_pipeline_drain(job->pipeline))
        return false;
    for (uint64_t piece = 0; piece < pieces; piece++)
        if (!sr_job_close_cells(job, job->pipeline->executor.pieces.at[piece].count, true, piece))
            return false;
    return true;
}

static bool reduce_slabs(sr_job *job, const sr_geometry *geometry) {
    sr_cutter cutter = sr_cutter_of(geometry, job->most_elements, job->most_cells);
    int axis = cutter.axis;
    uint64_t slice = sr_geometry_elements(geometry, axis + 1), slice_cells = sr_geometry_cells(geometry, axis + 1);
    uint64_t pieces = 0;
    for (;;) {
        sr_slab slab = sr_cutter_slab(&cutter);
        sr_entry entry;
        uint64_t asked = geometry->length[axis] == SR_UNKNOWN ? fit_stream(job, slab.count) : slab.count, count = asked;
        if (!sr_job_feed(job, &entry, &count, slice, 0, slice_cells * (geometry->reduced[axis] ? 1 : count)))
            return false;
        if (count == 0)
            break;
        if (!sr_job_place(job, &entry, geometry, axis, count, slab.first_position))
            return false;
        entry.piece = slab.piece;
        entry.task.carried = slab.opens ? 0 : sr_task_cells(&entry.task);
        entry.task.closed = slab.closes || count < asked ? sr_task_cells(&entry.task) : 0;
        pieces = sr_max(pieces, slab.piece + 1);
        if (!sr_pipeline_add(job->pipeline, job->sink, &entry))
            return false;
        if (count < asked || !sr_cutter_advance(&cutter, count))
            return true;
    }
    /* A stream ended just where a slab did, so nothing said that the slab was the last. */
    if (!geometry->reduced[0])
        return true;
    return pieces ? close_pieces(job, pieces) : sr_job_close_cells(job, sr_geometry_open_cells(geometry), false, 0);
}

bool sr_reduce_axes(sr_job *job) {
    job->table.shape = sr_shape_pick(&job->shape, ~job->reduced);
    if (!sr_pipeline_begin(job->pipeline, job->sink, &job->table))
        return false;
    if (sr_shape_elements(&job->shape) == 0) {
        uint64_t cells = sr_shape_elements(&job->table.shape);
        return sr_job_budget(job, cells, 0, 1) && sr_job_close_cells(job, cells, false, 0) &&
               sr_pipeline_end(job->pipeline, job->sink);
    }
    const struct sr_tiles *tiles = sr_job_tiles(job);
    if (tiles)
        return sr_reduce_tiles(job, tiles) && sr_pipeline_end(job->pipeline, job->sink);
    bool fortran = job->item->array->fortran && job->selection.as_stored;
    sr_geometry geometry = sr_geometry_of(&job->shape, job->reduced, fortran, false);
    return sr_job_budget(job, sr_geometry_open_cells(&geometry), 0, 1) && reduce_slabs(job, &geometry) &&
           sr_pipeline_end(job->pipeline, job->sink);
}
