#include "data/catalog/broadcast.h"

#include "data/catalog/align.h"
#include "data/catalog/placing.h"
#include "data/catalog/slice_item.h"
#include "data/catalog/text_condition.h"

/* A key among the input's own arrays is for those that have its axis. */
static const char *lacking_key_axis(const sr_operands *operands, const sr_array *array) {
    size_t slot = operands->slot[SR_GROUP].argument ? SR_GROUP : SR_KEYS;
    const sr_array *keys = operands->is_own[slot] ? operands->slot[slot].array : NULL;
    bool by_name = keys && keys->shape.rank && sr_axis_has_real_name(keys, 0) && !operands->catalog->choices.no_align &&
                   (array->axes || array->shape.rank == 0);
    return by_name && sr_array_axis_called(array, keys->axes[0].name) < 0 ? keys->axes[0].name : NULL;
}

const char *sr_lacking_axis(const sr_broadcaster *broadcaster, const sr_array *array) {
    for (int i = 0; !broadcaster->listing && i < broadcaster->layout->axis_count; i++)
        if (broadcaster->layout->axis_names[i] && sr_array_axis_called(array, broadcaster->layout->axis_names[i]) < 0)
            return broadcaster->layout->axis_names[i];
    for (int i = 0; broadcaster->index && i < broadcaster->index->count; i++)
        if (broadcaster->index->entry[i].axis && sr_array_axis_called(array, broadcaster->index->entry[i].axis) < 0)
            return broadcaster->index->entry[i].axis;
    return broadcaster->listing ? NULL : lacking_key_axis(broadcaster->operands, array);
}

/* Of an axis that it lacks. */
static const char *other_cause(const sr_array *array) {
    if (!array->name)
        return " and --shape";
    return array->is_parsed ? ", or drop the header with --skip-lines to read a table of numbers as one matrix"
                            : ", or choose the arrays with --select";
}

static bool listed_axes(const sr_layout *layout, const sr_array *array, uint32_t *axes, sr_error *error) {
    const char *flag = layout->keeps_axes ? "--keep" : "--axis";
    int rank = array->shape.rank;
    *axes = 0;
    for (int i = 0; i < layout->axis_count; i++) {
        const char *name = layout->axis_names[i];
        int given = layout->axes[i], axis = name ? sr_array_axis_called(array, name) : given < 0 ? given + rank : given;
        if (name && axis < 0)
            return SR_FAIL(error, "%s names the axis '%s', which --slice drops; slice it as a range", flag, name);
        if (axis < 0 || axis >= rank)
            return SR_FAIL(error, "there is no axis %d: the array has %d; check %s%s", given, rank, flag,
                           other_cause(array));
        if (*axes >> axis & 1)
            return SR_FAIL(error, "axis %d is listed twice", axis);
        *axes |= 1U << axis;
    }
    return true;
}

static bool choose_axes(const sr_layout *layout, sr_item *item, sr_error *error) {
    bool by_rows = layout->every || item->operand[SR_OFFSETS] || item->operand[SR_KEYS] || item->operand[SR_GROUP];
    uint32_t listed, all = sr_first_axes(item->array->shape.rank);
    if (!listed_axes(layout, item->array, &listed, error))
        return SR_FAIL_IN(error, "%s", item->array->title);
    item->reduced = layout->keeps_axes ? all & ~listed : layout->has_axes || by_rows ? listed : all;
    item->reduced |= (uint32_t)by_rows << item->key_axis;
    return true;
}

/* With --slice, the operands are placed before it is known which axes are reduced. */
static bool place_operands(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    const sr_choices *choices = &broadcaster->operands->catalog->choices;
    sr_placer placer = {broadcaster->store, choices->no_align, item->array, broadcaster->index ? NULL : &item->reduced,
                        &broadcaster->has_told};
    sr_operand paired = item->operand[SR_GATHER] ? SR_GATHER : SR_WITH;
    sr_array **operand = &item->operand[paired];
    if (*operand && !choices->diff &&
        !(*operand =
              sr_place_paired(&placer, *operand, sr_slot_flag(paired), paired == SR_WITH && !item->key_axis, error)))
        return false;
    for (size_t slot = SR_WEIGHTS_SLOT; slot < sr_item_slots(item); slot++) {
        operand = sr_item_slot(item, slot);
        if (*operand && !(*operand = sr_place_broadcast(&placer, *operand, sr_slot_flag(slot), -1, error)))
            return false;
    }
    return true;
}

static bool slice_item(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (*sr_item_slot(item, slot) && !sr_array_find_length(item->array, error))
            return false;
    sr_slice slice;
    return place_operands(broadcaster, item, error) && sr_index_apply(broadcaster->index, item->array, &slice, error) &&
           sr_slice_item(broadcaster->store, item, &slice, error);
}

/* An input of narrower floats that --concat has widened, or NULL. */
static const sr_array *widened_part(const sr_array *array) {
    const sr_array *base = array->base, *found = NULL;
    for (size_t i = 0; !found && i < array->part_count; i++)
        found = widened_part(array->parts[i]);
    if (found || !base)
        return found;
    return sr_is_float(base->dtype) && base->dtype != array->dtype && array->dtype ? base : widened_part(base);
}

static bool parse_as(const char *text, const char *end, sr_dtype dtype, double *value) {
    sr_element element;
    if (!sr_element_parse(text, end, dtype, &element.bits))
        return false;
    *value = sr_load(dtype, &element, 0).high;
    return true;
}

/* 1e20 as an f32, once widened, is not the 1e20 that --missing then looks for. */
static bool check_missing(const char *list, const sr_array *array, sr_error *error) {
    const sr_array *part = list ? widened_part(array) : NULL;
    for (const char *text = list, *end; part && *text; text = end + (*end == ',')) {
        double narrow, wide;
        end = strchrnul(text, ',');
        if (parse_as(text, end, part->dtype, &narrow) && parse_as(text, end, array->dtype, &wide) && isfinite(narrow) &&
            narrow != wide)
            return SR_FAIL(error,
                           "%s: --missing %.*s is another number in its %s than in the %s of the other inputs; "
                           "reduce them apart",
                           part->title, (int)(end - text), text, sr_dtype_name(part->dtype),
                           sr_dtype_name(array->dtype));
    }
    return true;
}

/* Items that test the same text share the array of outcomes, so that they can be read side by side. */
static bool bind_conditions(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    const sr_condition *last = broadcaster->last_conditions;
    for (size_t i = 0; i < item->condition_count; i++) {
        sr_condition *own = &item->conditions[i];
        if (last && own->array && own->array->labels && last[i].array && last[i].array->base == own->array)
            *own = last[i];
        else if (!sr_condition_bind(broadcaster->store, own, broadcaster->missing, error))
            return false;
    }
    broadcaster->last_conditions = item->conditions;
    return true;
}

bool sr_broadcast_item(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    sr_catalog *catalog = broadcaster->operands->catalog;
    sr_array **keys = sr_item_keys(item);

    const char *flag = sr_slot_flag(item->operand[SR_GROUP] ? SR_GROUP : SR_KEYS);
    if (keys && !(*keys = sr_align_keys(catalog, item->array, *keys, flag, &item->key_axis, error)))
        return false;
    if (broadcaster->index && item->array->dtype && !item->array->is_plain_number &&
        !slice_item(broadcaster, item, error))
        return false;
    if (broadcaster->listing)
        return true;
    if (!choose_axes(broadcaster->layout, item, error) ||
        (!broadcaster->index && !place_operands(broadcaster, item, error)) ||
        !sr_move_cut_axis(broadcaster->store, item, error))
        return false;
    return bind_conditions(broadcaster, item, error) && check_missing(broadcaster->missing, item->array, error) &&
           sr_leave_out_missing_keys(catalog, item, &broadcaster->survey, error);
}
