/* Parses a table's rows in one piece of its text. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_ROWS_H
#define SR_DATA_FORMATS_TEXT_TABLE_ROWS_H

#include "data/formats/text/table_piece.h"

/* It leaves the keys to table_keys.h. */
void sr_parse_table_rows(const sr_chunk_layout *layout, sr_text_piece *piece);
void sr_free_table_rows(void *own);

#endif
