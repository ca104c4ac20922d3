#include "catalog/concat.h"

static const char *kind_of(const sr_array *array) {
    return array->labels ? "text" : sr_array_type_name(array);
}

static bool check_part(sr_array *part, const sr_array *first, sr_error *error) {
    if (part->shape.rank == 0)
        return SR_FAIL(
            error, "%s: a single value has no axis for --concat to join; leave it out with --select, or use --total",
            part->title);
    if (sr_shape_unknown_axis(&part->shape) > 0 && !sr_array_settle(part, error))
        return false;
    sr_shape row = sr_shape_pick(&part->shape, ~1U), first_row = sr_shape_pick(&first->shape, ~1U);
    if (part->dtype != first->dtype || part->labels != first->labels)
        return SR_FAIL(error, "%s: --concat needs one dtype, but this is %s and %s is %s", part->title, kind_of(part),
                       first->title, kind_of(first));
    return sr_shapes_match(&row, &first_row) ||
           SR_FAIL(error, "%s: --concat needs the other axes to agree, but this has shape %s and %s has %s",
                   part->title, sr_shape_spell(&part->shape).text, first->title, sr_shape_spell(&first->shape).text);
}

static sr_array *join(sr_store *store, sr_array *const *parts, size_t count, sr_error *error) {
    if (count == 1)
        return parts[0];
    sr_array *whole = sr_store_new_array(store, NULL, parts[0]->title, NULL, error);
    if (!whole || !(whole->parts = sr_new(count, sizeof(sr_array *), error)))
        return NULL;
    uint64_t rows = 0;
    bool unknown = false;
    for (; whole->part_count < count; whole->part_count++) {
        sr_array *part = whole->parts[whole->part_count] = parts[whole->part_count];
        if (!check_part(part, parts[0], error))
            return NULL;
        if (part->shape.length[0] == SR_UNKNOWN)
            unknown = true;
        else
            rows = sr_min(rows + part->shape.length[0], (uint64_t)1 << 63);
    }
    whole->dtype = parts[0]->dtype;
    whole->is_parsed = parts[0]->is_parsed;
    whole->labels = parts[0]->labels;
    whole->shape = parts[0]->shape;
    whole->shape.length[0] = rows;
    if (!sr_array_fit(whole, error))
        return NULL;
    whole->shape.length[0] = unknown ? SR_UNKNOWN : rows;
    return whole;
}

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    size_t input_count, width; /* `width` arrays are joined */
    sr_array **parts;          /* room for one of each input */
    sr_string_table names;
    SR_VECTOR(const sr_item *) table; /* of each input in turn: its `width` items, in the order of the first input's */
} joiner;

static const char *key_of(const sr_item *item) {
    return item->array->name ? item->array->name : "";
}

static bool refuse_lack(const sr_input_items *input, const sr_item *unmatched, sr_error *error) {
    return SR_FAIL(error,
                   "%s: it has no array of numbers for --concat to join with %s; check the inputs, or use --select",
                   input->file, unmatched->array->title);
}

static bool line_up_by_name(joiner *self, const sr_input_items *input, sr_error *error) {
    const sr_item *items = self->catalog->items;
    const sr_item **row = SR_EXTEND(&self->table, self->width, error);
    if (!row)
        return false;
    memset(row, 0, self->width * sizeof(sr_item *));
    for (const sr_item *item = items + input->first; item < items + input->end; item++) {
        uint32_t number;
        if (!sr_string_table_intern(&self->names, key_of(item), strlen(key_of(item)), &number, error))
            return false;
        if (number >= self->width)
            return refuse_lack(self->inputs, item, error);
        if (row[number])
            return SR_FAIL(error, "%s: two arrays have this name, so --concat cannot tell which to join",
                           item->array->title);
        row[number] = item;
    }
    for (size_t i = 0; i < self->width; i++)
        if (!row[i])
            return refuse_lack(input, &items[i], error);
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
        const sr_item *only = &self->catalog->items[self->inputs[i].first];
        if (single && anonymous ? !SR_PUSH(&self->table, only, error) : !line_up_by_name(self, &self->inputs[i], error))
            return false;
    }
    return true;
}

static const sr_item *item_at(const joiner *self, size_t input, size_t column) {
    return self->table.at[input * self->width + column];
}

/* One from a file of its own is the same for every input, and already goes with the whole. */
static sr_array *join_operand(joiner *self, sr_operand operand, sr_error *error) {
    for (size_t i = 0; i < self->input_count; i++)
        self->parts[i] = item_at(self, i, 0)->operand[operand];
    bool is_shared = self->parts[0] == self->parts[self->input_count - 1];
    return join(&self->catalog->store, self->parts, is_shared ? 1 : self->input_count, error);
}

/* The first input's items become the joined ones. */
static bool join_all(joiner *self, sr_error *error) {
    sr_item *items = self->catalog->items;
    for (sr_operand k = SR_WITH; k < SR_OPERANDS; k++) {
        if (items[0].operand[k] && !(items[0].operand[k] = join_operand(self, k, error)))
            return false;
        for (size_t column = 1; column < self->width; column++)
            items[column].operand[k] = items[0].operand[k];
    }
    for (size_t column = 0; column < self->width; column++) {
        for (size_t i = 0; i < self->input_count; i++)
            self->parts[i] = item_at(self, i, column)->array;
        if (!(items[column].array = join(&self->catalog->store, self->parts, self->input_count, error)))
            return false;
    }
    self->catalog->count = self->width;
    return true;
}

bool sr_concat(sr_catalog *catalog, const sr_input_items *inputs, size_t count, sr_error *error) {
    joiner self = {catalog, inputs, count, inputs->end, .parts = sr_new(count, sizeof(sr_array *), error)};
    bool joined = self.parts && line_up(&self, error) && join_all(&self, error);
    free(self.parts);
    sr_string_table_free(&self.names);
    SR_FREE(&self.table);
    return joined;
}
