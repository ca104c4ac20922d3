/* Texts that a thread has decoded, and that wait for their numbers in the one table of labels. */
#ifndef SR_DATA_FORMATS_TABLE_TEXTS_H
#define SR_DATA_FORMATS_TABLE_TEXTS_H

#include "base/string_table.h"

/* Starts zeroed. */
typedef struct {
    sr_bytes bytes;
    SR_VECTOR(sr_string_query) queries; /* with only their lengths */
} sr_texts;

/* The element becomes the text's place among them. */
bool sr_texts_add(sr_texts *texts, const void *text, uint32_t length, uint32_t *element, sr_error *error);
/* Turns each element that is such a place into the number of its text, or into 0 without `labels`. It empties `texts`.
 */
bool sr_texts_number(sr_texts *texts, sr_string_table *labels, uint32_t *elements, uint64_t count, sr_error *error);
void sr_texts_free(sr_texts *texts);

#endif
