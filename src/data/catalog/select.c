#include "data/catalog/select.h"

#include "data/array/times.h"
#include "data/catalog/complex_parts.h"
#include "data/catalog/decimals.h"
#include "data/catalog/diff_pairs.h"
#include "data/catalog/kinds.h"
#include "data/catalog/label_overflow.h"
#include "data/catalog/label_view.h"
#include "data/catalog/string_keys.h"
#include "data/formats/formats.h"
#include "data/formats/raw.h"

typedef enum { UNWANTED, WANTED, NAMED } interest;

/* Whether `word`, a name or a column's number, means the array called `name`. */
static bool means(const sr_chooser *self, const char *word, const char *name) {
    return name && strcmp(sr_listing_name_for(self->listing, word), name) == 0;
}

/* A number counts only until some array has it for a name. */
static const sr_name *selecting_number(const sr_chooser *self, const char *number) {
    const sr_name *pattern = *number ? sr_patterns_match_number(&self->selected, number) : NULL;
    return pattern && !self->selected.by_name[pattern->index] ? pattern : NULL;
}

/* Marks the patterns that mean this column in another letter case. */
static bool match_recased(const sr_patterns *patterns, const sr_names *recased, const char *name) {
    const sr_name *first = sr_names_find(recased, name);
    for (const sr_name *next = first; next; next = sr_names_next(recased, next))
        patterns->by_name[next->index] = true;
    return first != NULL;
}

/* What --select and --exclude say. A file that is one array goes by its path. */
static interest interest_of_patterns(const sr_chooser *self, const char *name, const sr_name **by_number) {
    static const interest interests[] = {[SR_NO_MATCH] = UNWANTED, [SR_GLOB_MATCH] = WANTED, [SR_EXACT_MATCH] = NAMED};
    sr_number_text number = sr_listing_number_of(self->listing, name);
    name = name ? name : self->path;
    interest own = self->selected.count ? interests[sr_patterns_match(&self->selected, name)] : WANTED;
    own = match_recased(&self->selected, &self->listing->recased.selected, name) ? NAMED : own;
    const sr_name *pattern = selecting_number(self, number.text);
    *by_number = own ? NULL : pattern;
    bool is_excluded = sr_patterns_match(&self->excluded, name);
    is_excluded |= match_recased(&self->excluded, &self->listing->recased.excluded, name);
    is_excluded |= *number.text && sr_patterns_match_number(&self->excluded, number.text);
    return is_excluded ? UNWANTED : pattern ? NAMED : own;
}

/* The use that the conditions of this name, or the other operands, need most: a column that is also a key stays text.
 */
static sr_column_use use_as_operand(const sr_chooser *self, const char *name, bool in_conditions) {
    sr_column_use most = SR_COLUMN_UNUSED;
    for (size_t slot = 0; slot < self->operands.count; slot++) {
        const sr_slot *operand = &self->operands.slot[slot];
        bool is_condition = slot >= SR_CONDITION_SLOT && slot < self->operands.item_slots;
        if (is_condition == in_conditions && self->operands.is_own[slot] &&
            means(self, sr_slot_source(operand) + 1, name) && sr_slot_use(operand) > most)
            most = sr_slot_use(operand);
    }
    return most;
}

static bool is_tested(void *context, const char *name, bool by_year) {
    const sr_chooser *self = context;
    if (!by_year)
        return use_as_operand(self, name, true) != SR_COLUMN_UNUSED;
    for (size_t slot = 0; slot < self->operands.count; slot++)
        if (self->operands.is_own[slot] && sr_operands_test_year(&self->operands, slot) &&
            means(self, self->operands.slot[slot].argument + 1, name))
            return true;
    return false;
}

static sr_time_grain grain_of(void *context, const char *name) {
    const sr_chooser *self = context;
    sr_time_grain grain = SR_BY_DAY;
    bool is_operand = false;
    for (size_t slot = 0; slot < self->operands.count; slot++)
        if (self->operands.is_own[slot] && means(self, sr_slot_source(&self->operands.slot[slot]) + 1, name)) {
            grain = (sr_time_grain)sr_min(grain, sr_operands_grain(&self->operands, slot));
            is_operand = true;
        }
    return is_operand ? grain : SR_BY_TEXT;
}

static bool is_among_picks(const sr_chooser *self, const char *name) {
    sr_number_text number = sr_listing_number_of(self->listing, name);
    return name && (sr_names_find(&self->picks, name) || sr_names_find(&self->listing->recased.picked, name) ||
                    (*number.text && sr_names_find(&self->picks, number.text)));
}

static sr_column_use use_in_input(void *context, const char *name) {
    const sr_chooser *self = context;
    const sr_name *by_number;
    sr_column_use operand = use_as_operand(self, name, false);
    sr_column_use condition = use_as_operand(self, name, true);
    if (operand || condition == SR_COLUMN_KEYS)
        return operand > condition ? operand : condition;
    bool is_wanted = (!self->pick || is_among_picks(self, name)) && interest_of_patterns(self, name, &by_number);
    return !is_wanted ? condition : condition == SR_COLUMN_MATCHED ? SR_COLUMN_MATCHED_VALUES : SR_COLUMN_VALUES;
}

static bool find_recased(const sr_listing *listing, const sr_names *words, sr_names *recased, sr_error *error) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i].text, *name = sr_listing_name_for(listing, word);
        if (name != word && !sr_column_number(word) && !sr_names_add(recased, name, words->at[i].index, error))
            return false;
    }
    sr_names_sort(recased);
    return true;
}

static bool has_own_operands(const sr_chooser *self) {
    for (size_t slot = 0; slot < self->operands.count; slot++)
        if (self->operands.is_own[slot])
            return true;
    return false;
}

static bool see_header(void *context, const char *const *names, size_t count, sr_error *error) {
    sr_chooser *self = context;
    sr_listing *listing = self->listing;
    sr_operands_see_header(&self->operands, names, count);
    if (!self->picks.count && !self->selected.count && !self->excluded.count && !has_own_operands(self))
        return true;
    return sr_listing_see_header(listing, names, count, error) &&
           find_recased(listing, &self->picks, &listing->recased.picked, error) &&
           find_recased(listing, &self->selected.sorted, &listing->recased.selected, error) &&
           find_recased(listing, &self->excluded.sorted, &listing->recased.excluded, error);
}

bool sr_list_input(sr_chooser *self, sr_source *file, sr_error *error) {
    sr_list_request request = {.inputs = self->inputs,
                               .storage = &self->inputs->layout->storage,
                               .labels = &self->catalog->labels,
                               .whole = SR_COLUMN_VALUES,
                               .by_column = self->pick || self->selected.count || self->excluded.has_numbers,
                               .use = use_in_input,
                               .context = self,
                               .see_header = see_header,
                               .is_tested = is_tested,
                               .grain = grain_of};
    request.by_column |= has_own_operands(self);
    self->listing->file = file;
    if (self->catalog->choices.diff && !sr_overflow_start(&self->catalog->store, &self->catalog->labels, error))
        return false;
    bool may_list_again = self->catalog->choices.takes_text && (self->pick || self->selected.count);
    if ((may_list_again && file && file->once && !sr_source_map(file, error)) ||
        !sr_list_named(self->listing, file, &request, &self->operands.renames, self->pick, error))
        return false;
    self->pick = self->listing->is_group ? NULL : self->pick;
    return true;
}

/* An operand is not reduced, unless it is the very array that was picked. That of a condition is. */
static interest interest_in(const sr_chooser *self, const char *name, const sr_name **by_number) {
    *by_number = NULL;
    if (self->pick && !means(self, self->pick, name))
        return UNWANTED;
    interest own = interest_of_patterns(self, name, by_number);
    if (self->pick)
        return own ? NAMED : UNWANTED;
    return use_as_operand(self, name, false) ? UNWANTED : own;
}

/* A dtype that NumPy lacks names opaque elements, and leaves the arrays beside them as they are. */
static bool impose_layout(sr_chooser *self, sr_array *array, sr_error *error) {
    const sr_file_format *format = self->listing->contents.format;
    sr_storage storage = self->inputs->layout->storage;
    if (format->has_opaque_dtypes && storage.dtype && !sr_dtype_code(storage.dtype) && array->dtype) {
        self->has_opaque |= array->dtype == storage.dtype;
        self->not_opaque = self->not_opaque || array->dtype == storage.dtype ? self->not_opaque : array;
        storage.dtype = SR_NO_DTYPE;
    }
    return !format->has_header || !array->dtype || sr_raw_impose(array, &storage, error);
}

bool sr_check_named_dtype(const sr_chooser *self, sr_error *error) {
    return self->has_opaque || !self->not_opaque ||
           sr_raw_impose(self->not_opaque, &self->inputs->layout->storage, error);
}

static bool take(sr_chooser *self, sr_chosen chosen, sr_error *error) {
    sr_passed_over *passed = &self->passed_over;
    const sr_choices *choices = &self->catalog->choices;
    *(chosen.array->labels ? &self->has_text : &self->has_numbers) = true;
    if (choices->takes_text && choices->total && self->has_text && self->has_numbers)
        return SR_FAIL(error,
                       "%s: text and numbers cannot be counted together; --select one kind, or pass --dtype if "
                       "the text is codes that stand for numbers",
                       chosen.array->title);
    const sr_storage *storage = &self->inputs->layout->storage;
    if (storage->is_decimal && sr_array_has_numbers(chosen.array) &&
        !sr_impose_decimal(self->listing->store, &chosen.array, storage, error))
        return false;
    const char *lacked = sr_lacking_axis(&self->broadcaster, chosen.array);
    if (!lacked)
        return SR_PUSH(&self->chosen, chosen, error);
    passed->lacked = passed->lacked ? passed->lacked : lacked;
    return SR_PUSH(&passed->lacking, chosen.array, error);
}

/* Parts are taken only when asked for, by a pick or a pattern. */
static bool choose_parts(sr_chooser *self, sr_array *array, bool *any, sr_error *error) {
    for (int part = 0; part < 2 && (self->pick || self->selected.count); part++) {
        sr_chosen chosen;
        char *name = sr_complex_part_name(array, part, error);
        if (!name)
            return false;
        interest own = interest_in(self, name, &chosen.number);
        free(name);
        if (!own)
            continue;
        *any = true;
        if (!impose_layout(self, array, error))
            return false;
        chosen.array = sr_complex_part(self->listing->store, array, part, self->listing->contents.file, error);
        if (!chosen.array || !take(self, chosen, error))
            return false;
    }
    return true;
}

/* Damage to its header could make a member of numbers look like something else, so its CRC is verified. */
static bool pass_over(sr_chooser *self, sr_array *array, sr_error *error) {
    uint64_t size;
    if (self->listing->contents.format->has_members && array->source && !array->strides) {
        if (!sr_source_measure(array->source, SR_UNKNOWN, &size, error))
            return false;
        sr_source_suspend(array->source);
    }
    sr_arrays *list = array->unreadable ? &self->passed_over.unreadable : &self->passed_over.not_numbers;
    return SR_PUSH(list, array, error);
}

static sr_column_use use_as_text(void *wanted, const char *name) {
    return name && strcmp(name, wanted) == 0 ? SR_COLUMN_KEYS : SR_COLUMN_UNUSED;
}

/* Only parsing a column shows that it is text, and then it must be parsed again for its words. */
static sr_array *number_text(sr_chooser *self, sr_array *text, sr_error *error) {
    sr_store *store = self->listing->store;
    if (text->labels)
        return text;
    if (text->text_bytes)
        return sr_string_keys(store, text, &self->catalog->labels, error);
    sr_listing again = {.store = store};
    sr_list_request request = {.inputs = self->inputs,
                               .storage = &self->inputs->layout->storage,
                               .labels = &self->catalog->labels,
                               .whole = SR_COLUMN_KEYS,
                               .by_column = true,
                               .use = use_as_text,
                               .context = text->name};
    bool listed = sr_list_named(&again, self->listing->file, &request, &self->operands.renames, NULL, error);
    sr_array *words = listed ? sr_listing_find(&again, text->name, error) : NULL;
    sr_listing_free(&again);
    return words;
}

static bool take_text(sr_chooser *self, sr_chosen chosen, sr_error *error) {
    const char *name = chosen.array->name;
    if (!(chosen.array = number_text(self, chosen.array, error)))
        return false;
    const char *missing = self->inputs->text.missing;
    bool drops_some = missing || (chosen.array->is_codes && self->catalog->choices.skips_nan);
    if (drops_some && self->catalog->choices.takes_text &&
        !(chosen.array = sr_labels_less_missing(self->listing->store, chosen.array, missing, error)))
        return false;
    if (name && !chosen.array->name && !(chosen.array->name = sr_format(error, "%s", name)))
        return false;
    return take(self, chosen, error);
}

static bool is_readable_text(const sr_chooser *self, const sr_array *array) {
    bool is_column = array->text_unit && array->name && self->listing->contents.format == sr_format_named("text");
    return array->labels || array->text_bytes || is_column;
}

/* A column that is text only for the sake of a condition. */
static bool is_matched_column(sr_chooser *self, const sr_array *array) {
    return array->labels && array->is_parsed && !array->first_word &&
           use_in_input(self, array->name) == SR_COLUMN_MATCHED_VALUES;
}

static bool take_numbers_of(sr_chooser *self, sr_chosen chosen, sr_error *error) {
    sr_dtype dtype = self->inputs->layout->storage.dtype;
    chosen.array = sr_labels_as_numbers(self->listing->store, chosen.array, dtype ? dtype : SR_F64,
                                        self->inputs->text.missing, error);
    return chosen.array && take(self, chosen, error);
}

/* An array that is wanted, but holds no numbers as it stands. */
static bool consider_other(sr_chooser *self, sr_chosen chosen, interest own, sr_error *error) {
    sr_array *array = chosen.array;
    bool takes_text = self->catalog->choices.takes_text;
    if (takes_text && (array->is_codes || (own == NAMED && is_readable_text(self, array))))
        return take_text(self, chosen, error);
    if (is_matched_column(self, array))
        return take_numbers_of(self, chosen, error);
    if (own != NAMED)
        return pass_over(self, array, error);
    if (array->unreadable)
        return SR_FAIL(error, "%s: %s", array->title, sr_why_unreadable(array));
    return SR_FAIL(error, "%s: it does not hold numbers that can be reduced%s%s%s", array->title,
                   array->first_word ? ": " : "", array->first_word ? array->first_word : "",
                   is_readable_text(self, array) ? "; 'splitred counts' takes text" : "");
}

static bool consider(sr_chooser *self, sr_array *array, sr_error *error) {
    bool has_parts = false, listing = self->inputs->listing || self->inputs->describes;
    sr_chosen chosen = {.array = array};
    if (sr_is_complex(array->dtype) && !choose_parts(self, array, &has_parts, error))
        return false;
    interest own = interest_in(self, array->name, &chosen.number);
    bool needs_naming = has_parts || (array->is_coordinate && !listing && !self->catalog->choices.diff);
    needs_naming |= array->is_cell_area && self->operands.weight_kind == SR_AREA_WEIGHTS;
    self->passed_over.has_coordinates |= own == WANTED && needs_naming && array->is_coordinate;
    if (!own || (own == WANTED && needs_naming))
        return true;
    if (!listing && sr_is_complex(array->dtype))
        return !sr_only_keeps(&self->catalog->choices, array) || sr_refuse_complex(array, error);
    if (self->catalog->choices.diff && !array->dtype && !sr_only_keeps(&self->catalog->choices, array))
        return true;
    if (self->catalog->choices.diff && is_readable_text(self, array))
        return take_text(self, chosen, error);
    if (self->catalog->choices.diff && !array->dtype && !sr_make_comparable(array, error))
        return false;
    if (listing || (array->dtype && !array->labels && (self->catalog->choices.diff || !sr_is_numpy_time(array))))
        return impose_layout(self, array, error) && take(self, chosen, error);
    return consider_other(self, chosen, own, error);
}

bool sr_choose_arrays(sr_chooser *self, sr_error *error) {
    sr_listing *listing = self->listing;
    const sr_name *picked = NULL;
    self->chosen.count = 0;
    if ((self->pick && !(picked = sr_listing_look_up(listing, self->pick, error))) ||
        (!self->is_reference && !sr_operands_find_own(&self->operands, listing, error)))
        return false;
    for (; picked; picked = sr_names_next(&listing->arrays, picked))
        if (!consider(self, sr_store_array(listing->store, picked->index), error))
            return false;
    for (size_t i = listing->contents.first; !self->pick && i < listing->contents.end; i++)
        if (!consider(self, sr_store_array(listing->store, i), error))
            return false;
    return true;
}
