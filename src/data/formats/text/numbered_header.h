/* Headers that are numbers, such as years or wavelengths, and so look like data. */
#ifndef SR_DATA_FORMATS_TEXT_NUMBERED_HEADER_H
#define SR_DATA_FORMATS_TEXT_NUMBERED_HEADER_H

#include "data/formats/text/sniffer.h"

/* Whether the numbers of a row of the sample are so unlike those below it that they may name the columns. */
bool sr_may_be_names(const sr_sniffer *sniffer, const sr_row *row);
/* Whether its numbers are 0, 1, 2 and so on, and it has no word. */
bool sr_counts_from_zero(const sr_row *row);

#endif
