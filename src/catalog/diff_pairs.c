#include "catalog/diff_pairs.h"

#include "catalog/names.h"

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    sr_names references;
    bool *is_taken; /* for each item */
    size_t kept;
    sr_error *error;
} pairing;

static bool note(pairing *self, char *line) {
    const char *kept = sr_catalog_text(self->catalog, line, self->error);
    return kept && SR_PUSH(&self->catalog->diff.unlike, kept, self->error);
}

static bool note_unpaired(pairing *self, const sr_array *array, const sr_input_items *other) {
    if (other->is_picked)
        return note(self, sr_format(self->error, "%s: it has no pair, since another array of %s was picked",
                                    array->title, other->file));
    return note(self, sr_format(self->error, "%s: %s has no such array of numbers", array->title, other->file));
}

/* The first that is not taken, since a file may have two arrays of one name. */
static const sr_name *reference_for(const pairing *self, const sr_array *array) {
    const sr_name *found = sr_names_find(&self->references, array->name ? array->name : "");
    while (found && self->is_taken[found->index])
        found = sr_names_next(&self->references, found);
    return found;
}

static bool pair(pairing *self, sr_item item, size_t reference) {
    sr_array *x = item.array, *y = item.operand[SR_WITH] = self->catalog->items[reference].array;
    self->is_taken[reference] = true;
    self->catalog->diff.pairs++;
    if (!sr_array_settle(x, self->error) || !sr_array_settle(y, self->error))
        return false;
    if (!sr_shapes_match(&x->shape, &y->shape))
        return note(self, sr_format(self->error, "%s: its shape is (%s), but that of %s is (%s)", x->title,
                                    sr_shape_spell(&x->shape).text, y->title, sr_shape_spell(&y->shape).text));
    self->catalog->items[self->kept++] = item;
    return true;
}

static bool pair_by_name(pairing *self) {
    const sr_item *items = self->catalog->items;
    const sr_input_items *ours = &self->inputs[0], *theirs = &self->inputs[1];
    for (size_t i = theirs->first; i < theirs->end; i++)
        if (!sr_names_add(&self->references, items[i].array->name ? items[i].array->name : "", i, self->error))
            return false;
    sr_names_sort(&self->references);
    for (size_t i = ours->first; i < ours->end; i++) {
        const sr_name *found = reference_for(self, items[i].array);
        if (found ? !pair(self, items[i], found->index) : !note_unpaired(self, items[i].array, theirs))
            return false;
    }
    for (size_t i = theirs->first; i < theirs->end; i++)
        if (!self->is_taken[i] && !note_unpaired(self, items[i].array, ours))
            return false;
    return true;
}

static bool is_lone(const sr_input_items *input) {
    return input->end - input->first == 1 && !input->is_narrowed;
}

bool sr_pair_inputs(sr_catalog *catalog, const sr_input_items inputs[2], sr_error *error) {
    pairing self = {catalog, inputs, .is_taken = sr_new(catalog->count, sizeof(bool), error), .error = error};
    bool are_lone = is_lone(&inputs[0]) && is_lone(&inputs[1]);
    bool paired = self.is_taken && (are_lone ? pair(&self, catalog->items[0], 1) : pair_by_name(&self));
    catalog->count = self.kept;
    free(self.is_taken);
    SR_FREE(&self.references);
    return paired;
}
