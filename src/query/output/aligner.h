/* Shows tab-separated lines as a table, for a terminal. Lines are held back a page at a time; columns can widen from
 * one page to the next, but never narrow. */
#ifndef SR_QUERY_OUTPUT_ALIGNER_H
#define SR_QUERY_OUTPUT_ALIGNER_H

#include "base/string_table.h"
#include "core/ops/spec.h"
#include "core/types/shape.h"
#include "query/output/file.h"

enum { SR_MOST_FIELDS = 1 + SR_MOST_PARTS + 2 * SR_MOST_AXES + SR_MOST_OPS };

/* Starts zeroed. */
typedef struct {
    int words; /* how many leading fields are set flush left; the others are numbers */
    sr_bytes lines;
    size_t width[SR_MOST_FIELDS];
} sr_aligner;

/* The places that a terminal gives to escaped text. Where the locale knows no better, a character takes one. */
size_t sr_shown_width(const char *text, const char *end);

/* Takes whole lines. */
bool sr_aligner_write(sr_aligner *self, sr_file *file, const void *lines, size_t size, sr_error *error);
bool sr_aligner_flush(sr_aligner *self, sr_file *file, sr_error *error);

#endif
