#include "data/catalog/grid_weights.h"

#include <inttypes.h>

#include "data/array/companions.h"
#include "data/array/join_axis.h"
#include "data/array/reader.h"
#include "data/array/times.h"
#include "data/catalog/geography.h"

/* Turns pairs of edges into widths, at the start. Gives how many there are: one stands for all if they are equal. */
static uint64_t find_widths(sr_fixed *edges, uint64_t count) {
    bool are_equal = true;
    for (uint64_t i = 0; i < count; i++) {
        edges[i] = sr_fixed_size(sr_fixed_subtract(edges[2 * i + 1], edges[2 * i]));
        are_equal &= sr_fixed_compare(edges[i], edges[0]) == 0;
    }
    return are_equal ? sr_min(count, 1) : count;
}

static bool spool_areas(sr_spool *spool, const sr_fixed *edges, const sr_fixed *widths, const sr_shape *shape,
                        sr_error *error) {
    double *row = sr_new(shape->length[1], sizeof *row, error);
    bool written = row != NULL;
    for (uint64_t i = 0; written && i < shape->length[0]; i++) {
        sr_fixed height = sr_sine_difference(edges[2 * i], edges[2 * i + 1]);
        for (uint64_t k = 0; k < shape->length[1]; k++)
            row[k] = sr_fixed_product(&height, &widths[k]);
        written = sr_spool_write(spool, row, shape->length[1] * sizeof *row, error);
    }
    free(row);
    return written;
}

static sr_array *work_out_areas(sr_store *store, const sr_array *x, int latitude, int longitude, sr_error *error) {
    sr_fixed *edges = sr_cell_edges(x, latitude, error), *widths = edges ? sr_cell_edges(x, longitude, error) : NULL;
    sr_shape shape = {2, {x->shape.length[latitude], widths ? find_widths(widths, x->shape.length[longitude]) : 0}};
    sr_spool spool = {0};
    sr_array *areas = widths && spool_areas(&spool, edges, widths, &shape, error)
                          ? sr_store_spooled(store, "the areas", SR_F64, &shape, &spool, error)
                          : NULL;
    if (!widths)
        sr_error_prefix(error, "--weights area");
    sr_spool_free(&spool);
    free(edges);
    free(widths);
    return areas && sr_array_name_axis(areas, 0, x->axes[latitude].name, error) &&
                   sr_array_name_axis(areas, 1, x->axes[longitude].name, error)
               ? areas
               : NULL;
}

sr_array *sr_cell_areas(sr_store *store, const sr_array *x, sr_known_areas *known, sr_error *error) {
    const sr_companion *measure = sr_companion_of(x, SR_CELL_AREA, NULL);
    if (measure)
        return measure->array;
    int latitude = sr_axis_of_angle(x, SR_LATITUDE), longitude = sr_axis_of_angle(x, SR_LONGITUDE);
    if (latitude < 0 || longitude < 0) {
        sr_error_set(error, SR_BAD_INPUT,
                     "%s: --weights area needs an axis of latitudes and one of longitudes, or cell_measures that names "
                     "a variable of the file; give the areas as FILE:NAME, or choose other arrays with --select",
                     x->title);
        return NULL;
    }
    const sr_array *latitudes = x->axes[latitude].coordinate, *longitudes = x->axes[longitude].coordinate;
    if (known->latitudes != latitudes || known->longitudes != longitudes)
        *known = (sr_known_areas){latitudes, longitudes, work_out_areas(store, x, latitude, longitude, error)};
    return known->areas;
}

static bool spool_durations(sr_spool *spool, sr_array *bounds, sr_error *error) {
    void *ends = sr_array_load(bounds, error);
    bool written = ends != NULL, are_instants = bounds->shape.length[0] > 0;
    for (uint64_t i = 0; written && i < bounds->shape.length[0]; i++) {
        sr_number start = sr_number_at(bounds, ends, 2 * i), end = sr_number_at(bounds, ends, 2 * i + 1);
        double length = fabs(end.high - start.high);
        if (sr_is_finite(length) && sr_is_integer(bounds->dtype))
            length = fabs((double)(sr_number_to_integer(end) - sr_number_to_integer(start)));
        are_instants &= length == 0;
        written = sr_is_finite(length)
                      ? sr_spool_write(spool, &length, sizeof length, error)
                      : SR_FAIL(error, "%s: --weights duration: step %" PRIu64 " lacks its bounds", bounds->title, i);
    }
    free(ends);
    return written && (!are_instants ||
                       SR_FAIL(error, "%s: --weights duration: no step has a length; leave it out to weight them alike",
                               bounds->title));
}

static bool count_alike(const sr_array *a, const sr_array *b) {
    sr_time_units x, y;
    return !sr_time_units_parse(a->units, a->calendar, &x) || !sr_time_units_parse(b->units, b->calendar, &y) ||
           x.step == y.step;
}

/* The bounds of its first axis of time that has any, or NULL. */
static sr_array *bounds_of_time(const sr_array *x, int *axis) {
    for (*axis = 0; *axis < x->shape.rank; ++*axis) {
        const sr_array *time = sr_axis_is_time(x, *axis) ? x->axes[*axis].coordinate : NULL;
        const sr_companion *bounds = time ? sr_companion_of(x, SR_CELL_BOUNDS, x->axes[*axis].name) : NULL;
        if (bounds && bounds->array->shape.length[1] == 2 && count_alike(time, bounds->array))
            return bounds->array;
    }
    return NULL;
}

sr_array *sr_step_durations(sr_store *store, const sr_array *x, sr_i128 *unit, sr_error *error) {
    int axis;
    sr_array *bounds = bounds_of_time(x, &axis);
    if (!bounds) {
        sr_error_set(error, SR_BAD_INPUT,
                     "%s: --weights duration needs an axis of time with bounds in its units, in every input; give the "
                     "lengths of the steps as FILE:NAME",
                     x->title);
        return NULL;
    }
    const sr_array *time = x->axes[axis].coordinate;
    sr_time_units units;
    *unit = sr_time_units_parse(time->units, time->calendar, &units) ? units.step : 0;
    sr_spool spool = {0};
    sr_array *durations =
        spool_durations(&spool, bounds, error)
            ? sr_store_spooled(store, "the durations", SR_F64, &(sr_shape){1, {x->shape.length[axis]}}, &spool, error)
            : NULL;
    sr_spool_free(&spool);
    return durations && sr_array_name_axis(durations, 0, x->axes[axis].name, error) ? durations : NULL;
}
