#include "data/catalog/slice_item.h"

#include <inttypes.h>

#include "data/array/view.h"

static bool cut(sr_store *store, sr_array **array, const sr_slice *slice, sr_error *error) {
    sr_view view = sr_view_of_slice(slice);
    return (*array = sr_view_apply(store, *array, &view, error)) != NULL;
}

static bool slice_keys(sr_store *store, const sr_array *x, sr_array **keys, size_t slot, const sr_slice *slice,
                       int axis, sr_error *error) {
    const sr_shape *shape = &(*keys)->shape;
    if (!slice->rank || slice->dropped >> axis & 1)
        return SR_FAIL(error, "%s: --sel or --slice drops axis %d, which the keys of %s are for; slice it as a range",
                       x->title, axis, sr_slot_flag(slot));
    if (!shape->rank || shape->length[0] != x->shape.length[axis])
        return SR_FAIL(error, "%s: the keys have shape %s, but %s has %" PRIu64 " rows before --slice", (*keys)->title,
                       sr_shape_spell(shape).text, x->title, x->shape.length[axis]);
    sr_slice rows = sr_slice_whole(shape);
    rows.range[0] = slice->range[axis];
    return cut(store, keys, &rows, error);
}

static bool slice_operand(sr_store *store, sr_item *item, size_t slot, const sr_slice *slice, sr_error *error) {
    sr_array **operand = sr_item_slot(item, slot);
    const sr_array *x = item->array;
    const sr_shape *shape = &(*operand)->shape;
    if (slot == SR_OFFSETS || slot == SR_GATHER)
        return SR_FAIL(error, "--sel or --slice cannot be used with %s, which counts in the whole array",
                       sr_slot_flag(slot));
    if (!sr_array_find_length(*operand, error))
        return false;
    if ((slot == SR_KEYS || slot == SR_GROUP) && !item->key_axes)
        return slice_keys(store, x, operand, slot, slice, item->key_axis, error);
    if (slot == SR_WITH && !sr_shapes_match(shape, &x->shape))
        return SR_FAIL(error, "%s: with --slice, --with must have the whole shape of %s (%s), not %s",
                       (*operand)->title, x->title, sr_shape_spell(&x->shape).text, sr_shape_spell(shape).text);
    sr_slice own = *slice;
    for (int axis = 0; axis < own.rank; axis++)
        if (shape->length[axis] != x->shape.length[axis])
            own.range[axis] = (sr_range){0, 1, 1};
    return cut(store, operand, &own, error);
}

static bool keep_key_axes(sr_item *item, const sr_slice *slice, sr_error *error) {
    uint32_t axes = 0;
    for (int axis = 0, place = 0; axis < slice->rank; axis++)
        axes |= slice->dropped >> axis & 1 ? 0 : (item->key_axes >> axis & 1) << place++;
    if (item->key_axes && !axes)
        return SR_FAIL(error, "%s: all the axes that the keys of --group are for are dropped; take one as a range",
                       item->array->title);
    item->key_axes = axes;
    item->key_axis = axes ? __builtin_ctz(axes)
                          : item->key_axis - __builtin_popcount(slice->dropped & sr_first_axes(item->key_axis));
    return true;
}

bool sr_slice_item(sr_store *store, sr_item *item, const sr_slice *slice, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (*sr_item_slot(item, slot) && !slice_operand(store, item, slot, slice, error))
            return false;
    return keep_key_axes(item, slice, error) && cut(store, &item->array, slice, error);
}

bool sr_thin_item(sr_store *store, sr_item *item, int axis, sr_index_stretches indices, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++) {
        sr_array **operand = sr_item_slot(item, slot);
        bool is_apart = (slot == SR_KEYS || slot == SR_GROUP) && !item->key_axes;
        if (*operand && (is_apart ? axis == item->key_axis : (*operand)->shape.length[axis] > 1) &&
            !(*operand = sr_array_at_indices(store, *operand, is_apart ? 0 : axis, indices, error)))
            return false;
    }
    return (item->array = sr_array_at_indices(store, item->array, axis, indices, error)) != NULL;
}
