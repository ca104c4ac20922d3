/* What the command line means for Parquet and Arrow. */
#ifndef SR_DATA_FORMATS_TABLE_OPTIONS_H
#define SR_DATA_FORMATS_TABLE_OPTIONS_H

#include <stdbool.h>

typedef struct {
    /* Until a stream ends, any column may yet have a null. Its narrow numbers are then read wider and its integer keys
     * as text, unless the results would show that, in which case it is read to its end first. */
    bool shows_dtypes, shows_key_types;
    bool takes_no_nulls;
    bool doubts_claims; /* an earlier try was misled by a file's metadata */
} sr_table_options;

#endif
