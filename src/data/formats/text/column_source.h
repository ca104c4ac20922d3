/* The elements of a table's column, which it takes out of the table's chunks. */
#ifndef SR_DATA_FORMATS_TEXT_COLUMN_SOURCE_H
#define SR_DATA_FORMATS_TEXT_COLUMN_SOURCE_H

#include "data/formats/text/table.h"

/* Of a column that is kept. */
sr_source *sr_column_source(sr_text_table *table, const sr_text_column *column, sr_error *error);

/* These take any array. Whether it is a column, or a view of one, that is parsed as it is read, and so only once: */
bool sr_column_streams(const sr_array *array);
/* For a second reader of such a column, beside the first; any other array is its own twin. Some column of the table
 * must still be unread. */
sr_array *sr_column_twin(sr_store *store, sr_array *array, sr_error *error);
/* The line of one of its keys, or 0. */
uint64_t sr_column_line(const sr_array *array, uint64_t row);

#endif
