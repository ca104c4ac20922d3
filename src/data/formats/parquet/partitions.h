/* The columns of text that `key=value` folders stand for. */
#ifndef SR_DATA_FORMATS_PARQUET_PARTITIONS_H
#define SR_DATA_FORMATS_PARQUET_PARTITIONS_H

#include "data/formats/table/paged.h"

/* Paths are those of parts, from inside the table's folder. */

/* A column for each key of the first part that the table does not have already. */
bool sr_add_partition_columns(sr_paged_table *table, const char *path, sr_error *error);
/* Gives them the values of the next part. Its keys must be those of the first. */
bool sr_add_partition(sr_paged_table *table, const char *path, const char *first_path, uint64_t rows, sr_error *error);

#endif
