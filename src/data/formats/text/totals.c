#include "data/formats/text/totals.h"

#include <strings.h>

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
