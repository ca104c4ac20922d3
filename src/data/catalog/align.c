#include "data/catalog/align.h"

#include "data/array/companions.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/catalog/geography.h"
#include "data/catalog/string_keys.h"

enum { COORDINATE_PIECE = 1024 };

/* One of two coordinates that are read side by side. */
typedef struct {
    sr_array *array;
    sr_reader *reader;
    sr_time_units units;
    uint64_t piece[COORDINATE_PIECE];
} side;

typedef bool element_test(const side *a, const side *b, uint64_t at);

static sr_number number_at(const side *self, uint64_t at) {
    return sr_number_at(self->array, self->piece, at);
}

static bool same_numbers(const side *a, const side *b, uint64_t at) {
    sr_number x = number_at(a, at), y = number_at(b, at);
    if (isnan(x.high) || isnan(y.high))
        return isnan(x.high) && isnan(y.high);
    if (sr_is_float(a->array->dtype) || sr_is_float(b->array->dtype))
        return (float)x.high == (float)y.high;
    return x.high == y.high && x.low == y.low;
}

static bool same_times(const side *a, const side *b, uint64_t at) {
    return sr_times_are_same((sr_time){&a->units, a->array->dtype, number_at(a, at)},
                             (sr_time){&b->units, b->array->dtype, number_at(b, at)});
}

static bool same_texts(const side *a, const side *b, uint64_t at) {
    size_t length, other_length;
    const char *text = sr_string_at(a->array->labels, sr_bits_at(a->piece, sizeof(uint32_t), at), &length);
    const char *other = sr_string_at(b->array->labels, sr_bits_at(b->piece, sizeof(uint32_t), at), &other_length);
    return length == other_length && (!length || memcmp(text, other, length) == 0);
}

static bool same_bits(const side *a, const side *b, uint64_t at) {
    const uint32_t size = sr_dtype_size(a->array->dtype);
    return sr_bits_at(a->piece, size, at) == sr_bits_at(b->piece, size, at);
}

/* NULL if no element of one can equal any of the other. */
static element_test *test_for(side *a, side *b) {
    const sr_array *x = a->array, *y = b->array;
    if (x->labels || y->labels)
        return x->labels && y->labels ? same_texts : NULL;
    if (!sr_array_is_time(x) || !sr_array_is_time(y))
        return same_numbers;
    if (sr_time_units_parse(x->units, x->calendar, &a->units) && sr_time_units_parse(y->units, y->calendar, &b->units))
        return sr_time_units_agree(&a->units, &b->units) ? same_times : NULL;
    return strcmp(x->units, y->units) == 0 && sr_calendars_agree(x->calendar, y->calendar) ? same_numbers : NULL;
}

static bool read_side_by_side(side *a, side *b, element_test *test, bool *same, sr_error *error) {
    if (!(a->reader = sr_reader_open(a->array, (sr_selection){0}, error)) ||
        !(b->reader = sr_reader_open(b->array, (sr_selection){0}, error)))
        return false;
    for (uint64_t got = COORDINATE_PIECE; *same && got == COORDINATE_PIECE;) {
        if (!sr_reader_read(a->reader, a->piece, COORDINATE_PIECE, &got, error) ||
            !sr_reader_read(b->reader, b->piece, got, &got, error))
            return false;
        for (uint64_t at = 0; *same && at < got; at++)
            *same = test(a, b, at);
    }
    return true;
}

/* With no test, they are compared as coordinates. */
static bool are_equal(sr_array *x, sr_array *y, element_test *test, bool *same, sr_error *error) {
    side a = {.array = x}, b = {.array = y};
    test = test ? test : test_for(&a, &b);
    *same = test != NULL;
    bool read = !test || read_side_by_side(&a, &b, test, same, error);
    sr_reader_close(a.reader);
    sr_reader_close(b.reader);
    return read;
}

bool sr_compare_exactly(sr_array *a, sr_array *b, bool *same, sr_error *error) {
    *same = sr_array_has_elements(a) && sr_arrays_share_type(a, b) && sr_shapes_match(&a->shape, &b->shape) &&
            a->has_missing == b->has_missing && a->missing_bits == b->missing_bits &&
            sr_same_text(a->units, b->units) && sr_same_text(a->calendar, b->calendar);
    return !*same || (sr_array_hold(a, error) && sr_array_hold(b, error) && are_equal(a, b, same_bits, same, error));
}

static bool find_likeness(sr_store *store, sr_array *a, sr_array *b, sr_likeness *likeness, sr_error *error) {
    bool same = false, reversed = false;
    if (sr_shapes_match(&a->shape, &b->shape)) {
        sr_view view = sr_view_whole(&b->shape);
        view.reversed = b->shape.rank > 0;
        if (!are_equal(a, b, NULL, &same, error) ||
            (!same && !((b = sr_view_apply(store, b, &view, error)) && are_equal(a, b, NULL, &reversed, error))))
            return false;
    }
    *likeness = same ? SR_SAME_COORDINATES : reversed ? SR_REVERSED_COORDINATES : SR_OTHER_COORDINATES;
    return true;
}

/* Gives the numbers of its texts if it is an array of strings. */
static sr_array *readable(sr_store *store, sr_array *array, sr_string_table *labels, sr_error *error) {
    return array->dtype ? array : sr_string_keys(store, array, labels, error);
}

static bool are_one(const sr_array *a, const sr_array *b) {
    return a == b || (a->parts && a->part_count == b->part_count &&
                      memcmp(a->parts, b->parts, a->part_count * sizeof(sr_array *)) == 0);
}

/* The arrays of a file share its coordinates, so the same two are asked about again and again. */
bool sr_compare_coordinates(sr_store *store, sr_array *a, sr_array *b, sr_likeness *likeness, sr_error *error) {
    *likeness = b->reverse_of == a ? SR_REVERSED_COORDINATES : SR_SAME_COORDINATES;
    if (b->same_as == a || b->reverse_of == a || are_one(a, b))
        return true;
    sr_string_table labels = {.most_bytes = store->most_bytes};
    sr_array *x = readable(store, a, &labels, error), *y = x ? readable(store, b, &labels, error) : NULL;
    bool found = y && find_likeness(store, x, y, likeness, error);
    sr_string_table_free(&labels);
    if (!found)
        return false;
    b->same_as = *likeness == SR_SAME_COORDINATES ? a : NULL;
    b->reverse_of = *likeness == SR_REVERSED_COORDINATES ? a : NULL;
    return true;
}

static bool share_name(const sr_array *array, int axis, const sr_array *operand, int own) {
    const char *name = sr_array_axis_name(array, axis), *own_name = sr_array_axis_name(operand, own);
    return name && own_name && strcmp(name, own_name) == 0;
}

/* Two axes may have one name, as in a matrix of covariances. */
sr_view sr_pair_along(const sr_array *array, uint32_t axes, const sr_array *operand) {
    sr_view view = sr_view_across(&operand->shape, array->shape.rank);
    uint32_t taken = 0, paired = ~axes;
    for (int by_name = 1; by_name >= 0; by_name--)
        for (int axis = 0; axis < array->shape.rank; axis++)
            for (int own = 0; own < operand->shape.rank && !(paired >> axis & 1); own++)
                if (!(taken >> own & 1) && (!by_name || share_name(array, axis, operand, own))) {
                    view.from[axis] = own;
                    view.shape.length[axis] = operand->shape.length[own];
                    taken |= 1U << own;
                    paired |= 1U << axis;
                }
    return view;
}

bool sr_axis_has_real_name(const sr_array *array, int axis) {
    const char *name = sr_array_axis_name(array, axis);
    if (!name)
        return false;
    name += strncmp(name, "phony_", strlen("phony_")) == 0 ? strlen("phony_") : 0;
    if (strncmp(name, "dim", strlen("dim")) != 0)
        return true;
    name += strlen("dim") + (name[strlen("dim")] == '_');
    return !*name || name[strspn(name, "0123456789")];
}

/* Whether names say that two axes differ. Like coordinates overrule that, unless a name belongs to another axis. */
static bool is_renamed(const sr_array *array, int axis, const sr_array *operand, int own, bool have_coordinates) {
    return array->shape.length[axis] > 1 && sr_axis_has_real_name(array, axis) && sr_axis_has_real_name(operand, own) &&
           !share_name(array, axis, operand, own) &&
           (!have_coordinates || sr_array_axis_called(array, operand->axes[own].name) >= 0);
}

static sr_array *marks_of(const sr_array *array, int axis) {
    return sr_array_coordinate(array, axis) ? array->axes[axis].coordinate
           : array->axes                    ? array->axes[axis].names
                                            : NULL;
}

bool sr_align_coordinates(sr_store *store, const sr_array *array, const sr_array *operand, uint32_t exempt,
                          sr_alignment *alignment, sr_error *error) {
    sr_view *view = &alignment->view;
    view->reversed = alignment->unlike = alignment->renamed = 0;
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int own = view->from[axis];
        if (own == SR_NEW_AXIS || operand->shape.length[own] != array->shape.length[axis])
            continue;
        if (exempt >> axis & 1 && (share_name(array, axis, operand, own) || sr_axis_is_time(operand, own)))
            continue;
        sr_array *ours = marks_of(array, axis), *theirs = marks_of(operand, own);
        sr_likeness likeness = SR_SAME_COORDINATES;
        if (ours && theirs && !sr_compare_coordinates(store, ours, theirs, &likeness, error))
            return false;
        view->reversed |= (uint32_t)(likeness == SR_REVERSED_COORDINATES) << axis;
        alignment->unlike |= (uint32_t)(likeness == SR_OTHER_COORDINATES) << axis;
        alignment->renamed |= (uint32_t)is_renamed(array, axis, operand, own, ours && theirs) << axis;
    }
    return true;
}

static bool refuse_coordinate(const sr_array *array, const char *name, const sr_array *operand, const char *own_name,
                              const char *flag, sr_error *error) {
    return SR_FAIL(error,
                   "%s: %s: its coordinate '%s' has other values than '%s' of %s; to pair them by position, give "
                   "--no-align",
                   operand->title, flag, own_name, name, array->title);
}

bool sr_alignment_check(const sr_alignment *alignment, const sr_array *array, const sr_array *operand, const char *flag,
                        sr_error *error) {
    if (!alignment->unlike && !alignment->renamed)
        return true;
    int axis = __builtin_ctz(alignment->unlike | alignment->renamed);
    const char *name = array->axes[axis].name, *own_name = operand->axes[alignment->view.from[axis]].name;
    if (alignment->unlike >> axis & 1)
        return refuse_coordinate(array, name, operand, own_name, flag, error);
    return SR_FAIL(error,
                   "%s: %s: its axis '%s' would meet the axis '%s' of %s; to pair them by position, give --no-align",
                   operand->title, flag, own_name, name, array->title);
}

static sr_angle angle_of(const sr_companion *companion) {
    bool varies = companion->role == SR_AUXILIARY && companion->array->dtype && companion->array->shape.rank > 0;
    return varies ? sr_angle_of(companion->array, companion->name) : SR_NO_ANGLE;
}

/* Lays the operand's companion along that of the array. False unless their axes pair one for one. */
static bool pair_companions(const sr_array *array, const sr_companion *ours, const sr_array *operand,
                            const sr_companion *theirs, const sr_view *pairing, sr_view *view) {
    const sr_shape *shape = &theirs->array->shape;
    *view = sr_view_across(shape, shape->rank);
    int paired = 0;
    for (int k = 0; shape->rank == ours->array->shape.rank && k < shape->rank; k++) {
        int axis = sr_companion_axis(array, ours, k), from = axis < 0 ? SR_NEW_AXIS : pairing->from[axis];
        for (int own = 0; from != SR_NEW_AXIS && own < shape->rank; own++)
            if (sr_companion_axis(operand, theirs, own) == from) {
                view->from[k] = own;
                view->shape.length[k] = shape->length[own];
                view->reversed |= (pairing->reversed >> axis & 1) << k;
                paired++;
                break;
            }
    }
    return paired == shape->rank && sr_shapes_match(&view->shape, &ours->array->shape);
}

/* An array may have several, as a staggered grid has, so the one of the same name comes first. */
static const sr_companion *partner_of(const sr_companion *ours, const sr_array *operand) {
    const sr_companion *theirs = sr_companion_of(operand, SR_AUXILIARY, ours->name);
    for (size_t i = 0; !theirs && i < operand->companion_count; i++)
        theirs = angle_of(&operand->companions[i]) == angle_of(ours) ? &operand->companions[i] : NULL;
    return theirs && angle_of(theirs) ? theirs : NULL;
}

bool sr_check_positions(sr_store *store, const sr_array *array, const sr_array *operand, const sr_view *view,
                        uint32_t exempt, const char *flag, sr_error *error) {
    for (size_t i = 0; i < array->companion_count; i++) {
        const sr_companion *ours = &array->companions[i], *theirs = angle_of(ours) ? partner_of(ours, operand) : NULL;
        sr_view along;
        if (!theirs || sr_companion_axes(array, ours) & exempt ||
            !pair_companions(array, ours, operand, theirs, view, &along))
            continue;
        sr_likeness likeness;
        sr_array *turned = sr_view_apply(store, theirs->array, &along, error);
        if (!turned || !sr_compare_coordinates(store, ours->array, turned, &likeness, error))
            return false;
        if (likeness != SR_SAME_COORDINATES)
            return refuse_coordinate(array, ours->name, operand, theirs->name, flag, error);
    }
    return true;
}
