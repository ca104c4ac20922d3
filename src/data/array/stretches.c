#include "data/array/stretches.h"

#include "base/tuning.h"
#include "data/array/companions.h"
#include "data/array/reader.h"

/* The base is seen as blocks of `length` indices, each of `inner` elements. `taken` of those indices are wanted. */
typedef struct {
    sr_index_stretches indices;
    uint64_t length, taken, inner;
    sr_index_stretch all; /* for a reshaped array */
} stretch_plan;

typedef struct {
    sr_reader reader;
    sr_reader *base;
    uint64_t next, end;              /* elements of the array */
    uint64_t window_start, position; /* in the base: where the window starts, and where it ends and `base` stands */
    sr_bytes window;
} stretch_reader;

/* Where an element lies in the base, and how many lie side by side from there on. */
static uint64_t place_of(const stretch_plan *plan, uint64_t element, uint64_t *together) {
    uint64_t index = element / plan->inner % plan->taken, within = element % plan->inner;
    size_t low = 0;
    for (size_t count = plan->indices.count; count > 1; count -= count / 2)
        low += plan->indices.at[low + count / 2].before <= index ? count / 2 : 0;
    const sr_index_stretch *stretch = &plan->indices.at[low];
    index -= stretch->before;
    *together = (stretch->count - index) * plan->inner - within;
    return (element / plan->inner / plan->taken * plan->length + stretch->first + index) * plan->inner + within;
}

static bool read_base(stretch_reader *self, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    self->window_start = self->position;
    if (!sr_reader_read(self->base, to, count, got, error))
        return false;
    self->position += *got;
    return true;
}

static bool move_window(stretch_reader *self, uint64_t *got, sr_error *error) {
    return sr_bytes_reserve(&self->window, SR_PICK_WINDOW, error) &&
           read_base(self, self->window.data, SR_PICK_WINDOW / sr_dtype_size(self->reader.array->dtype), got, error);
}

/* Gives some of `count` elements that lie side by side, or none if the window only moved. Many bypass the window. */
static bool read_stretch(stretch_reader *self, uint64_t place, void *to, uint64_t *count, sr_error *error) {
    uint64_t size = sr_dtype_size(self->reader.array->dtype), got = 0;
    if (place < self->position) {
        *count = sr_min(*count, self->position - place);
        memcpy(to, self->window.data + (place - self->window_start) * size, *count * size);
        return true;
    }
    bool bypasses = place == self->position && *count * size >= SR_PICK_WINDOW / 16;
    if (!(bypasses ? read_base(self, to, *count, &got, error) : move_window(self, &got, error)))
        return false;
    *count = bypasses ? got : 0;
    return got || SR_FAIL(error, "%s: it ends before its shape does", self->reader.array->title);
}

static bool read_stretches(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    stretch_reader *self = (stretch_reader *)reader;
    *got = sr_min(count, self->end - self->next);
    for (uint64_t done = 0, part; done < *got; done += part, self->next += part) {
        uint64_t place = place_of(reader->array->own, self->next, &part);
        part = sr_min(part, *got - done);
        if (!read_stretch(self, place, (char *)to + done * sr_dtype_size(reader->array->dtype), &part, error))
            return false;
    }
    return true;
}

static bool finish_stretches(sr_reader *reader, sr_error *error) {
    stretch_reader *self = (stretch_reader *)reader;
    for (uint64_t got = 1; got;)
        if (!move_window(self, &got, error))
            return false;
    return sr_reader_finish(self->base, error);
}

static void close_stretches(sr_reader *reader) {
    stretch_reader *self = (stretch_reader *)reader;
    self->base->is_part = reader->is_part;
    sr_reader_close(self->base);
    sr_bytes_free(&self->window);
}

/* The base's rows that hold the wanted ones. */
static sr_selection rows_of_base(stretch_reader *self, sr_selection wanted) {
    const sr_array *array = self->reader.array;
    uint64_t row = sr_shape_product(&array->shape, ~1U), base_row = sr_shape_product(&array->base->shape, ~1U), unused;
    self->next = wanted.first_row * row;
    self->end = wanted.end_row * row;
    sr_selection rows = {.some_rows = array->base->shape.rank > 0};
    if (self->next < self->end && rows.some_rows) {
        rows.first_row = place_of(array->own, self->next, &unused) / base_row;
        rows.end_row = place_of(array->own, self->end - 1, &unused) / base_row + 1;
        self->position = rows.first_row * base_row;
    }
    return rows;
}

static sr_reader *open_stretches(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_stretches, .finish = finish_stretches, .close = close_stretches};
    stretch_reader *self = sr_new(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->reader = (sr_reader){.kind = &kind, .array = array};
    self->end = sr_shape_elements(&array->shape);
    self->base =
        sr_reader_open(array->base, selection.some_rows ? rows_of_base(self, selection) : (sr_selection){0}, error);
    if (self->base)
        return &self->reader;
    free(self);
    return NULL;
}

static sr_array *new_array(sr_store *store, sr_array *base, const sr_shape *shape, sr_error *error) {
    sr_array *array = sr_store_new_like(store, base, error);
    if (!array || !(array->own = sr_store_new(store, 1, sizeof(stretch_plan), error)))
        return NULL;
    array->shape = *shape;
    array->base = base;
    array->open_reader = open_stretches;
    array->is_encoded = sr_array_is_decoded(base);
    return array;
}

/* So that it can still be mapped. */
static sr_array *share_source(sr_store *store, const sr_array *base, const sr_shape *shape, sr_error *error) {
    sr_array *array = sr_store_new_like(store, base, error);
    if (array) {
        array->shape = *shape;
        array->source = base->source;
        array->offset = base->offset;
        array->big_endian = base->big_endian;
        array->ends_source = base->ends_source;
    }
    return array;
}

sr_array *sr_array_reshaped(sr_store *store, sr_array *base, const sr_shape *shape, sr_error *error) {
    if (base->source && !base->open_reader && !base->strides && !sr_array_is_transposed(base))
        return share_source(store, base, shape, error);
    sr_array *array = new_array(store, base, shape, error);
    if (array) {
        stretch_plan *plan = array->own;
        uint64_t count = sr_shape_elements(shape);
        *plan = (stretch_plan){{&plan->all, 1}, count, count, 1, {.count = count}};
    }
    return array;
}

typedef struct {
    sr_store *store;
    int axis;
    sr_index_stretches indices;
} picking;

/* It has the names of the base's axes, and the coordinates of the others than `axis`. */
static sr_array *at_indices(const picking *self, sr_array *base, int axis, sr_error *error) {
    const sr_index_stretch *last = &self->indices.at[self->indices.count - 1];
    sr_shape shape = base->shape;
    shape.length[axis] = last->before + last->count;
    sr_array *array = new_array(self->store, base, &shape, error);
    if (!array)
        return NULL;
    *(stretch_plan *)array->own = (stretch_plan){self->indices, base->shape.length[axis], shape.length[axis],
                                                 .inner = sr_shape_product(&shape, ~sr_first_axes(axis + 1))};
    for (int own = 0; own < shape.rank; own++)
        if (!sr_array_copy_axis(array, own, base, own, error))
            return NULL;
    if (array->axes)
        array->axes[axis].coordinate = array->axes[axis].names = NULL;
    return array;
}

static bool pick_companion(void *context, const sr_array *base, sr_companion *companion, sr_error *error) {
    const picking *self = context;
    for (int own = 0; own < companion->array->shape.rank; own++)
        if (sr_companion_axis(base, companion, own) == self->axis)
            return (companion->array = at_indices(self, companion->array, own, error)) != NULL;
    return true;
}

sr_array *sr_array_at_indices(sr_store *store, sr_array *base, int axis, sr_index_stretches indices, sr_error *error) {
    picking self = {store, axis, indices};
    sr_array *array = at_indices(&self, base, axis, error);
    if (!array || !base->axes)
        return array;
    sr_array *coordinate = base->axes[axis].coordinate, *names = base->axes[axis].names;
    bool carried = (!coordinate || (array->axes[axis].coordinate = at_indices(&self, coordinate, 0, error))) &&
                   (!names || !names->dtype || (array->axes[axis].names = at_indices(&self, names, 0, error))) &&
                   sr_carry_companions(store, array, base, pick_companion, &self, error);
    return carried ? array : NULL;
}
