/* The table of formats that are known but not read, and that would pass for raw numbers or text. */
#ifndef SR_DATA_FORMATS_FOREIGN_H
#define SR_DATA_FORMATS_FOREIGN_H

#include "data/io/source.h"

enum { SR_FOREIGN_HEAD = 4096 }; /* the bytes that these are given, unless the source has fewer */

bool sr_is_tar(const uint8_t *head, size_t size);
/* Fails, with the format's name and a way forward, if the source's first bytes show one. */
bool sr_refuse_foreign(const sr_source *source, const uint8_t *head, size_t size, sr_error *error);
/* The same for JSON, which is text that a reader may be told to skip. Otherwise it would be read as text, or raw. */
bool sr_refuse_json(const sr_source *source, const uint8_t *head, size_t size, bool as_text, sr_error *error);

#endif
