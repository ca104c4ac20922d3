/* Settles, before a column is read, the length of its lists and the value that will stand for its nulls.
 *
 * A column with no nulls needs no such mark, and takes the fastest paths. Otherwise the mark is a value that the column
 * does not hold; if its dtype has none to spare, it is read in a wider one. The file's claims spare the pass that would
 * show this, if they suffice and the first pages bear them out. */
#ifndef SR_DATA_FORMATS_TABLE_COLUMN_SURVEY_H
#define SR_DATA_FORMATS_TABLE_COLUMN_SURVEY_H

#include "data/formats/table/paged.h"

bool sr_settle_column(sr_paged_column *column, bool heeds_claims, sr_error *error);
/* Gives it sr_wider_dtype and the mark of that, if there is one. */
void sr_widen_column(sr_paged_column *column);

#endif
