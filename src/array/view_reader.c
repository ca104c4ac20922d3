/* Reads a view of an array that does not lie at strides in one source, or one that reverses an axis. */
#include "array/reader.h"
#include "array/view.h"
#include "base/tuning.h"
#include "io/spool.h"

typedef enum {
    PASSED, /* the inner reader gives just the wanted elements */
    PICKED, /* it gives the rows that hold them */
    HELD    /* it gives them in another order, or each only once, so whole blocks of them are held at a time */
} manner;

typedef struct {
    sr_view view;
    uint64_t most_held; /* bytes of a block in memory; a larger one is spooled */
} view_plan;

typedef struct {
    sr_reader reader;
    sr_reader *inner;
    sr_slice slice; /* of the base */
    manner manner;
    uint64_t next, end; /* elements */
    sr_strided places;  /* of the elements, from `start` on in what the inner reader gives */
    uint64_t start, window_start;
    sr_bytes window;
    /* A block is the elements of one index of each of the first axes, those that keep the base's order. */
    uint64_t block_elements, block_bytes; /* the latter as the inner reader gives it */
    const char *held;                     /* the window, or the spool */
    uint64_t held_end, unevicted;         /* elements */
    sr_spool spool;
} view_reader;

static uint64_t place_of(const view_reader *self, uint64_t element) {
    return self->start + sr_strided_place(&self->places, element);
}

/* The window is empty only at the inner reader's end. */
static bool move_window(view_reader *self, sr_error *error) {
    uint64_t size = self->places.element_size, got;
    self->window_start += self->window.size;
    if (!sr_bytes_reserve(&self->window, SR_PICK_WINDOW, error) ||
        !sr_reader_read(self->inner, self->window.data, SR_PICK_WINDOW / size, &got, error))
        return false;
    self->window.size = got * size;
    return true;
}

/* How many of the next `count` elements lie before the window's end. */
static uint64_t count_in_window(const view_reader *self, uint64_t count) {
    uint64_t inside = 0, most = sr_min(count, self->window.size);
    while (inside < most) {
        uint64_t middle = most - (most - inside) / 2;
        if (place_of(self, self->next + middle - 1) < self->window_start + self->window.size)
            inside = middle;
        else
            most = middle - 1;
    }
    return inside;
}

static bool pick(view_reader *self, char *to, uint64_t count, sr_error *error) {
    while (count) {
        uint64_t inside = count_in_window(self, count);
        if (inside)
            sr_strided_gather(&self->places, self->window.data + (place_of(self, self->next) - self->window_start),
                              self->next, inside, to);
        else if (!move_window(self, error))
            return false;
        else if (!self->window.size)
            return SR_FAIL(error, "%s: it ends before the slice does", self->reader.array->title);
        to += inside * self->places.element_size;
        count -= inside;
        self->next += inside;
    }
    return true;
}

static bool hold_in_window(view_reader *self, uint64_t blocks, sr_error *error) {
    uint64_t got;
    if (!sr_bytes_reserve(&self->window, blocks * self->block_bytes, error))
        return false;
    self->held = self->window.data;
    return sr_reader_read(self->inner, self->window.data, blocks * self->block_bytes / self->places.element_size, &got,
                          error);
}

static bool hold_in_spool(view_reader *self, sr_error *error) {
    uint64_t size = self->places.element_size, got;
    sr_spool_free(&self->spool);
    if (!sr_bytes_reserve(&self->window, SR_PICK_WINDOW, error))
        return false;
    for (uint64_t left = self->block_bytes / size, count; left; left -= count) {
        count = sr_min(left, SR_PICK_WINDOW / size);
        if (!sr_reader_read(self->inner, self->window.data, count, &got, error) ||
            !sr_spool_write(&self->spool, self->window.data, count * size, error))
            return false;
    }
    return (self->held = sr_spool_map(&self->spool, error)) != NULL;
}

static bool hold_next_blocks(view_reader *self, uint64_t most_held, sr_error *error) {
    uint64_t blocks =
        sr_min(sr_max(1, SR_PICK_WINDOW / self->block_bytes), (self->end - self->next) / self->block_elements);
    self->window_start = self->next / self->block_elements * self->block_bytes;
    self->held_end += blocks * self->block_elements;
    return self->block_bytes <= most_held ? hold_in_window(self, blocks, error) : hold_in_spool(self, error);
}

static bool gather_held(view_reader *self, char *to, uint64_t count, sr_error *error) {
    uint64_t size = self->places.element_size, most_held = ((const view_plan *)self->reader.array->own)->most_held;
    for (uint64_t some; count; count -= some, to += some * size) {
        if (self->next == self->held_end && !hold_next_blocks(self, most_held, error))
            return false;
        some = sr_min(count, self->held_end - self->next);
        sr_strided_gather(&self->places, self->held + (place_of(self, self->next) - self->window_start), self->next,
                          some, to);
        self->next += some;
        if ((self->unevicted += some) * size > most_held) {
            sr_spool_evict(&self->spool, 0, self->spool.size);
            self->unevicted = 0;
        }
    }
    return true;
}

static bool read_view(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    if (!*got)
        return true;
    if (self->manner == PICKED)
        return pick(self, to, *got, error);
    if (self->manner == HELD)
        return gather_held(self, to, *got, error);
    if (!sr_reader_read(self->inner, to, *got, got, error))
        return false;
    self->next += *got;
    return true;
}

static bool is_on_device(const sr_reader *reader) {
    const view_reader *self = (const view_reader *)reader;
    return self->manner == PASSED && sr_reader_is_on_device(self->inner);
}

static bool read_on_device(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    if (!sr_reader_read_on_device(self->inner, to, sr_min(count, self->end - self->next), got, error))
        return false;
    self->next += *got;
    return true;
}

static bool finish_view(sr_reader *reader, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    while (self->manner == PICKED && self->window.size)
        if (!move_window(self, error))
            return false;
    return sr_reader_finish(self->inner, error);
}

static void close_view(sr_reader *reader) {
    view_reader *self = (view_reader *)reader;
    if (self->inner)
        self->inner->is_part = reader->is_part;
    sr_reader_close(self->inner);
    sr_bytes_free(&self->window);
    sr_spool_free(&self->spool);
}

/* An axis that the view drops has one index, so it may count as kept. */
static const struct sr_tiles *use_view_tiles(sr_reader *reader, uint32_t reduced, bool positions_matter) {
    view_reader *self = (view_reader *)reader;
    if (self->manner != PASSED || !self->inner->kind->use_tiles)
        return NULL;
    const sr_view *view = &((const view_plan *)reader->array->own)->view;
    uint32_t of_base = 0;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->from[axis] != SR_NEW_AXIS && reduced >> axis & 1)
            of_base |= 1U << view->from[axis];
    return self->inner->kind->use_tiles(self->inner, of_base, positions_matter);
}

static view_reader *new_reader(sr_array *array, const sr_slice *slice, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_view,
                                        .finish = finish_view,
                                        .close = close_view,
                                        .is_on_device = is_on_device,
                                        .read_on_device = read_on_device,
                                        .use_tiles = use_view_tiles};
    view_reader *self = sr_new(1, sizeof *self, error);
    if (self) {
        sr_shape counts = sr_slice_shape(slice);
        self->reader = (sr_reader){.kind = &kind, .array = array};
        self->end = sr_shape_elements(&counts);
        self->places.element_size = sr_dtype_size(array->dtype);
    }
    return self;
}

static sr_reader *opened(view_reader *self, bool is_open) {
    if (is_open)
        return &self->reader;
    sr_reader_close(&self->reader);
    return NULL;
}

/* For a kind that can only give whole rows. */
static sr_reader *open_picker(sr_array *array, const sr_slice *slice, sr_error *error) {
    view_reader *self = new_reader(array, slice, error);
    if (!self)
        return NULL;
    sr_range rows = slice->range[0];
    sr_selection selection = {.some_rows = slice->rank > 0, .first_row = rows.first, .end_row = rows.first};
    selection.end_row += self->end ? (rows.count - 1) * rows.step + 1 : 0;
    self->places = sr_strided_dense(&array->shape, self->places.element_size, false);
    self->places.shape = sr_slice_shape(slice);
    for (int axis = 0; axis < slice->rank; axis++) {
        self->start += axis ? slice->range[axis].first * self->places.stride[axis] : 0;
        self->places.stride[axis] *= slice->range[axis].step;
    }
    bool takes_all = self->end == (selection.end_row - rows.first) * sr_shape_product(&array->shape, ~1U);
    self->manner = takes_all || !slice->rank ? PASSED : PICKED;
    return opened(self, (self->inner = sr_reader_open(array, selection, error)));
}

/* A slice of a view, as one of its base. */
static sr_slice compose(const sr_view *view, const sr_slice *slice) {
    sr_slice composed = view->slice;
    for (int axis = 0; axis < slice->rank; axis++) {
        if (view->from[axis] == SR_NEW_AXIS)
            continue;
        sr_range own = slice->range[axis], *range = &composed.range[view->from[axis]];
        if (view->reversed >> axis & 1 && own.count)
            own.first = range->count - 1 - (own.first + (own.count - 1) * own.step);
        *range = (sr_range){own.count ? range->first + own.first * range->step : 0, own.count,
                            own.count > 1 ? range->step * own.step : 1};
    }
    return composed;
}

/* Whether the axis runs as the base's does, and comes before all later ones there too. */
static bool keeps_order(const sr_view *view, const sr_shape *counts, int axis) {
    bool keeps = view->from[axis] != SR_NEW_AXIS && !(view->reversed >> axis & 1);
    for (int later = axis + 1; keeps && later < counts->rank; later++)
        keeps = counts->length[later] == 1 || view->from[later] == SR_NEW_AXIS || view->from[later] > view->from[axis];
    return keeps || counts->length[axis] == 1;
}

/* For a slice that is not empty. */
static void plan_blocks(view_reader *self, const sr_view *view, const sr_slice *slice) {
    sr_shape given = sr_slice_shape(&self->slice), *counts = &self->places.shape;
    sr_strided inner = sr_strided_dense(&given, self->places.element_size, false);
    *counts = sr_slice_shape(slice);
    self->block_elements = 1;
    self->block_bytes = inner.element_size;
    for (int axis = 0; axis < counts->rank; axis++) {
        uint64_t *stride = &self->places.stride[axis], count = counts->length[axis];
        *stride = view->from[axis] == SR_NEW_AXIS ? 0 : inner.stride[view->from[axis]];
        if (!keeps_order(view, counts, axis))
            self->manner = HELD;
        if (self->manner == HELD) {
            self->block_elements *= count;
            self->block_bytes *= *stride ? count : 1;
        }
        if (view->reversed >> axis & 1) {
            self->start += (count - 1) * *stride;
            *stride = 0 - *stride;
        }
    }
}

static sr_reader *open_slice(sr_array *array, const sr_slice *slice, sr_error *error) {
    const sr_view *view = &((const view_plan *)array->own)->view;
    sr_array *base = array->base;
    view_reader *self = new_reader(array, slice, error);
    if (!self)
        return NULL;
    self->slice = compose(view, slice);
    if (self->end)
        plan_blocks(self, view, slice);
    return opened(self, (self->inner = (base->open_slice ? base->open_slice : open_picker)(base, &self->slice, error)));
}

static sr_reader *open_rows(sr_array *array, sr_selection selection, sr_error *error) {
    sr_slice slice = sr_slice_whole(&array->shape);
    if (selection.some_rows)
        slice.range[0] = (sr_range){selection.first_row, selection.end_row - selection.first_row, 1};
    return open_slice(array, &slice, error);
}

bool sr_read_through_view(sr_array *array, sr_array *base, const sr_view *view, uint64_t memory, sr_error *error) {
    if (!(array->own = sr_new(1, sizeof(view_plan), error)))
        return false;
    *(view_plan *)array->own = (view_plan){*view, sr_max(SR_PICK_WINDOW, sr_min(memory / 16, 32 * SR_PICK_WINDOW))};
    array->free_own = free;
    array->base = base;
    array->open_reader = open_rows;
    array->open_slice = open_slice;
    array->is_encoded = sr_array_is_decoded(base);
    return true;
}

bool sr_view_to_base(const sr_array *array, sr_view *view) {
    if (array->open_reader != open_rows)
        return false;
    const sr_view *inner = &((const view_plan *)array->own)->view;
    view->slice = compose(inner, &view->slice);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int from = view->from[axis];
        if (from != SR_NEW_AXIS) {
            view->from[axis] = inner->from[from];
            view->reversed ^= (inner->reversed >> from & 1) << axis;
        }
    }
    return true;
}
