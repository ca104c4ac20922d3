/* The JSON text of a layout, as editors save it, within the limits on its size and depth. */
#ifndef SR_DATA_ARRAY_LAYOUT_JSON_H
#define SR_DATA_ARRAY_LAYOUT_JSON_H

#include <cjson/cJSON.h>

#include "base/vector.h"

/* Reads a file, or enough of it to pass the limit. The caller frees `text`, also on failure. */
bool sr_document_load(const char *path, sr_bytes *text, sr_error *error);

/* Starts zeroed but for `memory`. */
typedef struct {
    uint64_t memory; /* if set, what --memory allows */
    cJSON *root;
    /* cJSON takes 80 bytes a number, so a top-level "offsets" of plain digits is here instead, and empty there. */
    sr_integers offsets;
} sr_document;

/* Takes UTF-8, or UTF-16 with its mark. */
bool sr_document_parse(sr_document *document, const char *text, size_t size, sr_error *error);
void sr_document_free(sr_document *document);

#endif
