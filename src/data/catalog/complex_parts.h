/* The real and imaginary parts of a complex array, which are what can be reduced. */
#ifndef SR_DATA_CATALOG_COMPLEX_PARTS_H
#define SR_DATA_CATALOG_COMPLEX_PARTS_H

#include "data/array/store.h"

static inline bool sr_is_complex(sr_dtype dtype) {
    return dtype == SR_C64 || dtype == SR_C128;
}

/* The real (0) or imaginary (1) part of a complex array. */
char *sr_complex_part_name(const sr_array *whole, int part, sr_error *error);
sr_array *sr_complex_part(sr_store *store, const sr_array *whole, int part, const char *file, sr_error *error);
bool sr_refuse_complex(const sr_array *array, sr_error *error);

#endif
