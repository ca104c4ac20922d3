/* Reads a view of an array that does not lie at strides in one source, or one that reverses an axis. */
#include "base/tuning.h"
#include "data/array/reorderer.h"

typedef enum {
    PASSED,   /* the inner reader gives just the wanted elements */
    PICKED,   /* it gives the rows that hold them */
    REORDERED /* it gives them in another order, or each only once */
} manner;

typedef struct {
    sr_view view;
    uint64_t most_held;
    /* If the base is joined, and the view has its axis 0 as a later axis: that axis, and the view of each part. */
    int joined_axis;
    sr_array *pieces[];
} view_plan;

typedef struct {
    sr_reader reader;
    sr_reader *inner; /* NULL if the reorderer has taken the parts of the base */
    sr_slice slice;   /* of the base */
    manner manner;
    uint64_t next, end; /* elements */
    sr_strided places;  /* of the elements, from `start` on in what the inner reader gives */
    uint64_t start, window_start;
    sr_bytes window;
    sr_reorderer reorderer;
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
    if (self->manner == REORDERED ? !sr_reorderer_read(&self->reorderer, self->inner, to, *got, error)
                                  : !sr_reader_read(self->inner, to, *got, got, error))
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

static bool start_on_device(sr_reader *reader, sr_error *error) {
    return sr_reader_start_on_device(((view_reader *)reader)->inner, error);
}

static bool finish_view(sr_reader *reader, sr_error *error) {
    view_reader *self = (view_reader *)reader;
    while (self->manner == PICKED && self->window.size)
        if (!move_window(self, error))
            return false;
    return !self->inner || sr_reader_finish(self->inner, error);
}

static void close_view(sr_reader *reader) {
    view_reader *self = (view_reader *)reader;
    if (self->inner)
        self->inner->is_part = reader->is_part;
    sr_reader_close(self->inner);
    sr_bytes_free(&self->window);
    sr_reorderer_free(&self->reorderer);
}

/* An axis that the view drops has one index, so it may count as kept. An array without slices has a picker. */
static const struct sr_tiles *use_view_tiles(sr_reader *reader, uint32_t reduced, bool positions_matter) {
    view_reader *self = (view_reader *)reader;
    if (self->manner != PASSED || !reader->array->open_slice || !self->inner->kind->use_tiles)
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
                                        .start_on_device = start_on_device,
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

/* `rows`, unless it is NULL, says the same as the slice. */
static sr_reader *open_view(sr_array *array, const sr_slice *slice, const sr_selection *rows, sr_error *error) {
    const view_plan *plan = array->own;
    sr_array *base = array->base;
    view_reader *self = new_reader(array, slice, error);
    if (!self)
        return NULL;
    self->slice = compose(&plan->view, slice);
    sr_shape counts = sr_slice_shape(slice), of_base = sr_slice_shape(&self->slice);
    sr_strided given = sr_strided_dense(&of_base, self->places.element_size, false);
    if (self->end && sr_reorderer_start(&self->reorderer, &plan->view, &counts, &given, plan->most_held))
        self->manner = REORDERED;
    if (self->manner == REORDERED && plan->joined_axis && rows)
        return opened(self,
                      sr_reorderer_take_parts(&self->reorderer, base, plan->pieces, plan->joined_axis, *rows, error));
    return opened(self, (self->inner = (base->open_slice ? base->open_slice : open_picker)(base, &self->slice, error)));
}

static sr_reader *open_slice(sr_array *array, const sr_slice *slice, sr_error *error) {
    return open_view(array, slice, NULL, error);
}

static sr_reader *open_rows(sr_array *array, sr_selection selection, sr_error *error) {
    sr_slice slice = sr_slice_whole(&array->shape);
    if (selection.some_rows)
        slice.range[0] = (sr_range){selection.first_row, selection.end_row - selection.first_row, 1};
    selection.as_stored = selection.any_true = false;
    return open_view(array, &slice, &selection, error);
}

/* A part is often a view that moved the joined axis to the front, which this one undoes. */
static sr_array *view_of_part(sr_store *store, sr_array *part, sr_view view, int axis, sr_error *error) {
    view.slice = sr_slice_whole(&part->shape);
    view.shape.length[axis] = part->shape.length[0];
    while (sr_view_to_base(part, &view))
        part = part->base;
    return sr_view_apply(store, part, &view, error);
}

bool sr_read_through_view(sr_store *store, sr_array *array, sr_array *base, const sr_view *view, sr_error *error) {
    view_plan *plan = array->own = sr_new(1, sizeof *plan + base->part_count * sizeof(sr_array *), error);
    if (!plan)
        return false;
    plan->view = *view;
    plan->most_held = sr_max(SR_PICK_WINDOW, sr_min(store->most_bytes / 16, (uint64_t)16 * SR_PICK_WINDOW));
    array->free_own = free;
    array->base = base;
    array->open_reader = open_rows;
    array->open_slice = open_slice;
    array->is_encoded = sr_array_is_decoded(base);
    for (int axis = 0; base->parts && axis < view->shape.rank; axis++)
        plan->joined_axis = view->from[axis] == 0 ? axis : plan->joined_axis;
    for (size_t i = 0; base->parts && plan->joined_axis && i < base->part_count; i++)
        if (!(plan->pieces[i] = view_of_part(store, base->parts[i], *view, plan->joined_axis, error)))
            return false;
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
