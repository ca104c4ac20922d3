/* Rows of totals: which rows call themselves so, and whether they are. */
#ifndef SR_DATA_FORMATS_TEXT_TOTALS_H
#define SR_DATA_FORMATS_TEXT_TOTALS_H

#include "base/vector.h"
#include "data/formats/text/survey.h"

/* From the weakest sign to the strongest. */
typedef enum { SR_NO_LABEL, SR_MAYBE_TOTAL, SR_TOTAL, SR_SUBTOTAL } sr_label;

/* A place of its own among eight for the first three letters of each label in totals.c. */
#define SR_START_SLOT(start) ((uint32_t)(start)*0x414c343dU >> 29)
#define SR_START(a, b, c) [SR_START_SLOT((a) | (b) << 8 | (c) << 16)] = ((a) | (b) << 8 | (c) << 16)

/* It is quick enough for every field. */
static inline bool sr_starts_like_label(const char *text) {
    static const uint32_t starts[8] = {SR_START('t', 'o', 't'), SR_START('s', 'u', 'b'), SR_START('s', 'u', 'm'),
                                       SR_START('a', 'l', 'l'), SR_START('g', 'r', 'a'), SR_START('g', 'e', 's')};
    uint32_t start;
    memcpy(&start, text, sizeof start);
    start = (start | 0x202020) & 0xffffff;
    return starts[SR_START_SLOT(start)] == start;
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

/* A row with a label. Starts zeroed. */
typedef struct {
    sr_label label; /* SR_NO_LABEL if there is no such row */
    uint64_t line, rows_above;
    SR_VECTOR(sr_claim) claims; /* for each column; the value is NaN where it has no number */
} sr_total_row;

/* From a row that the cursor has just started. `above` is left at 0. */
bool sr_read_total(sr_total_row *total, sr_cursor row, size_t columns, sr_error *error);
/* Whether the claim could be `sum`, of so many numbers of its column, before they were rounded. */
bool sr_claim_is_sum(sr_claim claim, double sum, uint64_t count, const sr_column_survey *column);
/* The same, of a column of which only the survey's rows have been added up, and others follow. */
bool sr_claim_may_be_sum(sr_claim claim, const sr_column_survey *column);

#endif
