/* NumPy's basic index: as it was written, and as it falls on one array. */
#ifndef SR_DATA_ARRAY_INDEX_H
#define SR_DATA_ARRAY_INDEX_H

#include "data/array/array.h"

typedef enum { SR_INDEX_RANGE, SR_INDEX_NUMBER, SR_INDEX_ELLIPSIS } sr_index_kind;

typedef struct {
    sr_index_kind kind;
    const char *axis;          /* its name, or NULL */
    int64_t start, stop, step; /* negative ends count from the axis's end */
} sr_index_entry;

/* What --slice says. Starts zeroed. */
typedef struct {
    char *text; /* holds the names */
    int count;
    sr_index_entry entry[SR_MOST_AXES + 1];
} sr_index;

bool sr_index_parse(sr_index *index, const char *text, sr_error *error);
void sr_index_free(sr_index *index);

/* An unknown length is settled, unless the slice takes all of it and can be read as it streams. */
bool sr_index_apply(const sr_index *index, sr_array *array, sr_slice *slice, sr_error *error);

#endif
