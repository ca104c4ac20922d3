#include "data/catalog/operands.h"

#include "data/array/date_text.h"
#include "data/array/times.h"
#include "data/catalog/arguments.h"
#include "data/catalog/complex_parts.h"
#include "data/catalog/condition.h"
#include "data/catalog/passed_over.h"
#include "data/catalog/string_keys.h"
#include "data/catalog/time_operands.h"
#include "data/formats/grid/variables.h"
#include "data/formats/text/column_source.h"
#include "data/io/stream_source.h"

static bool add_condition(sr_operands *self, size_t index, sr_error *error) {
    sr_condition *condition = &self->conditions[index];
    sr_slot *slot = &self->slot[SR_CONDITION_SLOT + index];
    if (!sr_condition_parse(self->catalog, condition, &slot->argument, self->catalog->choices.conditions[index], error))
        return false;
    slot->use = sr_condition_use(condition);
    condition->heeds_missing = !slot->argument || *slot->argument == ':';
    return true;
}

static sr_array *list_offsets(sr_store *store, const sr_integers *list, sr_error *error) {
    sr_source *source = sr_store_keep(store, sr_source_of_bytes("offsets", list->at, SR_BYTES_OF(list), error), error);
    sr_array *array = source ? sr_store_new_array(store, source, source->name, NULL, error) : NULL;
    if (array) {
        array->dtype = SR_I64;
        array->shape = (sr_shape){1, {list->count}};
    }
    return array;
}

static bool add_key(sr_operands *self, const char *argument, sr_error *error) {
    if (self->count == self->item_slots + SR_MOST_PARTS - 1)
        return SR_FAIL(error, "--group takes at most %d keys", SR_MOST_PARTS);
    self->slot[self->count++] = (sr_slot){argument, .use = SR_COLUMN_KEYS};
    return true;
}

/* Whether the text, up to some comma or its end, is :NAME or names a file that is there. */
static bool starts_operand(const char *text, char *room) {
    for (size_t length = 0; *text != ':'; length++) {
        length += strcspn(text + length, ",");
        memcpy(room, text, length);
        room[length] = '\0';
        if (sr_time_part_in(room) && !sr_path_exists(room))
            *strrchr(room, '.') = '\0';
        if (sr_cut_to_path(room))
            return true;
        if (!text[length])
            return false;
    }
    return true;
}

/* Names may hold commas, so one parts two keys only if a key follows it, or a whole file's name comes before it. */
static bool split_group(sr_operands *self, const char *group, sr_error *error) {
    char *text = sr_catalog_text(self->catalog, sr_format(error, "%s", group), error);
    char *room = text ? sr_catalog_text(self->catalog, sr_format(error, "%s", group), error) : NULL;
    if (!room)
        return false;
    if (*group != ':' && sr_cut_to_path(room) && strchr(room, ','))
        return true;
    self->slot[SR_GROUP].argument = text;
    for (char *key = text, *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        *comma = '\0';
        if (!starts_operand(comma + 1, room) && !sr_path_exists(key))
            *comma = ',';
        else if (!add_key(self, key = comma + 1, error))
            return false;
    }
    self->whole_group = *group == ':' && self->count > self->item_slots ? group : NULL;
    return true;
}

static bool add_keys(sr_operands *self, sr_error *error) {
    const sr_layout *layout = self->inputs->layout;
    for (size_t i = 0; i < layout->later_groups.count; i++)
        if (!add_key(self, layout->later_groups.at[i], error))
            return false;
    return !layout->group_is_flag || !strchr(layout->group, ',') || split_group(self, layout->group, error);
}

static void decide_on_split(sr_operands *self, bool has_whole) {
    if (has_whole) {
        self->slot[SR_GROUP] = (sr_slot){self->whole_group, .use = SR_COLUMN_KEYS};
        self->count = self->item_slots;
    }
    self->whole_group = NULL;
}

void sr_operands_see_header(sr_operands *self, const char *const *names, size_t count) {
    for (size_t i = 0; self->whole_group && i < count; i++)
        if (strcmp(names[i], self->whole_group + 1) == 0)
            decide_on_split(self, true);
    for (sr_slot *slot = self->slot; slot < self->slot + self->count; slot++) {
        slot->takes_part = slot->part && *slot->argument == ':' ? true : slot->takes_part;
        for (size_t i = 0; slot->takes_part && *slot->argument == ':' && i < count; i++)
            slot->takes_part = strcmp(names[i], slot->argument + 1) != 0;
    }
}

static const char *flag_of(const sr_operands *self, size_t slot) {
    return sr_slot_flag(slot < self->item_slots ? slot : SR_GROUP);
}

/* As it was written, if the slot is that of a condition; else NULL. */
static const char *condition_of(const sr_operands *self, size_t slot) {
    bool is_condition = slot >= SR_CONDITION_SLOT && slot < self->item_slots;
    return is_condition ? self->catalog->choices.conditions[slot - SR_CONDITION_SLOT] : NULL;
}

bool sr_operands_test_year(const sr_operands *self, size_t slot) {
    return condition_of(self, slot) &&
           sr_date_precision(self->conditions[slot - SR_CONDITION_SLOT].value) == SR_TO_YEAR;
}

/* Only a condition that orders is sure to take its text for times. */
sr_time_grain sr_operands_grain(const sr_operands *self, size_t slot) {
    const sr_slot *own = &self->slot[slot];
    const sr_condition *condition = condition_of(self, slot) ? &self->conditions[slot - SR_CONDITION_SLOT] : NULL;
    if (own->takes_part && (!condition || own->part < SR_YEAR_MONTH))
        return own->part == SR_HOUR ? SR_BY_HOUR : SR_BY_DAY;
    sr_precision precision = condition ? sr_date_precision(condition->value) : SR_NO_DATE;
    bool is_day = precision == SR_TO_MONTH || precision == SR_TO_DAY;
    return is_day && (own->takes_part || sr_condition_orders(condition)) ? SR_BY_DAY : SR_BY_TEXT;
}

/* Replaces the error if a condition's operand is not there, and has what was meant for a sign. */
static bool check_signs(const sr_operands *self, size_t slot, sr_error *error) {
    return !condition_of(self, slot) || !strchr(self->slot[slot].argument, '=') ||
           SR_FAIL(error, "--where '%s': there is no array or file of that name; to compare, write == != < <= > or >=",
                   condition_of(self, slot));
}

void sr_operands_explain_absent(const sr_operands *self, size_t slot, sr_error *error) {
    const char *argument = self->slot[slot].argument, *condition = condition_of(self, slot);
    const char *quote = condition || strpbrk(argument, " ()") ? "'" : "";
    if (check_signs(self, slot, error) && !strpbrk(self->slot[slot].part ? self->slot[slot].time : argument, "/.:"))
        sr_error_set(error, SR_BAD_INPUT, "%s: No such file; for a column or array of the input, write %s %s:%s%s",
                     argument, flag_of(self, slot), quote, condition ? condition : argument, quote);
}

/* Columns of one table that are paired are read in one dtype. */
static sr_column_use use_of_y(const sr_inputs *inputs) {
    bool is_own = inputs->with && *inputs->with == ':';
    return is_own && inputs->layout->storage.dtype ? SR_COLUMN_VALUES : SR_COLUMN_FLOATS;
}

static sr_weight_kind kind_of_weights(const char *weights) {
    sr_weight_kind kind = sr_same_text(weights, "area")       ? SR_AREA_WEIGHTS
                          : sr_same_text(weights, "duration") ? SR_DURATION_WEIGHTS
                                                              : SR_GIVEN_WEIGHTS;
    return kind && sr_path_exists(weights) ? SR_GIVEN_WEIGHTS : kind;
}

bool sr_operands_start(sr_operands *self, sr_catalog *catalog, const sr_inputs *inputs, sr_error *error) {
    const sr_layout *layout = inputs->layout;
    size_t conditions = catalog->choices.condition_count;
    *self = (sr_operands){catalog, inputs, .weight_kind = kind_of_weights(catalog->choices.weights),
                          .references.store = &catalog->store};
    self->count = self->item_slots = SR_CONDITION_SLOT + conditions;
    if (!(self->slot = sr_catalog_new(catalog, self->count + SR_MOST_PARTS, sizeof *self->slot, error)) ||
        !(self->is_own = sr_catalog_new(catalog, self->count + SR_MOST_PARTS, sizeof *self->is_own, error)) ||
        !(self->conditions = sr_catalog_new(catalog, conditions, sizeof *self->conditions, error)))
        return false;
    self->slot[SR_WITH] = (sr_slot){inputs->with, .use = use_of_y(inputs)};
    self->slot[SR_GATHER] = (sr_slot){inputs->gather, .use = SR_COLUMN_INTEGERS};
    self->slot[SR_OFFSETS] = (sr_slot){layout->offsets, .use = SR_COLUMN_INTEGERS};
    self->slot[SR_KEYS] = (sr_slot){layout->keys, .use = SR_COLUMN_KEYS};
    self->slot[SR_GROUP] = (sr_slot){layout->group, .use = SR_COLUMN_KEYS};
    self->slot[SR_WEIGHTS_SLOT] =
        (sr_slot){self->weight_kind ? NULL : catalog->choices.weights, .use = SR_COLUMN_FLOATS};
    for (size_t i = 0; i < conditions; i++)
        if (!add_condition(self, i, error))
            return false;
    for (size_t i = 0; i < catalog->choices.rename_count; i++)
        if (!sr_renames_add(&self->renames, catalog->choices.renames[i], error))
            return false;
    if (!add_keys(self, error) || (inputs->text.date_format && !sr_date_format_check(inputs->text.date_format, error)))
        return false;
    for (size_t slot = 0; slot < self->count; slot++) {
        self->is_own[slot] = self->slot[slot].argument && *self->slot[slot].argument == ':';
        if (!sr_slot_note_part(catalog, &self->slot[slot], error))
            return false;
    }
    return !layout->offset_list.at ||
           (self->slot[SR_OFFSETS].array = list_offsets(&catalog->store, &layout->offset_list, error));
}

/* With numbers or labels, or else NULL. */
static sr_array *readable(const sr_operands *self, sr_array *array, size_t slot, sr_error *error) {
    const sr_slot *own = &self->slot[slot];
    bool takes_text = sr_slot_use(own) == SR_COLUMN_KEYS || slot >= SR_CONDITION_SLOT;
    if (sr_is_numpy_time(array) && sr_array_has_input(array)) {
        array->dtype = array->dtype ? array->dtype : SR_I64;
        if (!sr_array_fit(array, error))
            return NULL;
        bool is_key = own->use == SR_COLUMN_KEYS && !own->takes_part && !condition_of(self, slot);
        return is_key ? sr_time_keys(&self->catalog->store, array, &self->catalog->labels, error) : array;
    }
    if (takes_text && array->text_bytes)
        return sr_string_keys(&self->catalog->store, array, &self->catalog->labels, error);
    if (sr_is_complex(array->dtype))
        sr_refuse_complex(array, error);
    else if (array->unreadable)
        sr_error_set(error, SR_BAD_INPUT, "%s: %s", array->title, sr_why_unreadable(array));
    else if (!array->dtype || (array->labels && !takes_text))
        sr_error_set(error, SR_BAD_INPUT, "%s: %s needs numbers%s, and this is none%s%s", array->title,
                     flag_of(self, slot), self->slot[slot].use == SR_COLUMN_KEYS ? " or text" : "",
                     array->first_word ? ": " : "", array->first_word ? array->first_word : "");
    else if (array->places && !condition_of(self, slot) && slot != SR_WITH && slot != SR_WEIGHTS_SLOT)
        sr_error_set(error, SR_BAD_INPUT, "%s: %s cannot take %s; it needs integers%s", array->title,
                     flag_of(self, slot), sr_array_type_name(array), takes_text ? " or text" : "");
    else
        return array;
    return NULL;
}

/* A column's number is no name. */
static sr_cut_key key_of(const sr_slot *slot, const sr_array *array) {
    const char *name = !array->name || sr_column_number(array->name) ? NULL
                       : array->axes                                 ? sr_last_part(array->name)
                                                                     : array->name;
    return (sr_cut_key){slot->takes_part ? sr_time_part_names[slot->part] : name,
                        slot->takes_part ? slot->part : SR_NO_PART,
                        array->shape.rank == 1 && sr_array_coordinate(array, 0) == array};
}

/* Whether one cell or state takes several inputs as they are. --concat gives their times the same units. */
static bool mixes_inputs(const sr_operands *self) {
    return !self->inputs->concat && (self->catalog->choices.total || self->catalog->choices.writes_state);
}

/* `array` may be NULL, after a failure. */
static sr_array *as_operand(const sr_operands *self, sr_array *array, size_t slot, sr_error *error) {
    sr_slot *own = &self->slot[slot];
    const sr_condition *condition = condition_of(self, slot) ? &self->conditions[slot - SR_CONDITION_SLOT] : NULL;
    if (!array)
        return NULL;
    if (own->takes_part && sr_time_part_is_text(own->part) && !condition && own->use != SR_COLUMN_KEYS) {
        sr_error_set(error, SR_BAD_INPUT, "%s: %s needs numbers, and its %s is text", array->title, flag_of(self, slot),
                     sr_time_part_names[own->part]);
        return NULL;
    }
    own->key = key_of(own, array);
    array = readable(self, array, slot, error);
    array = array ? sr_time_operand(&self->catalog->store, self->inputs, own, condition, array, error) : NULL;
    bool is_shared = slot != SR_WITH || !self->pairs_by_name;
    return !array || !is_shared || sr_slot_note_units(self->catalog, own, array, mixes_inputs(self), error) ? array
                                                                                                            : NULL;
}

/* The array called `name`, which ends the slot's argument; or else the time that it names a part of. */
static sr_array *find_operand(sr_slot *slot, sr_listing *listing, const char *name, sr_error *error) {
    sr_error absent;
    slot->takes_part = slot->part && !sr_listing_look_up(listing, name, &absent);
    sr_array *array = sr_listing_find(listing, sr_slot_source(slot) + (name - slot->argument), error);
    const char *dot = array || slot->part ? NULL : strrchr(name, '.');
    char *start = dot ? sr_format(&absent, "%.*s", (int)(dot - name), name) : NULL;
    if (start && !strchr(name, ',') && sr_listing_look_up(listing, start, &absent))
        sr_error_set(error, SR_BAD_INPUT,
                     "%s: there is no array '%s', and the parts of a time are year, month, day, hour, dayofyear, "
                     "weekday, season, yearmonth and date",
                     listing->contents.file, name);
    free(start);
    return array;
}

typedef struct {
    sr_listing *listing;
    const char *pick;
    const char *time; /* the pick without its part, or NULL */
    bool tests_year;
    sr_column_use use;
    const sr_patterns *paired; /* for the references of --with, else NULL */
    size_t columns;            /* of its header */
} operand_column;

/* A column that no x can pair with may hold anything. */
static bool is_wanted(const operand_column *wanted, const char *name) {
    if (wanted->pick)
        return name && strcmp(name, sr_listing_name_for(wanted->listing, wanted->pick)) == 0;
    const sr_patterns *paired = wanted->paired;
    return !paired || wanted->columns < 2 || !paired->count || paired->has_numbers || sr_patterns_match(paired, name);
}

static sr_column_use use_as_operand(void *context, const char *name) {
    const operand_column *wanted = context;
    if (wanted->time && name && strcmp(name, sr_listing_name_for(wanted->listing, wanted->time)) == 0)
        return SR_COLUMN_KEYS;
    return is_wanted(wanted, name) ? wanted->use : SR_COLUMN_UNUSED;
}

static bool is_tested(void *context, const char *name, bool by_year) {
    const operand_column *wanted = context;
    return by_year && wanted->tests_year && is_wanted(wanted, name);
}

static bool see_header(void *context, const char *const *names, size_t count, sr_error *error) {
    operand_column *wanted = context;
    wanted->columns = count;
    return !wanted->pick || sr_listing_see_header(wanted->listing, names, count, error);
}

/* Coordinates do not count beside other arrays. */
static sr_array *only_array(const sr_operands *self, const sr_listing *listing, size_t slot, sr_error *error) {
    const sr_contents *contents = &listing->contents;
    size_t count = contents->end - contents->first, candidates = 0;
    sr_array *found = NULL;
    for (size_t i = contents->first; i < contents->end; i++)
        if (count == 1 || !sr_store_array(listing->store, i)->is_coordinate) {
            found = sr_store_array(listing->store, i);
            candidates++;
        }
    if (candidates == 1)
        return found;
    sr_error_set(error, SR_BAD_INPUT, "%s: it has %zu arrays, and %s needs one; pick it as %s:NAME", contents->file,
                 count, flag_of(self, slot), contents->file);
    return NULL;
}

/* A table of references may have columns of text too, so its columns are read as those of an input are. */
static bool list_file(sr_operands *self, sr_listing *listing, size_t slot, sr_source *file, const char *pick,
                      sr_error *error) {
    const sr_slot *own = &self->slot[slot];
    sr_column_use use = pick ? own->use : sr_slot_use(own);
    bool may_pair = slot == SR_WITH && !pick && !own->part;
    operand_column wanted = {listing,
                             pick,
                             pick && own->part ? own->time + (pick - own->argument) : NULL,
                             sr_operands_test_year(self, slot),
                             may_pair ? SR_COLUMN_VALUES : use,
                             may_pair ? &self->paired : NULL,
                             0};
    sr_list_request request = {.inputs = self->inputs,
                               .labels = &self->catalog->labels,
                               .whole = use,
                               .by_column = pick != NULL,
                               .use = use_as_operand,
                               .context = &wanted,
                               .see_header = see_header,
                               .is_tested = is_tested};
    return sr_list_named(listing, file, &request, slot == SR_WITH ? &self->renames : NULL, pick, error);
}

static bool take_from_file(sr_operands *self, sr_listing *listing, size_t slot, const char *pick, sr_error *error) {
    pick = listing->is_group ? NULL : pick;
    if (slot == SR_WITH && !pick && !self->slot[slot].part && listing->contents.end - listing->contents.first > 1) {
        self->pairs_by_name = true;
        return true;
    }
    sr_array *array =
        pick ? find_operand(&self->slot[slot], listing, pick, error) : only_array(self, listing, slot, error);
    return (self->slot[slot].array = as_operand(self, array, slot, error)) != NULL;
}

bool sr_operands_open(sr_operands *self, size_t slot, sr_source *file, const char *pick, sr_error *error) {
    sr_listing brief = {.store = &self->catalog->store}, *listing = slot == SR_WITH ? &self->references : &brief;
    bool opened = list_file(self, listing, slot, file, pick, error) && take_from_file(self, listing, slot, pick, error);
    if (opened)
        sr_contents_suspend(&listing->contents, listing->store);
    sr_listing_free(&brief);
    return opened;
}

/* Whether an earlier operand reads it too. The scan itself shares the numbers of weights and conditions. */
static bool is_read_before(const sr_operands *self, const sr_array *array, size_t slot) {
    const bool is_shared = slot < self->item_slots && !array->labels;
    for (size_t earlier = 0; earlier < (is_shared ? sr_min(slot, SR_WEIGHTS_SLOT) : slot); earlier++) {
        const sr_array *other = self->is_own[earlier] ? self->slot[earlier].array : NULL;
        if (other && (other == array || other->base == array))
            return true;
    }
    return false;
}

bool sr_operands_find_own(sr_operands *self, sr_listing *input, sr_error *error) {
    sr_error absent;
    if (self->whole_group)
        decide_on_split(self, sr_listing_look_up(input, self->whole_group + 1, &absent) != NULL);
    for (size_t slot = 0; slot < self->count; slot++) {
        if (!self->is_own[slot])
            continue;
        const char *name = self->slot[slot].argument + 1;
        if (!self->inputs->path_count)
            return SR_FAIL(error, "%s :%s needs an input", flag_of(self, slot), name);
        sr_array *array = find_operand(&self->slot[slot], input, name, error);
        if (!array && !check_signs(self, slot, error))
            return false;
        if (!array && slot == SR_GROUP && strchr(name, ','))
            return SR_FAIL(error, "%s: there is no array '%s'; for several keys, write %s", input->contents.file, name,
                           self->inputs->layout->group_is_flag ? "--group :A,:B" : "[\":A\", \":B\"]");
        if (array && is_read_before(self, array, slot))
            array = sr_column_twin(&self->catalog->store, array, error);
        if (!(self->slot[slot].array = as_operand(self, array, slot, error)))
            return false;
    }
    return true;
}

bool sr_operands_give(const sr_operands *self, sr_item *item, sr_error *error) {
    item->condition_count = self->item_slots - SR_CONDITION_SLOT;
    item->weights_heed_missing = self->is_own[SR_WEIGHTS_SLOT] && !self->slot[SR_WEIGHTS_SLOT].takes_part;
    if (item->condition_count) {
        if (!(item->conditions = sr_catalog_new(self->catalog, item->condition_count, sizeof(sr_condition), error)))
            return false;
        memcpy(item->conditions, self->conditions, item->condition_count * sizeof(sr_condition));
    }
    for (size_t i = 0; i < item->condition_count; i++)
        if (self->slot[SR_CONDITION_SLOT + i].compared) {
            item->conditions[i].value = self->slot[SR_CONDITION_SLOT + i].compared;
            item->conditions[i].heeds_missing = false;
        }
    for (size_t slot = 0; slot < self->item_slots; slot++)
        *sr_item_slot(item, slot) = self->slot[slot].array;
    return true;
}

bool sr_operands_pair(sr_operands *self, sr_item *item, sr_error *error) {
    if (!self->pairs_by_name)
        return true;
    const char *name = item->array->name;
    sr_array *y =
        name ? sr_listing_find(&self->references, name, error) : only_array(self, &self->references, SR_WITH, error);
    if (!y && name)
        return SR_FAIL_IN(error, "--with pairs arrays by name");
    return (item->operand[SR_WITH] = as_operand(self, y, SR_WITH, error)) != NULL;
}

/* Strings that a file types as such are compared as text even with a number. */
static bool seeks_text(const sr_slot *slot) {
    const sr_array *array = slot->array;
    return array && array->labels && !slot->compared &&
           (slot->use == SR_COLUMN_KEYS ||
            (slot->use == SR_COLUMN_MATCHED && !array->is_parsed && !array->spells_integers));
}

bool sr_operands_note_texts(const sr_operands *self, sr_error *error) {
    for (size_t slot = SR_CONDITION_SLOT; slot < self->item_slots; slot++) {
        sr_sought_text sought = {self->slot[slot].argument, self->conditions[slot - SR_CONDITION_SLOT].value};
        if (seeks_text(&self->slot[slot]) && !SR_PUSH(&self->catalog->sought, sought, error))
            return false;
    }
    return true;
}

void sr_operands_free(sr_operands *self) {
    sr_listing_free(&self->references);
    sr_renames_free(&self->renames);
    sr_patterns_free(&self->paired);
}
