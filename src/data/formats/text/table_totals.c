#include "data/formats/text/table_totals.h"

static bool take_row(const sr_text_table *table, sr_total_row *total, sr_labelled_row row, uint64_t before,
                     sr_error *error) {
    total->line = before + row.start.line;
    total->rows_above = table->rows + row.rows_above;
    return sr_read_total(total, row.start, table->dialect.end, error);
}

bool sr_note_totals(sr_text_table *table, const sr_table_rows *piece, uint64_t before, sr_error *error) {
    bool has_last = piece->last.start.at;
    if ((!table->rows && piece->first.start.at && !take_row(table, &table->first, piece->first, before, error)) ||
        (has_last && !take_row(table, &table->last, piece->last, before, error)))
        return false;
    for (size_t k = 0; k < table->dialect.end; k++) {
        sr_text_column *column = &table->columns[k];
        if (column->is_number && has_last)
            table->last.claims.at[k].above = column->sum + piece->of[column->slot].sum_above;
        column->sum += column->is_number ? piece->of[column->slot].sum : 0;
    }
    return true;
}

/* A column that is not read as numbers has only the head's sum. If more rows followed, the claim is believed unless
 * that rules it out. */
static bool is_sum_of_others(const sr_text_table *table, const sr_total_row *total) {
    for (size_t k = 0; k < total->claims.count; k++) {
        const sr_text_column *column = &table->columns[k];
        const sr_column_survey *survey = &table->survey[k];
        sr_claim claim = total->claims.at[k];
        bool is_known = column->is_number || table->dialect.is_all_surveyed;
        if (is_known ? sr_claim_is_sum(claim, column->is_number ? column->sum : survey->sum, table->rows - 1, survey)
                     : sr_claim_may_be_sum(claim, survey))
            return true;
    }
    return false;
}

/* For a row with others below it, such as notes or averages. A weak label counts only if those add nothing. */
static bool is_sum_of_rows_above(const sr_text_table *table, const sr_total_row *total) {
    for (size_t k = 0; total->rows_above >= 2 && k < total->claims.count; k++) {
        sr_claim claim = total->claims.at[k];
        if (table->columns[k].is_number && (total->label == SR_TOTAL || claim.above == table->columns[k].sum) &&
            sr_claim_is_sum(claim, claim.above, total->rows_above, &table->survey[k]))
            return true;
    }
    return false;
}

static bool is_total(const sr_text_table *table, const sr_total_row *total) {
    if (!total->label || table->rows < 2)
        return false;
    if (total->rows_above + 1 == table->rows)
        return total->label == SR_TOTAL || is_sum_of_others(table, total);
    return total->rows_above ? is_sum_of_rows_above(table, total) : is_sum_of_others(table, total);
}

bool sr_judge_totals(sr_text_table *table, sr_error *error) {
    const sr_total_row *total = is_total(table, &table->first)  ? &table->first
                                : is_total(table, &table->last) ? &table->last
                                                                : NULL;
    return !total || sr_apply_rule(&table->findings, SR_TEXT_TOTALS, (sr_evidence){.line = total->line}, error);
}
