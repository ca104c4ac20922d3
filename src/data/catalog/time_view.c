#include "data/catalog/time_view.h"

#include <inttypes.h>

#include "base/tuning.h"
#include "data/array/date_text.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/formats/text/column_source.h"
#include "data/formats/text/value.h"

typedef struct {
    sr_time_units units;
    sr_date_options options;
    sr_time_part part; /* or none, for the period */
    sr_period period;
    /* If set, an integer x is the second x * seconds + origin, or x / ticks + origin. */
    int64_t seconds, ticks, origin;
} time_plan;

typedef struct {
    sr_reader reader;
    sr_reader *times;
    uint64_t index; /* of the next element */
    /* What each label gave, less NOT_SEEN. A table has few different dates beside its rows. */
    SR_VECTOR(uint64_t) of_label;
    int64_t day, of_day; /* the last day that was looked at, and its part */
} time_reader;

static const uint64_t NOT_SEEN = INT64_MAX;

static uint64_t element_of(time_reader *self, int64_t second) {
    const time_plan *plan = self->reader.array->own;
    if (!plan->part)
        return (uint64_t)((second > plan->period.last) - (second < plan->period.first));
    int64_t day = sr_divide_down(second, SR_DAY_SECONDS);
    if (day != self->day || plan->part == SR_HOUR)
        self->of_day = sr_part_of_second(plan->part, plan->units.calendar, second);
    self->day = day;
    return (uint64_t)self->of_day;
}

/* As sr_time_second, but without 128-bit division. False leaves it to that. */
static bool second_of_integer(const time_plan *plan, sr_number value, int64_t *second) {
    if (plan->seconds && fabs(value.high) * (double)plan->seconds < 0x1p53) {
        *second = (int64_t)value.high * plan->seconds + plan->origin;
        return true;
    }
    if (!plan->ticks || fabs(value.high) >= 0x1p63)
        return false;
    int64_t ticks = (int64_t)value.high + (int64_t)value.low, whole = sr_divide_down(ticks, plan->ticks);
    int64_t rest = (ticks % plan->ticks + plan->ticks) % plan->ticks;
    *second = whole + plan->origin;
    *second += 2 * rest + (*second & 1) > plan->ticks;
    return true;
}

static bool convert_number(time_reader *self, const void *times, uint64_t at, uint64_t *element, sr_error *error) {
    const sr_array *array = self->reader.array, *base = array->base;
    const time_plan *plan = array->own;
    sr_number value = sr_load(base->dtype, times, at);
    int64_t second;
    if (base->has_missing && sr_bits_at(times, sr_dtype_size(base->dtype), at) == base->missing_bits)
        *element = array->missing_bits;
    else if (second_of_integer(plan, value, &second) || sr_time_second(&plan->units, value, &second))
        *element = element_of(self, second);
    else
        return SR_FAIL(error, "%s: index %" PRIu64 ": %g %s is no time that can be read", base->title, self->index + at,
                       value.high, base->units);
    return true;
}

static bool refuse_text(const time_reader *self, uint64_t at, sr_field field, sr_error *error) {
    const sr_array *array = self->reader.array;
    const char *format = ((const time_plan *)array->own)->options.format;
    uint64_t index = self->index + at, line = sr_column_line(array->base, index);
    const char *unit = line ? "line" : "index";
    if (format)
        return SR_FAIL(error, "%s: %s %" PRIu64 ": '%s' is no time in the --date-format '%s'", array->title, unit,
                       line ? line : index, sr_field_excerpt(field).text, format);
    return SR_FAIL(error,
                   "%s: %s %" PRIu64 ": '%s' is no time such as 2020-03-01 or 2020-03-01T12:00:00; for another "
                   "spelling give --date-format, and for a word that stands for no time, --missing",
                   array->title, unit, line ? line : index, sr_field_excerpt(field).text);
}

static bool convert_text(time_reader *self, uint32_t label, uint64_t at, uint64_t *element, sr_error *error) {
    const sr_array *array = self->reader.array, *base = array->base;
    const sr_date_options *options = &((const time_plan *)array->own)->options;
    size_t length;
    const char *text = sr_string_at(base->labels, label, &length);
    sr_field field = {.text = length ? text : "", .end = length ? text + length : ""};
    int64_t second;
    bool reads = sr_second_of_text(field.text, length, options->format, &second);
    bool is_missing = !length || (length == 3 && memcmp(text, "NaT", 3) == 0) ||
                      ((!reads || options->missing) && sr_means_missing(options->missing, field));
    if (!reads && !is_missing)
        return refuse_text(self, at, field, error);
    *element = is_missing ? array->missing_bits : element_of(self, second);
    return true;
}

static bool convert_label(time_reader *self, const void *times, uint64_t at, uint64_t *element, sr_error *error) {
    uint32_t label = ((const uint32_t *)times)[at];
    const sr_array *array = self->reader.array;
    *element = array->missing_bits;
    if (array->base->has_missing && label == array->base->missing_bits)
        return true;
    if (SR_RARELY(label >= self->of_label.count)) {
        size_t more = label + (size_t)1 - self->of_label.count;
        uint64_t *added = SR_EXTEND(&self->of_label, more, error);
        if (!added)
            return false;
        memset(added, 0, more * sizeof *added);
    }
    *element = self->of_label.at[label] + NOT_SEEN;
    if (*element != NOT_SEEN)
        return true;
    if (!convert_text(self, label, at, element, error))
        return false;
    self->of_label.at[label] = *element - NOT_SEEN;
    return true;
}

/* The inner loop takes the labels that have been seen. */
SR_INLINE bool convert_as(time_reader *self, const void *times, uint64_t count, char *to, size_t size,
                          sr_error *error) {
    const bool has_labels = self->reader.array->base->labels;
    for (uint64_t at = 0, element; at < count; at++) {
        const uint64_t *of_label = self->of_label.at, seen = self->of_label.count;
        for (uint32_t label;
             seen && at + 1 < count && (label = ((const uint32_t *)times)[at]) < seen && of_label[label]; at++)
            memcpy(to + at * size, &(uint64_t){of_label[label] + NOT_SEEN}, size);
        if (!(has_labels ? convert_label : convert_number)(self, times, at, &element, error))
            return false;
        memcpy(to + at * size, &element, size);
    }
    return true;
}

static bool convert(time_reader *self, const void *times, uint64_t count, void *to, sr_error *error) {
    if (!(self->reader.array->dtype == SR_I64 ? convert_as(self, times, count, to, sizeof(int64_t), error)
                                              : convert_as(self, times, count, to, sizeof(int16_t), error)))
        return false;
    self->index += count;
    return true;
}

static bool read_times(sr_reader *reader, void *to, uint64_t count, uint64_t *got, sr_error *error) {
    time_reader *self = (time_reader *)reader;
    uint64_t times[SR_LABEL_PIECE], more = SR_LABEL_PIECE, size = sr_dtype_size(reader->array->dtype);
    for (*got = 0; *got < count && more == SR_LABEL_PIECE; *got += more)
        if (!sr_reader_read(self->times, times, sr_min(count - *got, SR_LABEL_PIECE), &more, error) ||
            !convert(self, times, more, (char *)to + *got * size, error))
            return false;
    return true;
}

static bool finish_times(sr_reader *reader, sr_error *error) {
    return sr_reader_finish(((time_reader *)reader)->times, error);
}

static void close_times(sr_reader *reader) {
    time_reader *self = (time_reader *)reader;
    self->times->is_part = reader->is_part;
    sr_reader_close(self->times);
    SR_FREE(&self->of_label);
}

static sr_reader *open_times(sr_array *array, sr_selection selection, sr_error *error) {
    static const sr_reader_kind kind = {.read = read_times, .finish = finish_times, .close = close_times};
    time_reader *self = sr_new(1, sizeof *self, error);
    selection.as_stored = selection.any_true = false;
    if (!self || !(self->times = sr_reader_open(array->base, selection, error))) {
        free(self);
        return NULL;
    }
    self->reader = (sr_reader){.kind = &kind, .array = array, .selection = selection};
    self->index = selection.some_rows ? selection.first_row * sr_shape_product(&array->shape, ~1U) : 0;
    self->day = INT64_MIN;
    return &self->reader;
}

static bool plan_units(time_plan *plan, const sr_array *times, sr_error *error) {
    const sr_time_units *units = &plan->units;
    plan->units.calendar = SR_GREGORIAN_CALENDAR;
    if (times->labels)
        return true;
    if (!sr_units_of_dates(times, &plan->units, error))
        return false;
    if (!sr_is_integer(times->dtype) || units->counts_months || units->origin % SR_ATTOSECONDS)
        return true;
    plan->origin = (int64_t)(units->origin / SR_ATTOSECONDS);
    if (units->step % SR_ATTOSECONDS == 0)
        plan->seconds = (int64_t)(units->step / SR_ATTOSECONDS);
    else if (SR_ATTOSECONDS % units->step == 0 && units->step <= SR_ATTOSECONDS / 1000)
        plan->ticks = (int64_t)(SR_ATTOSECONDS / units->step);
    return true;
}

static void forget_meaning(sr_array *array) {
    free(array->units);
    free(array->calendar);
    array->units = array->calendar = NULL;
    array->type_name = NULL;
    array->labels = NULL;
    array->note_count = 0;
    array->widened_from = SR_NO_DTYPE;
    array->is_parsed = array->is_codes = array->is_coordinate = false;
}

static sr_array *view_times(sr_store *store, sr_array *times, const time_plan *plan, sr_error *error) {
    sr_array *array =
        sr_column_streams(times) || sr_array_hold(times, error) ? sr_store_new_like(store, times, error) : NULL;
    if (!array || !(array->own = sr_store_new(store, 1, sizeof *plan, error)))
        return NULL;
    forget_meaning(array);
    *(time_plan *)array->own = *plan;
    array->dtype = sr_time_part_is_period(plan->part) ? SR_I64 : SR_I16;
    array->has_missing = times->has_missing || times->labels;
    array->missing_bits = (uint64_t)1 << (8 * sr_dtype_size(array->dtype) - 1);
    array->shape = times->shape;
    array->base = times;
    array->open_reader = open_times;
    for (int axis = 0; axis < times->shape.rank; axis++)
        if (!sr_array_copy_axis(array, axis, times, axis, error))
            return NULL;
    return array;
}

sr_array *sr_time_parts(sr_store *store, sr_array *times, sr_time_part part, sr_date_options options, sr_error *error) {
    time_plan plan = {.options = options, .part = part};
    if (!plan_units(&plan, times, error))
        return NULL;
    if (part != SR_WEEKDAY || plan.units.calendar <= SR_JULIAN_CALENDAR)
        return view_times(store, times, &plan, error);
    sr_error_set(error, SR_BAD_INPUT, "%s: its calendar '%s' has no weekdays", times->title, times->calendar);
    return NULL;
}

sr_array *sr_times_against(sr_store *store, sr_array *times, const char *date, sr_date_options options,
                           sr_error *error) {
    time_plan plan = {.options = options};
    if (!plan_units(&plan, times, error))
        return NULL;
    if (sr_period_parse(date, plan.units.calendar, &plan.period, error))
        return view_times(store, times, &plan, error);
    sr_error_prefix(error, "%s: --where", times->title);
    return NULL;
}
