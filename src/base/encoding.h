/* Text in other encodings than UTF-8. */
#ifndef SR_BASE_ENCODING_H
#define SR_BASE_ENCODING_H

#include "base/memory.h"

/* iconv's name for the wide encoding whose byte-order mark starts the bytes, or NULL. */
const char *sr_wide_encoding(const uint8_t *head, size_t size);
/* Appends the whole characters among *size bytes to `text`, as UTF-8, and leaves the count of the other bytes in *size.
 * It fails if they are more than the start of one character. */
bool sr_to_utf8(const char *encoding, const char *bytes, size_t *size, sr_bytes *text, sr_error *error);

/* As strcmp, for UTF-8 whose letters are all taken in lower case. */
int sr_compare_caseless(const char *a, const char *b);

#endif
