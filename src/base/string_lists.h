/* Adds many texts to a string table on all threads. */
#ifndef SR_BASE_STRING_LISTS_H
#define SR_BASE_STRING_LISTS_H

#include "base/string_table.h"
#include "base/thread_pool.h"

/* What sr_string_table_find_all has left, with no text added since. */
typedef struct {
    sr_string_query *queries;
    size_t count;
} sr_string_list;

/* As sr_string_table_intern_all for each list, but new texts are numbered in no fixed order. It spoils the hashes. */
bool sr_string_table_intern_lists(sr_string_table *strings, const sr_string_list *lists, size_t count,
                                  sr_thread_pool *threads, sr_error *error);

#endif
