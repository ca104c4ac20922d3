/* The JSON text of a layout, as editors save it, within the limits on its size and depth. */
#ifndef SR_ARRAY_LAYOUT_JSON_H
#define SR_ARRAY_LAYOUT_JSON_H

#include <cjson/cJSON.h>

#include "base/memory.h"

/* Reads a file, or enough of it to pass the limit. The caller frees `text`, also on failure. */
bool sr_document_load(const char *path, sr_bytes *text, sr_error *error);
/* Takes UTF-8, or UTF-16 with its mark. */
cJSON *sr_document_parse(const char *text, size_t size, sr_error *error);

#endif
