#include "data/catalog/sel.h"

#include "data/array/companions.h"
#include "data/array/date_text.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/catalog/condition.h"
#include "data/catalog/geography.h"

static char *trimmed(char *text) {
    size_t length = strlen(text += strspn(text, " "));
    while (length && text[length - 1] == ' ')
        text[--length] = '\0';
    return text;
}

/* The colons of a time of day part nothing. */
static bool parse_entry(sr_sel_entry *entry, sr_store *store, char *text, sr_error *error) {
    char *value = strchr(text, '=');
    if (!value || value == text || !*trimmed(value + 1))
        return SR_FAIL(error, "--sel: '%s' is neither NAME=VALUE nor NAME=LOW:HIGH", text);
    *value = '\0';
    value = trimmed(value + 1);
    entry->name = trimmed(text);
    if (!(entry->low = entry->high = entry->whole = sr_store_text(store, value, error)))
        return false;
    char *dots = strstr(value, ".."), *mark = dots ? dots : sr_date_precision(value) ? NULL : strchr(value, ':');
    if (!mark)
        return true;
    *mark = '\0';
    const char *low = trimmed(value), *high = trimmed(mark + (dots ? 2 : 1));
    entry->low = *low ? low : NULL;
    entry->high = *high ? high : NULL;
    return dots || (!strchr(high, ':') && sr_date_precision(low) <= SR_TO_DAY) ||
           SR_FAIL(error, "--sel: '%s' is not LOW:HIGH; it takes no step, and beside a time of day it is LOW..HIGH",
                   entry->whole);
}

bool sr_sel_parse(sr_sel *sel, sr_store *store, const char *text, sr_error *error) {
    char *rest = sr_store_text(store, text, error);
    for (bool is_first = true; rest || is_first; is_first = false) {
        if (sel->count == SR_MOST_AXES)
            return SR_FAIL(error, "--sel: an array has at most %d axes", SR_MOST_AXES);
        if (!rest || !parse_entry(&sel->entry[sel->count++], store, strsep(&rest, ","), error))
            return false;
    }
    return true;
}

const char *sr_sel_lacking(const sr_sel *sel, const sr_array *array) {
    for (const sr_sel_entry *entry = sel->entry; entry < sel->entry + sel->count; entry++)
        if (sr_array_axis_called(array, entry->name) < 0 && !sr_companion_of(array, SR_AUXILIARY, entry->name))
            return entry->name;
    return NULL;
}

typedef struct chooser chooser;

/* One entry, on its way through a coordinate. */
struct chooser {
    const sr_sel_entry *entry;
    sr_array *coordinate;
    bool (*takes)(const chooser *self, const void *elements, uint64_t at);
    bool drops_axis;

    sr_number low, high; /* for longitudes, before they are rounded */
    double turns;        /* that are added to `high`, to pass the seam */
    sr_time_units units;
    sr_period period;

    uint64_t index, taken;
    SR_VECTOR(sr_index_stretch) stretches;
};

static bool is_range(const sr_sel_entry *entry) {
    return entry->low != entry->whole;
}

static bool is_at_most(sr_number a, sr_number b) {
    return a.high < b.high || (a.high == b.high && a.low <= b.low);
}

static bool takes_number(const chooser *self, const void *elements, uint64_t at) {
    sr_number value = sr_number_at(self->coordinate, elements, at);
    return is_at_most(self->low, value) && is_at_most(value, self->high);
}

/* The sum is off by far less than 10^-12, so rounding it to that gives the double of its decimal digits. */
static double turned(const chooser *self, double angle, double turns) {
    angle = turns == 0 ? angle : nearbyint((angle + 360 * turns) * 1e12) / 1e12;
    return self->coordinate->dtype == SR_F32 ? (float)angle : angle;
}

static bool takes_longitude(const chooser *self, const void *elements, uint64_t at) {
    double value = sr_number_at(self->coordinate, elements, at).high, turns = floor((value - self->low.high) / 360);
    for (int more = -1; more <= 1; more++)
        if (turned(self, self->low.high, turns + more) <= value &&
            value <= turned(self, self->high.high, turns + more + self->turns))
            return true;
    return false;
}

static bool takes_time(const chooser *self, const void *elements, uint64_t at) {
    int64_t second;
    return sr_time_second(&self->units, sr_number_at(self->coordinate, elements, at), &second) &&
           second >= self->period.first && second <= self->period.last;
}

static bool takes_text(const chooser *self, const void *elements, uint64_t at) {
    size_t length;
    const char *text = sr_string_at(self->coordinate->labels, ((const uint32_t *)elements)[at], &length);
    return length == strlen(self->entry->whole) && memcmp(text, self->entry->whole, length) == 0;
}

/* Beside integers, an end is taken exactly if it is one too. */
static bool read_end(const char *text, sr_dtype dtype, sr_number *number, sr_error *error) {
    const sr_dtype tried[] = {sr_is_float(dtype) ? dtype : SR_I64, sr_is_float(dtype) ? dtype : SR_U64, SR_F64};
    sr_element element;
    for (size_t i = 0; text && i < sizeof tried / sizeof *tried; i++)
        if (sr_element_parse(text, text + strlen(text), tried[i], &element.bits)) {
            *number = sr_load(tried[i], &element, 0);
            return true;
        }
    return !text || SR_FAIL(error, "'%s' is no number", text);
}

static bool read_numbers(chooser *self, sr_dtype dtype, sr_error *error) {
    self->low = sr_number_of(-SR_INFINITY);
    self->high = sr_number_of(SR_INFINITY);
    return read_end(self->entry->low, dtype, &self->low, error) &&
           read_end(self->entry->high, dtype, &self->high, error);
}

static bool read_longitudes(chooser *self, sr_error *error) {
    self->takes = takes_longitude;
    if (!read_numbers(self, SR_F64, error))
        return false;
    double width = self->high.high - self->low.high;
    self->turns = width < 0 ? ceil(-width / 360) : 0;
    if (width < 360)
        return true;
    self->takes = takes_number;
    self->low = sr_number_of(-SR_INFINITY);
    self->high = sr_number_of(SR_INFINITY);
    return true;
}

static bool read_dates(chooser *self, sr_error *error) {
    const sr_sel_entry *entry = self->entry;
    sr_period low = {.first = INT64_MIN}, high = {.last = INT64_MAX};
    self->takes = takes_time;
    self->drops_axis &= entry->low && sr_date_precision(entry->low) >= SR_TO_SECOND;
    if (!sr_units_of_dates(self->coordinate, &self->units, error) ||
        (entry->low && !sr_period_parse(entry->low, self->units.calendar, &low, error)) ||
        (entry->high && !sr_period_parse(entry->high, self->units.calendar, &high, error)))
        return false;
    self->period = (sr_period){low.first, high.last};
    return true;
}

static bool is_date(const char *end) {
    return end && (sr_date_precision(end) || !sr_spells_number(end));
}

static bool prepare(chooser *self, sr_error *error) {
    const sr_sel_entry *entry = self->entry;
    self->drops_axis = !is_range(entry);
    self->takes = self->coordinate->labels ? takes_text : takes_number;
    if (self->coordinate->labels) {
        self->drops_axis = true;
        return true;
    }
    if (sr_array_is_time(self->coordinate) && (is_date(entry->low) || is_date(entry->high)))
        return read_dates(self, error);
    if (sr_array_is_time(self->coordinate) &&
        ((entry->low && !sr_check_time_number(self->coordinate, entry->low, error)) ||
         (entry->high && !sr_check_time_number(self->coordinate, entry->high, error))))
        return false;
    if (sr_angle_of(self->coordinate, entry->name) == SR_LONGITUDE && is_range(entry) && entry->low && entry->high)
        return read_longitudes(self, error);
    return read_numbers(self, self->coordinate->dtype, error);
}

static bool choose_among(void *context, const void *elements, uint64_t count, sr_error *error) {
    chooser *self = context;
    for (uint64_t at = 0; at < count; at++, self->index++) {
        if (!self->takes(self, elements, at))
            continue;
        sr_index_stretch *last = self->taken ? &self->stretches.at[self->stretches.count - 1] : NULL;
        if (last && last->first + last->count == self->index)
            last->count++;
        else if (!SR_PUSH(&self->stretches, ((sr_index_stretch){self->index, 1, self->taken}), error))
            return false;
        self->taken++;
    }
    return true;
}

/* A grid may have both 0 and 360, so one longitude is first sought as it is written. */
static bool choose(chooser *self, sr_error *error) {
    if (!prepare(self, error) || !sr_array_pour(self->coordinate, choose_among, self, error))
        return false;
    if (self->taken || is_range(self->entry) || self->takes != takes_number ||
        sr_angle_of(self->coordinate, self->entry->name) != SR_LONGITUDE)
        return true;
    self->index = 0;
    return read_longitudes(self, error) && sr_array_pour(self->coordinate, choose_among, self, error);
}

static bool check_chosen(const chooser *self, sr_error *error) {
    if (self->taken > 1 && self->drops_axis)
        return SR_FAIL(error, "several elements have that value; give it as a range");
    if (self->taken)
        return true;
    bool falls = self->takes == takes_time ? self->period.first > self->period.last
                                           : self->takes == takes_number && self->low.high > self->high.high;
    return SR_FAIL(error, "it selects nothing; %s",
                   falls              ? "the lower end comes first, whichever way the coordinate runs"
                   : self->drops_axis ? "a single value must equal one of the coordinate's, which --coords shows"
                                      : "--coords shows the values of a coordinate");
}

/* An auxiliary coordinate serves if it has one axis. */
static sr_array *find_coordinate(const sr_array *array, const char *name, int *axis, sr_error *error) {
    const sr_companion *auxiliary = sr_companion_of(array, SR_AUXILIARY, name);
    *axis = auxiliary ? sr_companion_axis(array, auxiliary, 0) : sr_array_axis_called(array, name);
    if (auxiliary && auxiliary->array->shape.rank == 1)
        return auxiliary->array;
    const sr_axis *own = auxiliary || *axis < 0 ? NULL : &array->axes[*axis];
    if (own && (own->coordinate || own->names))
        return own->coordinate ? own->coordinate : own->names;
    if (auxiliary)
        sr_error_set(error, SR_BAD_INPUT, "the coordinate has %d axes, and not one; test it with --where ':%s>=...'",
                     auxiliary->array->shape.rank, name);
    else
        sr_error_set(error, SR_BAD_INPUT, "the axis has no coordinate; --slice takes its indices");
    return NULL;
}

static bool narrow(const chooser *self, sr_store *store, sr_range *range, sr_index_stretches *indices,
                   sr_error *error) {
    const sr_index_stretch *first = self->stretches.at, *last = first + self->stretches.count - 1;
    *range = (sr_range){first->first, last->first + last->count - first->first, 1};
    if (first == last)
        return true;
    sr_index_stretch *kept = sr_store_new(store, self->stretches.count, sizeof *kept, error);
    for (size_t i = 0; kept && i < self->stretches.count; i++)
        kept[i] = (sr_index_stretch){first[i].first - first->first, first[i].count, first[i].before};
    *indices = (sr_index_stretches){kept, self->stretches.count};
    return kept != NULL;
}

static uint32_t sliced_axes(const sr_array *array, const sr_slice *slice) {
    uint32_t axes = slice->dropped;
    for (int axis = 0; axis < slice->rank; axis++)
        axes |= (uint32_t)(slice->range[axis].count != array->shape.length[axis]) << axis;
    return axes;
}

/* Past a gap, the neighbours of a longitude no longer show how wide its cell is. */
bool sr_sel_apply(const sr_sel *sel, sr_store *store, sr_array *array, sr_slice *slice,
                  sr_index_stretches indices[SR_MOST_AXES], sr_error *error) {
    uint32_t taken = sliced_axes(array, slice);
    for (const sr_sel_entry *entry = sel->entry; entry < sel->entry + sel->count; entry++) {
        int axis;
        chooser self = {entry, .coordinate = find_coordinate(array, entry->name, &axis, error)};
        bool done = self.coordinate &&
                    (!(taken >> axis & 1) || SR_FAIL(error, "--sel or --slice has another entry for that axis")) &&
                    choose(&self, error) && check_chosen(&self, error) &&
                    narrow(&self, store, &slice->range[axis], &indices[axis], error) &&
                    (!indices[axis].count || axis != sr_axis_of_angle(array, SR_LONGITUDE) ||
                     sr_give_bounds(store, array, error));
        SR_FREE(&self.stretches);
        if (!done)
            return SR_FAIL_IN(error, "%s: --sel %s=%s", array->title, entry->name, entry->whole);
        taken |= 1U << axis;
        slice->dropped |= (uint32_t)self.drops_axis << axis;
    }
    return true;
}
