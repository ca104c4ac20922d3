/* An array that reads as another does, but in a wider dtype, with more decimal places, or with its times in other
 * units. */
#ifndef SR_DATA_ARRAY_CONVERTED_H
#define SR_DATA_ARRAY_CONVERTED_H

#include "data/array/store.h"
#include "data/array/times.h"

typedef struct {
    sr_dtype dtype;      /* SR_F64; SR_F32 for narrower floats; or SR_I64 for integers whose times stay whole */
    uint8_t more_places; /* that integers or decimals get */
    bool rebases;
    sr_time_units from, to;
} sr_conversion;

/* It has the base's axes, and its units until the caller sets others. Missing elements stay missing. */
sr_array *sr_array_converted(sr_store *store, sr_array *base, const sr_conversion *conversion, sr_error *error);

#endif
