/* Numbers the keys of a table's rows. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_KEYS_H
#define SR_DATA_FORMATS_TEXT_TABLE_KEYS_H

#include "data/formats/text/table_piece.h"

/* Fills in the pieces' chunks, on all threads. */
bool sr_number_table_keys(const sr_chunk_layout *layout, sr_string_table *labels, sr_text_piece *pieces, size_t count,
                          sr_error *error);

#endif
