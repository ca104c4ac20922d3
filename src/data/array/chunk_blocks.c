#include "data/array/chunk_blocks.h"

uint64_t sr_tiling_reach(const sr_tiling *tiling, int axis, uint64_t whole_index) {
    const sr_range *range = &tiling->slice.range[axis];
    return whole_index > range->first ? sr_divide_up(whole_index - range->first, range->step) : 0;
}

uint64_t sr_tiling_depth(const sr_tiling *tiling, int axis) {
    const sr_range *range = &tiling->slice.range[axis];
    return sr_min(range->count, sr_divide_up(tiling->chunk[axis], range->step));
}

uint64_t sr_tiling_bytes_below(const sr_tiling *tiling, int axis) {
    uint64_t bytes = tiling->element_size;
    while (++axis < tiling->slice.rank)
        bytes *= tiling->slice.range[axis].count;
    return bytes;
}

/* The chunks that the slice touches on an axis are numbered with no gaps. A long step skips some. */
static bool skips_chunks(const sr_tiling *tiling, int axis) {
    return tiling->slice.range[axis].step >= tiling->chunk[axis];
}

static uint64_t chunk_holding(const sr_tiling *tiling, int axis, uint64_t index) {
    return skips_chunks(tiling, axis) ? index : sr_tiling_index(tiling, axis, index) / tiling->chunk[axis];
}

static uint64_t chunk_start(const sr_tiling *tiling, int axis, uint64_t chunk) {
    return skips_chunks(tiling, axis) ? chunk : sr_tiling_reach(tiling, axis, chunk * tiling->chunk[axis]);
}

sr_block_of_slice sr_tiling_block(const sr_tiling *tiling, uint64_t start, int axis, uint64_t length,
                                  bool whole_chunks) {
    sr_block_of_slice block;
    for (int k = tiling->slice.rank - 1; k >= 0; k--) {
        uint64_t count = tiling->slice.range[k].count, first = start % count;
        uint64_t end = k > axis ? count : first + (k < axis ? 1 : sr_min(length, count - first));
        if (k == axis && whole_chunks)
            end = sr_min(count, chunk_start(tiling, k, chunk_holding(tiling, k, end - 1) + 1));
        block.first[k] = first;
        block.end[k] = end;
        start /= count;
    }
    return block;
}

uint64_t sr_tiling_elements(const sr_tiling *tiling, const sr_block_of_slice *block) {
    uint64_t elements = 1;
    for (int axis = 0; axis < tiling->slice.rank; axis++)
        elements *= block->end[axis] - block->first[axis];
    return elements;
}

void sr_tiling_strides(const sr_tiling *tiling, const sr_block_of_slice *block, uint64_t *strides) {
    uint64_t stride = tiling->element_size;
    for (int axis = tiling->slice.rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= block->end[axis] - block->first[axis];
    }
}

uint64_t sr_tiling_offset(const sr_tiling *tiling, const sr_block_of_slice *block, const sr_block_of_slice *part) {
    uint64_t element = 0;
    for (int axis = 0; axis < tiling->slice.rank; axis++)
        element = element * (block->end[axis] - block->first[axis]) + part->first[axis] - block->first[axis];
    return element * tiling->element_size;
}

uint64_t sr_tiling_parts_along(const sr_tiling *tiling, const sr_block_of_slice *block, int axis) {
    return chunk_holding(tiling, axis, block->end[axis] - 1) - chunk_holding(tiling, axis, block->first[axis]) + 1;
}

uint64_t sr_tiling_parts(const sr_tiling *tiling, const sr_block_of_slice *block) {
    uint64_t parts = 1;
    for (int axis = 0; axis < tiling->slice.rank; axis++)
        parts *= sr_tiling_parts_along(tiling, block, axis);
    return parts;
}

sr_block_of_slice sr_tiling_part(const sr_tiling *tiling, const sr_block_of_slice *block, uint64_t number) {
    sr_block_of_slice part;
    for (int axis = tiling->slice.rank - 1; axis >= 0; axis--) {
        uint64_t along = sr_tiling_parts_along(tiling, block, axis);
        uint64_t chunk = chunk_holding(tiling, axis, block->first[axis]) + number % along;
        part.first[axis] = sr_max(block->first[axis], chunk_start(tiling, axis, chunk));
        part.end[axis] = sr_min(block->end[axis], chunk_start(tiling, axis, chunk + 1));
        number /= along;
    }
    return part;
}

uint64_t sr_tiling_part_number(const sr_tiling *tiling, const sr_block_of_slice *block,
                               const sr_block_of_slice *inner) {
    uint64_t number = 0;
    for (int axis = 0; axis < tiling->slice.rank; axis++)
        number = number * sr_tiling_parts_along(tiling, block, axis) + chunk_holding(tiling, axis, inner->first[axis]) -
                 chunk_holding(tiling, axis, block->first[axis]);
    return number;
}

typedef struct {
    uint64_t count, to, from;
} walk;

SR_INLINE void copy_each(char *to, const char *from, walk line, size_t size) {
    for (uint64_t i = 0; i < line.count; i++)
        memcpy(to + i * line.to, from + i * line.from, size);
}

static void repeat_element(char *to, const char *element, size_t size, size_t bytes) {
    memcpy(to, element, size);
    for (size_t done = size; done < bytes; done *= 2)
        memcpy(to + done, to, sr_min(done, bytes - done));
}

static void copy_axes(char *to, const char *from, const walk *outer, const walk *line, size_t size) {
    if (outer != line)
        for (uint64_t i = 0; i < outer->count; i++)
            copy_axes(to + i * outer->to, from + i * outer->from, outer - 1, line, size);
    else if (line->to == size && line->from == size)
        memcpy(to, from, line->count * size);
    else if (line->to == size && line->from == 0)
        repeat_element(to, from, size, line->count * size);
    else if (size == 1)
        copy_each(to, from, *line, 1);
    else if (size == 2)
        copy_each(to, from, *line, 2);
    else if (size == 4)
        copy_each(to, from, *line, 4);
    else
        copy_each(to, from, *line, 8);
}

/* Axes that follow on from each other on both sides are walked as one. */
void sr_tiling_copy(const sr_tiling *tiling, const sr_block_of_slice *block, void *to, const uint64_t *to_strides,
                    const void *from, const uint64_t *from_strides) {
    walk walks[SR_MOST_AXES] = {{.count = 1}}, *last = walks;
    for (int axis = tiling->slice.rank - 1; axis >= 0; axis--) {
        walk next = {block->end[axis] - block->first[axis], to_strides[axis], from_strides[axis]};
        if (last->count == 1)
            *last = next;
        else if (next.to == last->to * last->count && next.from == last->from * last->count)
            last->count *= next.count;
        else if (next.count > 1)
            *++last = next;
    }
    copy_axes(to, from, last, walks, tiling->element_size);
}
