/* A table's rows in one piece of its text. The piece's output is a chunk, or empty if there are no rows. */
#ifndef SR_FORMATS_TEXT_TABLE_ROWS_H
#define SR_FORMATS_TEXT_TABLE_ROWS_H

#include "formats/text/piece.h"

typedef struct {
    /* Set by the caller. */
    char *name;
    sr_dtype dtype; /* SR_NO_DTYPE if it is unused */
    bool is_key, is_values, is_named, watch;
    bool is_text; /* for sure, so it is only checked for numbers */

    uint32_t slot;   /* among the columns that are kept */
    uint32_t before; /* the bytes that the earlier of those take in a row */
    unsigned facts;
    uint64_t whole;
} sr_text_column;

static inline bool sr_column_is_kept(const sr_text_column *column) {
    return column->dtype && !column->is_text;
}

typedef struct {
    const sr_text_column *columns;
    size_t count, kept, keys; /* of them */
    uint64_t row_bytes;
    const sr_string_table *labels;
} sr_chunk_layout;

/* The piece's own. */
typedef struct {
    sr_words rows;                       /* a word for each kept column, row after row */
    sr_bytes unescaped;                  /* keys that are not in the text as they stand */
    SR_VECTOR(sr_string_query) new_keys; /* their numbers in the chunk are still to be filled in */
    uint64_t total_line;                 /* of the last row, if that calls itself a total; else 0 */
    uint64_t whole[];                    /* as in each kept column */
} sr_table_rows;

void sr_parse_table_rows(const sr_chunk_layout *layout, sr_text_piece *piece);
void sr_free_table_rows(void *own);

#endif
