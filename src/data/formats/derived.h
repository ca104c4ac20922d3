/* Marking arrays whose numbers cannot be read. */
#ifndef SR_DATA_FORMATS_DERIVED_H
#define SR_DATA_FORMATS_DERIVED_H

#include "data/array/store.h"

/* For numbers of a kind that cannot be read. It takes over `why`, which is NULL after a failure. */
static inline bool sr_mark_unreadable(sr_array *array, char *why) {
    array->dtype = SR_NO_DTYPE;
    array->unreadable = true;
    array->first_word = why;
    return why != NULL;
}

#endif
