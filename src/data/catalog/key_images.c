#include "data/catalog/key_images.h"

#include "data/array/companions.h"
#include "data/array/join_axis.h"
#include "data/array/stretches.h"
#include "data/array/view.h"
#include "data/catalog/align.h"
#include "data/catalog/key_tuples.h"

/* Along an axis of length 1 they only repeat, unless it has a name and is no longer in the array. */
bool sr_place_key_image(const sr_placer *placer, sr_item *item, sr_error *error) {
    sr_array *keys = sr_array_find_length(item->array, error)
                         ? sr_place_broadcast(placer, item->operand[SR_GROUP], "--group", -1, error)
                         : NULL;
    if (!keys)
        return false;
    for (int axis = 0; axis < keys->shape.rank; axis++)
        if (keys->shape.length[axis] != 1 || (item->array->shape.length[axis] == 1 && sr_array_axis_name(keys, axis)))
            item->key_axes |= 1U << axis;
    item->key_axis = __builtin_ctz(item->key_axes);
    item->operand[SR_GROUP] = keys;
    return true;
}

/* With `axes` first and at the lengths of `whole`, so that it repeats where it is shorter. */
static sr_array *brought_forward(sr_store *store, sr_array *array, const sr_shape *whole, uint32_t axes,
                                 sr_error *error) {
    sr_view view = sr_view_whole(&array->shape);
    for (int axis = 0, front = 0, back = __builtin_popcount(axes); axis < whole->rank; axis++) {
        bool repeats = axes >> axis & 1 && array->shape.length[axis] != whole->length[axis];
        int place = axes >> axis & 1 ? front++ : back++;
        view.from[place] = repeats ? SR_NEW_AXIS : axis;
        view.shape.length[place] = (repeats ? whole : &array->shape)->length[axis];
    }
    return sr_view_apply(store, array, &view, error);
}

/* The new axis has no name. */
static sr_array *flattened(sr_store *store, sr_array *array, const sr_shape *whole, uint32_t axes, sr_error *error) {
    int count = __builtin_popcount(axes);
    sr_array *moved = brought_forward(store, array, whole, axes, error);
    if (!moved)
        return NULL;
    sr_shape shape = sr_shape_pick(&moved->shape, ~sr_first_axes(count - 1));
    shape.length[0] = sr_shape_product(whole, axes);
    sr_array *flat = sr_array_reshaped(store, moved, &shape, error);
    for (int axis = 1; flat && axis < shape.rank; axis++)
        if (!sr_array_copy_axis(flat, axis, moved, axis + count - 1, error))
            return NULL;
    return flat;
}

static bool stay(void *context, const sr_array *base, sr_companion *companion, sr_error *error) {
    (void)context, (void)base, (void)companion, (void)error;
    return true;
}

/* It is called by the names of all those axes, with blanks between them. It grows if one of them does. */
static bool name_flat_axis(sr_array *flat, const sr_array *x, uint32_t axes, sr_error *error) {
    sr_bytes name = {0};
    bool named = true, is_real = true;
    for (int axis = 0; named && axis < x->shape.rank; axis++)
        if (axes >> axis & 1 && (is_real &= sr_axis_has_real_name(x, axis)))
            named = sr_bytes_append(&name, " ", name.size > 0, error) &&
                    sr_bytes_append(&name, x->axes[axis].name, strlen(x->axes[axis].name), error);
    named = named && sr_bytes_append(&name, "", 1, error) &&
            sr_array_name_axis(flat, 0, is_real ? name.data : "dim0", error);
    sr_bytes_free(&name);
    if (named)
        flat->axes->is_unlimited = sr_join_axis(x) != SR_TAKEN_ONCE && axes >> sr_join_axis(x) & 1;
    return named;
}

/* An array with no elements that has just those axes of x. */
static sr_array *covered_axes(sr_store *store, const sr_array *x, uint32_t axes, sr_error *error) {
    sr_array *covered = sr_store_new_array(store, NULL, x->title, NULL, error);
    if (covered)
        covered->shape = sr_shape_pick(&x->shape, axes);
    for (int place = 0; covered && axes; axes &= axes - 1)
        if (!sr_array_copy_axis(covered, place++, x, __builtin_ctz(axes), error))
            return NULL;
    return covered;
}

static bool flatten_operands(sr_store *store, sr_item *item, uint32_t axes, sr_error *error) {
    const sr_array *x = item->array;
    for (size_t slot = 0; slot < sr_item_slots(item); slot++) {
        sr_array **operand = sr_item_slot(item, slot);
        if (!*operand || (slot == SR_WITH && item->operand[SR_GATHER]))
            continue;
        if (!sr_array_find_length(*operand, error) || !sr_check_paired_shape(item, slot, error))
            return false;
        bool repeats = slot != SR_GROUP && sr_shape_product(&(*operand)->shape, axes) == 1;
        if (!(*operand = flattened(store, *operand, repeats ? &(*operand)->shape : &x->shape, axes, error)))
            return false;
    }
    return true;
}

/* Reduced axes that lie between the keys' go with them, so that positions keep their order. */
bool sr_flatten_key_axes(sr_store *store, sr_item *item, sr_error *error) {
    sr_array *x = item->array;
    uint32_t span = sr_first_axes(32 - __builtin_clz(item->key_axes)) & ~sr_first_axes(item->key_axis);
    uint32_t axes = item->key_axes | (item->reduced & span), reduced = 1;
    if (!flatten_operands(store, item, axes, error) || !(item->array = flattened(store, x, &x->shape, axes, error)) ||
        !name_flat_axis(item->array, x, axes, error) || !sr_carry_companions(store, item->array, x, stay, NULL, error))
        return false;
    if (x->axes && !(item->covered = covered_axes(store, x, axes, error)))
        return false;
    for (int axis = 0, place = 1; axis < x->shape.rank; axis++)
        reduced |= axes >> axis & 1 ? 0 : (item->reduced >> axis & 1) << place++;
    item->hides_join_axis = sr_join_axis(x) > item->key_axis && axes >> sr_join_axis(x) & 1;
    item->array->cut_axis = item->key_axis;
    item->reduced = reduced;
    item->key_axes = 0;
    item->key_axis = 0;
    return true;
}

/* The axes of x that the keys have, or 0 unless all their axes are among those of x. */
static uint32_t axes_of_keys(const sr_array *x, sr_array *const *keys, size_t count) {
    uint32_t axes = 0;
    for (size_t k = 0; k < count; k++)
        for (int own = 0; own < keys[k]->shape.rank; own++) {
            int axis = sr_array_axis_name(keys[k], own) ? sr_array_axis_called(x, keys[k]->axes[own].name) : -1;
            if (axis < 0)
                return 0;
            axes |= 1U << axis;
        }
    return axes;
}

bool sr_keys_span_axes(const sr_array *x, sr_array *const *keys, size_t count) {
    bool has_image = false;
    for (size_t k = 0; k < count; k++)
        has_image |= sr_is_key_image(keys[k]);
    return has_image || __builtin_popcount(axes_of_keys(x, keys, count)) > 1;
}

/* An array with no elements that has the keys' axes, in the order of x's. x may be only the first of joined inputs,
 * so the lengths are those of the keys. */
static sr_array *span_by_names(sr_store *store, const sr_array *x, sr_array *const *keys, size_t count,
                               sr_error *error) {
    uint32_t axes = axes_of_keys(x, keys, count);
    sr_array *span = sr_store_new_array(store, NULL, keys[0]->title, NULL, error);
    if (span)
        span->shape = sr_shape_pick(&x->shape, axes);
    for (size_t k = count; span && k-- > 0;)
        for (int own = 0; own < keys[k]->shape.rank; own++) {
            int place = __builtin_popcount(axes & sr_first_axes(sr_array_axis_called(x, keys[k]->axes[own].name)));
            span->shape.length[place] = keys[k]->shape.length[own];
            if (!sr_array_copy_axis(span, place, keys[k], own, error))
                return NULL;
        }
    return span;
}

sr_array *sr_combine_key_images(sr_store *store, const sr_array *x, sr_array *const *keys, size_t count, bool no_align,
                                sr_error *error) {
    sr_array *flat[SR_MOST_PARTS], *span = keys[0];
    for (size_t k = 0; k < count; k++) {
        if (!sr_array_hold(keys[k], error))
            return NULL;
        span = sr_shape_elements(&keys[k]->shape) > sr_shape_elements(&span->shape) ? keys[k] : span;
    }
    if (axes_of_keys(x, keys, count) && !(span = span_by_names(store, x, keys, count, error)))
        return NULL;
    for (size_t k = 0; k < count; k++) {
        sr_array *placed = sr_place_broadcast(&(sr_placer){store, no_align, .x = span}, keys[k], "--group", -1, error);
        if (!placed || !(flat[k] = flattened(store, placed, &span->shape, sr_first_axes(span->shape.rank), error)))
            return NULL;
    }
    sr_array *combined = sr_combine_keys(store, flat, count, false, error);
    if (combined)
        combined->shape = span->shape;
    for (int axis = 0; combined && axis < span->shape.rank; axis++)
        if (!sr_array_copy_axis(combined, axis, span, axis, error))
            return NULL;
    return combined;
}
