#include "data/catalog/broadcast.h"

#include "data/catalog/align.h"
#include "data/catalog/key_images.h"
#include "data/catalog/slice_item.h"
#include "data/catalog/sorted_groups.h"
#include "data/catalog/string_keys.h"
#include "data/catalog/text_condition.h"

static const char *lacking_axis_of(const sr_array *keys, const sr_array *array) {
    for (int own = 0; own < keys->shape.rank; own++)
        if (sr_axis_has_real_name(keys, own) && (own == 0 || keys->shape.length[own] != 1) &&
            sr_array_axis_called(array, keys->axes[own].name) < 0)
            return keys->axes[own].name;
    return NULL;
}

/* A key among the input's own arrays is for those that have its axes. */
static const char *lacking_key_axis(const sr_operands *operands, const sr_array *array) {
    const char *name = NULL;
    bool by_name = !operands->catalog->choices.no_align && (array->axes || array->shape.rank == 0);
    for (size_t slot = 0; by_name && !name && slot < operands->count; slot++)
        if ((slot == SR_KEYS || slot == SR_GROUP || slot >= operands->item_slots) && operands->is_own[slot])
            name = lacking_axis_of(operands->slot[slot].array, array);
    return name;
}

const char *sr_lacking_axis(const sr_broadcaster *broadcaster, const sr_array *array) {
    for (int i = 0; !broadcaster->listing && i < broadcaster->layout->axis_count; i++)
        if (broadcaster->layout->axis_names[i] && sr_array_axis_called(array, broadcaster->layout->axis_names[i]) < 0)
            return broadcaster->layout->axis_names[i];
    for (int i = 0; broadcaster->index && i < broadcaster->index->count; i++)
        if (broadcaster->index->entry[i].axis && sr_array_axis_called(array, broadcaster->index->entry[i].axis) < 0)
            return broadcaster->index->entry[i].axis;
    const char *name = sr_sel_lacking(&broadcaster->sel, array);
    return name || broadcaster->listing ? name : lacking_key_axis(broadcaster->operands, array);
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
            return SR_FAIL(error, "%s names the axis '%s', which --slice drops, or --sel does; slice it as a range",
                           flag, name);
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
    item->reduced |= (uint32_t)by_rows << item->key_axis | item->key_axes;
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
        !(*operand = sr_place_paired(&placer, *operand, sr_slot_flag(paired),
                                     paired == SR_WITH && !item->key_axis && !item->key_axes, error)))
        return false;
    for (size_t slot = SR_WEIGHTS_SLOT; slot < sr_item_slots(item); slot++) {
        operand = sr_item_slot(item, slot);
        if (*operand && !(*operand = sr_place_broadcast(&placer, *operand, sr_slot_flag(slot), -1, error)))
            return false;
    }
    return true;
}

/* Strings, such as the names of stations, can be sliced and compared once they are numbered. */
static bool number_names(sr_catalog *catalog, sr_array *array, sr_error *error) {
    for (sr_axis *axis = array->axes; axis && axis < array->axes + array->shape.rank; axis++)
        if (axis->names && !axis->names->dtype &&
            !(axis->names = sr_string_keys(&catalog->store, axis->names, &catalog->labels, error)))
            return false;
    return true;
}

static bool slice_item(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    for (size_t slot = 0; slot < sr_item_slots(item); slot++)
        if (*sr_item_slot(item, slot) && !sr_array_find_length(item->array, error))
            return false;
    sr_slice slice;
    sr_index_stretches indices[SR_MOST_AXES] = {0};
    if (!place_operands(broadcaster, item, error) || !sr_index_apply(broadcaster->index, item->array, &slice, error) ||
        !number_names(broadcaster->operands->catalog, item->array, error) ||
        !sr_sel_apply(&broadcaster->sel, broadcaster->store, item->array, &slice, indices, error) ||
        !sr_slice_item(broadcaster->store, item, &slice, error))
        return false;
    for (int axis = 0, place = 0; axis < slice.rank; place += !(slice.dropped >> axis++ & 1))
        if (indices[axis].count && !sr_thin_item(broadcaster->store, item, place, indices[axis], error))
            return false;
    return true;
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

/* Durations in days and in hours cannot be added, and a state names just one unit. */
static bool weight_by_duration(sr_catalog *catalog, sr_item *item, sr_error *error) {
    sr_i128 earlier = catalog->duration_unit;
    if (!(item->weights = sr_step_durations(&catalog->store, item->array, &catalog->duration_unit, error)))
        return false;
    return !earlier || earlier == catalog->duration_unit ||
           !(catalog->choices.total || catalog->choices.writes_state) ||
           SR_FAIL(error,
                   "%s: --weights duration: its time has other units than that of the array before; join them with "
                   "--concat",
                   item->array->title);
}

static bool work_out_weights(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    sr_weight_kind kind = broadcaster->operands->weight_kind;
    if (kind == SR_DURATION_WEIGHTS)
        return weight_by_duration(broadcaster->operands->catalog, item, error);
    return !kind || (item->weights = sr_cell_areas(broadcaster->store, item->array, &broadcaster->areas, error));
}

/* Where an image of keys fits in several places, the axes of --axis or --keep may say which. */
static bool place_keys(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    sr_catalog *catalog = broadcaster->operands->catalog;
    const sr_layout *layout = broadcaster->layout;
    sr_array **keys = sr_item_keys(item);
    if (!keys)
        return true;
    if (!item->operand[SR_GROUP] || !sr_is_key_image(*keys)) {
        const char *flag = sr_slot_flag(item->operand[SR_GROUP] ? SR_GROUP : SR_KEYS);
        return (*keys = sr_align_keys(catalog, item->array, *keys, flag, &item->key_axis, error)) != NULL;
    }
    uint32_t listed;
    sr_error ignored;
    bool is_listed = !broadcaster->index && listed_axes(layout, item->array, &listed, &ignored);
    listed = !is_listed ? 0 : layout->keeps_axes ? sr_first_axes(item->array->shape.rank) & ~listed : listed;
    sr_placer placer = {broadcaster->store, catalog->choices.no_align, item->array, &listed, &broadcaster->has_told};
    return sr_place_key_image(&placer, item, error);
}

/* Offsets are read again for the times of their segments. Those of joined inputs count in each alone. */
static bool describe_cut(const sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    const sr_operands *operands = broadcaster->operands;
    sr_array *offsets = item->operand[SR_OFFSETS];
    if (!sr_item_keys(item) && !offsets && !broadcaster->layout->every)
        return true;
    sr_cut *cut = sr_store_new(broadcaster->store, 1, sizeof *cut, error);
    if (!cut)
        return false;
    item->array->cut = cut;
    cut->covered = operands->catalog->choices.no_align ? NULL : item->covered;
    cut->every = broadcaster->layout->every;
    cut->has_streaks = item->operand[SR_KEYS] != NULL;
    if (sr_item_keys(item))
        cut->keys[cut->key_count++] = operands->slot[cut->has_streaks ? SR_KEYS : SR_GROUP].key;
    for (size_t slot = operands->item_slots; slot < operands->count; slot++)
        cut->keys[cut->key_count++] = operands->slot[slot].key;
    if (offsets && !offsets->parts && item->array->shape.rank && sr_axis_is_time(item->array, 0))
        cut->offsets = offsets;
    return !cut->offsets || sr_array_hold(offsets, error);
}

bool sr_broadcast_item(sr_broadcaster *broadcaster, sr_item *item, sr_error *error) {
    sr_catalog *catalog = broadcaster->operands->catalog;
    if (!work_out_weights(broadcaster, item, error) || !place_keys(broadcaster, item, error))
        return false;
    if (broadcaster->index && item->array->dtype && !item->array->is_plain_number &&
        !slice_item(broadcaster, item, error))
        return false;
    if (broadcaster->listing)
        return true;
    if (!choose_axes(broadcaster->layout, item, error) ||
        (!broadcaster->index && !place_operands(broadcaster, item, error)) ||
        !(item->key_axes ? sr_flatten_key_axes : sr_move_cut_axis)(broadcaster->store, item, error))
        return false;
    return bind_conditions(broadcaster, item, error) && check_missing(broadcaster->missing, item->array, error) &&
           sr_leave_out_missing_keys(catalog, item, &broadcaster->survey, error) &&
           describe_cut(broadcaster, item, error) && sr_sort_groups(catalog, item, error);
}
