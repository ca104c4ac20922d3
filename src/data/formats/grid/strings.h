/* Gridded arrays of strings. They have no dtype and a `text_bytes` of 1, and are read only through this. */
#ifndef SR_DATA_FORMATS_GRID_STRINGS_H
#define SR_DATA_FORMATS_GRID_STRINGS_H

#include "data/array/chunks.h"
#include "data/io/spool.h"

static inline bool sr_has_grid_strings(const sr_array *array) {
    return array->text_bytes && sr_chunks_of(array);
}

/* Writes the uint32_t number that each string has in `labels`, in C order. Padding is no part of a string. */
bool sr_number_grid_strings(const sr_array *strings, sr_string_table *labels, sr_spool *numbers, sr_error *error);

/* For the formats. Their chunks hold one of three things:
 * - SR_U8: characters, of which as many make a string as the chunks have elements for each of the array's;
 * - SR_U16: one UTF-16 unit a string;
 * - SR_U32: what sr_number_string gave when they were fetched. 0 is their `fill_text`. */
void sr_mark_strings(sr_array *array);
/* For `fetch`, on any thread. */
bool sr_number_string(const sr_chunks *chunks, const char *text, size_t length, uint32_t *number, sr_error *error);

#endif
