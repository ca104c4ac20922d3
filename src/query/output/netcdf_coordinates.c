#include "query/output/netcdf_coordinates.h"

#include <inttypes.h>
#include <stdio.h>

#include "data/array/reader.h"
#include "data/formats/grid/netcdf_types.h"

struct sr_waiting_variable {
    const char *wanted; /* the name that it came with */
    sr_netcdf_variable variable;
    sr_spool values;
};

void sr_netcdf_add_units(sr_netcdf_variable *variable, const sr_array *array) {
    static const char *const numpy[][2] = {
        {"datetime64[D]", "days since 1970-01-01"},          {"datetime64[h]", "hours since 1970-01-01"},
        {"datetime64[m]", "minutes since 1970-01-01"},       {"datetime64[s]", "seconds since 1970-01-01"},
        {"datetime64[ms]", "milliseconds since 1970-01-01"}, {"datetime64[us]", "microseconds since 1970-01-01"},
        {"datetime64[ns]", "nanoseconds since 1970-01-01"}};
    sr_netcdf_add_text(variable, "units", array->units);
    sr_netcdf_add_text(variable, "calendar", array->calendar);
    for (size_t i = 0; i < sizeof numpy / sizeof *numpy; i++)
        if (sr_same_text(array->units, numpy[i][0])) {
            sr_netcdf_add_text(variable, "units", numpy[i][1]);
            sr_netcdf_add_text(variable, "calendar", "proleptic_gregorian");
        }
}

void sr_netcdf_describe(sr_netcdf_variable *variable, const sr_array *array) {
    sr_netcdf_add_units(variable, array);
    for (size_t i = 0; i < array->note_count; i++)
        sr_netcdf_add_note(variable, array->notes[i]);
}

/* FNV-1a. */
static bool digest_bytes(void *context, const void *data, size_t size, sr_error *error) {
    uint64_t *digest = context;
    (void)error;
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    return true;
}

static void digest_note(uint64_t *digest, sr_note note) {
    digest_bytes(digest, note.name, strlen(note.name), NULL);
    digest_bytes(digest, note.text ? (const void *)note.text : note.numbers,
                 note.text ? strlen(note.text) : note.count * sizeof *note.numbers, NULL);
}

/* Of its values and units; and of `all` else, if that is asked for. */
static bool find_digest(uint64_t *digest, const sr_netcdf_variable *variable, sr_spool *values, bool all,
                        sr_error *error) {
    *digest = 0xcbf29ce484222325U;
    for (int i = 0; i < variable->note_count; i++)
        if (all || strcmp(variable->notes[i].name, "units") == 0)
            digest_note(digest, variable->notes[i]);
    if (all) {
        digest_bytes(digest, variable->name, strlen(variable->name), error);
        digest_bytes(digest, variable->dimensions, (size_t)variable->rank * sizeof *variable->dimensions, error);
    }
    return sr_spool_pour(values, digest_bytes, digest, error);
}

static bool copy_bytes(void *spool, const void *data, size_t size, sr_error *error) {
    return sr_spool_write(spool, data, size, error);
}

/* The writer may go on writing to the spool that it is given, which pouring has ended. */
static bool add_copy(sr_netcdf_writer *writer, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error) {
    sr_spool copy = {0};
    bool added = sr_spool_pour(values, copy_bytes, &copy, error) && sr_netcdf_add(writer, variable, &copy, error);
    sr_spool_free(&copy);
    return added;
}

bool sr_netcdf_add_coordinate(sr_netcdf_coordinates *self, const sr_netcdf_variable *variable, sr_spool *values,
                              sr_error *error) {
    uint64_t digest;
    uint32_t number;
    bool added = sr_string_table_intern(&self->names, variable->name, strlen(variable->name), &number, error) &&
                 find_digest(&digest, variable, values, false, error);
    if (added && number == self->digests.count)
        added = SR_PUSH(&self->digests, digest, error) && add_copy(self->writer, variable, values, error);
    else if (added && self->digests.at[number] != digest)
        added = SR_FAIL(error, "%s: axes called %s clash, with different coordinates; write a file for each, or npz",
                        sr_file_name(self->writer->file), variable->name);
    sr_spool_free(values);
    return added;
}

/* As NetCDF has it, with the number after it unless that is 1. */
static const char *numbered(sr_netcdf_coordinates *self, const char *name, uint64_t number, sr_error *error) {
    char *text = number > 1 ? sr_format(error, "%s_%" PRIu64, name, number) : sr_format(error, "%s", name);
    char *allowed = text ? sr_netcdf_name(text, error) : NULL;
    const char *kept = allowed ? sr_store_text(&self->store, allowed, error) : NULL;
    free(text);
    free(allowed);
    return kept;
}

static bool start_waiting(sr_netcdf_coordinates *self, const sr_netcdf_variable *variable, sr_spool *values,
                          sr_error *error) {
    struct sr_waiting_variable own = {sr_store_text(&self->store, variable->name, error), *variable, *values};
    uint64_t namesakes = 1;
    for (size_t i = 0; i < self->waiting.count; i++)
        namesakes += strcmp(self->waiting.at[i].wanted, variable->name) == 0;
    if (!own.wanted || !(own.variable.name = numbered(self, variable->name, namesakes, error)) ||
        !SR_PUSH(&self->waiting, own, error))
        return false;
    *values = (sr_spool){0};
    return true;
}

const char *sr_netcdf_add_later(sr_netcdf_coordinates *self, const sr_netcdf_variable *variable, sr_spool *values,
                                sr_error *error) {
    uint64_t digest;
    uint32_t number;
    bool added = find_digest(&digest, variable, values, true, error) &&
                 sr_string_table_intern(&self->waiting_digests, (const char *)&digest, sizeof digest, &number, error) &&
                 (number < self->waiting.count || start_waiting(self, variable, values, error));
    sr_spool_free(values);
    return added ? self->waiting.at[number].variable.name : NULL;
}

bool sr_netcdf_corners(sr_netcdf_coordinates *self, const char *name, uint64_t length, uint32_t *number,
                       sr_error *error) {
    name = name ? name : "bnds";
    if (sr_netcdf_dimension_clashes(self->writer, name, length) && !(name = numbered(self, name, length, error)))
        return false;
    return sr_netcdf_dimension(self->writer, name, length, number, error);
}

typedef struct {
    sr_spool values;
    sr_dtype dtype;
} copying;

static bool copy_elements(void *context, const void *elements, uint64_t count, sr_error *error) {
    copying *self = context;
    return sr_netcdf_spool(&self->values, self->dtype, elements, count, error);
}

/* Sets its dtype and fill, and gives its values, which the caller frees even after a failure. */
static bool read_values(sr_netcdf_variable *variable, sr_array *array, sr_spool *values, sr_error *error) {
    copying copy = {.dtype = array->dtype};
    variable->dtype = sr_netcdf_widened(array->dtype);
    variable->fill = array->missing_bits;
    variable->has_fill =
        array->has_missing && variable->dtype == array->dtype && variable->fill != sr_netcdf_default_fill(array->dtype);
    bool read = sr_array_pour(array, copy_elements, &copy, error);
    *values = copy.values;
    return read;
}

/* The place for the name under which an array is written. That is NULL the first time. */
static const char **name_of_copy(sr_netcdf_coordinates *self, const sr_array *array, sr_error *error) {
    uintptr_t address = (uintptr_t)array;
    uint32_t number;
    bool found = sr_string_table_intern(&self->copied, (const char *)&address, sizeof address, &number, error) &&
                 (number < self->copied_as.count || SR_PUSH(&self->copied_as, NULL, error));
    return found ? &self->copied_as.at[number] : NULL;
}

static bool lay_out(sr_netcdf_coordinates *self, sr_netcdf_variable *variable, const sr_array *array,
                    const sr_companion *companion, const uint32_t *dimensions, sr_error *error) {
    const sr_array *own = companion->array;
    for (; variable->rank < own->shape.rank; variable->rank++) {
        int axis = sr_companion_axis(array, companion, variable->rank);
        if (axis >= 0)
            variable->dimensions[variable->rank] = dimensions[axis];
        else if (!sr_netcdf_corners(self, sr_array_axis_name(own, variable->rank), own->shape.length[variable->rank],
                                    &variable->dimensions[variable->rank], error))
            return false;
    }
    return true;
}

/* Bounds state their units only if those are not their coordinate's. */
static bool copy_bounds(sr_netcdf_coordinates *self, sr_netcdf_variable *owner, const sr_array *coordinate,
                        const sr_array *array, const uint32_t *dimensions, sr_error *error) {
    const sr_companion *bounds = sr_companion_of(array, SR_CELL_BOUNDS, owner->name);
    if (!bounds || bounds->array->shape.rank != coordinate->shape.rank + 1 || !sr_shape_elements(&bounds->array->shape))
        return true;
    sr_netcdf_variable variable = {.name = bounds->name};
    sr_spool values = {0};
    if (!sr_same_text(bounds->array->units, coordinate->units))
        sr_netcdf_add_units(&variable, bounds->array);
    if (!lay_out(self, &variable, array, bounds, dimensions, error))
        return false;
    if (memcmp(variable.dimensions, owner->dimensions, (size_t)owner->rank * sizeof *owner->dimensions) != 0)
        return true;
    const char *name = read_values(&variable, bounds->array, &values, error)
                           ? sr_netcdf_add_later(self, &variable, &values, error)
                           : NULL;
    sr_spool_free(&values);
    sr_netcdf_add_text(owner, "bounds", name);
    return name != NULL;
}

bool sr_netcdf_copy_coordinate(sr_netcdf_coordinates *self, const sr_array *array, int axis, const uint32_t *dimensions,
                               sr_error *error) {
    sr_array *coordinate = array->axes[axis].coordinate;
    sr_netcdf_variable variable = {array->axes[axis].name, .rank = 1, .dimensions = {dimensions[axis]}};
    const char **name = name_of_copy(self, coordinate, error);
    if (!name || (*name && strcmp(*name, variable.name) == 0))
        return name != NULL;
    *name = variable.name;
    sr_spool values = {0};
    sr_netcdf_describe(&variable, coordinate);
    bool copied = (sr_netcdf_has_variable(self->writer, variable.name) ||
                   copy_bounds(self, &variable, coordinate, array, dimensions, error)) &&
                  read_values(&variable, coordinate, &values, error) &&
                  sr_netcdf_add_coordinate(self, &variable, &values, error);
    sr_spool_free(&values);
    return copied;
}

const char *sr_netcdf_copy_companion(sr_netcdf_coordinates *self, const sr_array *array, const sr_companion *companion,
                                     const uint32_t *dimensions, sr_error *error) {
    const char **name = name_of_copy(self, companion->array, error);
    if (!name || *name)
        return name ? *name : NULL;
    sr_netcdf_variable variable = {companion->name, .dtype = SR_I32};
    sr_spool values = {0};
    sr_netcdf_describe(&variable, companion->array);
    bool read = companion->role == SR_MAPPING
                    ? sr_spool_write(&values, &(int32_t){0}, sizeof(int32_t), error)
                    : lay_out(self, &variable, array, companion, dimensions, error) &&
                          copy_bounds(self, &variable, companion->array, array, dimensions, error) &&
                          read_values(&variable, companion->array, &values, error);
    *name = read ? sr_netcdf_add_later(self, &variable, &values, error) : NULL;
    sr_spool_free(&values);
    return *name;
}

bool sr_netcdf_add_waiting(sr_netcdf_coordinates *self, sr_error *error) {
    for (size_t i = 0; i < self->waiting.count; i++) {
        struct sr_waiting_variable *own = &self->waiting.at[i];
        if (!sr_netcdf_has_variable(self->writer, own->variable.name) &&
            !add_copy(self->writer, &own->variable, &own->values, error))
            return false;
    }
    return true;
}

void sr_netcdf_coordinates_free(sr_netcdf_coordinates *self) {
    for (size_t i = 0; i < self->waiting.count; i++)
        sr_spool_free(&self->waiting.at[i].values);
    SR_FREE(&self->waiting);
    SR_FREE(&self->digests);
    SR_FREE(&self->copied_as);
    sr_string_table_free(&self->names);
    sr_string_table_free(&self->copied);
    sr_string_table_free(&self->waiting_digests);
    sr_store_free(&self->store);
}
