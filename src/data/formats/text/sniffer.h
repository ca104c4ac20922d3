/* A search for a text's dialect, which several files take part in. */
#ifndef SR_DATA_FORMATS_TEXT_SNIFFER_H
#define SR_DATA_FORMATS_TEXT_SNIFFER_H

#include "data/formats/text/dialect.h"
#include "data/formats/text/rules.h"
#include "data/formats/text/sample.h"

typedef struct {
    const sr_list_request *request;
    sr_dialect *dialect;
    sr_text_findings *findings;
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

static inline bool sr_apply_to_row(const sr_sniffer *self, sr_text_rule rule, const sr_row *row, sr_error *error) {
    sr_evidence evidence = {row->start.line, sr_field_excerpt(sr_row_line(row)), .fields = row->count};
    return sr_apply_rule(self->findings, rule, evidence, error);
}

#endif
