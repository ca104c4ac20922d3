/* A column of Parquet: a chunk of pages in each row group of each part. */
#ifndef SR_DATA_FORMATS_PARQUET_COLUMN_H
#define SR_DATA_FORMATS_PARQUET_COLUMN_H

#include "data/formats/parquet/page.h"

typedef struct {
    sr_paged_column column;
    SR_VECTOR(sr_parquet_chunk) chunks; /* those that have rows, if the column is read */
} sr_parquet_column;

extern const sr_paged_kind sr_parquet_kind;

#endif
