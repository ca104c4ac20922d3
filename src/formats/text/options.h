/* What the command line says of text. Zeroed, it leaves everything to the rules in splitred-text(7). */
#ifndef SR_FORMATS_TEXT_OPTIONS_H
#define SR_FORMATS_TEXT_OPTIONS_H

#include <stdbool.h>

typedef struct {
    const char *decimal; /* the mark, as the user spelt it; the reader checks it */
    const char *missing; /* the list of --missing; those of its entries that are no numbers are read as NaN */
    const char *totals;  /* "drop" or "keep", as the user spelt it; the reader checks it */
    bool no_quotes, comments, no_comments, header_comment, keep_empty_rows;
    /* The job reads each array once, as it can a pipe, and looks at the labels only when they have ended. A table may
     * then be parsed while its columns are read, all from one thread. */
    bool may_stream;
} sr_text_options;

#endif
