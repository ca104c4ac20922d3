#include "core/plan/geometry.h"

#include "base/memory.h"

sr_geometry sr_geometry_of(const sr_shape *shape, uint32_t reduced, bool fortran, bool ragged) {
    sr_geometry geometry = {0};
    for (int i = 0; i < shape->rank; i++) {
        int axis = fortran ? shape->rank - 1 - i : i;
        bool is_reduced = reduced >> axis & 1;
        if (shape->length[axis] == 1 && !(ragged && i == 0))
            continue;
        if (geometry.rank == 0 || geometry.reduced[geometry.rank - 1] != is_reduced) {
            geometry.reduced[geometry.rank] = is_reduced;
            geometry.length[geometry.rank++] = 1;
        }
        /* SR_UNKNOWN is the largest value, so it stays. */
        geometry.length[geometry.rank - 1] = sr_times(geometry.length[geometry.rank - 1], shape->length[axis]);
    }
    return geometry.rank ? geometry : (sr_geometry){1, {1}, {true}};
}

static uint64_t product(const sr_geometry *geometry, int first, bool kept, bool reduced) {
    uint64_t result = 1;
    for (int d = first; d < geometry->rank; d++)
        if (geometry->reduced[d] ? reduced : kept)
            result = sr_times(result, geometry->length[d]);
    return result;
}

uint64_t sr_geometry_elements(const sr_geometry *geometry, int first) {
    return product(geometry, first, true, true);
}

uint64_t sr_geometry_cells(const sr_geometry *geometry, int first) {
    return product(geometry, first, true, false);
}

uint64_t sr_geometry_open_cells(const sr_geometry *geometry) {
    return sr_geometry_cells(geometry, 1);
}

sr_cutter sr_cutter_of(const sr_geometry *geometry, uint64_t elements, uint64_t cells) {
    sr_cutter cutter = {.geometry = *geometry};
    while (cutter.axis + 1 < geometry->rank && (sr_geometry_elements(geometry, cutter.axis + 1) > elements ||
                                                sr_geometry_cells(geometry, cutter.axis + 1) > cells))
        cutter.axis++;
    cutter.block = elements / sr_geometry_elements(geometry, cutter.axis + 1);
    if (!geometry->reduced[cutter.axis])
        cutter.block = sr_min(cutter.block, cells / sr_geometry_cells(geometry, cutter.axis + 1));
    cutter.block = sr_max(1, sr_min(cutter.block, geometry->length[cutter.axis]));
    return cutter;
}

sr_slab sr_cutter_slab(const sr_cutter *cutter) {
    const sr_geometry *geometry = &cutter->geometry;
    sr_slab slab = {.opens = true, .closes = true};
    slab.count = sr_min(cutter->block, geometry->length[cutter->axis] - cutter->index[cutter->axis]);
    for (int d = 0; d <= cutter->axis; d++) {
        uint64_t index = cutter->index[d], length = geometry->length[d], step = d == cutter->axis ? cutter->block : 1;
        if (geometry->reduced[d]) {
            slab.first_position = slab.first_position * length + index;
            slab.opens &= index == 0;
            slab.closes &= step >= length - index;
        } else if (d > 0 || cutter->stays_open) {
            slab.piece = slab.piece * sr_divide_up(length, step) + index / step;
        }
    }
    slab.first_position *= product(geometry, cutter->axis + 1, false, true);
    return slab;
}

bool sr_cutter_advance(sr_cutter *cutter, uint64_t count) {
    for (int d = cutter->axis; d >= 0; d--, count = 1) {
        cutter->index[d] += count;
        if (cutter->index[d] < cutter->geometry.length[d])
            return true;
        cutter->index[d] = 0;
    }
    return false;
}

uint32_t sr_task_shape(sr_task *task, const sr_geometry *geometry, int axis, uint64_t count,
                       sr_dim dims[SR_MOST_AXES]) {
    sr_dim kept[SR_MOST_AXES], reduced[SR_MOST_AXES];
    uint32_t kept_rank = 0, reduced_rank = 0;
    uint64_t stride = 1;
    bool inside = true; /* of all reduced axes */
    task->outer = task->length = task->columns = task->stretch = task->segments = task->row_positions = 1;
    for (int d = geometry->rank - 1; d >= axis; d--) {
        sr_dim dim = {d == axis ? count : geometry->length[d], stride};
        stride *= dim.length;
        if (geometry->reduced[d]) {
            task->length *= dim.length;
            if (inside)
                task->stretch = dim.length;
            else
                reduced[reduced_rank++] = dim;
            inside = false;
        } else if (inside) {
            task->columns = dim.length;
        } else {
            task->outer *= dim.length;
            kept[kept_rank++] = dim;
        }
    }
    task->kept_rank = reduced_rank ? kept_rank : 0;
    task->reduced_rank = reduced_rank;
    memcpy(dims, kept, task->kept_rank * sizeof *dims);
    memcpy(dims + task->kept_rank, reduced, reduced_rank * sizeof *dims);
    return task->kept_rank + reduced_rank;
}

/* Joins neighbouring axes along which it varies, and those along which it does not. */
uint32_t sr_broadcast_dims(const sr_shape *shape, uint32_t varying, sr_dim dims[SR_MOST_AXES]) {
    uint32_t rank = 0;
    uint64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        uint64_t length = shape->length[axis];
        bool varies = varying >> axis & 1;
        if (length == 1 && !varies)
            continue;
        if (rank == 0 || varies != (dims[rank - 1].stride != 0))
            dims[rank++] = (sr_dim){1, varies ? stride : 0};
        dims[rank - 1].length = sr_times(dims[rank - 1].length, length);
        stride = varies ? sr_times(stride, length) : stride;
    }
    if (rank == 0)
        dims[rank++] = (sr_dim){1, 1};
    return rank;
}
