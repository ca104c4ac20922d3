#include "data/array/chunk_part.h"

static void repeat(const sr_open_chunks *open, const sr_block_of_slice *part, void *to, const uint64_t *strides,
                   const uint64_t *element) {
    static const uint64_t none[SR_MOST_AXES];
    sr_tiling_copy(&open->tiling, part, to, strides, element, none);
}

void sr_fill_part(const sr_open_chunks *open, const sr_block_of_slice *part, void *to, const uint64_t *strides) {
    repeat(open, part, to, strides, &open->chunks->fill);
}

/* Cuts a part down to what is stored, and says how many elements are left. */
static uint64_t clip(const sr_open_chunks *open, sr_block_of_slice *part) {
    for (int axis = 0; axis < open->tiling.slice.rank; axis++) {
        uint64_t end = sr_tiling_reach(&open->tiling, axis, open->chunks->extent[axis]);
        part->end[axis] = sr_max(part->first[axis], sr_min(part->end[axis], end));
    }
    return sr_tiling_elements(&open->tiling, part);
}

/* The number of a part's chunk along each axis. */
static sr_shape chunk_of(const sr_open_chunks *open, const sr_block_of_slice *part) {
    sr_shape place = {.rank = open->chunks->shape.rank};
    for (int axis = 0; axis < place.rank; axis++)
        place.length[axis] = sr_tiling_index(&open->tiling, axis, part->first[axis]) / open->tiling.chunk[axis];
    return place;
}

static bool fail_in_chunk(const sr_shape *place, sr_error *error) {
    return SR_FAIL_IN(error, "chunk %s", place->rank ? sr_shape_spell(place).text : "0");
}

/* The byte of its first element in the decoded chunk. */
static uint64_t start_in_chunk(const sr_open_chunks *open, const sr_block_of_slice *part) {
    const sr_strided *chunk = &open->chunks->chunk;
    uint64_t offset = open->chunks->offset;
    for (int axis = 0; axis < chunk->shape.rank; axis++)
        offset +=
            sr_tiling_index(&open->tiling, axis, part->first[axis]) % chunk->shape.length[axis] * chunk->stride[axis];
    return offset;
}

static uint64_t step_in_chunk(const sr_open_chunks *open, int axis) {
    return open->tiling.slice.range[axis].step * open->chunks->chunk.stride[axis];
}

/* Whether the part is all of its chunk, and is wanted just as that lies once decoded. */
static bool is_wanted_as_decoded(const sr_open_chunks *open, const sr_block_of_slice *part, const uint64_t *strides) {
    const sr_strided *chunk = &open->chunks->chunk;
    for (int axis = 0; axis < chunk->shape.rank; axis++)
        if (chunk->shape.length[axis] > 1 && strides[axis] != chunk->stride[axis])
            return false;
    return sr_tiling_elements(&open->tiling, part) * chunk->element_size == open->chunks->bytes;
}

static void copy_out(const sr_open_chunks *open, const sr_block_of_slice *part, void *to, const uint64_t *strides,
                     const uint8_t *decoded) {
    uint64_t steps[SR_MOST_AXES];
    for (int axis = 0; axis < open->tiling.slice.rank; axis++)
        steps[axis] = step_in_chunk(open, axis);
    sr_tiling_copy(&open->tiling, part, to, strides, decoded + start_in_chunk(open, part), steps);
}

bool sr_decode_part(const sr_open_chunks *open, sr_block_of_slice part, void *to, const uint64_t *strides,
                    sr_part_room *room, bool *is_written, sr_error *error) {
    const sr_chunks *chunks = open->chunks;
    sr_block_of_slice whole = part;
    uint64_t stored = clip(open, &part);
    bool is_padded = stored < sr_tiling_elements(&open->tiling, &whole);
    if (is_padded)
        repeat(open, &whole, to, strides, &chunks->padding);
    if (!stored)
        return true;
    sr_shape place = chunk_of(open, &part);
    sr_raw_chunk raw = {.chunks = chunks, .buffer = &room->raw};
    raw.target = is_wanted_as_decoded(open, &part, strides) ? to : NULL;
    if (!chunks->kind->fetch(open->handle, place.length, &raw, error) ||
        (raw.data && !sr_raw_chunk_decode(&raw, 0, &room->spare, error)))
        return fail_in_chunk(&place, error);
    if (!raw.data && is_written && !is_padded)
        *is_written = false;
    else if (!raw.data)
        sr_fill_part(open, &part, to, strides);
    else if (raw.data != to)
        copy_out(open, &part, to, strides, raw.data);
    return true;
}

bool sr_stage_part(const sr_open_chunks *open, const sr_block_of_slice *window, uint64_t number,
                   sr_device_chunks *device, sr_staged_chunks *staged, sr_part_room *room, sr_error *error) {
    const sr_tiling *tiling = &open->tiling;
    sr_block_of_slice whole = sr_tiling_part(tiling, window, number), part = whole;
    uint64_t stored = clip(open, &part);
    sr_placement *placement = &staged->parts.at[number];
    *placement = (sr_placement){.origin = SR_FROM_FILL,
                                .from = (uint32_t)start_in_chunk(open, &part),
                                .to = (uint32_t)(sr_tiling_offset(tiling, window, &part) / tiling->element_size)};
    for (int axis = 0; axis < tiling->slice.rank; axis++) {
        placement->count[axis] = (uint32_t)(whole.end[axis] - whole.first[axis]);
        placement->stored[axis] = (uint32_t)(part.end[axis] - part.first[axis]);
    }
    sr_shape place = chunk_of(open, &part);
    sr_raw_chunk raw = {.chunks = open->chunks, .buffer = &room->raw};
    if (stored && !open->chunks->kind->fetch(open->handle, place.length, &raw, error))
        return fail_in_chunk(&place, error);
    return !raw.data || sr_stage_chunk(device, staged, placement, &raw, &room->spare, error) ||
           fail_in_chunk(&place, error);
}

/* A step that 32 bits cannot hold leaves its chunk, and so is never taken. */
bool sr_place_parts(const sr_open_chunks *open, const sr_block_of_slice *window, sr_device_chunks *device,
                    sr_staged_chunks *staged, sr_error *error) {
    const sr_tiling *tiling = &open->tiling;
    sr_placing job = {0};
    uint64_t strides[SR_MOST_AXES], failed = SR_UNKNOWN;
    sr_tiling_strides(tiling, window, strides);
    for (int axis = 0; axis < tiling->slice.rank; axis++) {
        job.from_step[axis] = (uint32_t)step_in_chunk(open, axis);
        job.to_step[axis] = (uint32_t)(strides[axis] / tiling->element_size);
    }
    if (sr_place_chunks(device, staged, job, sr_tiling_elements(tiling, window), &failed, error))
        return true;
    if (failed == SR_UNKNOWN)
        return false;
    sr_block_of_slice part = sr_tiling_part(tiling, window, failed);
    sr_shape place = chunk_of(open, &part);
    return fail_in_chunk(&place, error);
}
