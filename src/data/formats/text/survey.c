#include "data/formats/text/survey.h"

#include "core/exact/round.h"
#include "data/formats/text/totals.h"

double sr_half_unit(sr_field number, sr_facts facts) {
    if (facts & SR_WHOLE)
        return 0.5;
    long places = 0;
    bool in_fraction = false;
    for (const char *at = number.text; at < number.end; at++) {
        bool is_mark = *at == '.' || *at == ',';
        if (in_fraction && sr_is_letter(*at))
            return 0.5 * pow(10, (double)strtol(at + 1, NULL, 10) - (double)places);
        in_fraction |= is_mark;
        places = is_mark ? 0 : places + (in_fraction && sr_is_digit(*at));
    }
    return 0.5 * pow(10, (double)-places);
}

static bool fits(const sr_cursor *cursor, sr_field field, sr_text_value value, sr_dtype dtype) {
    if (!(value.facts & SR_WHOLE))
        return false;
    return value.whole < SR_PAST_EXACT ? dtype == SR_I64 || sr_double(value.element) >= 0
                                       : !(sr_field_value(cursor, field, dtype).facts & SR_FIELD_MISFIT);
}

static void add_field(sr_column_survey *column, const sr_cursor *cursor, sr_field field, bool is_summed) {
    sr_text_value value = sr_field_value(cursor, field, SR_F64);
    if (value.kind == SR_FIELD_NUMBER) {
        double half_unit = sr_half_unit(field, value.facts);
        column->half_unit = column->facts & SR_FIELD_NUMBER ? fmin(column->half_unit, half_unit) : half_unit;
        column->sum += is_summed ? sr_double(value.element) : 0;
        column->has_negatives |= sr_double(value.element) < 0;
        if (cursor->options->finds_places)
            column->places = sr_most_places(sr_field_value(cursor, field, SR_DECIMALS).facts, column->places);
    }
    column->facts |= value.facts;
    column->first = column->first || value.kind & SR_FIELDS_ABSENT ? column->first : (uint8_t)value.kind;
    column->not_i64 = column->not_i64 || !fits(cursor, field, value, SR_I64);
    column->not_u64 = column->not_u64 || !fits(cursor, field, value, SR_U64);
    column->lead += value.facts & (SR_FIELDS_NUMERIC | SR_PERCENT) ? 1 : value.kind & SR_FIELDS_TEXT ? -1 : 0;
}

static bool next_row(sr_cursor *cursor) {
    while (cursor->at < cursor->end && !cursor->fault)
        if (sr_start_line(cursor) == SR_LINE_ROW && !sr_drop_total(cursor))
            return true;
    return false;
}

sr_column_survey *sr_survey_columns(sr_cursor from, size_t columns, sr_error *error) {
    sr_column_survey *survey = sr_new(columns, sizeof *survey, error);
    while (survey && next_row(&from)) {
        bool is_summed = !sr_names_total(sr_row_label(from));
        sr_field field;
        for (size_t k = 0; k < columns && sr_next_field(&from, &field); k++)
            add_field(&survey[k], &from, field, is_summed);
        sr_skip_fields(&from);
    }
    return survey;
}

/* An empty field at either edge of a row is most likely a margin, which is not read. */
sr_column_survey *sr_survey_as_one(sr_cursor from, sr_error *error) {
    sr_column_survey *survey = sr_new(1, sizeof *survey, error);
    const char *start = from.at;
    while (survey && from.at - start < SR_HEAD_BYTES && next_row(&from))
        for (sr_field field; from.at - start < SR_HEAD_BYTES && sr_next_field(&from, &field);)
            if (field.text < field.end || (from.in_row && field.text != from.row))
                add_field(survey, &from, field, false);
    return survey;
}

void sr_join_surveys(sr_column_survey *survey, size_t columns) {
    for (size_t k = 1; k < columns; k++) {
        survey->facts |= survey[k].facts;
        survey->places = (uint8_t)sr_max(survey->places, survey[k].places);
        survey->not_i64 |= survey[k].not_i64;
        survey->not_u64 |= survey[k].not_u64;
    }
}
