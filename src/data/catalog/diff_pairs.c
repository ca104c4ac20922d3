#include "data/catalog/diff_pairs.h"

#include "data/array/times.h"
#include "data/catalog/diff_pair.h"
#include "data/catalog/label_overflow.h"
#include "data/catalog/names.h"
#include "data/catalog/rename_hint.h"
#include "data/formats/derived.h"

typedef struct {
    sr_catalog *catalog;
    const sr_input_items *inputs;
    sr_pair_judge judge;
    sr_names references;
    /* For each item: whether it has a pair, or has had its line; and the reference that it has, or 0. */
    bool *is_settled;
    size_t *reference;
    size_t kept;
    sr_error *error;
} pairing;

bool sr_make_comparable(sr_array *array, sr_error *error) {
    if (sr_is_numpy_time(array) && sr_array_has_input(array)) {
        array->dtype = SR_I64;
        return sr_array_fit(array, error);
    }
    if (sr_same_text(array->type_name, "null"))
        return true;
    return sr_mark_unreadable(array, array->first_word
                                         ? array->first_word
                                         : sr_format(error, "it holds neither numbers nor text that can be read"));
}

static bool holds_numbers(const sr_array *array) {
    return !array->labels && !sr_is_numpy_time(array);
}

static bool note_unpaired(pairing *self, const sr_array *array, const sr_input_items *other) {
    char *line = other->is_picked ? sr_format(self->error, "%s: it has no pair, since another array of %s was picked",
                                              array->title, other->file)
                                  : sr_format(self->error, "%s: %s has no such array%s", array->title, other->file,
                                              holds_numbers(array) ? " of numbers" : "");
    return sr_note_unlike(self->catalog, line, self->error);
}

/* The first that is not taken, since a file may have two arrays of one name. */
static const sr_name *reference_for(const pairing *self, const sr_array *array) {
    const sr_name *found = sr_names_find(&self->references, array->name ? array->name : "");
    while (found && self->is_settled[found->index])
        found = sr_names_next(&self->references, found);
    return found;
}

static bool pair(pairing *self, sr_item item, size_t reference) {
    bool has_numbers;
    item.operand[SR_WITH] = self->catalog->items[reference].array;
    self->catalog->diff.pairs += holds_numbers(item.array);
    if (!sr_judge_pair(&self->judge, &item, &has_numbers, self->error))
        return false;
    if (has_numbers)
        self->catalog->items[self->kept++] = item;
    return true;
}

static bool find_references(pairing *self) {
    const sr_item *items = self->catalog->items;
    const sr_input_items *ours = &self->inputs[0], *theirs = &self->inputs[1];
    for (size_t i = theirs->first; i < theirs->end; i++)
        if (!sr_names_add(&self->references, items[i].array->name ? items[i].array->name : "", i, self->error))
            return false;
    sr_names_sort(&self->references);
    for (size_t i = ours->first; i < ours->end; i++) {
        const sr_name *found = reference_for(self, items[i].array);
        if (found) {
            self->reference[i] = found->index;
            self->is_settled[i] = self->is_settled[found->index] = true;
        }
    }
    return ours->is_picked || theirs->is_picked ||
           sr_hint_at_rename(self->catalog, self->inputs, self->is_settled, self->error);
}

static bool pair_by_name(pairing *self) {
    const sr_item *items = self->catalog->items;
    if (!find_references(self))
        return false;
    for (size_t i = 0; i < self->catalog->count; i++) {
        if (self->reference[i] && !pair(self, items[i], self->reference[i]))
            return false;
        if (!self->is_settled[i] && !note_unpaired(self, items[i].array, &self->inputs[i < self->inputs[0].end]))
            return false;
    }
    return true;
}

static bool is_lone(const sr_input_items *input) {
    return input->end - input->first == 1 && !input->is_narrowed;
}

bool sr_pair_inputs(sr_catalog *catalog, sr_broadcaster *broadcaster, const sr_input_items inputs[2], sr_error *error) {
    pairing self = {catalog,
                    inputs,
                    {catalog, .broadcaster = broadcaster},
                    .is_settled = sr_new(catalog->count, sizeof(bool), error),
                    .reference = sr_new(catalog->count, sizeof(size_t), error),
                    .error = error};
    bool are_lone = is_lone(&inputs[0]) && is_lone(&inputs[1]);
    bool paired = self.is_settled && self.reference && sr_overflow_end(&catalog->labels, error) &&
                  (are_lone ? pair(&self, catalog->items[0], 1) : pair_by_name(&self));
    catalog->count = self.kept;
    free(self.is_settled);
    free(self.reference);
    SR_FREE(&self.references);
    sr_string_table_free(&self.judge.said);
    return paired;
}
