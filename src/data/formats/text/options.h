/* What the command line says of text. Zeroed, it leaves everything to the rules in splitred-text(7). */
#ifndef SR_DATA_FORMATS_TEXT_OPTIONS_H
#define SR_DATA_FORMATS_TEXT_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* What the job makes of codes, such as 0042 and 042, in what it reduces. */
typedef enum {
    SR_CODES_ARE_NUMBERS,
    SR_CODES_ARE_TEXT,    /* it only tells values apart */
    SR_CODES_MUST_DIFFER, /* it does that and needs their values too, so two codes may not be one number */
} sr_code_reading;

typedef struct {
    const char *decimal; /* the mark, as the user spelt it; the reader checks it */
    const char *missing; /* the list of --missing; those of its entries that are no numbers are read as NaN */
    const char *totals;  /* "drop" or "keep", as the user spelt it; the reader checks it */
    const char *date_format;
    bool no_quotes, comments, no_comments, header_comment, keep_empty_rows;
    sr_code_reading codes;
    bool keeps_text; /* columns of words are wanted as well as those of numbers, and are read as keys are */
    bool joins;      /* the columns of several inputs become one, so they must be read alike */
    bool has_dtype;  /* the user gave one, and so has accepted its rounding */
    bool reads_decimals;
    bool finds_places; /* they have the most that their column shows, and not `places` */
    uint8_t places;
    bool skips_nan; /* so decimals, which have no NaN, can be missing instead */
    /* The job reads each array once, as it can a pipe, and looks at the labels only when they have ended. A table may
     * then be parsed while its columns are read, all from one thread. */
    bool may_stream, side_by_side;
} sr_text_options;

static inline bool sr_drops_totals(const sr_text_options *options) {
    return options->totals && *options->totals == 'd';
}

#endif
