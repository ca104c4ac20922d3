/* The metadata at the end of a Parquet file: its schema, and where the chunks of its columns lie. */
#ifndef SR_DATA_FORMATS_PARQUET_FOOTER_H
#define SR_DATA_FORMATS_PARQUET_FOOTER_H

#include "data/formats/parquet/column.h"

typedef struct {
    sr_source *source;
    sr_bytes bytes;
    uint64_t start; /* in the file */
    uint64_t rows;
    sr_parquet_schema schema;
    sr_thrift groups; /* at the first of them */
    size_t group_count;
} sr_parquet_footer;

/* Of a random source. It must be freed even if this fails. */
bool sr_parquet_footer_read(sr_parquet_footer *footer, sr_source *source, uint64_t memory, sr_error *error);
/* Adds its chunks, and what their statistics claim, to the columns that are read. There is one for each leaf. */
bool sr_parquet_footer_give_chunks(const sr_parquet_footer *footer, sr_parquet_column *const *columns, sr_error *error);
void sr_parquet_footer_free(sr_parquet_footer *footer);

#endif
