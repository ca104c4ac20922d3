/* What the head of a text shows of each column. */
#ifndef SR_DATA_FORMATS_TEXT_SURVEY_H
#define SR_DATA_FORMATS_TEXT_SURVEY_H

#include "data/formats/text/value.h"

enum { SR_HEAD_BYTES = 64 << 10 };

typedef struct sr_column_survey {
    sr_facts facts;        /* of all its fields */
    uint8_t first;         /* the kind of the first that is not absent */
    bool not_i64, not_u64; /* some field is no whole number that the dtype holds */
    bool has_negatives;
    uint8_t places;   /* the most that a number shows, if the options ask for them */
    int32_t lead;     /* of its numbers over its words */
    double sum;       /* roughly, of the rows that have no label of a total */
    double half_unit; /* of the finest last place */
} sr_column_survey;

/* Starts zeroed, and is the caller's to free. */
typedef struct {
    sr_bytes names;           /* the header's fields, terminated: one for each, or none */
    sr_column_survey *survey; /* one for each column of a table; of a matrix, the first stands for all */
} sr_columns_seen;

/* The first `columns` fields of the rows from the cursor's line on. To be freed. */
sr_column_survey *sr_survey_columns(sr_cursor from, size_t columns, sr_error *error);
/* The same for the first SR_HEAD_BYTES, with all fields in one column. */
sr_column_survey *sr_survey_as_one(sr_cursor from, sr_error *error);
/* Makes the first column's facts and dtypes those of all. */
void sr_join_surveys(sr_column_survey *survey, size_t columns);

/* Half the unit of a number's last place. */
double sr_half_unit(sr_field number, sr_facts facts);

/* Whether a column of these facts holds codes, which only their text tells apart. */
static inline bool sr_has_codes(sr_facts facts) {
    return facts & SR_CODE || (facts & SR_FIELD_NUMBER && facts & SR_FIELDS_TEXT);
}

#endif
