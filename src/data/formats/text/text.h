/* Text: lists of numbers, matrices, and tables as spreadsheets and people save them. */
#ifndef SR_DATA_FORMATS_TEXT_TEXT_H
#define SR_DATA_FORMATS_TEXT_TEXT_H

#include "data/formats/format.h"

/* Adds one array with no name, or one for each column, of SR_NO_DTYPE if that is text or unused. One array is parsed as
 * it is read; a table is parsed here. */
bool sr_text_list(sr_store *store, sr_source *text, const sr_list_request *request, sr_error *error);

/* Whether the first bytes of what would be raw data look like text that holds numbers. */
bool sr_looks_like_text(const uint8_t *head, size_t size);

#endif
