/* A column of Arrow, whose pages are stretches of a batch's rows. */
#ifndef SR_DATA_FORMATS_ARROW_COLUMN_H
#define SR_DATA_FORMATS_ARROW_COLUMN_H

#include "data/formats/table/paged.h"

extern const sr_paged_kind sr_arrow_kind;

#endif
