/* A table, parsed once into chunks from which each column is read. */
#ifndef SR_DATA_FORMATS_TEXT_TABLE_H
#define SR_DATA_FORMATS_TEXT_TABLE_H

#include "data/array/store.h"
#include "data/formats/text/chunk_queue.h"
#include "data/formats/text/scanner.h"
#include "data/formats/text/table_rows.h"
#include "data/formats/text/table_totals.h"

typedef struct {
    sr_source owner; /* through which the store frees it */
    sr_source *text;
    sr_dialect dialect;
    sr_text_findings findings;
    sr_text_column *columns;  /* dialect.end of them */
    sr_column_survey *survey; /* as many */
    sr_string_table *labels;

    sr_chunk_layout layout;
    uint64_t rows;
    sr_line_map lines; /* if it has keys */
    sr_total_rows totals;
    sr_text_scanner *scanner;
    bool ended;
    bool starts_over; /* codes or more places, past the head, stopped the parsing */
    sr_chunk_queue chunks;
    uint64_t most_waiting; /* bytes of them in memory */
} sr_text_table;

/* It belongs to the store, and takes the survey and the findings. The caller then describes the columns. */
sr_text_table *sr_table_new(sr_store *store, sr_source *text, const sr_dialect *dialect, sr_columns_seen *seen,
                            sr_text_findings *findings, sr_error *error);
/* Parses the first rows. */
bool sr_table_start(sr_text_table *table, sr_store *store, sr_error *error);
/* After a failure: whether it was to start over. The caller then describes the columns and starts again. */
bool sr_table_start_over(sr_text_table *table);
/* Parses all the others, into a spool. Without this, they are parsed as the columns are read, once and side by side. */
bool sr_table_spool(sr_text_table *table, sr_error *error);
/* Refuses a field that one of the columns has no element for. */
bool sr_table_refuse(sr_text_table *table, const sr_sighting *field, sr_error *error);
/* Parses on, for a column that has read all that there is. */
bool sr_table_parse_more(sr_text_table *table, sr_error *error);
/* After its columns have become arrays. */
bool sr_table_listed(sr_text_table *table, sr_error *error);

static inline bool sr_table_is_full(const sr_text_table *table) {
    return table->chunks.end - table->chunks.first > table->most_waiting;
}

#endif
