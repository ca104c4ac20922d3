#include "data/formats/text/table_totals.h"

#include "core/exact/round.h"

/* From a row that the cursor has just started. `above` is left at 0. */
static bool read_total(sr_total_row *total, sr_cursor row, size_t columns, sr_error *error) {
    if (!SR_RESERVE(&total->claims, columns, error))
        return false;
    total->label = sr_row_label(row);
    total->claims.count = 0;
    for (sr_field field; total->claims.count < columns && sr_next_field(&row, &field);) {
        sr_text_value value = sr_field_value(&row, field, SR_F64);
        total->claims.at[total->claims.count++] =
            value.kind == SR_FIELD_NUMBER ? (sr_claim){sr_double(value.element), sr_half_unit(field, value.facts), 0}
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

bool sr_note_totals(const sr_summed_table *table, const sr_table_rows *piece, uint64_t before, sr_error *error) {
    bool has_last = piece->last.start.at;
    if ((!table->rows && piece->first.start.at && !take_row(table, table->first, piece->first, before, error)) ||
        (has_last && !take_row(table, table->last, piece->last, before, error)))
        return false;
    for (size_t k = 0; k < table->dialect->end; k++) {
        sr_text_column *column = &table->columns[k];
        if (column->is_number && has_last)
            table->last->claims.at[k].above = column->sum + piece->of[column->slot].sum_above;
        column->sum += column->is_number ? piece->of[column->slot].sum : 0;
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
        if (is_known ? claim_is_sum(claim, column->is_number ? column->sum : survey->sum, table->rows - 1, survey)
                     : claim_may_be_sum(claim, survey))
            return true;
    }
    return false;
}

/* For a row with others below it, such as notes or averages. A weak label counts only if those add nothing. */
static bool is_sum_of_rows_above(const sr_summed_table *table, const sr_total_row *total) {
    for (size_t k = 0; total->rows_above >= 2 && k < total->claims.count; k++) {
        sr_claim claim = total->claims.at[k];
        if (table->columns[k].is_number && (total->label == SR_TOTAL || claim.above == table->columns[k].sum) &&
            claim_is_sum(claim, claim.above, total->rows_above, &table->survey[k]))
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

bool sr_judge_totals(const sr_summed_table *table, sr_text_findings *findings, sr_error *error) {
    const sr_total_row *total = is_total(table, table->first)  ? table->first
                                : is_total(table, table->last) ? table->last
                                                               : NULL;
    return !total || sr_apply_rule(findings, SR_TEXT_TOTALS, (sr_evidence){.line = total->line}, error);
}
