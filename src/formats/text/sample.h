/* The first rows of a text, as one separator splits them, and the choice of that separator. */
#ifndef SR_FORMATS_TEXT_SAMPLE_H
#define SR_FORMATS_TEXT_SAMPLE_H

#include "base/vector.h"
#include "formats/text/value.h"

typedef struct {
    sr_cursor start;
    size_t count;         /* of fields */
    size_t first, filled; /* all but fields `first` to `filled` - 1 are empty */
    unsigned kinds;       /* of its fields */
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

/* The row's first line, without the blanks around it. */
sr_field sr_row_line(const sr_row *row);

typedef struct {
    uint8_t kinds, first; /* of all its fields, and of the first that is not absent */
} sr_column_survey;

/* What the head shows of a table's columns. Starts zeroed, and is the caller's to free. */
typedef struct {
    sr_bytes names;           /* the header's fields, terminated: one for each, or none */
    sr_column_survey *survey; /* one for each, or NULL if there are no rows */
} sr_columns_seen;

/* The first `columns` fields of the rows from `from` on. To be freed. */
sr_column_survey *sr_survey_columns(const sr_sample *sample, size_t from, size_t columns, sr_error *error);
/* The fields that are filled in any usual row from `from` on: *first to *end - 1. All of them, if none is. */
void sr_find_filled(const sr_sample *sample, size_t from, size_t *first, size_t *end);

#endif
