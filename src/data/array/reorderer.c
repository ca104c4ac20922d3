#include "data/array/reorderer.h"

#include "base/tuning.h"

/* Whether the axis runs as the base's does, and comes before all later ones there too. */
static bool keeps_order(const sr_view *view, const sr_shape *counts, int axis) {
    bool keeps = view->from[axis] != SR_NEW_AXIS && !(view->reversed >> axis & 1);
    for (int later = axis + 1; keeps && later < counts->rank; later++)
        keeps = counts->length[later] == 1 || view->from[later] == SR_NEW_AXIS || view->from[later] > view->from[axis];
    return keeps || counts->length[axis] == 1;
}

static bool is_backwards(uint64_t stride) {
    return (int64_t)stride < 0;
}

static uint64_t size_of(uint64_t stride) {
    return is_backwards(stride) ? 0 - stride : stride;
}

/* Slabs would repeat what a new axis repeats, and a block that starts with the slowest axis is read in order anyway. */
static int choose_slab_axis(const sr_reorderer *self) {
    const sr_strided *places = &self->places;
    int slowest = self->block_axis;
    for (int axis = slowest; axis < places->shape.rank; axis++)
        if (places->shape.length[axis] > 1 && size_of(places->stride[axis]) > size_of(places->stride[slowest]))
            slowest = axis;
    bool repeats = self->block_elements * places->element_size != self->block_bytes;
    return slowest == self->block_axis || repeats || size_of(places->stride[slowest]) > self->most_held ? -1 : slowest;
}

static void turn_in(sr_reorderer *self, int first_axis, int axis) {
    self->slabs.turns = sr_shape_product(&self->places.shape, sr_first_axes(axis) & ~sr_first_axes(first_axis));
    self->slabs.most_held = self->most_held;
    self->slabs.backwards = is_backwards(self->places.stride[axis]);
}

bool sr_reorderer_start(sr_reorderer *self, const sr_view *view, const sr_shape *counts, const sr_strided *given,
                        uint64_t most_held) {
    *self = (sr_reorderer){most_held,
                           {*counts, .element_size = given->element_size},
                           .block_elements = 1,
                           .block_bytes = given->element_size};
    while (self->block_axis < counts->rank && keeps_order(view, counts, self->block_axis))
        self->block_axis++;
    for (int axis = 0; axis < counts->rank; axis++) {
        uint64_t stride = view->from[axis] == SR_NEW_AXIS ? 0 : given->stride[view->from[axis]];
        bool is_reversed = view->reversed >> axis & 1;
        self->places.stride[axis] = is_reversed ? 0 - stride : stride;
        self->start += is_reversed ? (counts->length[axis] - 1) * stride : 0;
        self->block_elements *= axis >= self->block_axis ? counts->length[axis] : 1;
        self->block_bytes *= axis >= self->block_axis && stride ? counts->length[axis] : 1;
    }
    if (self->block_axis == counts->rank)
        return false;
    self->slab_axis = choose_slab_axis(self);
    return true;
}

static bool fill(sr_bytes *bytes, sr_reader *from, uint64_t size, sr_error *error) {
    uint64_t got;
    return sr_bytes_reserve(bytes, size, error) &&
           sr_reader_read(from, bytes->data, size / sr_dtype_size(from->array->dtype), &got, error);
}

/* With `whole`, they are the elements of one of its parts. */
static bool spool_as_given(sr_reorderer *self, sr_reader *from, uint64_t count, const sr_array *whole,
                           sr_error *error) {
    uint64_t size = self->places.element_size;
    for (uint64_t some; count; count -= some) {
        some = sr_min(count, SR_PICK_WINDOW / size);
        if (!fill(&self->piece, from, some * size, error) ||
            (whole && !sr_mark_missing(whole, from->array, self->piece.data, some, error)) ||
            !sr_spool_write(&self->slabs.spool, self->piece.data, some * size, error))
            return false;
    }
    return true;
}

/* Writes the slab that the window holds, of `length` indices, in the view's order. */
static bool spool_slab(sr_reorderer *self, uint64_t length, sr_error *error) {
    sr_strided slab = self->places;
    const char *start = self->window.data;
    for (int axis = 0; axis < slab.shape.rank; axis++) {
        uint64_t *own = &slab.shape.length[axis];
        *own = axis < self->block_axis ? 1 : axis == self->slab_axis ? length : *own;
        start += is_backwards(slab.stride[axis]) ? (*own - 1) * size_of(slab.stride[axis]) : 0;
    }
    uint64_t elements = sr_shape_elements(&slab.shape), size = slab.element_size;
    for (uint64_t first = 0, some; first < elements; first += some) {
        some = sr_min(elements - first, SR_PICK_WINDOW / size);
        if (!sr_bytes_reserve(&self->piece, some * size, error))
            return false;
        sr_strided_gather(&slab, start + (int64_t)sr_strided_place(&slab, first), first, some, self->piece.data);
        if (!sr_spool_write(&self->slabs.spool, self->piece.data, some * size, error))
            return false;
    }
    return sr_interleaver_end_slab(&self->slabs, error);
}

static bool spool_slabs(sr_reorderer *self, sr_reader *from, sr_error *error) {
    uint64_t index_bytes = size_of(self->places.stride[self->slab_axis]);
    turn_in(self, self->block_axis, self->slab_axis);
    for (uint64_t left = self->places.shape.length[self->slab_axis], length; left; left -= length) {
        length = sr_min(left, self->most_held / index_bytes);
        if (!fill(&self->window, from, length * index_bytes, error) || !spool_slab(self, length, error))
            return false;
    }
    sr_bytes_free(&self->window);
    return true;
}

static bool hold_next_blocks(sr_reorderer *self, sr_reader *from, sr_error *error) {
    uint64_t left = (sr_shape_elements(&self->places.shape) - self->next) / self->block_elements;
    uint64_t blocks = sr_min(sr_max(1, SR_PICK_WINDOW / self->block_bytes), left);
    self->held_start = self->next / self->block_elements * self->block_bytes;
    self->held_end += blocks * self->block_elements;
    sr_interleaver_free(&self->slabs);
    if (self->block_bytes <= self->most_held)
        return fill(&self->window, from, blocks * self->block_bytes, error) && (self->held = self->window.data);
    if (self->slab_axis >= 0)
        return spool_slabs(self, from, error);
    return spool_as_given(self, from, self->block_bytes / self->places.element_size, NULL, error) &&
           (self->held = sr_spool_map(&self->slabs.spool, error));
}

bool sr_reorderer_take_parts(sr_reorderer *self, const sr_array *whole, sr_array *const *pieces, int axis,
                             sr_selection selection, sr_error *error) {
    sr_shape shape = self->places.shape;
    self->held_end = sr_shape_elements(&shape);
    turn_in(self, 0, axis);
    bool taken = true;
    for (size_t i = 0; taken && i < whole->part_count; i++) {
        shape.length[axis] = pieces[i]->shape.length[axis];
        sr_reader *reader = sr_reader_open(pieces[i], selection, error);
        if (!reader)
            return false;
        reader->is_part = true;
        taken = spool_as_given(self, reader, sr_shape_elements(&shape), whole, error) &&
                sr_reader_finish(reader, error) && sr_interleaver_end_slab(&self->slabs, error);
        sr_reader_close(reader);
    }
    return taken;
}

static void gather(sr_reorderer *self, void *to, uint64_t count) {
    uint64_t place = self->start + sr_strided_place(&self->places, self->next) - self->held_start;
    sr_strided_gather(&self->places, self->held + place, self->next, count, to);
    if ((self->unevicted += count) * self->places.element_size > self->most_held) {
        sr_spool_evict(&self->slabs.spool, 0, self->slabs.spool.size);
        self->unevicted = 0;
    }
}

bool sr_reorderer_read(sr_reorderer *self, sr_reader *from, void *to, uint64_t count, sr_error *error) {
    uint64_t size = self->places.element_size;
    for (uint64_t some; count; count -= some, self->next += some, to = (char *)to + some * size) {
        if (self->next == self->held_end && !hold_next_blocks(self, from, error))
            return false;
        some = sr_min(count, self->held_end - self->next);
        if (self->held)
            gather(self, to, some);
        else if (!sr_interleaver_read(&self->slabs, to, some * size, error))
            return false;
    }
    return true;
}

void sr_reorderer_free(sr_reorderer *self) {
    sr_bytes_free(&self->window);
    sr_bytes_free(&self->piece);
    sr_interleaver_free(&self->slabs);
}
