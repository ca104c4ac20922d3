#include "data/formats/grid/variables.h"

#include "data/array/chunk_reader.h"
#include "data/array/companions.h"
#include "data/array/join_axis.h"
#include "data/array/times.h"
#include "data/formats/derived.h"
#include "data/formats/grid/strings.h"

enum { MOST_COMPANIONS = 64 }; /* that an array names itself; any more are left out of the output */

struct sr_mention {
    sr_array *by; /* or NULL */
    sr_attribute_key key;
    char *names;
};

sr_variables sr_variables_of(sr_store *store, sr_source *source, const sr_list_request *request) {
    return (sr_variables){store, source, request->inputs, .first = sr_store_count(store)};
}

sr_array *sr_variables_add(sr_variables *variables, const char *name, const sr_shape *shape, sr_error *error) {
    sr_array *array = sr_store_new_array(variables->store, NULL, variables->source->name, name, error);
    if (!array)
        return NULL;
    uint64_t bytes = sizeof(double);
    for (int axis = 0; axis < shape->rank; axis++)
        bytes = sr_times(bytes, sr_max(1, shape->length[axis]));
    array->shape = *shape;
    if (bytes >> 63 == 0)
        return array;
    sr_error_set(error, SR_BAD_INPUT, "%s: its shape is past the limit of 2^60 elements", array->title);
    return NULL;
}

bool sr_variables_name_axis(sr_variables *variables, sr_array *array, int axis, const char *name, sr_error *error) {
    return sr_store_charge(variables->store, strlen(name), variables->source->name, error) &&
           sr_array_name_axis(array, axis, name, error);
}

bool sr_variables_add_link(sr_variables *variables, const char *name, const char *target, bool is_compound,
                           sr_error *error) {
    const char *dot = is_compound ? "." : "";
    char *from = sr_format(error, "%s%s", name, dot), *to = sr_format(error, "%s%s", target, dot);
    bool added = from && to &&
                 sr_store_charge(variables->store, strlen(from) + strlen(to), variables->source->name, error) &&
                 sr_links_add(&variables->store->links, variables->first, from, to, error);
    free(from);
    free(to);
    return added;
}

bool sr_variables_add_dead_link(sr_variables *variables, const char *name, const char *why, sr_error *error) {
    sr_array *array = sr_variables_add(variables, name, &(sr_shape){0}, error);
    if (array)
        array->type_name = "link";
    return array && sr_mark_unreadable(array, sr_format(error, "%s", why));
}

void *sr_variables_chunk(sr_variables *variables, sr_array *array, const sr_chunks_kind *kind, size_t size,
                         sr_decoding stored, sr_error *error) {
    if (!sr_store_charge(variables->store, size, variables->source->name, error))
        return NULL;
    sr_chunks *chunks = sr_chunks_new(array, kind, size, variables->inputs->memory, error);
    if (chunks)
        chunks->decoding = stored;
    return chunks;
}

static bool keep_text(sr_variables *variables, const char *text, char **copy, sr_error *error) {
    return !text || (sr_store_charge(variables->store, strlen(text), variables->source->name, error) &&
                     (*copy = sr_format(error, "%s", text)));
}

/* They are not reduced, so they are left without a dtype. */
static bool attach_times(sr_array *array) {
    sr_decoding *decoding = &sr_chunks_of(array)->decoding;
    decoding->fills[decoding->fill_count++] = sr_number_of((double)INT64_MIN);
    sr_chunks_attach(array);
    array->dtype = SR_NO_DTYPE;
    array->type_name = "other";
    return true;
}

static bool is_note(const sr_attribute *attribute) {
    return attribute->text || (attribute->count && attribute->count <= SR_MOST_FILLS);
}

static bool keep_note(sr_variables *variables, const sr_attribute *attribute, sr_note *note, sr_error *error) {
    sr_store *store = variables->store;
    if (attribute->text)
        return sr_store_charge(store, strlen(attribute->text), variables->source->name, error) &&
               (note->text = sr_store_text(store, attribute->text, error));
    double *numbers = sr_store_new(store, attribute->count, sizeof *numbers, error);
    for (; numbers && note->count < attribute->count; note->count++)
        numbers[note->count] = attribute->numbers[note->count].high;
    return (note->numbers = numbers) != NULL;
}

static bool keep_notes(sr_variables *variables, sr_array *array, const sr_attributes *attributes, sr_error *error) {
    size_t count = 0;
    for (int key = SR_FIRST_NOTE; key < SR_BOUNDS; key++)
        count += is_note(&attributes->at[key]);
    sr_note *notes = count ? sr_store_new(variables->store, count, sizeof *notes, error) : NULL;
    array->notes = notes;
    for (int key = SR_FIRST_NOTE; notes && key < SR_BOUNDS; key++) {
        if (!is_note(&attributes->at[key]))
            continue;
        notes[array->note_count].name = sr_attribute_table[key].name;
        if (!keep_note(variables, &attributes->at[key], &notes[array->note_count++], error))
            return false;
    }
    return notes || !count;
}

bool sr_variables_describe(sr_variables *variables, sr_array *array, sr_attributes *attributes, sr_error *error) {
    for (int key = SR_BOUNDS; key < SR_ATTRIBUTES; key++) {
        struct sr_mention mention = {array, (sr_attribute_key)key, NULL};
        if (attributes->at[key].text &&
            (!SR_PUSH(&variables->mentions, mention, error) ||
             !keep_text(variables, attributes->at[key].text,
                        &variables->mentions.at[variables->mentions.count - 1].names, error)))
            return false;
    }
    if (array && !keep_notes(variables, array, attributes, error))
        return false;
    if (!array || !sr_chunks_of(array) || array->text_bytes)
        return true;
    if (sr_is_numpy_time(array))
        return attach_times(array);
    if (variables->inputs->no_decode)
        sr_chunks_attach(array);
    else if (!sr_apply_conventions(array, attributes, variables->traits, error))
        return false;
    return keep_text(variables, attributes->at[SR_UNITS].text, &array->units, error) &&
           keep_text(variables, attributes->at[SR_CALENDAR].text, &array->calendar, error);
}

typedef struct {
    sr_store *store;
    sr_arrays sorted; /* those with names */
    sr_bytes path;
} finder;

int sr_compare_array_names(const void *a, const void *b) {
    return strcmp((*(sr_array *const *)a)->name, (*(sr_array *const *)b)->name);
}

/* Looks in the group of `from`, and then in those above it. */
static bool find(finder *self, const sr_array *from, const char *name, sr_array **found, sr_error *error) {
    const char *path = from && from->name ? from->name : "";
    size_t group = *name == '/' ? 0 : (size_t)(sr_last_part(path) - path);
    for (name += *name == '/'; strncmp(name, "../", 3) == 0; name += 3)
        group = sr_group_above(path, group);
    for (;; group = sr_group_above(path, group)) {
        self->path.size = 0;
        if (!sr_bytes_append(&self->path, path, group, error) ||
            !sr_bytes_append(&self->path, name, strlen(name) + 1, error))
            return false;
        const sr_array wanted = {.name = self->path.data}, *key = &wanted;
        sr_array **match =
            bsearch(&key, self->sorted.at, self->sorted.count, sizeof(sr_array *), sr_compare_array_names);
        *found = match ? *match : NULL;
        if (match || group == 0)
            return true;
    }
}

static bool is_named_as_its_axis(const sr_array *array) {
    const char *axis = array->shape.rank == 1 ? sr_array_axis_name(array, 0) : NULL;
    return axis && array->name && strcmp(axis, sr_last_part(array->name)) == 0;
}

static bool link_axes(finder *self, sr_array *array, sr_error *error) {
    array->is_coordinate |= is_named_as_its_axis(array);
    for (int axis = 0; array->axes && axis < array->shape.rank; axis++) {
        sr_array *found = NULL;
        if (array->axes[axis].name && !find(self, array, array->axes[axis].name, &found, error))
            return false;
        if (!found || !is_named_as_its_axis(found) || found->shape.length[0] != array->shape.length[axis])
            continue;
        if (sr_is_numpy_time(found) && sr_array_has_input(found))
            found->dtype = SR_I64;
        array->axes[axis].coordinate = found->dtype ? found : NULL;
        array->axes[axis].names = found->text_bytes ? found : NULL;
    }
    return true;
}

/* Bounds are in the units and the calendar of their coordinate, and need not say so. */
static bool share_units(const sr_array *coordinate, sr_array *bounds, sr_error *error) {
    return (bounds->units || !coordinate->units || (bounds->units = sr_format(error, "%s", coordinate->units))) &&
           (bounds->calendar || !coordinate->calendar ||
            (bounds->calendar = sr_format(error, "%s", coordinate->calendar)));
}

/* Some files list an axis's own coordinate, or one name twice. */
static bool accompany(finder *self, sr_array *array, sr_role role, sr_array *found, sr_error *error) {
    sr_companion companion = {role, sr_last_part(found->name), .array = found};
    if (role == SR_CELL_BOUNDS)
        companion.of = array->name ? sr_last_part(array->name) : "";
    bool is_known = sr_companion_of(array, role, role == SR_AUXILIARY ? companion.name : NULL) ||
                    (role == SR_AUXILIARY && is_named_as_its_axis(found));
    if (is_known || array->companion_count >= MOST_COMPANIONS || !sr_companion_fits(array, &companion))
        return true;
    found->is_cell_area |= role == SR_CELL_AREA;
    return sr_store_charge(self->store, (array->companion_count + 1) * sizeof companion, array->title, error) &&
           sr_add_companion(self->store, array, companion, error);
}

static bool take_mentioned(finder *self, const struct sr_mention *mention, sr_array *found, sr_error *error) {
    static const sr_role roles[SR_ATTRIBUTES] = {[SR_BOUNDS] = SR_CELL_BOUNDS,
                                                 [SR_COORDINATES] = SR_AUXILIARY,
                                                 [SR_GRID_MAPPING] = SR_MAPPING,
                                                 [SR_CELL_MEASURES] = SR_CELL_AREA};
    found->is_coordinate |= mention->key != SR_CLIMATOLOGY && mention->key != SR_CELL_MEASURES;
    if (!mention->by)
        return true;
    return (mention->key > SR_CLIMATOLOGY || share_units(mention->by, found, error)) &&
           (mention->key == SR_CLIMATOLOGY || accompany(self, mention->by, roles[mention->key], found, error));
}

/* A grid mapping may be spelt "crs: x y", and measures are spelt "area: A volume: V". */
static bool mark_mentioned(finder *self, const struct sr_mention *mention, sr_error *error) {
    bool are_measures = mention->key == SR_CELL_MEASURES;
    char *rest = are_measures ? strstr(mention->names, "area:") : mention->names;
    rest = rest && are_measures ? rest + strlen("area:") : rest;
    for (char *name; (name = strsep(&rest, " \t\r\n"));) {
        size_t length = strlen(name);
        sr_array *found = NULL;
        if (length && name[length - 1] == ':')
            name[length - 1] = '\0';
        if (*name && !find(self, mention->by, name, &found, error))
            return false;
        if (found && found != mention->by && !take_mentioned(self, mention, found, error))
            return false;
        rest = are_measures && *name ? NULL : rest;
    }
    return true;
}

static bool adopt_bounds(finder *self, sr_array *array, const sr_array *coordinate, sr_error *error) {
    const sr_companion *bounds = coordinate ? sr_companion_of(coordinate, SR_CELL_BOUNDS, NULL) : NULL;
    return !bounds || sr_companion_of(array, SR_CELL_BOUNDS, bounds->of) || !sr_companion_fits(array, bounds) ||
           sr_add_companion(self->store, array, *bounds, error);
}

/* An array holds the bounds of all its coordinates, so that a view of it finds them in one list. */
static bool gather_bounds(finder *self, sr_array *array, sr_error *error) {
    size_t count = array->companion_count;
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (!adopt_bounds(self, array, sr_array_coordinate(array, axis), error))
            return false;
    for (size_t i = 0; i < count; i++)
        if (array->companions[i].role == SR_AUXILIARY && !adopt_bounds(self, array, array->companions[i].array, error))
            return false;
    return true;
}

static bool holds_characters(const sr_array *array) {
    return sr_has_grid_strings(array) && sr_chunks_of(array)->decoding.stored == SR_U8 && array->shape.rank;
}

/* The last axis of characters is the length of their strings, unless it is unlimited or an array of anything else has
 * it too. */
static bool join_characters(const sr_arrays *arrays, sr_error *error) {
    sr_string_table shared = {0};
    uint32_t number;
    bool joined = true;
    for (size_t i = 0; i < arrays->count; i++)
        for (int axis = 0; joined && !holds_characters(arrays->at[i]) && axis < arrays->at[i]->shape.rank; axis++) {
            const char *name = sr_array_axis_name(arrays->at[i], axis);
            joined = !name || sr_string_table_intern(&shared, name, strlen(name), &number, error);
        }
    for (size_t i = 0, known = shared.count; joined && i < arrays->count; i++) {
        sr_array *array = arrays->at[i];
        sr_axis *last = holds_characters(array) && array->axes ? &array->axes[array->shape.rank - 1] : NULL;
        if (!last || !last->name || last->is_unlimited)
            continue;
        joined = sr_string_table_intern(&shared, last->name, strlen(last->name), &number, error);
        if (joined && number >= known) {
            free(last->name);
            if (--array->shape.rank == 0)
                sr_array_forget_axes(array);
        }
    }
    sr_string_table_free(&shared);
    return joined;
}

bool sr_variables_link(sr_variables *variables, sr_error *error) {
    finder self = {.store = variables->store};
    size_t end = sr_store_count(variables->store);
    if (!SR_RESERVE(&self.sorted, end - variables->first, error))
        return false;
    for (size_t i = variables->first; i < end; i++)
        if (sr_store_array(variables->store, i)->name)
            self.sorted.at[self.sorted.count++] = sr_store_array(variables->store, i);
    qsort(self.sorted.at, self.sorted.count, sizeof(sr_array *), sr_compare_array_names);
    bool linked = join_characters(&self.sorted, error);
    for (size_t i = 0; linked && i < self.sorted.count; i++)
        linked = link_axes(&self, self.sorted.at[i], error);
    for (size_t i = 0; linked && i < variables->mentions.count; i++)
        linked = mark_mentioned(&self, &variables->mentions.at[i], error);
    for (size_t i = 0; linked && i < self.sorted.count; i++)
        linked = self.sorted.at[i]->is_coordinate || gather_bounds(&self, self.sorted.at[i], error);
    if (linked)
        sr_mark_static(self.sorted.at, self.sorted.count);
    SR_FREE(&self.sorted);
    sr_bytes_free(&self.path);
    return linked;
}

bool sr_variables_fail_in(const sr_variables *variables, const char *name, sr_error *error) {
    const char *file = variables->source->name;
    if (strncmp(error->message, file, strlen(file)) != 0 || error->message[strlen(file)] != ':')
        sr_error_prefix(error, "%s%s%s", file, *name ? ":" : "", name);
    return false;
}

void sr_variables_free(sr_variables *variables) {
    for (size_t i = 0; i < variables->mentions.count; i++)
        free(variables->mentions.at[i].names);
    SR_FREE(&variables->mentions);
}
