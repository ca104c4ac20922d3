#include "data/array/stack_tiles.h"

#include "base/tuning.h"

/* Whether reading it beside others takes no decoder or windows of chunks, and no other input's turn. */
static bool reads_in_place(const sr_array *array) {
    for (size_t i = 0; i < array->part_count; i++)
        if (!reads_in_place(array->parts[i]))
            return false;
    return (array->is_tensor || !(array->is_encoded || array->open_reader)) &&
           (!array->source || sr_source_is_random(array->source)) && (!array->base || reads_in_place(array->base));
}

/* A tile is under twice this, and so fits one launch. */
static uint64_t least_tile_bytes(void) {
    return (uint64_t)(sr_threads() == 1 ? SR_LONE_COPIED_CHUNK : SR_COPIED_CHUNK) / 4;
}

static bool suits(const sr_array *whole, uint32_t reduced) {
    if (reduced != 1 || whole->shape.rank < 2 || whole->part_count > SR_MOST_TILED_PARTS ||
        sr_shape_unknown_axis(&whole->shape) >= 0 || sr_array_bytes(whole) <= least_tile_bytes())
        return false;
    for (size_t i = 0; i < whole->part_count; i++)
        if (whole->parts[i]->shape.length[0] != 1)
            return false;
    return reads_in_place(whole);
}

sr_stack_tiles *sr_stack_tiles_new(const sr_array *whole, uint32_t reduced) {
    sr_stack_tiles *self = suits(whole, reduced) ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    uint64_t column[SR_MOST_AXES] = {whole->part_count};
    for (int axis = 1; axis < whole->shape.rank; axis++)
        column[axis] = 1;
    sr_tiling tiling = {sr_slice_whole(&whole->shape), column, sr_dtype_size(whole->dtype)};
    *self = (sr_stack_tiles){sr_tiles_of(&tiling, 1, true, least_tile_bytes()), .part = whole->part_count - 1};
    return self;
}

bool sr_stack_tiles_next(sr_stack_tiles *self, const sr_array *whole, sr_error *error) {
    if (self->part + 1 == whole->part_count) {
        if (self->tiles_started == self->tiles.count)
            return true;
        sr_tile tile = sr_tile_at(&self->tiles, self->tiles_started++);
        self->run = sr_shape_product(&tile.shape, ~1U);
    }
    self->part = (self->part + 1) % whole->part_count;
    self->left = self->run;
    sr_reader **reader = &self->readers[self->part];
    if (!*reader && (*reader = sr_reader_open(whole->parts[self->part], (sr_selection){0}, error)))
        (*reader)->is_part = true;
    return *reader != NULL;
}

bool sr_stack_tiles_finish(sr_stack_tiles *self, sr_error *error) {
    for (size_t i = 0; i < SR_MOST_TILED_PARTS; i++)
        if (self->readers[i] && !sr_reader_finish(self->readers[i], error))
            return false;
    return true;
}

void sr_stack_tiles_free(sr_stack_tiles *self) {
    for (size_t i = 0; i < SR_MOST_TILED_PARTS; i++)
        sr_reader_close(self->readers[i]);
    free(self);
}
