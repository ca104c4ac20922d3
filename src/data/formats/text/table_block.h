/* Reads a block of a table's plain rows, a column at a time. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_BLOCK_H
#define SR_DATA_FORMATS_TEXT_TABLE_BLOCK_H

#include "data/formats/text/table_piece.h"

/* How many rows a block may have; 0 if the table is not read so. */
size_t sr_most_block_rows(const sr_chunk_layout *layout, const sr_dialect *dialect);

/* Reads up to `most` rows at the piece's cursor, which follow its `above`, and gives their count. It stops before a row
 * that is not plain, has a label, or shows something new of a column, so no rule ever applies to those that it reads.
 */
size_t sr_read_block(const sr_chunk_layout *layout, sr_text_piece *piece, uint64_t above, size_t most);

#endif
