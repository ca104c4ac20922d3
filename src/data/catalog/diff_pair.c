#include "data/catalog/diff_pair.h"

#include <inttypes.h>

#include "data/catalog/align.h"
#include "data/catalog/diff_meanings.h"

typedef struct {
    sr_pair_judge *judge;
    sr_catalog *catalog;
    sr_item *item;
    sr_array *x, *y; /* as they were listed */
    sr_error *error;
} pair;

bool sr_note_unlike(sr_catalog *catalog, char *line, sr_error *error) {
    const char *kept = sr_catalog_text(catalog, line, error);
    return kept && SR_PUSH(&catalog->diff.unlike, kept, error);
}

#define NOTE(self, ...) sr_note_unlike((self)->catalog, sr_format((self)->error, __VA_ARGS__), (self)->error)

/* What is read here is read before its turn, which a pipe allows only once it is spooled. */
static bool allow_early_read(const sr_array *array, sr_error *error) {
    for (; array; array = array->base)
        if (array->source && array->source->once && !sr_source_map(array->source, error))
            return false;
    return true;
}

static const sr_array *coordinate_or_names(const sr_axis *axis) {
    return axis->coordinate ? axis->coordinate : axis->names;
}

/* A coordinate's own differences are found as any array's are. */
static bool note_coordinate(pair *self, const sr_array *ours, const sr_array *theirs) {
    if (strcmp(ours->title, self->x->title) == 0)
        return true;
    sr_string_table *said = &self->judge->said;
    uint32_t earlier = said->count, number;
    return sr_string_table_intern(said, ours->title, strlen(ours->title), &number, self->error) &&
           (number != earlier ||
            NOTE(self, "%s: this coordinate has other values than %s; to pair by position, give --no-align",
                 ours->title, theirs->title));
}

static bool note_axes(pair *self, const sr_alignment *alignment) {
    for (int axis = 0; axis < self->x->shape.rank; axis++) {
        const sr_axis *ours = &self->x->axes[axis], *theirs = &self->y->axes[alignment->view.from[axis]];
        if (alignment->unlike >> axis & 1 &&
            !note_coordinate(self, coordinate_or_names(ours), coordinate_or_names(theirs)))
            return false;
        if (alignment->renamed >> axis & 1 &&
            !NOTE(self, "%s: its axis '%s' is called '%s' in %s; to pair by position, give --no-align", self->x->title,
                  ours->name, theirs->name, self->y->title))
            return false;
    }
    return true;
}

/* A program that reverses a coordinate may or may not also swap the two bounds of each cell. */
static bool swap_bounds(pair *self, sr_view *view) {
    if (!self->x->is_coordinate || view->shape.rank != 2 || view->shape.length[1] != 2 || view->reversed != 1)
        return true;
    sr_view swapped = *view;
    swapped.reversed = 3;
    sr_likeness likeness;
    sr_array *bounds = sr_view_apply(&self->catalog->store, self->y, &swapped, self->error);
    if (!bounds || !allow_early_read(self->x, self->error) || !allow_early_read(self->y, self->error) ||
        !sr_compare_coordinates(&self->catalog->store, self->x, bounds, &likeness, self->error))
        return false;
    *view = likeness == SR_SAME_COORDINATES ? swapped : *view;
    return true;
}

static bool line_up(pair *self, bool *fits) {
    sr_array *x = self->x, *y = self->y;
    sr_store *store = &self->catalog->store;
    if (!sr_array_find_length(x, self->error) || !sr_array_find_length(y, self->error))
        return false;
    bool by_name = !self->catalog->choices.no_align && x->axes && y->axes && x->shape.rank == y->shape.rank;
    sr_alignment alignment = {.view = by_name ? sr_pair_axes(x, y) : sr_view_whole(&y->shape)};
    if (!(*fits = sr_shapes_match(&x->shape, &alignment.view.shape)))
        return NOTE(self, "%s: its shape is (%s), but that of %s is (%s)%s", x->title, sr_shape_spell(&x->shape).text,
                    y->title, sr_shape_spell(&alignment.view.shape).text,
                    sr_shapes_match(&y->shape, &alignment.view.shape) ? "" : " with its axes in the same order");
    return !by_name || (sr_align_coordinates(store, x, y, 0, &alignment, self->error) && note_axes(self, &alignment) &&
                        swap_bounds(self, &alignment.view) &&
                        (self->item->operand[SR_WITH] = sr_view_apply(store, y, &alignment.view, self->error)));
}

/* An index that does not suit it, such as one of more axes, was meant for the numbers beside it. */
static bool slice(pair *self) {
    sr_slice chosen;
    sr_error unsuited;
    sr_broadcaster *broadcaster = self->judge->broadcaster;
    return !broadcaster->index || !sr_index_apply(broadcaster->index, self->item->array, &chosen, &unsuited) ||
           sr_broadcast_item(broadcaster, self->item, self->error);
}

static bool compare_meanings(pair *self, sr_meaning sides[2], const char *plural) {
    sr_unlike_elements unlike;
    self->item->condition_count = 0; /* --where chooses among numbers only */
    if (!allow_early_read(self->x, self->error) || !allow_early_read(self->y, self->error) || !slice(self))
        return false;
    sides[0].array = self->item->array;
    sides[1].array = self->item->operand[SR_WITH];
    if (!sr_compare_meanings(sides, self->catalog->choices.skips_nan, &unlike, self->error))
        return false;
    if (unlike.skipped_lone_missing)
        sr_say(SR_NOTICE, "%s: missing %s stood on one side only, and were skipped", self->x->title, plural);
    return !unlike.count ||
           NOTE(self,
                "%s: its %s differ from those of %s in %" PRIu64 " of %" PRIu64 " places, first at index %" PRIu64
                ": %s against %s",
                self->x->title, plural, self->y->title, unlike.count, sr_shape_elements(&sides[0].array->shape),
                unlike.first, unlike.shown[0].text, unlike.shown[1].text);
}

static bool have_same_enum(const sr_array *x, const sr_array *y) {
    bool same = x->enum_labels.count == y->enum_labels.count;
    for (size_t i = 0; same && i < x->enum_labels.count; i++)
        same = x->enum_labels.at[i].value == y->enum_labels.at[i].value &&
               strcmp(x->enum_labels.at[i].label, y->enum_labels.at[i].label) == 0;
    return same;
}

static bool has_words(const sr_array *array) {
    return array->labels || array->enum_labels.count;
}

static const char *contents_of(const sr_array *array) {
    return array->labels ? "text" : sr_is_numpy_time(array) || sr_array_is_time(array) ? array->units : "numbers";
}

/* An array of a format without attributes, such as .npy, says nothing about its units. */
static bool note_units(pair *self, bool are_same) {
    const sr_array *x = self->x, *y = self->y;
    if (!(x->units || x->axes) || !(y->units || y->axes))
        return true;
    if (!sr_calendars_agree(x->calendar, y->calendar))
        return NOTE(self, "%s: its calendar is '%s', but that of %s is '%s'", x->title,
                    x->calendar ? x->calendar : "standard", y->title, y->calendar ? y->calendar : "standard");
    return are_same || sr_same_text(x->units, y->units) ||
           NOTE(self, "%s: its units are '%s', but those of %s are '%s'", x->title, x->units ? x->units : "", y->title,
                y->units ? y->units : "");
}

/* Numbers are left to the ops wherever equal numbers mean the same. */
static bool compare_contents(pair *self, bool *has_numbers) {
    const sr_array *x = self->x, *y = self->y;
    sr_meaning sides[2] = {{.enumerated = x->enum_labels.count ? x : NULL},
                           {.enumerated = y->enum_labels.count ? y : NULL}};
    if (has_words(x) && has_words(y) && (x->labels || y->labels || !have_same_enum(x, y)))
        return compare_meanings(self, sides, x->labels ? "texts" : "labels");
    bool has_text = x->labels || y->labels, has_numpy_time = sr_is_numpy_time(x) || sr_is_numpy_time(y);
    bool are_times = !has_text && sr_time_units_parse(x->units, x->calendar, &sides[0].units) &&
                     sr_time_units_parse(y->units, y->calendar, &sides[1].units) &&
                     sr_time_units_agree(&sides[0].units, &sides[1].units);
    if (are_times && (has_numpy_time || !sr_time_units_equal(&sides[0].units, &sides[1].units)))
        return compare_meanings(self, sides, "times");
    if (has_text || (has_numpy_time && !sr_same_text(x->units, y->units)))
        return NOTE(self, "%s: it holds %s, but %s holds %s", x->title, contents_of(x), y->title, contents_of(y));
    *has_numbers = true;
    return note_units(self, are_times);
}

bool sr_judge_pair(sr_pair_judge *judge, sr_item *item, bool *has_numbers, sr_error *error) {
    pair self = {judge, judge->catalog, item, item->array, item->operand[SR_WITH], error};
    bool fits;
    *has_numbers = false;
    return line_up(&self, &fits) && (!fits || compare_contents(&self, has_numbers));
}
