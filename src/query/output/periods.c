#include "query/output/periods.h"

#include "data/array/companions.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "query/output/table_axes.h"

/* The steps of the axis that is cut. */
typedef struct {
    sr_array *time, *bounds; /* the latter may be NULL */
    void *times, *ends;      /* their elements */
    uint64_t count;
} steps;

static const sr_time_span no_steps = {INFINITY, -INFINITY, INFINITY, -INFINITY};

/* fmin and fmax pass over what is missing. */
static void add_step(sr_time_span *span, const steps *all, uint64_t step) {
    double time = sr_number_at(all->time, all->times, step).high;
    span->first = fmin(span->first, time);
    span->last = fmax(span->last, time);
    for (uint64_t side = 0; side < 2; side++) {
        double end = all->bounds ? sr_number_at(all->bounds, all->ends, 2 * step + side).high : time;
        span->start = fmin(span->start, end);
        span->end = fmax(span->end, end);
    }
}

static bool add_segment(sr_periods *periods, const steps *all, uint64_t first, uint64_t end, sr_error *error) {
    sr_time_span span = no_steps;
    for (uint64_t step = first; step < sr_min(end, all->count); step++)
        add_step(&span, all, step);
    return SR_PUSH(&periods->spans, span, error);
}

static bool find_equal_segments(sr_periods *periods, const steps *all, uint64_t every, sr_error *error) {
    for (uint64_t first = 0; first < all->count; first += every)
        if (!add_segment(periods, all, first, first + every, error))
            return false;
    return true;
}

/* The reduction itself refuses offsets that are unsound. */
static bool find_segments(sr_periods *periods, const steps *all, sr_array *offsets, sr_error *error) {
    if (!sr_is_integer(offsets->dtype) || sr_shape_elements(&offsets->shape) > all->count + 1)
        return true;
    void *values = sr_array_load(offsets, error);
    bool found = values != NULL;
    for (uint64_t i = 1, first = 0; found && i < sr_shape_elements(&offsets->shape); i++) {
        uint64_t end = (uint64_t)sr_number_to_integer(sr_load(offsets->dtype, values, i));
        found = add_segment(periods, all, first, end, error);
        first = sr_max(first, end);
    }
    free(values);
    return found;
}

static bool find_keyed(sr_periods *periods, const steps *all, const sr_cut *cut, sr_error *error) {
    sr_time_units units;
    int64_t second, last = INT64_MIN;
    uint32_t number = 0;
    bool reads = sr_time_units_parse(all->time->units, all->time->calendar, &units);
    for (uint64_t step = 0; reads && step < all->count; step++) {
        if (!sr_time_second(&units, sr_number_at(all->time, all->times, step), &second))
            continue;
        int64_t key = sr_part_of_second(cut->keys->part, units.calendar, second);
        if (key != last) {
            sr_time_text text = sr_time_part_spell(cut->keys->part, last = key);
            number = (uint32_t)periods->spans.count;
            if ((!cut->has_streaks &&
                 !sr_string_table_intern(&periods->keys, text.text, strlen(text.text), &number, error)) ||
                (number == periods->spans.count && !SR_PUSH(&periods->spans, no_steps, error)))
                return false;
        }
        add_step(&periods->spans.at[number], all, step);
    }
    return true;
}

static sr_array *bounds_in_units(const sr_array *array, const sr_array *time) {
    const sr_companion *bounds = sr_companion_of(array, SR_CELL_BOUNDS, array->axes->name);
    bool serves = bounds && bounds->array->shape.rank == 2 && bounds->array->shape.length[1] == 2 &&
                  sr_companion_axes(array, bounds) == 1 && sr_same_text(bounds->array->units, time->units);
    return serves ? bounds->array : NULL;
}

bool sr_periods_find(sr_periods *periods, const sr_table *table, sr_error *error) {
    const sr_cut *cut = sr_table_cut(table);
    const sr_array *array = table->origin.array;
    sr_array *time = sr_cuts_periods(cut) && array->shape.rank ? sr_array_coordinate(array, 0) : NULL;
    if (!time || !sr_array_is_time(time) || strstr(time->units, " as "))
        return true;
    steps all = {time, bounds_in_units(array, time), .count = time->shape.length[0]};
    bool found = (all.times = sr_array_load(time, error)) &&
                 (!all.bounds || (all.ends = sr_array_load(all.bounds, error))) &&
                 (cut->every     ? find_equal_segments(periods, &all, cut->every, error)
                  : cut->offsets ? find_segments(periods, &all, cut->offsets, error)
                                 : find_keyed(periods, &all, cut, error));
    free(all.times);
    free(all.ends);
    for (size_t i = 0; i < periods->spans.count; i++)
        if (periods->spans.at[i].first > periods->spans.at[i].last)
            sr_periods_free(periods);
    return found;
}

const sr_time_span *sr_period_of_key(const sr_periods *periods, const char *text, size_t length) {
    uint32_t number;
    sr_string_query query = {text, (uint32_t)length, .number = &number};
    return !periods->keys.count || sr_string_table_find_all(&periods->keys, &query, 1) ? NULL
                                                                                       : &periods->spans.at[number];
}

void sr_periods_free(sr_periods *periods) {
    SR_FREE(&periods->spans);
    sr_string_table_free(&periods->keys);
    *periods = (sr_periods){0};
}
