#include "data/formats/text/totals.h"

#include <strings.h>

static const struct {
    const char *word;
    sr_label label;
} labels[] = {
    {"subtotal", SR_SUBTOTAL},
    {"subtotals", SR_SUBTOTAL},
    {"sub-total", SR_SUBTOTAL},
    {"sub total", SR_SUBTOTAL},
    {"total", SR_TOTAL},
    {"totals", SR_TOTAL},
    {"grand total", SR_TOTAL},
    {"sum", SR_MAYBE_TOTAL},
    {"all", SR_MAYBE_TOTAL},
    {"summe", SR_MAYBE_TOTAL},
    {"gesamt", SR_MAYBE_TOTAL},
    {"gesamtsumme", SR_MAYBE_TOTAL},
    {"gesamtergebnis", SR_MAYBE_TOTAL},
    {"mean", SR_MAYBE_MEAN},
    {"average", SR_MAYBE_MEAN},
    {"avg", SR_MAYBE_MEAN},
    {"mittelwert", SR_MAYBE_MEAN},
    {"durchschnitt", SR_MAYBE_MEAN},
};

/* Of a label with more after it. A remark in brackets changes nothing: "Total (2 items)". */
static sr_label label_before(sr_label label, sr_field rest) {
    rest.end -= rest.text < rest.end && rest.end[-1] == ':';
    if (rest.text == rest.end)
        return label;
    if (!strchr(" (.:", *rest.text))
        return SR_NO_LABEL;
    bool is_remark = *sr_trimmed(rest).text == '(' && rest.end[-1] == ')';
    return is_remark || label == SR_SUBTOTAL || label == SR_MAYBE_MEAN ? label : SR_MAYBE_SUM;
}

sr_label sr_label_of(sr_field field) {
    field = sr_trimmed(field);
    size_t size = sr_field_size(field);
    if (!size || !sr_starts_like_label(field.text))
        return SR_NO_LABEL;
    sr_label label = SR_NO_LABEL;
    for (size_t i = 0; !label && i < sizeof labels / sizeof *labels; i++) {
        size_t length = (*field.text | 0x20) == *labels[i].word ? strlen(labels[i].word) : SIZE_MAX;
        if (length <= size && strncasecmp(labels[i].word, field.text, length) == 0)
            label = label_before(labels[i].label, (sr_field){.text = field.text + length, .end = field.end});
    }
    return label;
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
    if (!sr_drops_totals(cursor->options) || !sr_names_total(sr_row_label(*cursor)))
        return false;
    sr_cursor after = *cursor;
    sr_skip_fields(&after);
    if (!after.fault)
        *cursor = after;
    return !after.fault;
}
