/* The encodings of Parquet's values. */
#ifndef SR_DATA_FORMATS_PARQUET_ENCODINGS_H
#define SR_DATA_FORMATS_PARQUET_ENCODINGS_H

#include "data/formats/parquet/runs.h"
#include "data/formats/parquet/schema.h"
#include "data/formats/table/page_job.h"

enum {
    SR_PLAIN,
    SR_PLAIN_DICTIONARY = 2,
    SR_RLE,
    SR_DELTA_BINARY_PACKED = 5,
    SR_DELTA_LENGTH_BYTE_ARRAY,
    SR_DELTA_BYTE_ARRAY,
    SR_RLE_DICTIONARY,
    SR_BYTE_STREAM_SPLIT
};

/* The values of a page, without its nulls. */
typedef struct {
    const sr_leaf_layout *layout;
    uint64_t encoding, count;
    sr_thrift data; /* in scratch memory, unless it is the elements already */
    const sr_dictionary *dictionary;
} sr_encoded_values;

static inline bool sr_needs_dictionary(uint64_t encoding) {
    return encoding == SR_PLAIN_DICTIONARY || encoding == SR_RLE_DICTIONARY;
}

bool sr_decode_values(sr_page_job *job, sr_encoded_values *values, void *elements);

#endif
