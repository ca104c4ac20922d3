#include "catalog/concat.h"

#include "array/view.h"
#include "catalog/fit.h"

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    size_t input_count, width; /* `width` arrays are joined */
    const bool *is_own;
    bool stacks;
    const char *flag;
    sr_array **parts; /* room for one of each input */
    sr_string_table names;
    SR_VECTOR(sr_item *) table; /* of each input in turn: its `width` items, in the order of the first input's */
} joiner;

/* Lengths alone cannot tell a square from its transpose. */
static bool check_names(const joiner *self, const sr_array *part, const sr_array *first, sr_error *error) {
    for (int axis = 0; axis < part->shape.rank; axis++) {
        const char *name = sr_array_axis_name(part, axis), *first_name = sr_array_axis_name(first, axis);
        if (name && first_name && strcmp(name, first_name) != 0 && sr_array_axis_called(first, name) >= 0)
            return SR_FAIL(error, "%s: %s needs the axes in one order, but axis %d is '%s' here and '%s' in %s",
                           part->title, self->flag, axis, name, first_name, first->title);
    }
    return true;
}

static bool check_part(const joiner *self, sr_array *part, const sr_array *first, sr_error *error) {
    if (part->shape.rank == 0 && !self->stacks)
        return SR_FAIL(
            error, "%s: a single value has no axis for --concat to join; leave it out with --select, or use --total",
            part->title);
    if ((self->stacks || sr_shape_unknown_axis(&part->shape) > 0) && !sr_array_settle(part, error))
        return false;
    uint32_t others = self->stacks ? UINT32_MAX : ~1U;
    sr_shape row = sr_shape_pick(&part->shape, others), first_row = sr_shape_pick(&first->shape, others);
    if (!sr_arrays_share_type(part, first))
        return SR_FAIL(error, "%s: %s needs one dtype, but this is %s and %s is %s", part->title, self->flag,
                       sr_array_type_name(part), first->title, sr_array_type_name(first));
    if (!sr_shapes_match(&row, &first_row))
        return SR_FAIL(error, "%s: %s needs the %s to agree, but this has shape %s and %s has %s", part->title,
                       self->flag, self->stacks ? "shapes" : "other axes", sr_shape_spell(&part->shape).text,
                       first->title, sr_shape_spell(&first->shape).text);
    return check_names(self, part, first, error);
}

static sr_array *as_one_row(sr_store *store, sr_array *part, sr_error *error) {
    int rank = part->shape.rank;
    if (rank == SR_MOST_AXES || !part->dtype) {
        sr_error_set(error, SR_BAD_INPUT, "%s: --stack needs numbers, in fewer than %d axes", part->title,
                     SR_MOST_AXES);
        return NULL;
    }
    sr_view view = {sr_slice_whole(&part->shape), {rank + 1, {1}}, .from = {SR_NEW_AXIS}};
    for (int axis = 0; axis < rank; axis++) {
        view.from[axis + 1] = axis;
        view.shape.length[axis + 1] = part->shape.length[axis];
    }
    return sr_view_apply(store, part, &view, error);
}

static sr_array *join_parts(const joiner *self, sr_error *error) {
    sr_store *store = &self->catalog->store;
    if (self->input_count == 1 && !self->stacks)
        return self->parts[0];
    for (size_t i = 0; i < self->input_count; i++)
        if (!check_part(self, self->parts[i], self->parts[0], error))
            return NULL;
    for (size_t i = 0; self->stacks && i < self->input_count; i++)
        if (!(self->parts[i] = as_one_row(store, self->parts[i], error)))
            return NULL;
    return sr_join_arrays(store, self->parts, self->input_count, error);
}

static const char *key_of(const sr_item *item) {
    return item->array->name ? item->array->name : "";
}

static bool refuse_lack(const joiner *self, const sr_input_items *input, const sr_item *unmatched, sr_error *error) {
    return SR_FAIL(error, "%s: it has no array of numbers for %s to join with %s; check the inputs, or use --select",
                   input->file, self->flag, unmatched->array->title);
}

static bool line_up_by_name(joiner *self, const sr_input_items *input, sr_error *error) {
    sr_item *items = self->catalog->items;
    sr_item **row = SR_EXTEND(&self->table, self->width, error);
    if (!row)
        return false;
    memset(row, 0, self->width * sizeof(sr_item *));
    for (sr_item *item = items + input->first; item < items + input->end; item++) {
        uint32_t number;
        if (!sr_string_table_intern(&self->names, key_of(item), strlen(key_of(item)), &number, error))
            return false;
        if (number >= self->width)
            return refuse_lack(self, self->inputs, item, error);
        if (row[number])
            return SR_FAIL(error, "%s: two arrays have this name, so %s cannot tell which to join", item->array->title,
                           self->flag);
        row[number] = item;
    }
    for (size_t i = 0; i < self->width; i++)
        if (!row[i])
            return refuse_lack(self, input, &items[i], error);
    return true;
}

/* Names do not matter if each input gives one array, and some give it with no regard to its name. */
static bool line_up(joiner *self, sr_error *error) {
    bool single = true, anonymous = false;
    for (const sr_input_items *input = self->inputs; single && input < self->inputs + self->input_count; input++) {
        single = input->end - input->first == 1;
        anonymous |= single && (input->is_picked || !self->catalog->items[input->first].array->name);
    }
    for (size_t i = 0; i < self->input_count; i++) {
        sr_item *only = &self->catalog->items[self->inputs[i].first];
        if (single && anonymous ? !SR_PUSH(&self->table, only, error) : !line_up_by_name(self, &self->inputs[i], error))
            return false;
    }
    return true;
}

static sr_item *item_at(const joiner *self, size_t input, size_t column) {
    return self->table.at[input * self->width + column];
}

static void take_operands(const joiner *self, size_t column, size_t slot) {
    for (size_t i = 0; i < self->input_count; i++)
        self->parts[i] = *sr_item_slot(item_at(self, i, column), slot);
}

/* Weights or a condition that lie along later axes, such as the areas of a grid's cells, go with each part alone. */
static bool fit_to_parts(const joiner *self, size_t column, size_t slot, sr_error *error) {
    bool leads = true;
    for (size_t i = 0; i < self->input_count; i++) {
        sr_array *x = item_at(self, i, column)->array;
        if (!sr_array_settle(x, error) || !sr_array_settle(self->parts[i], error))
            return false;
        leads &= sr_operand_leads(x, self->parts[i], self->stacks);
    }
    for (size_t i = 0; !leads && (self->stacks || self->input_count > 1) && i < self->input_count; i++)
        if (!(self->parts[i] = sr_fit_to_part(&self->catalog->store, item_at(self, i, column)->array, self->parts[i],
                                              sr_slot_flag(slot), !self->stacks, error)))
            return false;
    return true;
}

/* An operand from a file of its own is the same for every input, and already goes with the whole. */
static bool join_operands(const joiner *self, size_t column, sr_error *error) {
    sr_item *items = self->catalog->items;
    for (size_t slot = 0; slot < sr_item_slots(items); slot++) {
        sr_array **operand = sr_item_slot(&items[column], slot);
        if (!self->is_own[slot])
            continue;
        if (column && slot < SR_OPERANDS) {
            *operand = items[0].operand[slot];
            continue;
        }
        take_operands(self, column, slot);
        if ((slot >= SR_OPERANDS && !fit_to_parts(self, column, slot, error)) || !(*operand = join_parts(self, error)))
            return false;
    }
    return true;
}

/* The first input's items become the joined ones. */
static bool join_all(const joiner *self, sr_error *error) {
    for (size_t column = 0; column < self->width; column++) {
        if (!join_operands(self, column, error))
            return false;
        for (size_t i = 0; i < self->input_count; i++)
            self->parts[i] = item_at(self, i, column)->array;
        if (!(self->catalog->items[column].array = join_parts(self, error)))
            return false;
    }
    self->catalog->count = self->width;
    return true;
}

static joiner joiner_of(sr_catalog *catalog, sr_array **parts, size_t count) {
    bool stacks = catalog->choices.stack;
    return (joiner){catalog, .input_count = count, .stacks = stacks, .flag = stacks ? "--stack" : "--concat",
                    .parts = parts};
}

sr_array *sr_concat_arrays(sr_catalog *catalog, sr_array **parts, size_t count, sr_error *error) {
    joiner self = joiner_of(catalog, parts, count);
    return join_parts(&self, error);
}

bool sr_concat(sr_catalog *catalog, const sr_input_items *inputs, size_t count, const bool *is_own, sr_error *error) {
    joiner self = joiner_of(catalog, sr_new(count, sizeof(sr_array *), error), count);
    self.inputs = inputs;
    self.width = inputs->end;
    self.is_own = is_own;
    bool joined = self.parts && line_up(&self, error) && join_all(&self, error);
    free(self.parts);
    sr_string_table_free(&self.names);
    SR_FREE(&self.table);
    return joined;
}
