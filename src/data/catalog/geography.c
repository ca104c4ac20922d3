#include "data/catalog/geography.h"

#include <inttypes.h>
#include <strings.h>

#include "data/array/companions.h"
#include "data/array/reader.h"

static const struct {
    const char *name, *short_name, *direction;
} angles[] = {[SR_LATITUDE] = {"latitude", "lat", "north"}, [SR_LONGITUDE] = {"longitude", "lon", "east"}};

/* What follows "degree", "degrees", "degree_" or "degrees_"; or NULL. */
static const char *after_degrees(const char *units) {
    if (strncasecmp(units, "degree", strlen("degree")) != 0)
        return NULL;
    units += strlen("degree");
    units += (*units | ' ') == 's';
    return units + (*units == '_' || *units == ' ');
}

sr_angle sr_angle_of(const sr_array *coordinate, const char *name) {
    const char *direction = coordinate->units && *coordinate->units ? after_degrees(coordinate->units) : "";
    const char *standard = sr_array_note(coordinate, "standard_name");
    name = standard ? standard : name;
    for (int angle = SR_LATITUDE; direction && angle <= SR_LONGITUDE; angle++) {
        const char *own = angles[angle].direction;
        if (*direction ? strcasecmp(direction, own) == 0 || ((*direction | ' ') == *own && !direction[1])
                       : strcasecmp(name, angles[angle].name) == 0 || strcasecmp(name, angles[angle].short_name) == 0)
            return standard && strncmp(standard, "grid_", strlen("grid_")) == 0 ? SR_NO_ANGLE : (sr_angle)angle;
    }
    return SR_NO_ANGLE;
}

int sr_axis_of_angle(const sr_array *array, sr_angle angle) {
    for (int axis = 0; axis < array->shape.rank; axis++)
        if (sr_array_coordinate(array, axis) &&
            sr_angle_of(array->axes[axis].coordinate, array->axes[axis].name) == angle)
            return axis;
    return -1;
}

static sr_fixed *load_angles(sr_array *array, double most, sr_error *error) {
    uint64_t count = sr_shape_elements(&array->shape);
    void *elements = sr_array_load(array, error);
    sr_fixed *values = elements ? sr_new(count, sizeof *values, error) : NULL;
    bool sound = values != NULL;
    for (uint64_t i = 0; sound && i < count; i++) {
        double value = sr_number_at(array, elements, i).high;
        sound = (fabs(value) <= most && sr_fixed_of(value, &values[i])) ||
                SR_FAIL(error, "%s: index %" PRIu64 ": %g is no angle of a cell", array->title, i, value);
    }
    free(elements);
    if (!sound)
        free(values);
    return sound ? values : NULL;
}

static bool runs_one_way(const sr_fixed *values, uint64_t count) {
    int way = sr_fixed_compare(values[1], values[0]);
    for (uint64_t i = 2; i < count; i++)
        if (sr_fixed_compare(values[i], values[i - 1]) != way)
            return false;
    return way != 0;
}

/* From `start` to the nearest angle that is `end` modulo 360. */
static sr_fixed short_way(sr_fixed start, sr_fixed end) {
    const sr_fixed half_turn = sr_fixed_whole(180);
    return sr_fixed_subtract(sr_fixed_modulo_360(sr_fixed_add(sr_fixed_subtract(end, start), half_turn)), half_turn);
}

static sr_fixed midway(sr_fixed a, sr_fixed b) {
    return sr_fixed_half(sr_fixed_add(a, b));
}

/* Longitudes may pass the seam, as 350, 0, 10 do. */
static bool find_midpoints(const sr_array *coordinate, sr_angle angle, sr_fixed *centres, sr_fixed *edges,
                           sr_error *error) {
    uint64_t count = coordinate->shape.length[0];
    if (count < 2)
        return SR_FAIL(error, "%s: it has no bounds, and a lone value shows no size of its cell", coordinate->title);
    bool unwinds = angle == SR_LONGITUDE && !runs_one_way(centres, count);
    for (uint64_t i = 1; unwinds && i < count; i++)
        centres[i] = sr_fixed_add(centres[i - 1], short_way(centres[i - 1], centres[i]));
    if (!runs_one_way(centres, count))
        return SR_FAIL(error, "%s: it has no bounds, and its values neither rise nor fall", coordinate->title);
    for (uint64_t i = 1; i < count; i++)
        edges[2 * i - 1] = edges[2 * i] = midway(centres[i - 1], centres[i]);
    edges[0] = sr_fixed_subtract(sr_fixed_add(centres[0], centres[0]), edges[1]);
    edges[2 * count - 1] =
        sr_fixed_subtract(sr_fixed_add(centres[count - 1], centres[count - 1]), edges[2 * count - 2]);
    return true;
}

/* A cell from 359.5 to 0.5 goes the short way round. One goes the long way only if its centre shows that. */
static void unwind_bounds(sr_fixed centre, sr_fixed edges[2]) {
    int way = sr_fixed_compare(edges[1], edges[0]);
    sr_fixed west = edges[way < 0], width = sr_fixed_size(sr_fixed_subtract(edges[1], edges[0]));
    sr_fixed inside = sr_fixed_modulo_360(sr_fixed_subtract(centre, west));
    int to_turn = sr_fixed_compare(width, sr_fixed_whole(360));
    bool holds_centre = sr_fixed_compare(inside, sr_fixed_whole(0)) > 0 && sr_fixed_compare(inside, width) < 0;
    if (to_turn > 0)
        edges[way > 0] = sr_fixed_add(west, sr_fixed_modulo_360(width));
    else if (to_turn < 0 && !holds_centre)
        edges[1] = sr_fixed_add(edges[0], short_way(edges[0], edges[1]));
}

static void cut_at_poles(sr_fixed *edges, uint64_t count) {
    for (sr_fixed *edge = edges; edge < edges + count; edge++)
        if (sr_fixed_compare(sr_fixed_size(*edge), sr_fixed_whole(90)) > 0)
            *edge = sr_fixed_whole(sr_fixed_compare(*edge, sr_fixed_whole(0)) > 0 ? 90 : -90);
}

sr_fixed *sr_cell_edges(const sr_array *array, int axis, sr_error *error) {
    sr_array *coordinate = array->axes[axis].coordinate;
    const sr_companion *bounds = sr_companion_of(array, SR_CELL_BOUNDS, array->axes[axis].name);
    sr_angle angle = sr_angle_of(coordinate, array->axes[axis].name);
    uint64_t count = coordinate->shape.length[0];
    if (bounds && sr_shape_elements(&bounds->array->shape) != 2 * count) {
        sr_error_set(error, SR_BAD_INPUT, "%s: it must hold two bounds for each cell", bounds->array->title);
        return NULL;
    }
    sr_fixed *centres = load_angles(coordinate, angle == SR_LATITUDE ? 91 : SR_INFINITY, error), *edges = NULL;
    if (centres)
        edges = bounds ? load_angles(bounds->array, SR_INFINITY, error) : sr_new(2 * count, sizeof *edges, error);
    if (edges && !bounds && !find_midpoints(coordinate, angle, centres, edges, error)) {
        free(edges);
        edges = NULL;
    }
    for (uint64_t i = 0; edges && bounds && angle == SR_LONGITUDE && i < count; i++)
        unwind_bounds(centres[i], &edges[2 * i]);
    if (edges && angle == SR_LATITUDE)
        cut_at_poles(edges, 2 * count);
    free(centres);
    return edges;
}

static sr_array *array_of_edges(sr_store *store, const sr_axis *axis, const sr_fixed *edges, sr_error *error) {
    const sr_shape shape = {2, {axis->coordinate->shape.length[0], 2}};
    const sr_fixed one = sr_fixed_whole(1);
    sr_spool spool = {0};
    bool written = true;
    for (uint64_t i = 0; written && i < 2 * shape.length[0]; i++)
        written = sr_spool_write(&spool, &(double){sr_fixed_product(&edges[i], &one)}, sizeof(double), error);
    sr_array *array = written ? sr_store_spooled(store, axis->coordinate->title, SR_F64, &shape, &spool, error) : NULL;
    sr_spool_free(&spool);
    return array && sr_array_name_axis(array, 0, axis->name, error) &&
                   (array->name = sr_format(error, "%s_bnds", axis->name))
               ? array
               : NULL;
}

bool sr_give_bounds(sr_store *store, sr_array *array, sr_error *error) {
    for (int angle = SR_LATITUDE; angle <= SR_LONGITUDE; angle++) {
        int axis = sr_axis_of_angle(array, (sr_angle)angle);
        sr_error unknown;
        bool lacks = axis >= 0 && !sr_companion_of(array, SR_CELL_BOUNDS, array->axes[axis].name);
        sr_fixed *edges = lacks ? sr_cell_edges(array, axis, &unknown) : NULL;
        if (!edges)
            continue;
        sr_array *bounds = array_of_edges(store, &array->axes[axis], edges, error);
        free(edges);
        if (!bounds ||
            !sr_add_companion(store, array, (sr_companion){SR_CELL_BOUNDS, bounds->name, bounds->axes->name, bounds},
                              error))
            return false;
    }
    return true;
}
