/* Reduces an array along axes, tile by tile: see data/array/chunk_tiles.h and frame_tiles.h. */
#include "base/tuning.h"
#include "data/array/stack_tiles.h"
#include "query/scan/cuts.h"

static sr_geometry geometry_of(const sr_tiles *tiles, const sr_tile *tile) {
    return sr_geometry_of(&tile->shape, tiles->reduced, false, false);
}

/* Tiles with the same cells must cut them into the same pieces, so one at an edge is cut as if it were whole. The edge
 * lies across its slowest reduced axis. */
static sr_cutter cutter_of(const sr_scan *scan, const sr_tiles *tiles, const sr_tile *tile) {
    sr_geometry whole = geometry_of(tiles, tile);
    sr_cutter cutter = sr_cutter_of(&whole, scan->most_elements, scan->most_cells);
    cutter.stays_open = !(tile->opens && tile->closes);
    int axis = !whole.reduced[0];
    if (axis < whole.rank)
        cutter.geometry.length[axis] =
            tile->positions / (sr_geometry_elements(&whole, axis + 1) / sr_geometry_cells(&whole, axis + 1));
    return cutter;
}

static bool reduce_tile(sr_scan *scan, const sr_tiles *tiles, const sr_tile *tile) {
    sr_cutter cutter = cutter_of(scan, tiles, tile);
    const sr_geometry *geometry = &cutter.geometry;
    int axis = cutter.axis;
    uint64_t slice = sr_geometry_elements(geometry, axis + 1), slice_cells = sr_geometry_cells(geometry, axis + 1);
    sr_slab slab;
    do {
        sr_view view;
        slab = sr_cutter_slab(&cutter);
        if (!sr_scan_feed(scan, &view, &slab.count, slice, 0,
                          slice_cells * (geometry->reduced[axis] ? 1 : slab.count)) ||
            !sr_scan_place(scan, &view, geometry, axis, slab.count, tile->first_position + slab.first_position))
            return false;
        view.task.carried = slab.opens && tile->opens ? 0 : sr_task_cells(&view.task);
        view.task.closed = slab.closes && tile->closes ? sr_task_cells(&view.task) : 0;
        if (!sr_scan_add(scan, &view, slab.piece))
            return false;
    } while (sr_cutter_advance(&cutter, slab.count));
    return true;
}

/* Tiles of a plain file are copied. One launch where it lies is quicker, unless its results outweigh it. The limit on
 * open cells holds either way, so that whether a job is refused does not hang on the count of frames. */
static bool is_better_in_place(sr_scan *scan, uint64_t cells, uint64_t open_bytes) {
    const uint64_t elements = sr_shape_elements(&scan->shape), bytes = sr_times(elements, sr_scan_element_bytes(scan));
    if (open_bytes > scan->pipeline->memory || !sr_scan_budget(scan, cells, 0, 1))
        return true;
    return bytes <= SR_MOST_SHORT_LAUNCH && elements <= scan->most_elements && cells <= scan->most_cells &&
           cells * sr_closed_cell_bytes(scan->members->spec) <= bytes;
}

/* Operands are read beside x, and so hold it to C order. */
const sr_tiles *sr_scan_tiles(sr_scan *scan) {
    const sr_item *item = scan->item;
    sr_reader *x = sr_scan_reader(scan);
    if (!x || !x->kind->use_tiles || scan->member_count > 1 || item->operand[SR_WITH] || sr_item_broadcasts(item))
        return NULL;
    const uint64_t cells = sr_shape_product(&scan->shape, ~scan->reduced);
    const uint64_t open_bytes = sr_times(cells, sr_scan_cell_bytes(scan));
    if (sr_stack_reading_bytes(item->array) > sr_min(open_bytes, scan->pipeline->memory / 2) ||
        (sr_reader_can_map(x) && is_better_in_place(scan, cells, open_bytes)))
        return NULL;
    return x->kind->use_tiles(x, scan->reduced, sr_gives_indices(scan->members->spec));
}

bool sr_reduce_tiles(sr_scan *scan, const sr_tiles *tiles) {
    for (uint64_t number = 0; number < tiles->count; number++) {
        sr_tile tile = sr_tile_at(tiles, number);
        if (tile.opens && !sr_scan_budget(scan, sr_shape_product(&tile.shape, ~tiles->reduced), 0, 1))
            return false;
        if (!reduce_tile(scan, tiles, &tile))
            return false;
    }
    return true;
}
