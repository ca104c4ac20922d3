/* One page of Parquet: its header, and its decoding. */
#ifndef SR_DATA_FORMATS_PARQUET_PAGE_H
#define SR_DATA_FORMATS_PARQUET_PAGE_H

#include "data/formats/parquet/schema.h"
#include "data/formats/table/page_codecs.h"

/* The pages of one column in one row group. */
typedef struct {
    sr_source *source;
    uint64_t start, end;   /* bytes that hold its pages */
    uint64_t rows, values; /* the latter counts nulls and empty lists too */
    sr_page_codec codec;
    sr_leaf_layout layout;
} sr_parquet_chunk;

typedef enum { SR_DATA_PAGE, SR_INDEX_PAGE, SR_DICTIONARY_PAGE, SR_DATA_PAGE_V2 } sr_page_type;

typedef struct {
    uint64_t start, body; /* in the file: of the header, and of what follows it */
    uint64_t type, size, stored_size;
    uint64_t values, encoding;
    bool has_checksum;
    uint32_t checksum;
    uint64_t definition_encoding, repetition_encoding; /* of version 1 */
    uint64_t definition_bytes, repetition_bytes;       /* of version 2, which never compresses them */
    bool is_stored;
} sr_page_header;

/* Of the page at byte `start` of the file, all of which it finds to lie in the chunk. */
bool sr_page_header_read(sr_page_header *header, const sr_parquet_chunk *chunk, uint64_t start, sr_error *error);
/* If its elements are texts, they are left in the job's output, to be numbered. */
bool sr_decode_dictionary_page(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                               sr_dictionary *dictionary);
/* The dictionary may be NULL, unless the page's encoding needs one. */
bool sr_decode_data_page(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                         const sr_dictionary *dictionary);
/* As sr_paged_kind's leave_packed. A page suits if it is compressed, plain, and seems to have no nulls. */
bool sr_leave_page_packed(sr_page_job *job, const sr_parquet_chunk *chunk, const sr_page_header *header,
                          sr_packed_page *packed);

#endif
