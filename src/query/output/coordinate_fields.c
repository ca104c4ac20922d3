#include "query/output/coordinate_fields.h"

#include "data/array/reader.h"
#include "data/catalog/string_keys.h"
#include "query/output/periods.h"
#include "query/output/table_axes.h"

/* A line of JSON may have a name only once. */
static bool is_taken(const sr_coordinate_fields *fields, const sr_table *table, const char *name) {
    bool taken = strcmp(name, "name") == 0 || (table->key_dtype && strcmp(name, "key") == 0);
    for (int k = 0; k < table->columns; k++)
        taken |= strcmp(name, table->column[k].heading) == 0;
    for (int k = 0; k < fields->count; k++)
        taken |= strcmp(name, fields->at[k].name) == 0;
    return taken;
}

static sr_coordinate_field *add_field(sr_coordinate_fields *fields, const sr_table *table, int place, const char *name,
                                      sr_error *error) {
    size_t length = strlen(name);
    char *own = sr_store_new(&fields->store, length + SR_MOST_AXES + 3, 1, error);
    if (!own)
        return NULL;
    for (char *end = stpcpy(own, name); is_taken(fields, table, own); length++)
        *end++ = '_';
    fields->most_bytes += SR_ESCAPED_BYTES(length) + SR_ESCAPED_BYTES(sizeof(sr_time_text));
    fields->at[fields->count] = (sr_coordinate_field){place, .name = own};
    return &fields->at[fields->count++];
}

/* CDO's "month as %Y%m.%f" is a number that shows its own meaning. */
static bool read_units(sr_coordinate_field *field, bool asked, sr_error *error) {
    const sr_array *time = field->coordinate;
    if (!sr_array_is_time(time) || strstr(time->units, " as "))
        return true;
    sr_error unreadable;
    field->is_date = sr_units_of_dates(time, &field->units, asked ? error : &unreadable);
    return field->is_date || !asked || SR_FAIL_IN(error, "--coords");
}

static bool load_marks(sr_coordinate_fields *fields, sr_coordinate_field *field, sr_array *marks, sr_error *error) {
    if ((!marks->dtype && !(marks = sr_string_keys(&fields->store, marks, &fields->labels, error))) ||
        !(field->elements = sr_array_load(marks, error)))
        return false;
    field->coordinate = marks;
    size_t longest = 0, length;
    for (uint64_t i = 0; marks->labels && i < marks->shape.length[0]; i++) {
        sr_string_at(marks->labels, ((const uint32_t *)field->elements)[i], &length);
        longest = sr_max(longest, length);
    }
    fields->most_bytes += SR_ESCAPED_BYTES(longest);
    return true;
}

static bool add_kept_axis(sr_coordinate_fields *fields, const sr_table *table, int place, bool asked, bool indices,
                          sr_error *error) {
    const sr_axis *axis = sr_kept_axis(table, place);
    sr_array *marks = !axis ? NULL : axis->coordinate ? axis->coordinate : axis->names;
    sr_axis_number room;
    if (!marks && !indices)
        return true;
    sr_coordinate_field *field = add_field(fields, table, place, sr_kept_axis_name(table, place, &room), error);
    return field && (!marks || (load_marks(fields, field, marks, error) && read_units(field, asked, error)));
}

static bool add_middles(sr_coordinate_fields *fields, const sr_table *table, const sr_periods *periods, bool asked,
                        sr_error *error) {
    const sr_axis *axis = table->origin.array->axes;
    sr_coordinate_field *field = add_field(fields, table, 0, axis->name, error);
    sr_array *middles = field ? sr_store_new_like(&fields->store, axis->coordinate, error) : NULL;
    if (!middles || !(field->elements = sr_new(periods->spans.count, sizeof(double), error)))
        return false;
    for (size_t i = 0; i < periods->spans.count; i++)
        ((double *)field->elements)[i] = sr_span_middle(periods->spans.at[i]);
    middles->dtype = SR_F64;
    middles->has_missing = false;
    field->coordinate = middles;
    return read_units(field, asked, error);
}

static bool add_segments(sr_coordinate_fields *fields, const sr_table *table, bool asked, sr_error *error) {
    sr_periods periods = {0};
    bool added = sr_periods_find(&periods, table, error) &&
                 (periods.spans.count ? add_middles(fields, table, &periods, asked, error)
                                      : !asked || add_field(fields, table, 0, "segment", error));
    sr_periods_free(&periods);
    return added;
}

bool sr_coordinate_fields_load(sr_coordinate_fields *fields, const sr_table *table, bool asked, bool indices,
                               sr_error *error) {
    for (int place = 0; place < table->shape.rank; place++)
        if (!(sr_is_cut_axis(table, place) ? table->key_dtype || add_segments(fields, table, asked, error)
                                           : add_kept_axis(fields, table, place, asked, indices, error)))
            return false;
    return true;
}

char *sr_put_coordinate(char *to, const sr_coordinate_field *field, uint64_t index, sr_spelling spelling,
                        sr_notation notation) {
    const sr_array *coordinate = field->coordinate;
    if (!coordinate)
        return sr_put_count(to, index);
    if (coordinate->labels) {
        size_t length;
        const char *text = sr_string_at(coordinate->labels, ((const uint32_t *)field->elements)[index], &length);
        return sr_escape(to, text, length, spelling);
    }
    sr_number value = sr_number_at(coordinate, field->elements, index);
    int64_t second;
    if (isnan(value.high))
        return sr_put_number(to, SR_F64, &(double){SR_NAN}, 0, notation);
    if (!field->is_date || !sr_time_second(&field->units, value, &second))
        return sr_put_number(to, coordinate->dtype, field->elements, index, notation);
    sr_time_text date = sr_instant_spell(field->units.calendar, (sr_i128)second * SR_ATTOSECONDS, true);
    return sr_escape(to, date.text, strlen(date.text), spelling == SR_AS_JSON ? spelling : SR_AS_TEXT);
}

void sr_coordinate_fields_free(sr_coordinate_fields *fields) {
    for (int k = 0; k < fields->count; k++)
        free(fields->at[k].elements);
    sr_store_free(&fields->store);
    sr_string_table_free(&fields->labels);
    *fields = (sr_coordinate_fields){0};
}
