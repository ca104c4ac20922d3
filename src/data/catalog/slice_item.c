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
        return SR_FAIL(error, "%s: --slice drops axis %d, which the keys of %s are for; slice it as a range", x->title,
                       axis, sr_slot_flag(slot));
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
        return SR_FAIL(error, "--slice cannot be used with %s, which counts in the whole array", sr_slot_flag(slot));
    if (!sr_array_find_length(*operand, error))
        return false;
    if (slot == SR_KEYS || slot == SR_GROUP)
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

bool sr_slice_item(sr_store *store, sr_item *item, const sr_slice *slice, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (*sr_item_slot(item, slot) && !slice_operand(store, item, slot, slice, error))
            return false;
    item->key_axis -= __builtin_popcount(slice->dropped & sr_first_axes(item->key_axis));
    return cut(store, &item->array, slice, error);
}
