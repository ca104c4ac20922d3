#include "data/catalog/join.h"

#include "data/array/chunks.h"
#include "data/array/companions.h"
#include "data/array/converted.h"
#include "data/array/reader.h"
#include "data/catalog/align.h"
#include "data/catalog/decimals.h"

enum { TIMES_A_READ = 1024 };

static const char by_position[] = "to join them as they are, give --no-align";

static bool check_shape(const sr_joiner *self, const sr_array *part, const sr_shape *shape, const sr_array *first,
                        int axis, sr_error *error) {
    uint32_t others = axis < 0 ? UINT32_MAX : ~(1U << axis);
    sr_shape row = sr_shape_pick(shape, others), first_row = sr_shape_pick(&first->shape, others);
    return (shape->rank == first->shape.rank && sr_shapes_match(&row, &first_row)) ||
           SR_FAIL(error, "%s: %s needs the %s to agree, but this has shape %s and %s has %s", part->title, self->flag,
                   axis < 0 ? "shapes" : "other axes", sr_shape_spell(&part->shape).text, first->title,
                   sr_shape_spell(&first->shape).text);
}

static bool check_order(const sr_joiner *self, const sr_array *part, const sr_view *view, const sr_array *first,
                        sr_error *error) {
    for (int axis = 0; self->keeps_order && axis < view->shape.rank; axis++) {
        if (view->from[axis] != axis)
            return SR_FAIL(error, "%s: %s needs the axes in one order, but '%s' stands elsewhere in %s; %s",
                           part->title, self->flag, part->axes[axis].name ? part->axes[axis].name : "an axis",
                           first->title, by_position);
        if (view->reversed >> axis & 1)
            return SR_FAIL(error, "%s: %s: its coordinate '%s' runs the other way in %s; %s", part->title, self->flag,
                           part->axes[axis].name, first->title, by_position);
    }
    return true;
}

/* Gives the part with the first one's axes. Along `axis`, which may be negative for none, it is free to differ. */
static sr_array *align_part(const sr_joiner *self, sr_array *part, const sr_array *first, int axis, uint32_t exempt,
                            sr_error *error) {
    if ((axis || sr_shape_unknown_axis(&part->shape) > 0) && !sr_array_find_length(part, error))
        return NULL;
    if (self->no_align || part->shape.rank != first->shape.rank)
        return check_shape(self, part, &part->shape, first, axis, error) ? part : NULL;
    sr_view view = sr_pair_axes(first, part);
    sr_alignment others = {.view = view};
    if (axis >= 0)
        others.view.from[axis] = SR_NEW_AXIS;
    if (!check_shape(self, part, &view.shape, first, axis, error) ||
        !sr_align_coordinates(self->store, first, part, exempt, &others, error) ||
        !sr_alignment_check(&others, first, part, self->flag, error) ||
        !sr_check_positions(self->store, first, part, &others.view, exempt, self->flag, error))
        return NULL;
    view.reversed = others.view.reversed;
    return check_order(self, part, &view, first, error) ? sr_view_apply(self->store, part, &view, error) : NULL;
}

static bool align_parts(const sr_joiner *self, sr_array **parts, size_t count, int axis, uint32_t exempt,
                        sr_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!(parts[i] = align_part(self, parts[i], parts[0], axis, exempt, error)))
            return false;
    return true;
}

static bool refuse_dtype(const sr_joiner *self, const sr_array *part, const sr_array *first, sr_error *error) {
    return SR_FAIL(error, "%s: %s needs one dtype, but this is %s and %s is %s%s", part->title, self->flag,
                   sr_array_type_name(part), first->title, sr_array_type_name(first),
                   part->is_parsed || first->is_parsed ? "; pass --dtype to read them alike" : "");
}

/* The array whose units hold for this one's values: the bounds of a time have those of the time. */
static const sr_array *units_holder(const sr_array *array) {
    bool may_be_bounds = array->is_coordinate && !array->units && array->shape.rank == 2 && array->shape.length[1] == 2;
    const sr_array *time = may_be_bounds ? sr_array_coordinate(array, 0) : NULL;
    return time && sr_array_is_time(time) ? time : array;
}

/* Whether the part's values must be rebased to mean what the first's do, and how. */
static bool compare_units(const sr_joiner *self, const sr_array *part, const sr_array *first, sr_conversion *conversion,
                          sr_error *error) {
    const sr_array *own = units_holder(part), *model = units_holder(first);
    *conversion = (sr_conversion){0};
    if (self->no_align || !own->units || !model->units)
        return true;
    if (sr_array_is_time(own) && sr_array_is_time(model) && !sr_calendars_agree(own->calendar, model->calendar))
        return SR_FAIL(error, "%s: %s needs one calendar, but this has '%s' and %s has '%s'; %s", own->title,
                       self->flag, own->calendar ? own->calendar : "standard", model->title,
                       model->calendar ? model->calendar : "standard", by_position);
    if (sr_same_text(own->units, model->units) && sr_same_text(own->calendar, model->calendar))
        return true;
    conversion->rebases = sr_time_units_parse(own->units, own->calendar, &conversion->from) &&
                          sr_time_units_parse(model->units, model->calendar, &conversion->to) &&
                          sr_time_units_agree(&conversion->from, &conversion->to);
    return conversion->rebases || sr_same_text(own->units, model->units) ||
           SR_FAIL(error, "%s: %s needs the same units, but this has '%s' and %s has '%s'; %s", own->title, self->flag,
                   own->units, model->title, model->units, by_position);
}

static bool stays_whole(const sr_conversion *conversion) {
    sr_converted_time time = {.is_whole = true};
    for (int value = 0; conversion->rebases && time.is_whole && value < 2; value++)
        if (!sr_time_convert(&conversion->from, sr_number_of(value), &conversion->to, &time))
            return false;
    return time.is_whole;
}

static bool is_of_grid(const sr_array *array) {
    return array->axes || sr_chunks_of(array);
}

/* The dtype that holds all the parts' values, or SR_NO_DTYPE if they can be joined as they are. Times and coordinates
 * may be of any dtypes, and the other arrays of grids of any float ones. */
static bool choose_dtype(const sr_joiner *self, sr_array *const *parts, size_t count, sr_dtype *dtype,
                         sr_error *error) {
    const sr_array *first = parts[0];
    bool differ = false, all_whole = true, all_narrow = true;
    for (sr_array *const *next = parts; next < parts + count; next++) {
        const sr_array *part = *next;
        sr_conversion conversion;
        if (!compare_units(self, part, first, &conversion, error))
            return false;
        bool are_numbers = part->dtype && first->dtype && !part->labels && !first->labels;
        bool may_differ = are_numbers && is_of_grid(part) && is_of_grid(first) &&
                          (first->is_coordinate || sr_array_is_time(first) ||
                           (sr_is_float(part->dtype) && sr_is_float(first->dtype)));
        if (!may_differ && !sr_arrays_share_type(part, first))
            return refuse_dtype(self, part, first, error);
        differ |= are_numbers && (conversion.rebases || part->dtype != first->dtype);
        all_whole &= sr_is_integer(part->dtype) && stays_whole(&conversion);
        all_narrow &= sr_is_float(part->dtype) && part->dtype != SR_F64 && !conversion.rebases;
    }
    *dtype = !differ ? SR_NO_DTYPE : all_whole ? SR_I64 : all_narrow ? SR_F32 : SR_F64;
    return true;
}

static bool take_text(char **to, const char *text, sr_error *error) {
    free(*to);
    *to = NULL;
    return !text || (*to = sr_format(error, "%s", text));
}

/* Gives all parts one dtype, and their times the first one's units. */
static bool convert_parts(const sr_joiner *self, sr_array **parts, size_t count, sr_error *error) {
    const sr_array *first = parts[0];
    sr_dtype dtype = SR_NO_DTYPE;
    if (!choose_dtype(self, parts, count, &dtype, error))
        return false;
    for (size_t i = 0; dtype && i < count; i++) {
        sr_conversion conversion;
        if (!compare_units(self, parts[i], first, &conversion, error))
            return false;
        conversion.dtype = dtype;
        if ((conversion.rebases || parts[i]->dtype != dtype) &&
            !(parts[i] = sr_array_converted(self->store, parts[i], &conversion, error)))
            return false;
        if (conversion.rebases && !(take_text(&parts[i]->units, first->units, error) &&
                                    take_text(&parts[i]->calendar, first->calendar, error)))
            return false;
    }
    return true;
}

/* Looks for a time that two inputs have. Usually each input starts after the one before, and then none need be kept. */
typedef struct {
    bool keeps_times, overlap;
    double latest, latest_before; /* of all so far, and of the earlier inputs */
    sr_string_table seen;
    uint32_t seen_before;
} time_check;

static bool see_time(const sr_joiner *self, time_check *check, const sr_array *times, const void *values, uint64_t at,
                     sr_error *error) {
    uint64_t bits = sr_bits_at(values, sr_dtype_size(times->dtype), at);
    double time = sr_load(times->dtype, values, at).high;
    uint32_t number;
    if (isnan(time) || (times->has_missing && bits == times->missing_bits))
        return true;
    check->overlap |= time <= check->latest_before;
    check->latest = fmax(check->latest, time);
    if (!check->keeps_times)
        return true;
    if (!sr_string_table_intern(&check->seen, (const char *)&bits, sizeof bits, &number, error))
        return SR_FAIL_IN(error, "%s: looking for times that repeat", times->title);
    return number >= check->seen_before ||
           SR_FAIL(error, "%s: %s: the time %.15g%s%s is in an earlier input too; to count it twice, give --no-align",
                   times->title, self->flag, time, times->units ? " " : "", times->units ? times->units : "");
}

static bool see_times(const sr_joiner *self, time_check *check, sr_array *times, sr_error *error) {
    uint64_t values[TIMES_A_READ];
    sr_reader *reader = sr_reader_open(times, (sr_selection){0}, error);
    bool sound = reader != NULL;
    check->latest_before = check->latest;
    check->seen_before = check->seen.count;
    for (uint64_t got = TIMES_A_READ; sound && got == TIMES_A_READ;) {
        sound = sr_reader_read(reader, values, TIMES_A_READ, &got, error);
        for (uint64_t at = 0; sound && at < got; at++)
            sound = see_time(self, check, times, values, at, error);
    }
    sr_reader_close(reader);
    return sound;
}

static bool check_repeats(const sr_joiner *self, sr_error *error) {
    time_check check = {.latest = -SR_INFINITY, .seen.most_bytes = self->store->most_bytes};
    bool sound = true;
    for (size_t i = 0; sound && !check.overlap && i < self->rebased.count; i++)
        sound = see_times(self, &check, self->rebased.at[i], error);
    check.keeps_times = check.overlap;
    for (size_t i = 0; sound && check.keeps_times && i < self->rebased.count; i++)
        sound = see_times(self, &check, self->rebased.at[i], error);
    sr_string_table_free(&check.seen);
    return sound;
}

/* Gives the parts coordinates along `axis` that can stand side by side, if each has one. */
static bool rebase_coordinates(sr_joiner *self, sr_array **parts, size_t count, int axis, sr_error *error) {
    bool is_known = self->given.count == count;
    for (size_t i = 0; i < count; i++) {
        if (!sr_array_coordinate(parts[i], axis))
            return true;
        is_known = is_known && self->given.at[i] == parts[i]->axes[axis].coordinate;
    }
    if (!is_known) {
        self->given.count = self->rebased.count = 0;
        for (size_t i = 0; i < count; i++)
            if (!SR_PUSH(&self->given, parts[i]->axes[axis].coordinate, error) ||
                !SR_PUSH(&self->rebased, self->given.at[i], error))
                return false;
        if (!convert_parts(self, self->rebased.at, count, error) ||
            (sr_axis_is_time(parts[0], axis) && !check_repeats(self, error)))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        parts[i]->axes[axis].coordinate = self->rebased.at[i];
    return true;
}

/* Each part is seen through the view that `view_of` gives, and those are joined along their axis 0. */
static sr_array *join_views(sr_store *store, sr_array *const *parts, size_t count,
                            sr_view view_of(const sr_shape *shape, int axis), int axis, sr_error *error) {
    sr_array **rows = sr_new(count, sizeof(sr_array *), error);
    bool viewed = rows != NULL;
    for (size_t i = 0; viewed && i < count; i++) {
        sr_view view = view_of(&parts[i]->shape, axis);
        viewed = (rows[i] = sr_view_apply(store, parts[i], &view, error)) != NULL;
    }
    sr_array *whole = viewed ? sr_join_arrays(store, rows, count, error) : NULL;
    free(rows);
    return whole;
}

static sr_view axis_to_front(const sr_shape *shape, int axis) {
    return sr_view_moving(shape, axis, 0);
}

static sr_array *join_along(sr_store *store, sr_array *const *parts, size_t count, int axis, sr_error *error) {
    sr_array *whole = join_views(store, parts, count, axis_to_front, axis, error);
    if (!whole)
        return NULL;
    sr_view back = sr_view_moving(&whole->shape, 0, axis);
    return sr_view_apply(store, whole, &back, error);
}

typedef struct {
    sr_joiner *joiner;
    sr_array *const *parts;
    size_t count;
    int axis; /* negative for a stack */
} companion_join;

/* Lists each part's companion of that role and name. False if one has none, or has its axes in another order. */
static bool list_namesakes(const companion_join *self, const sr_companion *first, int own, sr_array **list) {
    sr_error ignored;
    for (size_t i = 0; i < self->count; i++) {
        const sr_companion *found = sr_companion_of(self->parts[i], first->role, first->of ? first->of : first->name);
        if (!found || !check_shape(self->joiner, found->array, &found->array->shape, first->array, own, &ignored))
            return false;
        for (int k = 0; k < found->array->shape.rank; k++)
            if (sr_companion_axis(self->parts[i], found, k) != sr_companion_axis(self->parts[0], first, k))
                return false;
        list[i] = found->array;
    }
    return true;
}

/* Those that cannot be joined are left out: the arrays' own elements do not depend on them. */
static bool join_namesakes(const companion_join *self, sr_companion *companion, int own, sr_error *error) {
    sr_joiner *joiner = self->joiner;
    for (size_t i = 0; i < joiner->companions.count; i += 2)
        if (joiner->companions.at[i] == companion->array) {
            companion->array = joiner->companions.at[i + 1];
            return true;
        }
    sr_array **list = sr_new(self->count, sizeof(sr_array *), error), *whole = NULL;
    sr_error ignored;
    bool can_join =
        list && list_namesakes(self, companion, own, list) && convert_parts(joiner, list, self->count, &ignored);
    bool joined = list && (!can_join || (whole = join_along(joiner->store, list, self->count, own, error))) &&
                  SR_PUSH(&joiner->companions, companion->array, error) && SR_PUSH(&joiner->companions, whole, error);
    free(list);
    companion->array = whole;
    return joined;
}

/* One that lacks the joined axis is the first part's. But a single value may be what tells the parts apart, as their
 * time or their member of an ensemble does. */
static bool join_companion(void *context, const sr_array *first, sr_companion *companion, sr_error *error) {
    const companion_join *self = context;
    int own = companion->array->shape.rank - 1;
    while (own >= 0 && (self->axis < 0 || sr_companion_axis(first, companion, own) != self->axis))
        own--;
    if (own >= 0 && !self->joiner->no_align)
        return join_namesakes(self, companion, own, error);
    if (own >= 0 || (!sr_companion_axes(first, companion) && (self->axis < 0 || sr_array_is_time(companion->array))))
        companion->array = NULL;
    return true;
}

/* `whole` may be NULL, after a failure. */
static sr_array *with_companions(companion_join self, sr_array *whole, sr_error *error) {
    return whole && sr_carry_companions(self.joiner->store, whole, self.parts[0], join_companion, &self, error) ? whole
                                                                                                                : NULL;
}

sr_array *sr_join(sr_joiner *self, sr_array **parts, size_t count, int axis, sr_error *error) {
    if (count == 1)
        return parts[0];
    if (axis >= parts[0]->shape.rank) {
        sr_error_set(
            error, SR_BAD_INPUT,
            "%s: a single value has no axis for %s to join; leave it out with --select, or use --stack or --total",
            parts[0]->title, self->flag);
        return NULL;
    }
    if (!sr_join_decimals(self->store, parts, count, self->flag, error) ||
        !align_parts(self, parts, count, axis, 0, error))
        return NULL;
    if (axis == SR_TAKEN_ONCE)
        return parts[0];
    if (!convert_parts(self, parts, count, error) ||
        (!self->no_align && !rebase_coordinates(self, parts, count, axis, error)))
        return NULL;
    return with_companions((companion_join){self, parts, count, axis},
                           join_along(self->store, parts, count, axis, error), error);
}

static sr_view with_new_axis(const sr_shape *shape, int axis) {
    sr_view view = {sr_slice_whole(shape), .shape.rank = shape->rank + 1};
    for (int own = 0, next = 0; next < view.shape.rank; next++) {
        view.from[next] = next == axis ? SR_NEW_AXIS : own;
        view.shape.length[next] = next == axis ? 1 : shape->length[own++];
    }
    return view;
}

sr_array *sr_stack(sr_joiner *self, sr_array **parts, size_t count, sr_error *error) {
    if (!sr_join_decimals(self->store, parts, count, self->flag, error) ||
        !align_parts(self, parts, count, -1, sr_time_axes(parts[0]), error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        sr_conversion unused;
        if (!sr_arrays_share_type(parts[i], parts[0]) && !refuse_dtype(self, parts[i], parts[0], error))
            return NULL;
        if (!sr_array_is_time(units_holder(parts[i])) && !compare_units(self, parts[i], parts[0], &unused, error))
            return NULL;
    }
    if (parts[0]->shape.rank == SR_MOST_AXES || !parts[0]->dtype) {
        sr_error_set(error, SR_BAD_INPUT, "%s: --stack needs numbers, in fewer than %d axes", parts[0]->title,
                     SR_MOST_AXES);
        return NULL;
    }
    return with_companions((companion_join){self, parts, count, -1},
                           join_views(self->store, parts, count, with_new_axis, 0, error), error);
}

void sr_joiner_free(sr_joiner *self) {
    SR_FREE(&self->given);
    SR_FREE(&self->rebased);
    SR_FREE(&self->companions);
}
