#include "data/array/frame_tiles.h"

#include "base/tuning.h"
#include "data/io/descriptor.h"
#include "data/io/threads.h"

enum { LEAST_RUN_BYTES = SR_TUNED(16 << 10, 8) }; /* that are worth a read */

/* A tile is under twice this, and so fits one launch. */
static uint64_t least_tile_bytes(uint64_t frames) {
    return sr_max(frames * LEAST_RUN_BYTES, sr_threads() == 1 ? SR_LONE_COPIED_CHUNK / 4 : SR_COPIED_CHUNK / 4);
}

sr_tiles sr_tiles_across_frames(const sr_array *array, uint32_t reduced) {
    uint64_t column[SR_MOST_AXES];
    for (int axis = 0; axis < array->shape.rank; axis++)
        column[axis] = reduced >> axis & 1 ? array->shape.length[axis] : 1;
    const sr_tiling tiling = {sr_slice_whole(&array->shape), column, sr_dtype_size(array->dtype)};
    return sr_tiles_of(&tiling, reduced, true, least_tile_bytes(sr_shape_product(&array->shape, reduced)));
}

bool sr_frame_tiles_start(sr_frame_tiles *self, const sr_array *array, uint32_t reduced) {
    if (reduced & (reduced + 1) || sr_shape_unknown_axis(&array->shape) >= 0 || !sr_source_is_random(array->source))
        return false;
    const uint64_t frames = sr_shape_product(&array->shape, reduced);
    if (frames < 2 || frames > SR_MOST_FRAMES || sr_shape_product(&array->shape, ~reduced) < SR_MANY_OPEN_CELLS)
        return false;
    *self = (sr_frame_tiles){sr_tiles_across_frames(array, reduced), .frames = frames};
    return self->tiles.count > 1;
}

/* Elements `given` to `end` of the present tile. */
typedef struct {
    const sr_frame_tiles *tiled;
    const sr_array *array;
    char *to;
    uint64_t end;
    sr_error *error;
    bool has_failed;
} tile_read;

static void read_run(void *context, uint64_t number) {
    tile_read *job = context;
    const sr_frame_tiles *self = job->tiled;
    const sr_array *array = job->array;
    const uint64_t frame = self->given / self->run + number, size = sr_dtype_size(array->dtype);
    const uint64_t first = sr_max(self->given, frame * self->run), end = sr_min(job->end, (frame + 1) * self->run);
    const uint64_t element =
        frame * (sr_shape_elements(&array->shape) / self->frames) + self->first + first % self->run;
    sr_error error;
    size_t got;
    if (sr_source_read(array->source, array->offset + element * size, job->to + (first - self->given) * size,
                       (end - first) * size, &got, &error) &&
        (got == (end - first) * size || sr_fail_shrank(array->source->name, &error)))
        return;
    if (!__atomic_exchange_n(&job->has_failed, true, __ATOMIC_RELAXED))
        *job->error = error;
}

bool sr_frame_tiles_read(sr_frame_tiles *self, const sr_array *array, void *to, uint64_t count, sr_error *error) {
    tile_read job = {self, array, to, .error = error};
    if (!sr_source_resume(array->source, error))
        return false;
    while (count && !job.has_failed) {
        if (self->given == self->frames * self->run) {
            const sr_tile tile = sr_tile_at(&self->tiles, self->tiles_started++);
            self->first += self->run;
            self->run = sr_shape_product(&tile.shape, ~self->tiles.reduced);
            self->given = 0;
        }
        job.end = sr_min(self->frames * self->run, self->given + count);
        sr_parallel(sr_divide_up(job.end, self->run) - self->given / self->run, read_run, &job);
        job.to += (job.end - self->given) * sr_dtype_size(array->dtype);
        count -= job.end - self->given;
        self->given = job.end;
    }
    return !job.has_failed;
}
