/* How a text is laid out. */
#ifndef SR_DATA_FORMATS_TEXT_DIALECT_H
#define SR_DATA_FORMATS_TEXT_DIALECT_H

#include "data/formats/format.h"
#include "data/formats/text/survey.h"

typedef struct {
    sr_text_options options;
    char separator;
    sr_notation notation;
    unsigned shown;                 /* the marks that the head shows: SR_POINT, SR_COMMA, both or neither */
    const sr_column_survey *survey; /* of a table's columns */
    bool is_all_surveyed;           /* the head is the whole text */
    bool lenient;                   /* for a listing: no value is read, so none is refused */
    bool is_table;                  /* a header or a text column was seen, or the request needs columns */
    bool has_header;                /* above `offset` */
    bool has_index;                 /* the first column names the rows */
    bool text_first;                /* the first column may hold words, so a row could start with # */
    bool flowing;                   /* lines break anywhere, and of the counts below only `padded` holds */
    bool padded;                    /* if flowing: an empty last field is a trailing separator */
    /* A row has `end` to `most` fields, of which all but `first` to `end` - 1 are empty. */
    size_t first, end, most;
    uint64_t offset, line; /* where the data starts */
} sr_dialect;

/* A cursor with no text yet. It points into the dialect. */
sr_cursor sr_dialect_cursor(const sr_dialect *dialect);

/* Whether it holds a byte that no text does. */
bool sr_is_binary(const char *bytes, size_t size);

#endif
