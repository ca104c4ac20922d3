#include "data/formats/text/totals.h"

#include <strings.h>

#include "core/exact/round.h"

static const struct {
    const char *word;
    sr_label label;
} labels[] = {
    {"subtotal", SR_SUBTOTAL},          {"subtotals", SR_SUBTOTAL}, {"sub-total", SR_SUBTOTAL},
    {"sub total", SR_SUBTOTAL},         {"total", SR_TOTAL},        {"totals", SR_TOTAL},
    {"grand total", SR_TOTAL},          {"sum", SR_MAYBE_TOTAL},    {"all", SR_MAYBE_TOTAL},
    {"summe", SR_MAYBE_TOTAL},          {"gesamt", SR_MAYBE_TOTAL}, {"gesamtsumme", SR_MAYBE_TOTAL},
    {"gesamtergebnis", SR_MAYBE_TOTAL},
};

sr_label sr_label_of(sr_field field) {
    field = sr_trimmed(field);
    size_t size = sr_field_size(field);
    if (!size || !sr_starts_like_label(field.text))
        return SR_NO_LABEL;
    size -= field.end[-1] == ':';
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (strlen(labels[i].word) == size && strncasecmp(labels[i].word, field.text, size) == 0)
            return labels[i].label;
    return SR_NO_LABEL;
}

/* Values are read only in a row that has such a word. Only NA, nan, null and inf start with a letter and are no text.
 */
sr_label sr_row_label(sr_cursor row) {
    sr_cursor ahead = row;
    sr_field found, field;
    sr_label label = SR_NO_LABEL;
    while (!label && sr_next_field(&ahead, &found))
        if (!(label = sr_label_of(found)) && sr_is_letter(*found.text) && !strchr("NnIi", *found.text))
            return SR_NO_LABEL;
    while (label && sr_next_field(&row, &field) && field.text != found.text)
        if (sr_field_value(&row, field, SR_F64).kind & SR_FIELDS_TEXT)
            return SR_NO_LABEL;
    return label;
}

bool sr_drop_total(sr_cursor *cursor) {
    if (!sr_drops_totals(cursor->options) || !sr_row_label(*cursor))
        return false;
    sr_cursor after = *cursor;
    sr_skip_fields(&after);
    if (!after.fault)
        *cursor = after;
    return !after.fault;
}

bool sr_read_total(sr_total_row *total, sr_cursor row, size_t columns, sr_error *error) {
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

/* Whole numbers are mostly counts, which were never rounded, so a sum of them must be within a tenth. A column of zeros
 * shows nothing. */
bool sr_claim_is_sum(sr_claim claim, double sum, uint64_t count, const sr_column_survey *column) {
    double size = fabs(claim.value), slack = claim.half_unit + (double)count * column->half_unit + size * 1e-6;
    return (sum != 0 || column->has_negatives) &&
           fabs(claim.value - sum) <= (column->half_unit >= 0.5 ? fmin(slack, size / 10) : slack);
}

bool sr_claim_may_be_sum(sr_claim claim, const sr_column_survey *column) {
    bool has_numbers = column->facts & SR_FIELD_NUMBER && fabs(claim.value) > 0;
    return has_numbers && (column->has_negatives || claim.value >= column->sum * 0.9);
}
