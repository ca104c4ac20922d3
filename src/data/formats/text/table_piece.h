/* A table's columns, and what one piece of its text has of them. The piece's output is a chunk, or empty if there are
 * no rows. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_PIECE_H
#define SR_DATA_FORMATS_TEXT_TABLE_PIECE_H

#include "data/formats/text/line_map.h"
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
    sr_time_grain grain;

    bool is_number;  /* it is kept, and neither a key nor only counted */
    uint32_t slot;   /* among the columns that are kept */
    uint32_t key;    /* and among the keys */
    uint32_t before; /* the bytes that the earlier kept columns take in a row */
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
    sr_marks marks;
    bool seeks_totals;
} sr_chunk_layout;

/* Of a kept column's rows in a piece. */
typedef struct {
    uint64_t whole, whole_of_block;
    sr_rough_sum sum, above_last, above_doubtful;
} sr_column_sums;

/* A row with a label. */
typedef struct {
    sr_cursor start; /* its `at` is NULL if there is none */
    uint64_t rows_above;
} sr_labelled_row;

/* The piece's own. */
typedef struct {
    char *elements;                      /* in the piece's output */
    uint64_t room;                       /* rows of each column there, and in `key_words` */
    sr_words key_words;                  /* which tell where the keys' texts are */
    sr_bytes unescaped;                  /* keys that are not in the text as they stand */
    SR_VECTOR(sr_string_query) new_keys; /* that the table's labels lack */
    sr_line_map lines;
    bool may_have_label;                   /* the row that is being read */
    sr_labelled_row first, last, doubtful; /* as in sr_total_rows */
    uint64_t means;
    uint64_t summed;     /* rows */
    sr_column_sums of[]; /* each kept column */
} sr_table_rows;

static inline char *sr_elements_of(const sr_table_rows *rows, const sr_text_column *column) {
    return rows->elements + rows->room * column->before;
}

static inline uint64_t *sr_key_words_of(const sr_table_rows *rows, const sr_text_column *column) {
    return rows->key_words.at + rows->room * column->key;
}

/* A key's word has its length in the high half, and its offset from the piece's start or in `unescaped` in the low. */
#define SR_IS_UNESCAPED ((uint64_t)1 << 31)

static inline uint64_t sr_key_word(const char *start, const char *text, const char *end) {
    return (uint64_t)(end - text) << 32 | (uint64_t)(text - start);
}

static inline void sr_put_element(char *to, uint64_t bits, size_t size) {
    if (size == sizeof bits)
        memcpy(to, &bits, sizeof bits);
    else
        memcpy(to, &bits, size);
}

/* Every spelling of NaN that a text column may be expected to have starts with an n or a #. */
static inline bool sr_is_absent(const sr_text_piece *piece, sr_field field) {
    const char *missing = piece->dialect->options.missing;
    return field.text == field.end ||
           ((missing || ((*field.text | 0x20) == 'n' && sr_field_size(field) <= strlen("null")) ||
             *field.text == '#') &&
            sr_means_missing(missing, field));
}

/* In a column that has had a word, another tells nothing. Of numbers, only inf and nan start with a letter. */
static inline bool sr_is_known_word(const sr_text_piece *piece, size_t index, sr_field field) {
    return piece->facts.of.at[index] & SR_FIELD_WORD && field.text < field.end && sr_is_letter(*field.text) &&
           ((*field.text | 0x20) != 'i' || (field.text[2] | 0x20) != 'f');
}

#endif
