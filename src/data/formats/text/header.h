/* Which of a text's first rows are titles, and whether a header follows them. */
#ifndef SR_DATA_FORMATS_TEXT_HEADER_H
#define SR_DATA_FORMATS_TEXT_HEADER_H

#include "data/formats/text/sniffer.h"

/* Sets `top`, `has_header`, `comment` and the dialect's `has_index`, from a sample with at least one row. */
bool sr_find_top(sr_sniffer *self, sr_error *error);

#endif
