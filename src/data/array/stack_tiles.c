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

static bool is_decoded_by_device(const sr_array *array) {
    bool is = array->device || (array->base && is_decoded_by_device(array->base));
    for (const sr_source *source = array->source; source; source = source->parent)
        is |= source->device != NULL;
    for (size_t i = 0; i < array->part_count; i++)
        is |= is_decoded_by_device(array->parts[i]);
    return is;
}

uint64_t sr_stack_reading_bytes(const sr_array *whole) {
    const uint64_t most = sr_max(SR_WINDOWS_BYTES, (uint64_t)2 * sr_threads() * SR_DECODER_BYTES_A_THREAD);
    uint64_t bytes = 0;
    for (size_t i = 0; i < whole->part_count; i++) {
        if (reads_in_place(whole->parts[i]))
            continue;
        if (is_decoded_by_device(whole->parts[i]))
            return UINT64_MAX;
        bytes += sr_min(most, sr_array_bytes(whole->parts[i]));
    }
    return bytes;
}

static bool suits(const sr_array *whole, uint32_t reduced) {
    bool does = reduced == 1 && whole->shape.rank >= 2 && whole->part_count <= SR_MOST_FRAMES &&
                sr_shape_unknown_axis(&whole->shape) < 0;
    for (size_t i = 0; does && i < whole->part_count; i++)
        does = whole->parts[i]->shape.length[0] == 1;
    return does && sr_tiles_across_frames(whole, reduced).count > 1;
}

sr_stack_tiles *sr_stack_tiles_new(const sr_array *whole, uint32_t reduced) {
    sr_stack_tiles *self = suits(whole, reduced) ? malloc(sizeof *self) : NULL;
    if (self)
        *self = (sr_stack_tiles){sr_tiles_across_frames(whole, reduced), .part = whole->part_count - 1};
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
    for (size_t i = 0; i < SR_MOST_FRAMES; i++)
        if (self->readers[i] && !sr_reader_finish(self->readers[i], error))
            return false;
    return true;
}

void sr_stack_tiles_free(sr_stack_tiles *self) {
    for (size_t i = 0; i < SR_MOST_FRAMES; i++)
        sr_reader_close(self->readers[i]);
    free(self);
}
