#include "query/output/netcdf_axes.h"

#include <stdio.h>

#include "data/array/join_axis.h"
#include "data/array/reader.h"
#include "data/catalog/string_keys.h"
#include "query/output/key_fields.h"
#include "query/output/periods.h"
#include "query/output/table_axes.h"

typedef struct {
    sr_netcdf_coordinates *coordinates;
    sr_netcdf_writer *writer;
    const sr_table *table;
    const void *keys;
    sr_netcdf_variable *result;
    uint32_t of_axis[SR_MOST_AXES]; /* the dimension of each axis of the array that is kept */
    sr_bytes auxiliaries;           /* their names, each after a blank */
    sr_error *error;
} describer;

static const sr_cut_key *cut_key(const sr_table *table, int field) {
    static const sr_cut_key unknown;
    const sr_cut *cut = sr_table_cut(table);
    return cut && field < cut->key_count ? &cut->keys[field] : &unknown;
}

static bool add_dimension(describer *self, int place, const char *name, bool may_grow) {
    uint32_t *dimension = &self->result->dimensions[place];
    if (!sr_netcdf_dimension(self->writer, name, self->table->shape.length[place], dimension, self->error))
        return false;
    if (may_grow && place == 0 && !self->writer->growing)
        self->writer->growing = *dimension + 1;
    return true;
}

static bool name_auxiliary(describer *self, const char *name) {
    char *own = name ? sr_netcdf_name(name, self->error) : NULL;
    bool named = own && (strchr(own, ' ') || (sr_bytes_append(&self->auxiliaries, " ", 1, self->error) &&
                                              sr_bytes_append(&self->auxiliaries, own, strlen(own), self->error)));
    free(own);
    return named;
}

/* Texts are rows of characters, padded to the longest. `texts` has only their labels. */
static bool add_texts(describer *self, sr_netcdf_variable *variable, const sr_table *texts, int field,
                      const uint32_t *labels, uint64_t count) {
    size_t width = 1, length;
    for (uint64_t i = 0; i < count; i++) {
        sr_key_field_text(texts, labels[i], field, &length);
        width = sr_max(width, length);
    }
    sr_spool values = {0};
    char *name = sr_format(self->error, "%s_length", variable->name),
         *zeros = name ? sr_new(width, 1, self->error) : NULL;
    bool added =
        zeros && sr_netcdf_dimension(self->writer, name, width, &variable->dimensions[variable->rank++], self->error);
    for (uint64_t i = 0; added && i < count; i++) {
        const char *text = sr_key_field_text(texts, labels[i], field, &length);
        added = sr_spool_write(&values, text, length, self->error) &&
                sr_spool_write(&values, zeros, width - length, self->error);
    }
    added = added && sr_netcdf_add_coordinate(self->coordinates, variable, &values, self->error);
    sr_spool_free(&values);
    free(name);
    free(zeros);
    return added;
}

static bool add_numbers(describer *self, sr_netcdf_variable *variable, int field, uint64_t count) {
    const sr_table *table = self->table;
    sr_spool values = {0};
    bool added = table->labels || sr_netcdf_spool(&values, table->key_dtype, self->keys, count, self->error);
    for (uint64_t i = 0; added && table->labels && i < count; i++) {
        uint64_t integer = sr_key_field_integer(table, ((const uint32_t *)self->keys)[i], field);
        added = sr_netcdf_spool(&values, SR_U64, &integer, 1, self->error);
    }
    variable->dtype = sr_netcdf_widened(sr_key_field_dtype(table, field));
    added = added && sr_netcdf_add_coordinate(self->coordinates, variable, &values, self->error);
    sr_spool_free(&values);
    return added;
}

/* CDO takes an axis of months for time if it has these units. */
static bool add_keys(describer *self, int place) {
    const sr_table *table = self->table;
    const sr_cut_key *first = cut_key(table, 0);
    bool has_tuples = sr_has_tuple_keys(table), are_months = !has_tuples && first->part == SR_MONTH;
    bool added = add_dimension(self, place, has_tuples ? "key" : sr_key_field_name(table, 0), are_months);
    for (int field = 0; added && field < sr_key_fields(table); field++) {
        const sr_cut_key *key = cut_key(table, field);
        sr_netcdf_variable variable = {(has_tuples ? sr_key_field_heading : sr_key_field_name)(table, field), .rank = 1,
                                       .dimensions = {self->result->dimensions[place]}};
        sr_netcdf_add_text(&variable, "units", are_months ? "month as %Y%m.%f" : NULL);
        sr_netcdf_add_text(&variable, "long_name", has_tuples ? key->name : NULL);
        if (key->is_of_axis && !key->part && sr_key_field_dtype(table, field) &&
            sr_array_coordinate(table->origin.array, 0))
            sr_netcdf_describe(&variable, table->origin.array->axes->coordinate);
        added = (sr_key_field_dtype(table, field)
                     ? add_numbers(self, &variable, field, table->shape.length[place])
                     : add_texts(self, &variable, table, field, self->keys, table->shape.length[place])) &&
                (!has_tuples || name_auxiliary(self, variable.name));
    }
    return added;
}

/* NULL if the cell is none of the periods. */
static const sr_time_span *span_of_cell(const describer *self, const sr_periods *periods, uint64_t cell) {
    const sr_table *table = self->table;
    if (!periods->keys.count)
        return periods->spans.count == table->shape.length[table->key_place] ? &periods->spans.at[cell] : NULL;
    if (table->labels) {
        size_t length;
        const char *text = sr_string_at(table->labels, ((const uint32_t *)self->keys)[cell], &length);
        return sr_period_of_key(periods, text, length);
    }
    sr_time_text year =
        sr_time_part_spell(SR_YEAR, (int64_t)sr_number_to_integer(sr_load(table->key_dtype, self->keys, cell)));
    return sr_period_of_key(periods, year.text, strlen(year.text));
}

static bool are_all_periods(const describer *self, const sr_periods *periods, uint64_t cells) {
    for (uint64_t cell = 0; cell < cells; cell++)
        if (!span_of_cell(self, periods, cell))
            return false;
    return periods->spans.count > 0;
}

static bool add_time_bounds(describer *self, sr_netcdf_variable *time, sr_spool *values) {
    const sr_companion *given = sr_companion_of(self->table->origin.array, SR_CELL_BOUNDS, time->name);
    char *name = sr_format(self->error, "%s_bnds", time->name);
    sr_netcdf_variable bounds = {given ? given->name : name, SR_F64, 2, .dimensions = {time->dimensions[0]}};
    const char *corners = given ? sr_array_axis_name(given->array, given->array->shape.rank - 1) : NULL;
    const char *added = name && sr_netcdf_corners(self->coordinates, corners, 2, &bounds.dimensions[1], self->error)
                            ? sr_netcdf_add_later(self->coordinates, &bounds, values, self->error)
                            : NULL;
    sr_netcdf_add_text(time, "bounds", added);
    free(name);
    return added != NULL;
}

static bool add_periods(describer *self, int place, const sr_periods *periods) {
    const sr_axis *axis = self->table->origin.array->axes;
    sr_spool middles = {0}, ends = {0};
    bool added = add_dimension(self, place, axis->name, true);
    for (uint64_t cell = 0; added && cell < self->table->shape.length[place]; cell++) {
        const sr_time_span *span = span_of_cell(self, periods, cell);
        added = sr_netcdf_spool(&middles, SR_F64, &(double){sr_span_middle(*span)}, 1, self->error) &&
                sr_netcdf_spool(&ends, SR_F64, (double[]){span->start, span->end}, 2, self->error);
    }
    sr_netcdf_variable time = {axis->name, SR_F64, 1, .dimensions = {self->result->dimensions[place]}};
    sr_netcdf_describe(&time, axis->coordinate);
    added = added && (sr_netcdf_has_variable(self->writer, time.name) || add_time_bounds(self, &time, &ends)) &&
            sr_netcdf_add_coordinate(self->coordinates, &time, &middles, self->error);
    sr_spool_free(&middles);
    sr_spool_free(&ends);
    return added;
}

static bool add_cut_axis(describer *self, int place) {
    sr_periods periods = {0};
    bool added = sr_periods_find(&periods, self->table, self->error) &&
                 (are_all_periods(self, &periods, self->table->shape.length[place]) ? add_periods(self, place, &periods)
                  : self->table->key_dtype                                          ? add_keys(self, place)
                                           : add_dimension(self, place, "segment", false));
    sr_periods_free(&periods);
    return added;
}

/* Strings that name the indices, such as stations. */
static bool add_names(describer *self, const sr_axis *axis, uint32_t dimension) {
    sr_store store = {0};
    sr_string_table labels = {0};
    sr_array *names = axis->names->dtype ? axis->names : sr_string_keys(&store, axis->names, &labels, self->error);
    uint32_t *numbers = names ? sr_array_load(names, self->error) : NULL;
    sr_netcdf_variable variable = {axis->name, .rank = 1, .dimensions = {dimension}};
    bool added =
        numbers && add_texts(self, &variable, &(sr_table){.labels = names->labels}, 0, numbers, names->shape.length[0]);
    free(numbers);
    sr_store_free(&store);
    sr_string_table_free(&labels);
    return added;
}

static bool add_kept_axis(describer *self, int place) {
    const sr_array *array = self->table->origin.array;
    const sr_axis *own = sr_kept_axis(self->table, place);
    int axis = own ? (int)(own - array->axes) : 0;
    sr_axis_number room;
    if (!add_dimension(self, place, sr_kept_axis_name(self->table, place, &room), own && sr_axis_is_time(array, axis)))
        return false;
    if (!own)
        return true;
    self->of_axis[axis] = self->result->dimensions[place];
    if (own->coordinate)
        return sr_netcdf_copy_coordinate(self->coordinates, array, axis, self->of_axis, self->error);
    return !own->names || add_names(self, own, self->of_axis[axis]);
}

/* The text lasts as long as the output. */
static bool add_attribute(describer *self, const char *name, char *text) {
    const char *kept = text ? sr_store_text(&self->coordinates->store, text, self->error) : NULL;
    sr_netcdf_add_text(self->result, name, kept);
    free(text);
    return kept != NULL;
}

static bool add_companion(describer *self, const sr_companion *companion) {
    const char *name =
        sr_netcdf_copy_companion(self->coordinates, self->table->origin.array, companion, self->of_axis, self->error);
    if (!name || companion->role == SR_AUXILIARY)
        return name_auxiliary(self, name);
    return companion->role == SR_MAPPING
               ? add_attribute(self, "grid_mapping", sr_format(self->error, "%s", name))
               : add_attribute(self, "cell_measures", sr_format(self->error, "area: %s", name));
}

/* Bounds come with their coordinates. */
static bool add_companions(describer *self) {
    const sr_array *array = self->table->origin.array;
    for (size_t i = 0; array && i < array->companion_count; i++) {
        const sr_companion *companion = &array->companions[i];
        if (companion->role != SR_CELL_BOUNDS && sr_companion_is_kept(array, companion, ~self->table->origin.reduced) &&
            sr_shape_elements(&self->table->shape) && !add_companion(self, companion))
            return false;
    }
    const sr_bytes *names = &self->auxiliaries;
    return !names->size ||
           add_attribute(self, "coordinates", sr_format(self->error, "%.*s", (int)names->size - 1, names->data + 1));
}

bool sr_netcdf_add_axes(sr_netcdf_coordinates *coordinates, const sr_table *table, const void *keys,
                        sr_netcdf_variable *result, sr_error *error) {
    describer self = {coordinates, coordinates->writer, table, keys, result, .error = error};
    bool added = true;
    for (result->rank = 0; added && result->rank < table->shape.rank; result->rank++)
        added = sr_is_cut_axis(table, result->rank) ? add_cut_axis(&self, result->rank)
                                                    : add_kept_axis(&self, result->rank);
    added = added && add_companions(&self);
    sr_bytes_free(&self.auxiliaries);
    return added;
}
