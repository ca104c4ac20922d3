/* Results as the 64-bit words that binary forms store. */
#ifndef SR_QUERY_OUTPUT_WORDS_H
#define SR_QUERY_OUTPUT_WORDS_H

#include "query/output/file.h"
#include "query/output/sink.h"

/* Gives how many values, from the `first` on, it widened, narrowed or rounded to 64 bits; fewer if one does not fit. */
uint64_t sr_to_words(uint64_t *to, sr_column column, const void *values, uint64_t first, uint64_t count);
/* The error for one that does not. The table had `before` cells before these values. It is always false. */
bool sr_refuse_word(const sr_file *file, const sr_table *table, sr_column column, const void *values, uint64_t at,
                    uint64_t before, sr_error *error);

#endif
