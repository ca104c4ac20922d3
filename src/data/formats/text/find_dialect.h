/* Finds a text's dialect from the flags and a bounded head. Later rows that disagree are errors. */
#ifndef SR_DATA_FORMATS_TEXT_FIND_DIALECT_H
#define SR_DATA_FORMATS_TEXT_FIND_DIALECT_H

#include "data/formats/text/dialect.h"
#include "data/formats/text/rules.h"

bool sr_find_dialect(sr_source *text, const sr_list_request *request, sr_dialect *dialect, sr_columns_seen *columns,
                     sr_text_findings *findings, sr_error *error);

#endif
