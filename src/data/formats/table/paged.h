/* What Parquet and Arrow share: a table whose columns lie in pages, each of which can be decoded alone. */
#ifndef SR_DATA_FORMATS_TABLE_PAGED_H
#define SR_DATA_FORMATS_TABLE_PAGED_H

#include "data/codec/codec.h"
#include "data/formats/format.h"
#include "data/formats/table/column_type.h"

enum { SR_MOST_NESTING = 64, SR_MOST_METADATA = 256 << 20 };

typedef struct sr_paged_table sr_paged_table;
typedef struct sr_paged_column sr_paged_column;
typedef struct sr_page_job sr_page_job;
typedef struct sr_dictionary sr_dictionary;
typedef struct sr_page_unpacker sr_page_unpacker;

/* The start of each kind's own struct. */
typedef struct {
    uint64_t first_row; /* it need be right only in the first page that a cursor gives */
    uint64_t count;     /* of its elements */
    uint64_t bytes;     /* that decoding it takes besides */
    bool is_estimate;   /* only decoding tells the count */
    bool has_texts;     /* its elements are texts that are not yet numbered */
    /* A share of one, or NULL. */
    sr_dictionary *dictionary;
    bool is_copy; /* decoding it is little more, so nothing is gained by doing that ahead */
} sr_page;

/* The start of each kind's own struct, which begins zeroed. */
typedef struct {
    uint64_t first_row, end_row; /* pages that lie outside may be left out */
    uint64_t page_bytes;         /* the size to aim at, where a kind is free to choose */
    bool is_ahead;               /* the next page is not needed yet, so no input may be waited for */
    bool ended;
    sr_dictionary *dictionary; /* a share of one, or NULL */
} sr_page_cursor;

enum { SR_MOST_PAGE_HEAD = 12 };

/* A page that is left for a device to decompress. Its compressed bytes lie where its elements belong, and must give the
 * head and then the elements. */
typedef struct {
    uint8_t *at; /* NULL if the page was not left */
    uint32_t size, element_bytes, head_size;
    uint8_t head[SR_MOST_PAGE_HEAD];
} sr_packed_page;

typedef struct {
    size_t cursor_size, page_size;
    /* Fills in a zeroed page. Without one, *found stays false. */
    bool (*next_page)(sr_paged_column *column, sr_page_cursor *cursor, sr_page *page, bool *found, sr_error *error);
    /* On any thread. The others are called on the one thread that reads the table. */
    bool (*decode)(sr_page_job *job, const sr_page *page);
    /* These may be NULL. */
    void (*pass)(sr_paged_column *column, const sr_page *page);
    void (*free)(sr_paged_column *column);
    /* Of the pages that it can leave packed; NULL if there are none. */
    const sr_codec *(*device_codec)(const sr_paged_column *column);
    /* On any thread, in place of `decode`, for a column that has such a codec, and neither nulls nor lists. It does
     * nothing with a page that does not suit. */
    bool (*leave_packed)(sr_page_job *job, const sr_page *page, sr_packed_page *packed);
} sr_paged_kind;

/* What a file's metadata says of a column. It may spare a pass, but each page is held to it. */
typedef struct {
    uint64_t nulls;       /* 0, any other number, or SR_UNKNOWN */
    bool lacks_mark;      /* no value is sr_usual_mark */
    uint64_t list_length; /* of every list, none of which is null; or SR_UNKNOWN */
    bool are_binding;     /* the format allows nothing else */
} sr_column_claims;

typedef enum { SR_READ_NOTHING, SR_READ_VALUES, SR_READ_NULLS /* a byte for each row */ } sr_column_reading;

/* The start of each kind's own struct. */
struct sr_paged_column {
    const sr_paged_kind *kind;
    sr_paged_table *table;
    char *name;
    sr_column_type type;
    sr_column_use use;
    sr_column_reading reading;
    sr_column_claims claims;
    bool spells_integers; /* it is text, all of which is whole numbers */

    /* What sr_settle_column finds. */
    sr_dtype dtype; /* of the elements that a reader gives, which may be wider than those that are decoded */
    bool has_nulls, has_null_lists, is_ragged;
    uint64_t mark;   /* the bits that stand for a null */
    uint64_t length; /* the elements of a row; SR_UNKNOWN while lists are surveyed */
    uint8_t *seen;   /* during a survey: for each number under 2^16, whether a value is the mark xor that */
};

struct sr_paged_table {
    sr_source owner; /* through which the store frees it; it has the file's name */
    sr_store *store;
    sr_string_table *labels;
    SR_VECTOR(sr_paged_column *) columns;
    uint64_t rows;
    uint64_t most_page_bytes;

    bool streams;      /* more rows may come, until `hold` has read the rest */
    bool is_read_once; /* it still did when its arrays were made */
    bool (*hold)(sr_paged_table *table, sr_error *error);
    void (*free)(sr_paged_table *table); /* may be NULL */

    /* Memory that its readers share while any is open. */
    size_t readers;
    SR_VECTOR(sr_bytes) spare_buffers;
    pthread_mutex_t lock; /* of the next */
    sr_page_job *spare_jobs;
    sr_page_unpacker *unpacker; /* or NULL; see device_pages.h */
};

static inline bool sr_fail_in_column(const sr_paged_column *column, sr_error *error) {
    return SR_FAIL_IN(error, "%s:%s", column->table->owner.name, column->name);
}

/* The dtype that its pages are decoded to. */
static inline sr_dtype sr_page_dtype(const sr_paged_column *column) {
    return column->reading == SR_READ_NULLS ? SR_U8 : column->type.dtype;
}

#endif
