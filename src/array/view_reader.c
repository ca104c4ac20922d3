/* Reads a view of an array that does not lie at strides in one source. */
#include "array/reader.h"
#include "array/view.h"
#include "base/tuning.h"
#include "io/spool.h"

typedef enum {
    PASSED, /* the inner reader gives just the wanted elements */
    PICKED, /* it gives the rows that hold them */
    SPOOLED /* it gave them in another order, or each only once */
} manner;

typedef struct {
    sr_reader reader;
    sr_reader *inner;
    sr_slice slice; /* of the base */
    manner manner;
    uint64_t next, end; /* elements */
    sr_strided places;  /* of the elements: in the spool, or from `start` on in what the inner reader gives */
    uint64_t start, window_start;
    sr_bytes window;
    sr_spool spool;
    const char *spooled;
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

static bool read_view(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    if (!*got)
        return true;
    if (self->manner == PICKED)
        return pick(self, to, *got, error);
    if (self->manner == SPOOLED)
        sr_strided_gather(&self->places, self->spooled + place_of(self, self->next), self->next, *got, to);
    else if (!sr_reader_read(self->inner, to, *got, got, error))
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
    const sr_view *view = reader->array->own;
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
        *range = (sr_range){own.count ? range->first + own.first * range->step : 0, own.count,
                            own.count > 1 ? range->step * own.step : 1};
    }
    return composed;
}

static bool keeps_order(const sr_view *view, const sr_slice *slice) {
    int last = SR_NEW_AXIS;
    for (int axis = 0; axis < slice->rank; axis++) {
        if (slice->range[axis].count == 1)
            continue;
        if (view->from[axis] <= last)
            return false;
        last = view->from[axis];
    }
    return true;
}

static bool spool_all(view_reader *self, const sr_view *view, const sr_slice *slice, sr_error *error) {
    do
        if (!move_window(self, error) || !sr_spool_write(&self->spool, self->window.data, self->window.size, error))
            return false;
    while (self->window.size);
    sr_shape counts = sr_slice_shape(&self->slice);
    sr_strided spooled = sr_strided_dense(&counts, self->places.element_size, false);
    self->manner = SPOOLED;
    self->places.shape = sr_slice_shape(slice);
    for (int axis = 0; axis < slice->rank; axis++)
        self->places.stride[axis] = view->from[axis] == SR_NEW_AXIS ? 0 : spooled.stride[view->from[axis]];
    return (self->spooled = sr_spool_map(&self->spool, error)) != NULL;
}

static sr_reader *open_slice(sr_array *array, const sr_slice *slice, sr_error *error) {
    const sr_view *view = array->own;
    sr_array *base = array->base;
    view_reader *self = new_reader(array, slice, error);
    if (!self)
        return NULL;
    self->slice = compose(view, slice);
    self->inner = (base->open_slice ? base->open_slice : open_picker)(base, &self->slice, error);
    return opened(self, self->inner && (!self->end || keeps_order(view, slice) || spool_all(self, view, slice, error)));
}

static sr_reader *open_rows(sr_array *array, sr_selection selection, sr_error *error) {
    sr_slice slice = sr_slice_whole(&array->shape);
    if (selection.some_rows)
        slice.range[0] = (sr_range){selection.first_row, selection.end_row - selection.first_row, 1};
    return open_slice(array, &slice, error);
}

bool sr_read_through_view(sr_array *array, sr_array *base, const sr_view *view, sr_error *error) {
    if (!(array->own = sr_new(1, sizeof *view, error)))
        return false;
    *(sr_view *)array->own = *view;
    array->free_own = free;
    array->base = base;
    array->open_reader = open_rows;
    array->open_slice = open_slice;
    array->is_encoded = sr_array_is_decoded(base);
    return true;
}
