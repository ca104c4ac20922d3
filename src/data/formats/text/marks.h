/* One decision on the decimal mark for a whole text, and the commas that could be marks or separators. */
#ifndef SR_DATA_FORMATS_TEXT_MARKS_H
#define SR_DATA_FORMATS_TEXT_MARKS_H

#include "data/formats/text/sniffer.h"

/* Sets the dialect's `notation` and `shown`. The survey was made with either mark, unless --decimal gave one. */
void sr_settle_marks(sr_dialect *dialect, const sr_column_survey *survey, size_t columns);
/* For a guessed separator. */
bool sr_check_blanks(const sr_sniffer *sniffer, sr_error *error);
/* For a guessed separator, and rows whose count of fields no header confirms. */
bool sr_check_commas(const sr_sniffer *sniffer, sr_error *error);

#endif
