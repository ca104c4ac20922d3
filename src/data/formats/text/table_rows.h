/* A table's rows in one piece of its text. The piece's output is a chunk, or empty if there are no rows. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_ROWS_H
#define SR_DATA_FORMATS_TEXT_TABLE_ROWS_H

#include "data/formats/text/piece.h"

/* Of the numbers in the rows that name no total. */
typedef struct {
    double value;
    uint64_t count;
} sr_rough_sum;

typedef struct {
    /* Set by the caller. */
    char *name;
    sr_dtype dtype;    /* SR_NO_DTYPE if it is unused */
    sr_text_type type; /* that its fields are read as */
    bool is_key, is_values, is_named, watch;
    bool is_text;      /* for sure, so it is only checked for numbers */
    bool is_counted;   /* instead: its elements are 1 where a field is absent, and else 0 */
    bool awaits_codes; /* it would have been read as keys, had the head shown any */
    bool checks_codes; /* it is read as numbers, but they must differ where its codes do */

    bool is_number;  /* it is kept, and neither a key nor only counted */
    uint32_t slot;   /* among the columns that are kept */
    uint32_t before; /* the bytes that the earlier of those take in a row */
    sr_facts facts;
    uint64_t whole;
    sr_rough_sum sum;
} sr_text_column;

static inline bool sr_column_is_kept(const sr_text_column *column) {
    return column->dtype && !column->is_text;
}

typedef struct {
    const sr_text_column *columns;
    size_t count, kept, keys; /* of them */
    uint64_t row_bytes;
    const sr_string_table *labels;
    bool tells_codes, seeks_totals;
} sr_chunk_layout;

/* Of a kept column's rows in a piece. */
typedef struct {
    uint64_t whole;
    sr_rough_sum sum, above_last, above_doubtful;
} sr_column_sums;

/* A row with a label. */
typedef struct {
    sr_cursor start; /* its `at` is NULL if there is none */
    uint64_t rows_above;
} sr_labelled_row;

/* The piece's own. */
typedef struct {
    sr_words rows;                         /* a word for each kept column, row after row */
    sr_bytes unescaped;                    /* keys that are not in the text as they stand */
    SR_VECTOR(sr_string_query) new_keys;   /* their numbers in the chunk are still to be filled in */
    bool may_have_label;                   /* the row that is being read */
    sr_labelled_row first, last, doubtful; /* as in sr_total_rows */
    uint64_t means;
    uint64_t summed;     /* rows */
    sr_column_sums of[]; /* each kept column */
} sr_table_rows;

void sr_parse_table_rows(const sr_chunk_layout *layout, sr_text_piece *piece);
void sr_free_table_rows(void *own);

#endif
