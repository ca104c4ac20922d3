/* The lengths of a column's lists, which may go on from one page into the next. */
#ifndef SR_DATA_FORMATS_TABLE_LISTS_H
#define SR_DATA_FORMATS_TABLE_LISTS_H

#include "base/common.h"

/* Of a stretch of rows. Zeroed, it is that of none. */
typedef struct {
    uint64_t leading; /* items before its first row starts */
    uint64_t rows;
    bool has_nulls, is_ragged;
    bool has_length, is_open;
    uint64_t length; /* of the lists that have ended, if any has */
    uint64_t open;   /* the items so far of the last list, if it is open */
} sr_list_lengths;

static inline void sr_lists_note_length(sr_list_lengths *lists, uint64_t length) {
    lists->is_ragged |= lists->has_length && lists->length != length;
    lists->has_length = true;
    lists->length = length;
}

static inline void sr_lists_end_row(sr_list_lengths *lists) {
    if (lists->is_open)
        sr_lists_note_length(lists, lists->open);
    lists->is_open = false;
}

static inline void sr_lists_start_row(sr_list_lengths *lists, bool is_null) {
    sr_lists_end_row(lists);
    lists->rows++;
    lists->has_nulls |= is_null;
    lists->is_open = !is_null;
    lists->open = 0;
}

static inline void sr_lists_add_items(sr_list_lengths *lists, uint64_t count) {
    *(lists->rows ? &lists->open : &lists->leading) += count;
    lists->is_ragged |= count && lists->rows && !lists->is_open;
}

static inline void sr_lists_join(sr_list_lengths *lists, const sr_list_lengths *next) {
    sr_lists_add_items(lists, next->leading);
    if (!next->rows)
        return;
    sr_lists_end_row(lists);
    if (next->has_length)
        sr_lists_note_length(lists, next->length);
    lists->rows += next->rows;
    lists->has_nulls |= next->has_nulls;
    lists->is_ragged |= next->is_ragged;
    lists->is_open = next->is_open;
    lists->open = next->open;
}

#endif
