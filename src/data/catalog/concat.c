#include "data/catalog/concat.h"

#include "data/catalog/align.h"
#include "data/catalog/join.h"
#include "data/catalog/placing.h"
#include "data/formats/table/paged_table.h"

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    size_t input_count, width; /* `width` arrays are joined */
    const bool *is_own;
    bool stacks;
    sr_joiner joiner;
    sr_array **parts; /* room for one of each input */
    sr_string_table names;
    SR_VECTOR(sr_item *) table; /* of each input in turn: its `width` items, in the order of the first input's */
    /* The operands that were joined last, and along which axis, for the next array to share. */
    sr_array *shared[SR_OPERANDS];
    int shared_axis[SR_OPERANDS];
} joiner;

static sr_array *join_parts(joiner *self, int axis, sr_error *error) {
    if (self->input_count > 1)
        sr_unite_marks(self->parts, self->input_count);
    if (self->stacks && axis != SR_TAKEN_ONCE)
        return sr_stack(&self->joiner, self->parts, self->input_count, error);
    return sr_join(&self->joiner, self->parts, self->input_count, axis, error);
}

static const char *key_of(const sr_item *item) {
    return item->array->name ? item->array->name : "";
}

static bool refuse_lack(const joiner *self, const sr_input_items *input, const sr_item *unmatched, sr_error *error) {
    return SR_FAIL(error, "%s: it has no array of numbers for %s to join with %s; check the inputs, or use --select",
                   input->file, self->joiner.flag, unmatched->array->title);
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
                           self->joiner.flag);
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
    return self->table.at[input * self->width + column]; /* NOLINT(*.NullDereference): there are inputs */
}

static void take_operands(const joiner *self, size_t column, size_t slot) {
    for (size_t i = 0; i < self->input_count; i++)
        self->parts[i] = *sr_item_slot(item_at(self, i, column), slot);
}

static int axis_of_array(const joiner *self, const sr_array *x) {
    return self->stacks || self->joiner.no_align ? 0 : sr_join_axis(x);
}

/* The operand's axis that lies along the one on which x is joined, or SR_TAKEN_ONCE if it has none. */
static int axis_of_operand(const joiner *self, const sr_array *x, const sr_array *operand, size_t slot) {
    bool by_name = slot != SR_OFFSETS && (slot >= SR_OPERANDS || !self->joiner.no_align) && sr_lies_by_name(x, operand);
    if (self->stacks)
        return by_name && (slot == SR_KEYS || slot == SR_GROUP) && operand->shape.length[0] != 1 ? SR_TAKEN_ONCE : 0;
    int axis = axis_of_array(self, x);
    if (axis == SR_TAKEN_ONCE)
        return axis;
    if (by_name && sr_array_axis_name(x, axis)) {
        int own = sr_array_axis_called(operand, x->axes[axis].name);
        return own < 0 ? SR_TAKEN_ONCE : own;
    }
    return axis == 0 || operand->shape.rank == x->shape.rank ? axis : SR_TAKEN_ONCE;
}

/* One that is taken once stands for those of all inputs, so they must be equal. */
static sr_array *join_operand(joiner *self, int axis, size_t slot, sr_error *error) {
    sr_array *whole = join_parts(self, axis, error);
    for (size_t i = 1; whole && axis == SR_TAKEN_ONCE && i < self->input_count; i++) {
        sr_likeness likeness;
        if (!sr_compare_coordinates(&self->catalog->store, whole, self->parts[i], &likeness, error))
            return NULL;
        if (likeness != SR_SAME_COORDINATES) {
            sr_error_set(error, SR_BAD_INPUT,
                         "%s: %s has no axis that %s joins, yet it differs from %s; give one of them as FILE:NAME",
                         self->parts[i]->title, sr_slot_flag(slot), self->joiner.flag, whole->title);
            return NULL;
        }
    }
    return whole;
}

/* Whether weights or a condition can be joined as they are: they have the axis that is joined, or with --stack, they
 * start as x does. */
static bool goes_along(const joiner *self, const sr_array *x, const sr_array *operand, size_t slot) {
    if (sr_lies_by_name(x, operand))
        return !self->stacks && axis_of_operand(self, x, operand, slot) != SR_TAKEN_ONCE;
    uint32_t axes = self->stacks ? sr_first_axes(operand->shape.rank) : 1;
    sr_shape own = sr_shape_pick(&operand->shape, axes), start = sr_shape_pick(&x->shape, axes);
    return axis_of_array(self, x) == 0 && (self->stacks || own.rank) && sr_shapes_match(&own, &start);
}

/* `filled` is as for sr_place_broadcast. */
static sr_array *place_part(const joiner *self, size_t input, size_t column, size_t slot, int filled, sr_error *error) {
    sr_placer placer = {&self->catalog->store, self->joiner.no_align, .x = item_at(self, input, column)->array};
    return sr_place_broadcast(&placer, self->parts[input], sr_slot_flag(slot), filled, error);
}

/* Gives the first input's operand, in its place, if that lacks the joined axis and all have the same; else NULL. */
static bool find_static(const joiner *self, size_t column, size_t slot, int axis, sr_array **found, sr_error *error) {
    sr_array *first = place_part(self, 0, column, slot, -1, error);
    bool same = first && (self->stacks || first->shape.length[axis] == 1);
    for (size_t i = 1; same && i < self->input_count; i++) {
        sr_array *other = place_part(self, i, column, slot, -1, error);
        if (!other || !sr_compare_exactly(first, other, &same, error))
            return false;
    }
    *found = same ? first : NULL;
    return first != NULL;
}

/* Those that lie along other axes, such as the areas of a grid's cells, go with each part alone. But a condition that
 * has one value for each key's row must keep it, since only such a one leaves keys unlisted. */
static sr_array *join_broadcast(joiner *self, size_t column, size_t slot, sr_error *error) {
    sr_array *first = item_at(self, 0, column)->array;
    bool as_they_are = true;
    for (size_t i = 0; i < self->input_count; i++) {
        sr_array *x = item_at(self, i, column)->array;
        if (!sr_array_find_length(x, error) || !sr_array_find_length(self->parts[i], error))
            return NULL;
        as_they_are &= goes_along(self, x, self->parts[i], slot);
    }
    if (as_they_are || (!self->stacks && self->input_count == 1))
        return join_parts(self, axis_of_operand(self, first, self->parts[0], slot), error);
    int axis = axis_of_array(self, first);
    sr_array *once = NULL;
    if (slot >= SR_CONDITION_SLOT && item_at(self, 0, column)->operand[SR_GROUP] &&
        !find_static(self, column, slot, axis, &once, error))
        return NULL;
    if (once)
        return self->stacks ? sr_stack(&self->joiner, &once, 1, error) : once;
    for (size_t i = 0; i < self->input_count; i++)
        if (!(self->parts[i] = place_part(self, i, column, slot, self->stacks ? -1 : axis, error)))
            return NULL;
    return join_parts(self, axis, error);
}

static sr_array *join_slot(joiner *self, size_t column, size_t slot, sr_error *error) {
    take_operands(self, column, slot);
    if (slot >= SR_OPERANDS)
        return join_broadcast(self, column, slot, error);
    int axis = axis_of_operand(self, item_at(self, 0, column)->array, self->parts[0], slot);
    if (!self->shared[slot] || self->shared_axis[slot] != axis)
        self->shared[slot] = join_operand(self, axis, slot, error);
    self->shared_axis[slot] = axis;
    return self->shared[slot];
}

/* An operand from a file of its own is the same for every input, and already goes with the whole. The others are
 * broadcast to the parts as those lie in the whole. */
static bool join_column(joiner *self, size_t column, sr_error *error) {
    sr_item *item = item_at(self, 0, column);
    int axis = axis_of_array(self, item->array);
    for (size_t i = 0; i < self->input_count; i++)
        self->parts[i] = item_at(self, i, column)->array;
    sr_array *whole = join_parts(self, axis, error);
    if (!whole)
        return false;
    for (size_t i = 0; i < self->input_count; i++)
        item_at(self, i, column)->array = self->parts[i];
    for (size_t slot = 0; axis != SR_TAKEN_ONCE && slot < sr_item_slots(item); slot++)
        if (self->is_own[slot] && !(*sr_item_slot(item, slot) = join_slot(self, column, slot, error)))
            return false;
    item->array = whole;
    return true;
}

/* The first input's items become the joined ones. */
static bool join_all(joiner *self, sr_error *error) {
    for (size_t column = 0; column < self->width; column++)
        if (!join_column(self, column, error))
            return false;
    self->catalog->count = self->width;
    return true;
}

static joiner joiner_of(sr_catalog *catalog, sr_array **parts, size_t count) {
    bool stacks = catalog->choices.stack;
    return (joiner){
        catalog, .input_count = count, .stacks = stacks, .parts = parts,
        .joiner = {&catalog->store, stacks ? "--stack" : "--concat", .no_align = catalog->choices.no_align}};
}

sr_array *sr_concat_keys(sr_catalog *catalog, sr_array **parts, size_t count, sr_error *error) {
    joiner self = joiner_of(catalog, parts, count);
    sr_array *whole =
        join_operand(&self, axis_of_operand(&self, catalog->items->array, parts[0], SR_GROUP), SR_GROUP, error);
    sr_joiner_free(&self.joiner);
    return whole;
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
    sr_joiner_free(&self.joiner);
    return joined;
}
