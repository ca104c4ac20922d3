/* The first rows of a text, as one separator splits them, and the choice of that separator. */
#ifndef SR_INPUT_TEXT_SAMPLE_H
#define SR_INPUT_TEXT_SAMPLE_H

#include "input/text_value.h"

typedef struct {
    sr_cursor start;
    size_t count;         /* of fields */
    size_t first, filled; /* all but fields `first` to `filled` - 1 are empty */
    unsigned kinds;       /* of sr_field_kind */
    bool decimal_comma;
} sr_row;

/* Starts zeroed. */
typedef struct {
    sr_bytes list;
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

#endif
