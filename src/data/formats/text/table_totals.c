#include "data/formats/text/table_totals.h"

#include "core/exact/round.h"

enum { FOOTER_ROWS = 6 }; /* as for a mean, a median, a deviation, two extremes and a source */

/* From a row that the cursor has just started. `above` is left at 0. */
static bool read_total(sr_total_row *total, sr_cursor row, size_t columns, sr_error *error) {
    if (!SR_RESERVE(&total->claims, columns, error))
        return false;
    total->label = sr_row_label(row);
    total->claims.count = 0;
    for (sr_field field; total->claims.count < columns && sr_next_field(&row, &field);) {
        sr_text_value value = sr_field_value(&row, field, SR_F64);
        total->claims.at[total->claims.count++] =
            value.kind == SR_FIELD_NUMBER
                ? (sr_claim){sr_double(value.element), .half_unit = sr_half_unit(field, value.facts)}
                : (sr_claim){.value = NAN};
    }
    return true;
}

/* Whether the claim could be `sum`, of so many numbers of its column, before they were rounded. Whole numbers are
 * mostly counts, which were never rounded, so a sum of them must be within a tenth. A column of zeros shows nothing. */
static bool claim_is_sum(sr_claim claim, double sum, uint64_t count, const sr_column_survey *column) {
    double size = fabs(claim.value), slack = claim.half_unit + (double)count * column->half_unit + size * 1e-6;
    return (sum != 0 || column->has_negatives) &&
           fabs(claim.value - sum) <= (column->half_unit >= 0.5 ? fmin(slack, size / 10) : slack);
}

/* The same, of a column of which only the survey's rows have been added up, and others follow. */
static bool claim_may_be_sum(sr_claim claim, const sr_column_survey *column) {
    bool has_numbers = column->facts & SR_FIELD_NUMBER && fabs(claim.value) > 0;
    return has_numbers && (column->has_negatives || claim.value >= column->sum * 0.9);
}

static bool take_row(const sr_summed_table *table, sr_total_row *total, sr_labelled_row row, uint64_t before,
                     sr_error *error) {
    total->line = before + row.start.line;
    total->rows_above = table->rows + row.rows_above;
    return read_total(total, row.start, table->dialect->end, error);
}

static sr_rough_sum joined(sr_rough_sum a, sr_rough_sum b) {
    return (sr_rough_sum){a.value + b.value, a.count + b.count};
}

bool sr_note_totals(const sr_summed_table *table, const sr_table_rows *piece, uint64_t before, sr_error *error) {
    sr_total_rows *totals = table->totals;
    bool has_last = piece->last.start.at, has_doubtful = piece->doubtful.start.at;
    if ((!table->rows && piece->first.start.at && !take_row(table, &totals->first, piece->first, before, error)) ||
        (has_last && !take_row(table, &totals->last, piece->last, before, error)) ||
        (has_doubtful && !take_row(table, &totals->doubtful, piece->doubtful, before, error)))
        return false;
    totals->means += piece->means;
    for (size_t k = 0; k < table->dialect->end; k++) {
        sr_text_column *column = &table->columns[k];
        if (!column->is_number)
            continue;
        if (has_last)
            totals->last.claims.at[k].above = joined(column->sum, piece->of[column->slot].above_last);
        if (has_doubtful)
            totals->doubtful.claims.at[k].above = joined(column->sum, piece->of[column->slot].above_doubtful);
        column->sum = joined(column->sum, piece->of[column->slot].sum);
    }
    return true;
}

/* A column that is not read as numbers has only the head's sum. If more rows followed, the claim is believed unless
 * that rules it out. */
static bool is_sum_of_others(const sr_summed_table *table, const sr_total_row *total) {
    for (size_t k = 0; k < total->claims.count; k++) {
        const sr_text_column *column = &table->columns[k];
        const sr_column_survey *survey = &table->survey[k];
        sr_claim claim = total->claims.at[k];
        bool is_known = column->is_number || table->dialect->is_all_surveyed;
        if (is_known ? claim_is_sum(claim, column->is_number ? column->sum.value : survey->sum, table->rows - 1, survey)
                     : claim_may_be_sum(claim, survey))
            return true;
    }
    return false;
}

/* For a row with others below it, such as notes or averages. A weak label counts only if those add nothing. */
static bool is_sum_of_rows_above(const sr_summed_table *table, const sr_total_row *total) {
    for (size_t k = 0; total->rows_above >= 2 && k < total->claims.count; k++) {
        sr_claim claim = total->claims.at[k];
        if (table->columns[k].is_number &&
            (total->label == SR_TOTAL || claim.above.value == table->columns[k].sum.value) &&
            claim_is_sum(claim, claim.above.value, total->rows_above, &table->survey[k]))
            return true;
    }
    return false;
}

static bool is_total(const sr_summed_table *table, const sr_total_row *total) {
    if (!total->label || table->rows < 2)
        return false;
    if (total->rows_above + 1 == table->rows)
        return total->label == SR_TOTAL || is_sum_of_others(table, total);
    return total->rows_above ? is_sum_of_rows_above(table, total) : is_sum_of_others(table, total);
}

static bool claim_is_mean(sr_claim claim, const sr_column_survey *column) {
    double slack = claim.half_unit + (column->half_unit < 0.5 ? column->half_unit : 0) + fabs(claim.value) * 1e-6;
    return (claim.above.value != 0 || column->has_negatives) &&
           fabs(claim.value - claim.above.value / (double)claim.above.count) <= slack;
}

/* A label that several rows have, as among ratings, names no mean. */
static bool sums_up_rows_above(const sr_summed_table *table, const sr_total_row *row) {
    bool is_mean = row->label == SR_MAYBE_MEAN;
    if (!row->label || table->rows - row->rows_above > FOOTER_ROWS || (is_mean && table->totals->means > 1))
        return false;
    for (size_t k = 0; k < row->claims.count; k++) {
        sr_claim claim = row->claims.at[k];
        if (table->columns[k].is_number && claim.above.count >= 2 &&
            (is_mean ? claim_is_mean(claim, &table->survey[k])
                     : claim_is_sum(claim, claim.above.value, claim.above.count, &table->survey[k])))
            return true;
    }
    return false;
}

bool sr_judge_totals(const sr_summed_table *table, sr_text_findings *findings, sr_error *error) {
    const sr_total_rows *totals = table->totals;
    const sr_total_row *total = is_total(table, &totals->first)  ? &totals->first
                                : is_total(table, &totals->last) ? &totals->last
                                                                 : NULL;
    if (total)
        return sr_apply_rule(findings, SR_TEXT_TOTALS, (sr_evidence){.line = total->line}, error);
    sr_evidence evidence = {totals->doubtful.line, .name = totals->doubtful.label == SR_MAYBE_MEAN ? "mean" : "sum"};
    return !sums_up_rows_above(table, &totals->doubtful) || sr_apply_rule(findings, SR_TEXT_SUMMARY, evidence, error);
}

void sr_totals_free(sr_total_rows *totals) {
    SR_FREE(&totals->first.claims);
    SR_FREE(&totals->last.claims);
    SR_FREE(&totals->doubtful.claims);
    *totals = (sr_total_rows){0};
}
