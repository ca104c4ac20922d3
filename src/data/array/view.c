#include "data/array/view.h"

#include "data/array/companions.h"

/* As sr_view_apply, but with no companions. */
static sr_array *apply(sr_store *store, sr_array *base, const sr_view *view, sr_error *error);

sr_view sr_view_of_slice(const sr_slice *slice) {
    sr_view view = {.slice = *slice};
    for (int axis = 0; axis < slice->rank; axis++)
        if (!(slice->dropped >> axis & 1)) {
            view.from[view.shape.rank] = axis;
            view.shape.length[view.shape.rank++] = slice->range[axis].count;
        }
    return view;
}

sr_view sr_view_whole(const sr_shape *shape) {
    sr_slice slice = sr_slice_whole(shape);
    return sr_view_of_slice(&slice);
}

sr_view sr_view_moving(const sr_shape *shape, int axis, int place) {
    sr_view view = sr_view_whole(shape);
    for (int own = 0, other = 0; own < shape->rank; own++) {
        other += other == axis;
        view.from[own] = own == place ? axis : other++;
        view.shape.length[own] = shape->length[view.from[own]];
    }
    return view;
}

sr_view sr_view_across(const sr_shape *shape, int rank) {
    sr_view view = {.slice = sr_slice_whole(shape), .shape.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        view.from[axis] = SR_NEW_AXIS;
        view.shape.length[axis] = 1;
    }
    return view;
}

static bool changes_nothing(const sr_array *base, const sr_view *view) {
    bool same = view->shape.rank == base->shape.rank && !view->reversed;
    for (int axis = 0; same && axis < view->shape.rank; axis++)
        same = view->from[axis] == axis && view->shape.length[axis] == base->shape.length[axis];
    return same;
}

static bool is_dense(const sr_strided *strided, bool fortran) {
    sr_strided dense = sr_strided_dense(&strided->shape, strided->element_size, fortran);
    for (int axis = 0; axis < strided->shape.rank; axis++)
        if (strided->shape.length[axis] != 1 && strided->stride[axis] != dense.stride[axis])
            return false;
    return true;
}

/* A stream of unknown length is cut into records, one for each slice of the base. */
static bool set_strides(sr_array *array, const sr_array *base, const sr_strided *strided, sr_error *error) {
    int unknown = sr_shape_unknown_axis(&strided->shape);
    if (unknown < 0 && (is_dense(strided, false) || is_dense(strided, true))) {
        array->fortran = !is_dense(strided, false);
        array->ends_source = base->ends_source && sr_array_end(array) == sr_array_end(base);
        return true;
    }
    array->fortran = base->fortran;
    if (!sr_array_set_view(array, strided, error))
        return false;
    if (unknown >= 0) {
        array->record_start = base->strides ? base->record_start : base->offset;
        array->record_bytes = base->strides ? base->record_bytes : strided->stride[unknown];
    }
    return true;
}

/* A stream must still prove to be as long as its base. */
static bool share_source(sr_array *array, const sr_array *base, const sr_view *view, sr_error *error) {
    sr_strided whole = sr_array_view(base), strided = {view->shape, .element_size = whole.element_size};
    array->source = base->source;
    array->big_endian = base->big_endian;
    array->offset = base->offset;
    if (base->source && base->ends_source && base->source->promised == SR_UNKNOWN)
        base->source->promised = sr_array_end(base);
    if (sr_shape_elements(&view->shape) == 0)
        return true;
    for (int axis = 0; axis < base->shape.rank; axis++)
        array->offset += view->slice.range[axis].first * whole.stride[axis];
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int from = view->from[axis];
        strided.stride[axis] = from == SR_NEW_AXIS ? 0 : whole.stride[from] * view->slice.range[from].step;
    }
    return set_strides(array, base, &strided, error);
}

/* The indices of `range` among the `rows` from `start` on, counted from there. */
static sr_range range_within(sr_range range, uint64_t start, uint64_t rows) {
    uint64_t before = sr_min(range.count, sr_divide_up(sr_max(start, range.first) - range.first, range.step));
    uint64_t end = sr_min(range.count, sr_divide_up(sr_max(start + rows, range.first) - range.first, range.step));
    return (sr_range){end > before ? range.first + before * range.step - start : 0, end - before, range.step};
}

/* The view of each part that has any of its rows, joined again. */
static sr_array *view_parts(sr_store *store, const sr_array *base, const sr_view *view, sr_error *error) {
    sr_arrays parts = {0};
    sr_view own = *view;
    bool viewed = SR_RESERVE(&parts, base->part_count, error);
    uint64_t start = 0;
    for (size_t i = 0; viewed && i < base->part_count; start += base->parts[i++]->shape.length[0]) {
        own.slice.range[0] = range_within(view->slice.range[0], start, base->parts[i]->shape.length[0]);
        if (!own.slice.range[0].count && (i || view->slice.range[0].count))
            continue;
        if (view->shape.rank && view->from[0] == 0)
            own.shape.length[0] = own.slice.range[0].count;
        sr_array *part = apply(store, base->parts[i], &own, error);
        viewed = part && SR_PUSH(&parts, part, error);
    }
    sr_array *joined = viewed ? sr_join_arrays(store, parts.at, parts.count, error) : NULL;
    SR_FREE(&parts);
    return joined;
}

static bool keeps_parts_apart(const sr_view *view) {
    for (int axis = 1; axis < view->shape.rank; axis++)
        if (view->from[axis] == 0)
            return false;
    return !(view->reversed & 1);
}

static sr_array *view_coordinate(sr_store *store, sr_array *coordinate, const sr_view *view, int axis,
                                 sr_error *error) {
    sr_view own = sr_view_of_slice(&(sr_slice){.rank = 1, .range = {view->slice.range[view->from[axis]]}});
    own.reversed = view->reversed >> axis & 1;
    return apply(store, coordinate, &own, error);
}

static bool carry_axes(sr_store *store, sr_array *array, const sr_array *base, const sr_view *view, sr_error *error) {
    for (int axis = 0; base->axes && axis < view->shape.rank; axis++) {
        int from = view->from[axis];
        if (from == SR_NEW_AXIS || !base->axes[from].name)
            continue;
        if (!sr_array_copy_axis(array, axis, base, from, error))
            return false;
        sr_array *names = base->axes[from].names;
        if (view->shape.length[axis] != base->shape.length[from] || view->reversed >> axis & 1)
            array->axes[axis].names = NULL;
        if (names && names->dtype && !(array->axes[axis].names = view_coordinate(store, names, view, axis, error)))
            return false;
        sr_array *coordinate = base->axes[from].coordinate;
        if (coordinate == base)
            array->axes[axis].coordinate = array->shape.rank == 1 ? array : NULL;
        else if (coordinate && !(array->axes[axis].coordinate = view_coordinate(store, coordinate, view, axis, error)))
            return false;
    }
    return true;
}

/* Each part reads only what the slice has of it, and then the axes are moved. */
static sr_array *slice_parts_first(sr_store *store, const sr_array *base, const sr_view *view, sr_error *error) {
    sr_view cut = {view->slice, .shape = sr_slice_shape(&view->slice)}, rest = *view;
    for (int axis = 0; axis < cut.shape.rank; axis++)
        cut.from[axis] = axis;
    rest.slice = sr_slice_whole(&cut.shape);
    sr_array *sliced = view_parts(store, base, &cut, error);
    return sliced ? apply(store, sliced, &rest, error) : NULL;
}

static sr_array *apply(sr_store *store, sr_array *base, const sr_view *view, sr_error *error) {
    if (changes_nothing(base, view))
        return base;
    if (base->parts && keeps_parts_apart(view))
        return view_parts(store, base, view, error);
    sr_shape taken = sr_slice_shape(&view->slice);
    if (base->parts && !sr_shapes_match(&taken, &base->shape))
        return slice_parts_first(store, base, view, error);
    sr_view of_whole = *view;
    if (base->base && base->base->parts && sr_view_to_base(base, &of_whole))
        return apply(store, base->base, &of_whole, error);
    sr_array *array = sr_store_new_like(store, base, error);
    if (!array)
        return NULL;
    array->shape = view->shape;
    bool made = base->parts || base->open_reader || view->reversed
                    ? sr_read_through_view(store, array, base, view, error)
                    : share_source(array, base, view, error);
    return made && carry_axes(store, array, base, view, error) ? array : NULL;
}

typedef struct {
    sr_store *store;
    const sr_view *view;
} viewing;

/* The view's axis that shows this one of the base, or -1. */
static int place_in_view(const sr_view *view, int axis) {
    int place = view->shape.rank - 1;
    while (place >= 0 && view->from[place] != axis)
        place--;
    return place;
}

/* A companion keeps the order of its own axes. */
static bool view_companion(void *context, const sr_array *base, sr_companion *companion, sr_error *error) {
    const viewing *self = context;
    sr_slice slice = sr_slice_whole(&companion->array->shape);
    uint32_t reversed = 0;
    for (int own = 0, kept = 0; own < slice.rank; own++) {
        int axis = sr_companion_axis(base, companion, own), place = axis < 0 ? 0 : place_in_view(self->view, axis);
        if (axis >= 0)
            slice.range[own] = self->view->slice.range[axis];
        if (place < 0)
            slice.dropped |= 1U << own;
        else
            reversed |= (uint32_t)(axis >= 0 && self->view->reversed >> place & 1) << kept++;
    }
    sr_view view = sr_view_of_slice(&slice);
    view.reversed = reversed;
    return (companion->array = apply(self->store, companion->array, &view, error)) != NULL;
}

sr_array *sr_view_apply(sr_store *store, sr_array *base, const sr_view *view, sr_error *error) {
    sr_array *array = apply(store, base, view, error);
    bool is_new = array && array != base;
    return !is_new || sr_carry_companions(store, array, base, view_companion, &(viewing){store, view}, error) ? array
                                                                                                              : NULL;
}

/* Times that count from different days, for one, would be wrong side by side. */
static bool coordinates_join(sr_array *const *parts, size_t count) {
    const sr_array *first = parts[0]->axes[0].coordinate;
    for (size_t i = 0; i < count; i++) {
        const sr_array *own = parts[i]->axes ? parts[i]->axes[0].coordinate : NULL;
        if (!own || own == parts[i] || !sr_arrays_share_type(own, first) || !sr_same_text(own->units, first->units) ||
            !sr_same_text(own->calendar, first->calendar))
            return false;
    }
    return true;
}

static bool join_coordinates(sr_store *store, sr_array *whole, sr_error *error) {
    sr_array **coordinates = sr_new(whole->part_count, sizeof(sr_array *), error);
    if (!coordinates)
        return false;
    for (size_t i = 0; i < whole->part_count; i++)
        coordinates[i] = whole->parts[i]->axes[0].coordinate;
    whole->axes[0].coordinate = sr_join_arrays(store, coordinates, whole->part_count, error);
    free(coordinates);
    return whole->axes[0].coordinate != NULL;
}

static bool join_axes(sr_store *store, sr_array *whole, sr_error *error) {
    const sr_array *first = whole->parts[0];
    for (int axis = 0; axis < whole->shape.rank; axis++) {
        if (!sr_array_copy_axis(whole, axis, first, axis, error))
            return false;
    }
    if (!sr_array_axis_name(whole, 0))
        return true;
    whole->axes[0].coordinate = whole->axes[0].names = NULL;
    return !coordinates_join(whole->parts, whole->part_count) || join_coordinates(store, whole, error);
}

sr_array *sr_join_arrays(sr_store *store, sr_array *const *parts, size_t count, sr_error *error) {
    if (count == 1)
        return parts[0];
    sr_array *whole = sr_store_new_like(store, parts[0], error);
    if (!whole || !(whole->parts = sr_new(count, sizeof(sr_array *), error)))
        return NULL;
    uint64_t rows = 0;
    bool unknown = false;
    for (; whole->part_count < count; whole->part_count++) {
        sr_array *part = whole->parts[whole->part_count] = parts[whole->part_count];
        if (part->shape.length[0] == SR_UNKNOWN)
            unknown = true;
        else
            rows = sr_min(rows + part->shape.length[0], (uint64_t)1 << 63);
        if (!whole->has_missing)
            whole->missing_bits = part->missing_bits;
        whole->has_missing |= part->has_missing;
        whole->missing_is_null |= part->missing_is_null;
        whole->spells_integers &= part->spells_integers;
        whole->is_parsed |= part->is_parsed;
        whole->is_codes |= part->is_codes;
        whole->is_encoded |= part->is_encoded;
    }
    whole->shape = parts[0]->shape;
    whole->shape.length[0] = rows;
    if (!sr_array_fit(whole, error))
        return NULL;
    whole->shape.length[0] = unknown ? SR_UNKNOWN : rows;
    return join_axes(store, whole, error) ? whole : NULL;
}
