/* Reduces an array along axes, slab by slab in its storage order. */
#include "query/scan/cuts.h"

/* A stream may be short, so it first takes what room the batch has, rather than send the batch off for a full chunk. */
static uint64_t fit_stream(const sr_scan *scan, uint64_t count) {
    uint64_t used = scan->pipeline->filling->input_bytes;
    return used == 0 || used > scan->chunk / 2 || count < 2 ? count : count / 2;
}

static bool close_pieces(sr_scan *scan, uint64_t pieces) {
    if (!sr_pipeline_drain(scan->pipeline))
        return false;
    for (uint64_t piece = 0; piece < pieces; piece++)
        if (!sr_scan_close_cells(scan, scan->pipeline->executor.pieces.at[piece].count, true, piece))
            return false;
    return true;
}

static bool reduce_slabs(sr_scan *scan, const sr_geometry *geometry) {
    sr_cutter cutter = sr_cutter_of(geometry, scan->most_elements, scan->most_cells);
    int axis = cutter.axis;
    uint64_t slice = sr_geometry_elements(geometry, axis + 1), slice_cells = sr_geometry_cells(geometry, axis + 1);
    uint64_t pieces = 0;
    for (;;) {
        sr_slab slab = sr_cutter_slab(&cutter);
        sr_view view;
        uint64_t asked = geometry->length[axis] == SR_UNKNOWN ? fit_stream(scan, slab.count) : slab.count,
                 count = asked;
        if (!sr_scan_feed(scan, &view, &count, slice, 0, slice_cells * (geometry->reduced[axis] ? 1 : count)))
            return false;
        if (count == 0)
            break;
        if (!sr_scan_place(scan, &view, geometry, axis, count, slab.first_position))
            return false;
        view.task.carried = slab.opens ? 0 : sr_task_cells(&view.task);
        view.task.closed = slab.closes || count < asked ? sr_task_cells(&view.task) : 0;
        pieces = sr_max(pieces, slab.piece + 1);
        if (!sr_scan_add(scan, &view, slab.piece))
            return false;
        if (count < asked || !sr_cutter_advance(&cutter, count))
            return true;
    }
    /* A stream ended just where a slab did, so nothing said that the slab was the last. */
    if (!geometry->reduced[0])
        return true;
    return pieces ? close_pieces(scan, pieces) : sr_scan_close_cells(scan, sr_geometry_open_cells(geometry), false, 0);
}

bool sr_reduce_axes(sr_scan *scan) {
    const sr_shape kept = sr_shape_pick(&scan->shape, ~scan->reduced);
    if (!sr_scan_begin(scan, &kept))
        return false;
    if (sr_shape_elements(&scan->shape) == 0) {
        uint64_t cells = sr_shape_elements(&kept);
        return sr_scan_budget(scan, cells, 0, 1) && sr_scan_close_cells(scan, cells, false, 0) && sr_scan_end(scan);
    }
    const struct sr_tiles *tiles = sr_scan_tiles(scan);
    if (tiles)
        return sr_reduce_tiles(scan, tiles) && sr_scan_end(scan);
    bool fortran = scan->item->array->fortran && scan->selection.as_stored;
    sr_geometry geometry = sr_geometry_of(&scan->shape, scan->reduced, fortran, false);
    return sr_scan_budget(scan, sr_geometry_open_cells(&geometry), 0, 1) && reduce_slabs(scan, &geometry) &&
           sr_scan_end(scan);
}
