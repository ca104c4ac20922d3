/* Reduces a chunked array along axes, tile by tile: see data/array/chunk_tiles.h. */
#include "data/array/chunk_tiles.h"
#include "query/scan/job.h"

static sr_geometry geometry_of(const sr_tiles *tiles, const sr_tile *tile) {
    return sr_geometry_of(&tile->shape, tiles->reduced, false, false);
}

/* Tiles with the same cells must cut them into the same pieces, so one at an edge is cut as if it were whole. The edge
 * lies across its slowest reduced axis. */
static sr_cutter cutter_of(const sr_job *job, const sr_tiles *tiles, const sr_tile *tile) {
    sr_geometry whole = geometry_of(tiles, tile);
    sr_cutter cutter = sr_cutter_of(&whole, job->most_elements, job->most_cells);
    cutter.stays_open = !(tile->opens && tile->closes);
    int axis = !whole.reduced[0];
    if (axis < whole.rank)
        cutter.geometry.length[axis] =
            tile->positions / (sr_geometry_elements(&whole, axis + 1) / sr_geometry_cells(&whole, axis + 1));
    return cutter;
}

static bool reduce_tile(sr_job *job, const sr_tiles *tiles, const sr_tile *tile) {
    sr_cutter cutter = cutter_of(job, tiles, tile);
    const sr_geometry *geometry = &cutter.geometry;
    int axis = cutter.axis;
    uint64_t slice = sr_geometry_elements(geometry, axis + 1), slice_cells = sr_geometry_cells(geometry, axis + 1);
    sr_slab slab;
    do {
        sr_entry entry;
        slab = sr_cutter_slab(&cutter);
        if (!sr_job_feed(job, &entry, &slab.count, slice, 0,
                         slice_cells * (geometry->reduced[axis] ? 1 : slab.count)) ||
            !sr_job_place(job, &entry, geometry, axis, slab.count, tile->first_position + slab.first_position))
            return false;
        entry.piece = slab.piece;
        entry.task.carried = slab.opens && tile->opens ? 0 : sr_task_cells(&entry.task);
        entry.task.closed = slab.closes && tile->closes ? sr_task_cells(&entry.task) : 0;
        if (!sr_pipeline_add(job->pipeline, job->sink, &entry))
            return false;
    } while (sr_cutter_advance(&cutter, slab.count));
    return true;
}

/* Operands are read beside x, and so hold it to C order. */
const sr_tiles *sr_job_tiles(sr_job *job) {
    const sr_item *item = job->item;
    if (!job->x || item->operand[SR_WITH] || sr_item_broadcasts(item))
        return NULL;
    return job->x->kind->use_tiles ? job->x->kind->use_tiles(job->x, job->reduced, sr_gives_indices(job->spec)) : NULL;
}

bool sr_reduce_tiles(sr_job *job, const sr_tiles *tiles) {
    for (uint64_t number = 0; number < tiles->count; number++) {
        sr_tile tile = sr_tile_at(tiles, number);
        if (tile.opens && !sr_job_budget(job, sr_shape_product(&tile.shape, ~tiles->reduced), 0, 1))
            return false;
        if (!reduce_tile(job, tiles, &tile))
            return false;
    }
    return true;
}
