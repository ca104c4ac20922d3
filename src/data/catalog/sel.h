/* --sel: indices that are chosen by the values of coordinates. */
#ifndef SR_DATA_CATALOG_SEL_H
#define SR_DATA_CATALOG_SEL_H

#include "data/array/stretches.h"

typedef struct {
    const char *name, *whole; /* on either side of the = */
    const char *low, *high;   /* NULL if left off; both are `whole` if that is no range */
} sr_sel_entry;

/* As it was written. Starts zeroed. Its texts are the store's. */
typedef struct {
    int count;
    sr_sel_entry entry[SR_MOST_AXES];
} sr_sel;

bool sr_sel_parse(sr_sel *sel, sr_store *store, const char *text, sr_error *error);
/* The name of a coordinate that the array lacks, or NULL. */
const char *sr_sel_lacking(const sr_sel *sel, const sr_array *array);

/* Narrows a slice of the array, along each axis that is named, to the range from the first chosen index to the last.
 * If there are gaps among those, `indices` gets them for that axis, counted within the range; else it is left alone. */
bool sr_sel_apply(const sr_sel *sel, sr_store *store, sr_array *array, sr_slice *slice,
                  sr_index_stretches indices[SR_MOST_AXES], sr_error *error);

#endif
