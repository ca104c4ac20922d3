#include "data/array/chunk_tiles.h"

#include "base/memory.h"

static sr_tiling tiling_of(const sr_tiles *tiles) {
    return (sr_tiling){tiles->slice, tiles->length, tiles->element_size};
}

static uint64_t most_bytes(const sr_tiles *tiles) {
    sr_tiling tiling = tiling_of(tiles);
    uint64_t bytes = tiles->element_size;
    for (int axis = 0; axis < tiles->slice.rank; axis++)
        bytes *= sr_tiling_depth(&tiling, axis);
    return bytes;
}

/* Past its last index in the slice. */
static uint64_t whole_length(const sr_tiling *chunks, int axis) {
    return sr_tiling_index(chunks, axis, chunks->slice.range[axis].count - 1) + 1;
}

/* The first of `axes` on which a chunk holds several indices, or -1. */
static int first_deep_axis(const sr_tiling *chunks, uint32_t axes) {
    for (int axis = 0; axis < chunks->slice.rank; axis++)
        if (axes >> axis & 1 && sr_tiling_depth(chunks, axis) > 1)
            return axis;
    return -1;
}

/* Of `axes`, a tile takes one index of those before the deep one, and all of those after it. */
static void cut_axes(sr_tiles *tiles, const sr_tiling *chunks, uint32_t axes) {
    int deep = first_deep_axis(chunks, axes);
    for (int axis = deep + 1; deep >= 0 && axis < chunks->slice.rank; axis++)
        if (axes >> axis & 1)
            tiles->length[axis] = whole_length(chunks, axis);
}

/* An axis grows only once all later ones are whole, which keeps the tile one stretch. */
static void grow(sr_tiles *tiles, const sr_tiling *chunks, uint32_t axes, uint64_t least_bytes) {
    for (int axis = chunks->slice.rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1))
            continue;
        uint64_t whole = whole_length(chunks, axis);
        while (tiles->length[axis] < whole && most_bytes(tiles) < least_bytes)
            tiles->length[axis] *= 2;
        if (tiles->length[axis] < whole && chunks->slice.range[axis].count > 1)
            return;
    }
}

sr_tiles sr_tiles_of(const sr_tiling *chunks, uint32_t reduced, bool positions_matter, uint64_t least_bytes) {
    sr_tiles tiles = {chunks->slice, .element_size = chunks->element_size, .reduced = reduced, .count = 1};
    memcpy(tiles.length, chunks->chunk, (size_t)chunks->slice.rank * sizeof *tiles.length);
    bool has_one_cell = true;
    for (int axis = 0; axis < chunks->slice.rank; axis++)
        has_one_cell &= reduced >> axis & 1 || chunks->slice.range[axis].count == 1;
    if (positions_matter || !has_one_cell) {
        cut_axes(&tiles, chunks, reduced);
        cut_axes(&tiles, chunks, ~reduced);
    }
    grow(&tiles, chunks, reduced, least_bytes);
    grow(&tiles, chunks, ~reduced, least_bytes);
    sr_tiling tiling = tiling_of(&tiles);
    sr_block_of_slice all = sr_tiling_block(&tiling, 0, -1, 0, false);
    tiles.count = sr_tiling_parts(&tiling, &all);
    tiles.most_bytes = most_bytes(&tiles);
    return tiles;
}

sr_tile sr_tile_at(const sr_tiles *tiles, uint64_t number) {
    sr_tiling tiling = tiling_of(tiles);
    sr_block_of_slice all = sr_tiling_block(&tiling, 0, -1, 0, false);
    uint64_t place[SR_MOST_AXES] = {0}, in_c_order = 0;
    for (int reduced = 1; reduced >= 0; reduced--)
        for (int axis = tiles->slice.rank - 1; axis >= 0; axis--)
            if ((int)(tiles->reduced >> axis & 1) == reduced) {
                place[axis] = number % sr_tiling_parts_along(&tiling, &all, axis);
                number /= sr_tiling_parts_along(&tiling, &all, axis);
            }
    for (int axis = 0; axis < tiles->slice.rank; axis++)
        in_c_order = in_c_order * sr_tiling_parts_along(&tiling, &all, axis) + place[axis];

    sr_tile tile = {sr_tiling_part(&tiling, &all, in_c_order), {.rank = tiles->slice.rank}, 0, 1, true, true};
    for (int axis = 0; axis < tiles->slice.rank; axis++) {
        uint64_t first = tile.block.first[axis], end = tile.block.end[axis];
        tile.shape.length[axis] = end - first;
        if (!(tiles->reduced >> axis & 1))
            continue;
        tile.shape.length[axis] = sr_tiling_depth(&tiling, axis);
        tile.first_position = tile.first_position * all.end[axis] + first;
        tile.positions *= end - first;
        tile.opens &= first == 0;
        tile.closes &= end == all.end[axis];
    }
    return tile;
}
