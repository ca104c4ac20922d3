/* Rows of totals: which rows call themselves so, and whether they are. */
#ifndef SR_FORMATS_TEXT_TOTALS_H
#define SR_FORMATS_TEXT_TOTALS_H

#include "base/vector.h"
#include "formats/text/survey.h"

/* From the weakest sign to the strongest. */
typedef enum { SR_NO_LABEL, SR_MAYBE_TOTAL, SR_TOTAL, SR_SUBTOTAL } sr_label;

#define SR_THREE_LETTERS(a, b, c) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16)

/* Whether the text starts as one of the labels in totals.c does. It is quick enough for every row. */
static inline bool sr_starts_like_label(const char *text) {
    uint32_t start;
    memcpy(&start, text, sizeof start);
    start = (start | 0x202020) & 0xffffff;
    return start == SR_THREE_LETTERS('t', 'o', 't') || start == SR_THREE_LETTERS('s', 'u', 'b') ||
           start == SR_THREE_LETTERS('s', 'u', 'm') || start == SR_THREE_LETTERS('a', 'l', 'l') ||
           start == SR_THREE_LETTERS('g', 'r', 'a') || start == SR_THREE_LETTERS('g', 'e', 's');
}

sr_label sr_label_of(sr_field field);
/* That of the first text field of a row that the cursor has just started. */
sr_label sr_row_label(sr_cursor row);
/* Passes the row that the cursor has just started, if --totals drop leaves it out. */
bool sr_drop_total(sr_cursor *cursor);

typedef struct {
    double value, half_unit; /* of its last place */
    double above;            /* the sum of its column's rows above it that have no label */
} sr_claim;

/* A row with a label and a number. Starts zeroed. */
typedef struct {
    sr_label label; /* SR_NO_LABEL if there is no such row */
    uint64_t line, rows_above;
    SR_VECTOR(sr_claim) claims; /* for each column; the value is NaN where it has no number */
} sr_total_row;

/* From a row that the cursor has just started. `above` is left at 0. */
bool sr_read_total(sr_total_row *total, sr_cursor row, size_t columns, sr_error *error);
bool sr_row_has_number(sr_cursor row);
/* Whether the claim could be `sum`, of so many numbers of its column, before they were rounded. */
bool sr_claim_is_sum(sr_claim claim, double sum, uint64_t count, const sr_column_survey *column);
/* The same, of a column of which only the survey's rows have been added up, and others follow. */
bool sr_claim_may_be_sum(sr_claim claim, const sr_column_survey *column);

#endif
