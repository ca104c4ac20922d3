/* Arrays that are made from others. */
#ifndef SR_FORMATS_DERIVED_H
#define SR_FORMATS_DERIVED_H

#include "array/store.h"

static inline bool sr_is_complex(sr_dtype dtype) {
    return dtype == SR_C64 || dtype == SR_C128;
}

/* For numbers of a kind that cannot be read. It takes over `why`, which is NULL after a failure. */
static inline bool sr_mark_unreadable(sr_array *array, char *why) {
    array->dtype = SR_NO_DTYPE;
    array->unreadable = true;
    array->first_word = why;
    return why != NULL;
}

/* The real (0) or imaginary (1) part of a complex array. */
char *sr_complex_part_name(const sr_array *whole, int part, sr_error *error);
sr_array *sr_complex_part(sr_store *store, const sr_array *whole, int part, const char *file, sr_error *error);
/* NumPy strings as keys: the numbers of their texts in `labels`. */
sr_array *sr_string_keys(sr_store *store, const sr_array *strings, sr_string_table *labels, sr_error *error);

#endif
