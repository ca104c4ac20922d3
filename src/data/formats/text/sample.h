/* The first rows of a text, as one separator splits them, and the choice of that separator. */
#ifndef SR_DATA_FORMATS_TEXT_SAMPLE_H
#define SR_DATA_FORMATS_TEXT_SAMPLE_H

#include "base/vector.h"
#include "data/formats/text/value.h"

typedef struct {
    sr_cursor start;
    size_t count;         /* of fields */
    size_t first, filled; /* all but fields `first` to `filled` - 1 are empty */
    unsigned kinds;       /* of its fields */
    bool spans;           /* several lines */
} sr_row;

/* Starts zeroed. */
typedef struct {
    SR_VECTOR(sr_row) list;
    const sr_row *rows;
    size_t count;
    unsigned kinds;
    const sr_row *usual; /* the first with the field count of the data; NULL if there are no rows */
} sr_sample;

/* Reads the row that the cursor has started. */
sr_row sr_survey_row(sr_cursor *cursor);
bool sr_take_sample(sr_sample *sample, sr_cursor from, sr_error *error);
/* SR_WHOLE_LINE if nothing splits the rows. Keys may hold blanks. */
bool sr_choose_separator(sr_cursor from, bool keys, char *separator, sr_error *error);

/* Whether there are commas, and each line that has one is a single number with its thousands grouped. */
bool sr_commas_group_thousands(const sr_sample *sample);

/* Whether it is a number with a currency or percent sign, in which a comma would be no separator. */
bool sr_is_one_amount(const sr_cursor *cursor, sr_field text);

sr_field sr_first_field(const sr_row *row);
/* The row's first line, without the blanks around it. */
sr_field sr_row_line(const sr_row *row);

/* The fields that are filled in any usual row from `from` on: *first to *end - 1. All of them, if none is. */
void sr_find_filled(const sr_sample *sample, size_t from, size_t *first, size_t *end);

#endif
