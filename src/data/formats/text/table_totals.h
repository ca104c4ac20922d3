/* Whether a table has rows of totals among its data. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_TOTALS_H
#define SR_DATA_FORMATS_TEXT_TABLE_TOTALS_H

#include "data/formats/text/table_piece.h"
#include "data/formats/text/totals.h"

typedef struct {
    double value, half_unit; /* of its last place */
    sr_rough_sum above;      /* of its column */
} sr_claim;

/* A row with a label. Starts zeroed. */
typedef struct {
    sr_label label; /* SR_NO_LABEL if there is no such row */
    uint64_t line, rows_above;
    SR_VECTOR(sr_claim) claims; /* for each column; the value is NaN where it has no number */
} sr_total_row;

/* Starts zeroed. */
typedef struct {
    sr_total_row first, last; /* that name a total; the former only if it is the first row of all */
    sr_total_row doubtful;    /* the last with another label */
    uint64_t means;           /* rows that may be one */
} sr_total_rows;

/* The parts of a table that these functions read, and fill in. */
typedef struct {
    const sr_dialect *dialect;
    sr_text_column *columns;
    const sr_column_survey *survey;
    uint64_t rows;
    sr_total_rows *totals;
} sr_summed_table;

/* Takes the sums and labelled rows of a piece that has `before` lines before it, and whose rows are not yet counted. */
bool sr_note_totals(const sr_summed_table *table, const sr_table_rows *piece, uint64_t before, sr_error *error);
/* Once all rows have been read. */
bool sr_judge_totals(const sr_summed_table *table, sr_text_findings *findings, sr_error *error);
void sr_totals_free(sr_total_rows *totals);

#endif
