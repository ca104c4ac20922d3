/* Parquet's schema: a tree of groups, whose leaves are the columns. */
#ifndef SR_DATA_FORMATS_PARQUET_SCHEMA_H
#define SR_DATA_FORMATS_PARQUET_SCHEMA_H

#include "data/formats/parquet/thrift.h"
#include "data/formats/table/paged.h"

typedef enum {
    SR_PARQUET_BOOLEAN,
    SR_PARQUET_INT32,
    SR_PARQUET_INT64,
    SR_PARQUET_INT96,
    SR_PARQUET_FLOAT,
    SR_PARQUET_DOUBLE,
    SR_PARQUET_BYTE_ARRAY,
    SR_PARQUET_FIXED_BYTES
} sr_physical_type;

/* How a column's pages are to be understood. */
typedef struct {
    sr_physical_type physical;
    sr_stored_type stored;
    uint8_t most_repetition;
    /* The definition levels from which a value is there, and from which its row is not null. The outermost list is
     * empty at just the latter. */
    uint8_t value_level, row_level;
} sr_leaf_layout;

typedef struct {
    char *name;
    sr_column_type type;
    sr_leaf_layout layout;
} sr_parquet_leaf;

/* Starts zeroed. */
typedef SR_VECTOR(sr_parquet_leaf) sr_parquet_schema;

/* From `count` elements. If they are damaged it sets `failed` of `in`, and no error. */
bool sr_parquet_schema_read(sr_parquet_schema *schema, sr_thrift *in, size_t count, uint64_t most_bytes,
                            sr_error *error);
void sr_parquet_schema_free(sr_parquet_schema *schema);

#endif
