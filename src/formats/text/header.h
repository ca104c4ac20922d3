/* Which of a text's first rows are titles, and whether a header follows them. */
#ifndef SR_FORMATS_TEXT_HEADER_H
#define SR_FORMATS_TEXT_HEADER_H

#include "formats/text/dialect.h"
#include "formats/text/sample.h"

/* A search for a dialect. */
typedef struct {
    const sr_list_request *request;
    sr_dialect *dialect;
    sr_findings *findings;
    sr_columns_seen *columns;
    sr_bytes head;
    bool has_all;   /* the head is the whole text */
    bool told;      /* the separator is no guess */
    bool lone_keys; /* the text is an operand of keys, with no column picked */
    sr_cursor start;
    sr_sample sample;
    size_t top; /* the sample's first row that is no title */
    bool has_header;
    sr_cursor comment; /* if its `at` is set: within a comment that is the header */
} sr_sniffer;

/* Sets `top`, `has_header`, `comment` and the dialect's `has_index`, from a sample with at least one row. */
bool sr_find_top(sr_sniffer *self, sr_error *error);
/* Whether its fields, after any empty ones, are 0, 1, 2 and so on. */
bool sr_counts_from_zero(const sr_row *row);

#endif
