#include "data/catalog/catalog.h"

#include "data/catalog/arguments.h"
#include "data/catalog/concat.h"
#include "data/catalog/decimals.h"
#include "data/catalog/diff_pairs.h"
#include "data/catalog/finite_numbers.h"
#include "data/catalog/grouping.h"
#include "data/catalog/kinds.h"
#include "data/catalog/read_plan.h"
#include "data/catalog/rollup.h"
#include "data/catalog/select.h"
#include "data/catalog/totals.h"
#include "data/catalog/transposition.h"
#include "data/catalog/whole_models.h"

typedef struct {
    sr_chooser chooser;
    sr_index index;
    sr_arguments arguments; /* the inputs, then the operands that are files */
    sr_names picked;      /* the paths of the inputs that are FILE:NAME; those of one path share the first's listing */
    sr_listing *listings; /* for each input */
    size_t input_count, group_count; /* of the inputs, and of those whose pick is a group */
    sr_patterns transposed;
    SR_VECTOR(sr_input_items) inputs;
    SR_VECTOR(const sr_name *) numbers; /* for each item, as in sr_chosen */
    sr_grouping grouping;
} builder;

static bool is_file(const sr_operands *operands, size_t slot) {
    return operands->slot[slot].argument && !operands->is_own[slot];
}

static bool split_arguments(builder *self, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    const sr_operands *operands = &self->chooser.operands;
    for (size_t i = 0; i < inputs->path_count; i++) {
        if (!sr_arguments_add(&self->arguments, inputs->paths[i], error))
            return false;
        sr_argument added = self->arguments.list.at[i];
        if (added.pick && !sr_names_add(&self->picked, added.path, i, error))
            return false;
    }
    sr_names_sort(&self->picked);
    for (size_t slot = 0; slot < operands->count; slot++)
        if (is_file(operands, slot) && !sr_arguments_add(&self->arguments, operands->slot[slot].argument, error))
            return false;
    return sr_arguments_seal(&self->arguments, error);
}

/* By the picks if every input is one, and otherwise by --select. */
static bool foresee_names(builder *self, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    sr_patterns *paired = &self->chooser.operands.paired;
    if (self->picked.count < self->input_count)
        return sr_patterns_start(paired, inputs->patterns, inputs->pattern_count, error);
    const char **picks = sr_catalog_new(self->chooser.catalog, self->input_count, sizeof *picks, error);
    for (size_t i = 0; picks && i < self->input_count; i++)
        picks[i] = self->arguments.list.at[i].pick;
    return picks && sr_patterns_start(paired, picks, self->input_count, error);
}

/* The pick of a group foresees nothing. */
static bool forget_picks(builder *self, sr_error *error) {
    const sr_inputs *inputs = self->chooser.inputs;
    sr_patterns *paired = &self->chooser.operands.paired;
    sr_patterns_free(paired);
    *paired = (sr_patterns){0};
    return sr_patterns_start(paired, inputs->patterns, inputs->pattern_count, error);
}

static bool open_operands(builder *self, sr_error *error) {
    sr_operands *operands = &self->chooser.operands;
    size_t index = self->chooser.inputs->path_count;
    if (is_file(operands, SR_WITH) && !foresee_names(self, error))
        return false;
    for (size_t slot = 0; slot < operands->count; slot++) {
        if (!is_file(operands, slot))
            continue;
        sr_argument argument = self->arguments.list.at[index];
        sr_source *file = sr_arguments_open(&self->arguments, index++, error);
        if (!file && !sr_path_exists(argument.path))
            sr_operands_explain_absent(operands, slot, error);
        if (!file || !sr_operands_open(operands, slot, file, argument.pick, error))
            return false;
    }
    self->arguments.has_pipes = false;
    return true;
}

/* A new string. Beside its file, an array of a group has the group's name too. Its title has kept the separator. */
static char *name_of_item(const builder *self, const sr_array *array, sr_error *error) {
    const sr_chooser *chooser = &self->chooser;
    const sr_choices *choices = &chooser->catalog->choices;
    bool by_name = chooser->inputs->concat || choices->stack || choices->diff;
    if (!array->name || by_name || !(chooser->inputs->path_count > 1 || chooser->inputs->always_file))
        return sr_format(error, "%s", array->name ? array->name : chooser->path);
    if (!chooser->listing->is_group)
        return sr_format(error, "%s:%s", chooser->path, array->name);
    const char *group = self->arguments.list.at[self->inputs.count].pick;
    const char *separator = array->title + strlen(array->title) - strlen(array->name) - 1;
    return sr_format(error, "%s:%s%.*s%s", chooser->path, group, group[strlen(group) - 1] != *separator, separator,
                     array->name);
}

static bool add_item(builder *self, sr_chosen chosen, sr_error *error) {
    sr_catalog *catalog = self->chooser.catalog;
    sr_item item = {sr_catalog_text(catalog, name_of_item(self, chosen.array, error), error), .array = chosen.array};
    if (!item.name || !sr_operands_give(&self->chooser.operands, &item, error) ||
        !sr_transpose_item(&self->chooser, &self->transposed, &item, error) ||
        !SR_PUSH(&self->numbers, chosen.number, error) || !SR_PUSH(&catalog->item_list, item, error))
        return false;
    catalog->items = catalog->item_list.at;
    catalog->count++;
    return true;
}

static bool take_chosen(builder *self, sr_chosen chosen, sr_error *error) {
    sr_catalog *catalog = self->chooser.catalog;
    if (!sr_only_keeps(&catalog->choices, chosen.array)) {
        self->chooser.passed_over.has_other_kinds = true;
        return true;
    }
    if (chosen.array->is_plain_number && !catalog->choices.diff)
        return sr_check_plain_number(catalog, chosen.array, error);
    return add_item(self, chosen, error);
}

static bool add_items(builder *self, sr_error *error) {
    sr_chooser *chooser = &self->chooser;
    const sr_contents *contents = &chooser->listing->contents;
    sr_input_items input = {contents->file, chooser->catalog->count, .is_picked = chooser->pick != NULL};
    if (!sr_choose_arrays(chooser, error))
        return false;
    for (size_t i = 0; i < chooser->chosen.count; i++)
        if (!take_chosen(self, chooser->chosen.at[i], error))
            return false;
    input.end = chooser->catalog->count;
    bool has_filters = chooser->selected.count || chooser->excluded.count || chooser->catalog->choices.kind_count;
    input.is_narrowed = !chooser->pick && has_filters && contents->end - contents->first > 1;
    return SR_PUSH(&self->inputs, input, error) && sr_grouping_note_input(&self->grouping, chooser->path, error);
}

static bool gather_picks(builder *self, const sr_name *first, sr_error *error) {
    sr_names *picks = &self->chooser.picks;
    picks->count = 0;
    for (const sr_name *next = first; next; next = sr_names_next(&self->picked, next))
        if (!sr_names_add(picks, self->arguments.list.at[next->index].pick, 0, error))
            return false;
    sr_names_sort(picks);
    return true;
}

/* The first pick of a file lists it for all the others, but a group has a listing of its own. */
static bool can_share(builder *self, const sr_name *first, size_t index) {
    sr_listing *listing = first && first->index < index ? &self->listings[first->index] : NULL;
    sr_error absent;
    return listing && !listing->is_group && sr_listing_look_up(listing, self->chooser.pick, &absent);
}

static bool add_input(builder *self, size_t index, sr_error *error) {
    sr_chooser *chooser = &self->chooser;
    bool has_file = index < chooser->inputs->path_count;
    sr_argument argument = has_file ? self->arguments.list.at[index] : (sr_argument){"the layout", NULL};
    const sr_name *first = argument.pick ? sr_names_find(&self->picked, argument.path) : NULL;
    chooser->path = argument.path;
    chooser->pick = argument.pick;
    chooser->is_reference = chooser->catalog->choices.diff && index > 0;
    chooser->listing = &self->listings[index];
    if (can_share(self, first, index)) {
        chooser->listing = &self->listings[first->index];
        bool added = add_items(self, error);
        for (size_t i = 0; i < chooser->chosen.count; i++)
            sr_source_suspend(chooser->chosen.at[i].array->source);
        return added;
    }
    chooser->listing->store = &chooser->catalog->store;
    sr_source *file = has_file ? sr_arguments_open(&self->arguments, index, error) : NULL;
    if ((has_file && !file) || !gather_picks(self, first, error) || !sr_list_input(chooser, file, error) ||
        !add_items(self, error))
        return false;
    sr_contents_suspend(&chooser->listing->contents, chooser->listing->store);
    self->group_count += chooser->listing->is_group;
    if (!first || first->index != index)
        sr_listing_free(chooser->listing);
    return true;
}

/* Drops the columns that a number chose before a later input proved to have an array of that name. */
static void drop_misnumbered(builder *self) {
    sr_catalog *catalog = self->chooser.catalog;
    catalog->count = 0;
    for (sr_input_items *input = self->inputs.at; input < self->inputs.at + self->inputs.count; input++) {
        size_t first = catalog->count;
        for (size_t i = input->first; i < input->end; i++)
            if (!self->numbers.at[i] || !self->chooser.selected.by_name[self->numbers.at[i]->index])
                catalog->items[catalog->count++] = catalog->items[i];
        input->first = first;
        input->end = catalog->count;
    }
}

static bool is_unmatched(const sr_patterns *patterns, size_t index) {
    return !patterns->by_name[index] && !patterns->by_number[index];
}

static bool check_choice(const builder *self, sr_error *error) {
    const sr_chooser *chooser = &self->chooser;
    const sr_contents *last = &chooser->listing->contents;
    const char *where = self->input_count > 1 ? "the inputs" : last->file;
    for (size_t i = 0; i < chooser->selected.count; i++)
        if (is_unmatched(&chooser->selected, i))
            return SR_FAIL(error, "%s: no array matches --select '%s'; %s", where, chooser->selected.text[i],
                           strchr(chooser->selected.text[i], ',') ? "give --select once for each name"
                                                                  : "'splitred info' lists them");
    for (size_t i = 0; i < chooser->excluded.count; i++)
        if (is_unmatched(&chooser->excluded, i))
            sr_say(SR_NOTICE, "%s: no array matches --exclude '%s'", where, chooser->excluded.text[i]);
    if (!chooser->catalog->count && chooser->inputs->layout->group && !chooser->passed_over.not_numbers.count &&
        !sr_passed_over_numbers(&chooser->passed_over))
        return SR_FAIL(error, "%s: no array of numbers is left to reduce; the op count alone counts each group's rows",
                       where);
    return chooser->catalog->count ||
           sr_passed_over_refuse(&chooser->passed_over, where, self->input_count == 1, last->format->has_members,
                                 chooser->catalog->choices.takes_text, error);
}

static bool choose(builder *self, sr_error *error) {
    sr_chooser *chooser = &self->chooser;
    const sr_choices *choices = &chooser->catalog->choices;
    if (!sr_check_kinds(choices, error) || (choices->slice && !sr_index_parse(&self->index, choices->slice, error)) ||
        (choices->sel && !sr_sel_parse(&chooser->broadcaster.sel, &chooser->catalog->store, choices->sel, error)) ||
        !sr_patterns_start(&chooser->selected, chooser->inputs->patterns, chooser->inputs->pattern_count, error) ||
        !sr_patterns_start(&chooser->excluded, choices->excluded, choices->excluded_count, error) ||
        !sr_patterns_start(&self->transposed, choices->transposed, choices->transposed_count, error) ||
        !sr_operands_start(&chooser->operands, chooser->catalog, chooser->inputs, error) ||
        !split_arguments(self, error) || !open_operands(self, error))
        return false;
    size_t first_of_inputs = sr_store_count(&chooser->catalog->store);
    for (size_t i = 0; i < self->input_count; i++)
        if (!add_input(self, i, error))
            return false;
    drop_misnumbered(self);
    sr_passed_over_narrow(&chooser->passed_over, choices);
    bool all_are_picks = self->picked.count == self->input_count && !self->group_count;
    if ((self->group_count && !forget_picks(self, error)) ||
        !sr_check_models_are_whole(chooser, first_of_inputs, all_are_picks, error) ||
        (choices->total && !sr_check_total_is_whole(chooser, first_of_inputs, error)))
        return false;
    if (!chooser->catalog->count && choices->counts_rows && !sr_passed_over_numbers(&chooser->passed_over)) {
        chooser->passed_over.not_numbers.count = 0;
        if (!sr_grouping_stand_in(&self->grouping, self->inputs.at, error))
            return false;
    }
    return sr_check_named_dtype(chooser, error) && check_choice(self, error) &&
           sr_check_transposed(&self->transposed, choices->diff, error);
}

static bool check_positions(const sr_choices *choices, const sr_item *item, sr_error *error) {
    return !item->hides_join_axis || !choices->gives_positions || !choices->writes_state ||
           SR_FAIL(error,
                   "%s: merge could not count positions, since the keys cover time and an axis before it; reduce the "
                   "inputs with --concat, and without --partial",
                   item->array->title);
}

static bool arrange(builder *self, sr_error *error) {
    sr_chooser *chooser = &self->chooser;
    sr_catalog *catalog = chooser->catalog;
    bool joins = chooser->inputs->concat || catalog->choices.stack;
    if (!sr_grouping_combine(&self->grouping, self->inputs.at, joins, error))
        return false;
    if (joins && !(sr_passed_over_join(&chooser->passed_over, error) &&
                   sr_concat(catalog, self->inputs.at, self->inputs.count, chooser->operands.is_own, error)))
        return false;
    if (!sr_grouping_give_rows(&self->grouping, error))
        return false;
    if (catalog->choices.diff && !sr_pair_inputs(catalog, &chooser->broadcaster, self->inputs.at, error))
        return false;
    for (sr_item *item = catalog->items; item < catalog->items + catalog->count; item++)
        if (!sr_operands_pair(&chooser->operands, item, error) ||
            !sr_broadcast_item(&chooser->broadcaster, item, error) || !check_positions(&catalog->choices, item, error))
            return false;
    bool diffs_totals = catalog->choices.diff && catalog->choices.total;
    if ((catalog->choices.rollup || diffs_totals) && !sr_roll_up(catalog, error))
        return false;
    if (!sr_align_decimals(catalog, error))
        return false;
    if (diffs_totals)
        sr_mark_totals_without_ulps(catalog);
    return !catalog->choices.total || sr_check_total_is_unmixed(catalog, error);
}

static bool set_aside_unread(sr_catalog *catalog, sr_error *error) {
    size_t count = catalog->count;
    catalog->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!SR_PUSH(&catalog->described, catalog->items[i], error))
            return false;
        if (sr_array_has_elements(catalog->items[i].array))
            catalog->items[catalog->count++] = catalog->items[i];
    }
    return true;
}

static bool has_label(const sr_string_table *labels, const char *wanted) {
    for (uint32_t number = 0; number < labels->count; number++) {
        size_t length;
        const char *text = sr_string_at(labels, number, &length);
        if (length == strlen(wanted) && (!length || memcmp(text, wanted, length) == 0))
            return true;
    }
    return false;
}

void sr_catalog_say_absent(sr_catalog *catalog) {
    for (size_t i = 0; i < catalog->sought.count; i++) {
        const char *text = catalog->sought.at[i].text;
        if (!has_label(&catalog->labels, text))
            sr_say(SR_NOTICE, "--where: no element of %s is '%s'%s", catalog->sought.at[i].source, text,
                   strpbrk(text, "\"'")   ? "; a text needs no quotes of its own"
                   : strpbrk(text, "=<>") ? "; give --where once for each condition"
                                          : "");
    }
    catalog->sought.count = 0;
}

static bool build(builder *self, sr_error *error) {
    const sr_chooser *chooser = &self->chooser;
    sr_catalog *catalog = chooser->catalog;
    if (!choose(self, error) || !arrange(self, error) ||
        (chooser->inputs->describes && !set_aside_unread(catalog, error)))
        return false;
    if (!chooser->inputs->listing && !catalog->choices.one_by_one)
        sr_share_rows(catalog->items, catalog->count);
    if (!chooser->inputs->listing)
        sr_read_plan(catalog->items, catalog->count, catalog->choices.diff || chooser->operands.pairs_by_name,
                     chooser->inputs->memory / 4);
    catalog->unreadable = chooser->passed_over.unreadable.count ? *chooser->passed_over.unreadable.at : NULL;
    if (!sr_operands_note_texts(&chooser->operands, error))
        return false;
    if (!catalog->store.has_late_labels)
        sr_catalog_say_absent(catalog);
    return sr_passed_over_say(&chooser->passed_over, error);
}

static void free_builder(builder *self) {
    sr_chooser *chooser = &self->chooser;
    for (size_t i = 0; self->listings && i < self->input_count; i++)
        sr_listing_free(&self->listings[i]);
    free(self->listings);
    sr_operands_free(&chooser->operands);
    sr_patterns_free(&chooser->selected);
    sr_patterns_free(&chooser->excluded);
    sr_patterns_free(&self->transposed);
    sr_passed_over_free(&chooser->passed_over);
    SR_FREE(&chooser->picks);
    SR_FREE(&chooser->chosen);
    sr_grouping_free(&self->grouping);
    sr_index_free(&self->index);
    sr_arguments_free(&self->arguments);
    SR_FREE(&self->picked);
    SR_FREE(&self->inputs);
    SR_FREE(&self->numbers);
}

bool sr_catalog_open(sr_catalog *catalog, const sr_inputs *given, sr_error *error) {
    sr_inputs *inputs = sr_catalog_new(catalog, 1, sizeof *inputs, error);
    if (!inputs)
        return false;
    *inputs = *given;
    inputs->plain_numbers = catalog->choices.diff || catalog->choices.checks_finite;
    builder self = {.chooser = {.catalog = catalog, .inputs = inputs},
                    .arguments = {.catalog = catalog, .memory = inputs->memory, .replay = inputs->replay},
                    .input_count = sr_max(1, inputs->path_count)};
    self.chooser.broadcaster =
        (sr_broadcaster){.store = &catalog->store,
                         .operands = &self.chooser.operands,
                         .layout = inputs->layout,
                         .index = catalog->choices.slice || catalog->choices.sel ? &self.index : NULL,
                         .missing = inputs->text.missing,
                         .listing = inputs->listing};
    self.grouping.operands = &self.chooser.operands;
    catalog->labels.most_bytes = catalog->store.most_bytes = inputs->memory;
    bool built = (self.listings = sr_new(self.input_count, sizeof *self.listings, error)) && build(&self, error);
    free_builder(&self);
    return built;
}

void sr_catalog_free(sr_catalog *catalog) {
    SR_FREE(&catalog->sought);
    SR_FREE(&catalog->time_units);
    SR_FREE(&catalog->item_list);
    SR_FREE(&catalog->described);
    SR_FREE(&catalog->diff.unlike);
    sr_store_free(&catalog->store);
    sr_string_table_free(&catalog->labels);
}
