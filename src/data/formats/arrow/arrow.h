/* Arrow's IPC streams, and its files, which Feather 2 is too. */
#ifndef SR_DATA_FORMATS_ARROW_ARROW_H
#define SR_DATA_FORMATS_ARROW_ARROW_H

#include "data/formats/format.h"

bool sr_is_arrow(const uint8_t *head, size_t size);
bool sr_arrow_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
