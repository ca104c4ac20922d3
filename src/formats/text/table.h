/* A table, parsed once into one spool from which each column is read. */
#ifndef SR_FORMATS_TEXT_TABLE_H
#define SR_FORMATS_TEXT_TABLE_H

#include "array/store.h"
#include "formats/text/scanner.h"

typedef struct {
    /* Set by the caller. */
    char *name;
    sr_dtype dtype; /* SR_NO_DTYPE if it is unused */
    bool is_key, is_values, is_named, watch;

    size_t slot; /* among the used columns */
    unsigned kinds;
    uint64_t whole;
    sr_sighting word, misfit; /* the first field that is no number, and the first other that the dtype cannot hold */
} sr_text_column;

typedef struct {
    /* Set by the caller. */
    sr_dialect dialect;
    sr_text_column *columns; /* dialect.end of them */
    sr_string_table *labels;
    bool lenient; /* a column of numbers and words is text, not an error */

    const char *file;
    size_t used;
    uint64_t rows;
    uint64_t total_line;            /* of the last row, if that calls itself a total; else 0 */
    const sr_stream_source *chunks; /* mapped; each is a row count, and then that many words of each used column */
} sr_text_table;

bool sr_text_table_parse(sr_text_table *table, sr_source *text, sr_store *store, sr_error *error);
/* Sets the error for one of a column's sightings. */
bool sr_column_misfit(const sr_text_table *table, const sr_text_column *column, const sr_sighting *field,
                      sr_error *error);
/* The elements of a used column. It needs the table's store, but not the table. */
sr_source *sr_column_source(const sr_text_table *table, const sr_text_column *column, sr_source *text, sr_error *error);

#endif
