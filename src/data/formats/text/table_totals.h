/* Whether a table has rows of totals among its data. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_TOTALS_H
#define SR_DATA_FORMATS_TEXT_TABLE_TOTALS_H

#include "data/formats/text/table.h"

/* Takes the sums and labelled rows of a piece that has `before` lines before it, and whose rows are not yet counted. */
bool sr_note_totals(sr_text_table *table, const sr_table_rows *piece, uint64_t before, sr_error *error);
/* Once all rows have been read. */
bool sr_judge_totals(sr_text_table *table, sr_error *error);

#endif
