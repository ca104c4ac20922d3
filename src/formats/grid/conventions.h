/* The attributes of the CF conventions, and what they make of stored elements. */
#ifndef SR_FORMATS_GRID_CONVENTIONS_H
#define SR_FORMATS_GRID_CONVENTIONS_H

#include "array/chunks.h"

typedef enum {
    SR_FILL_VALUE,
    SR_MISSING_VALUE,
    SR_VALID_RANGE,
    SR_VALID_MIN,
    SR_VALID_MAX,
    SR_SCALE_FACTOR,
    SR_ADD_OFFSET,
    SR_UNSIGNED,
    SR_UNITS,
    SR_CALENDAR,
    SR_BOUNDS, /* from here on, they name coordinates */
    SR_COORDINATES,
    SR_GRID_MAPPING,
    SR_ATTRIBUTES
} sr_attribute_key;

extern const char *const sr_attribute_names[SR_ATTRIBUTES];

typedef struct {
    bool is_set, is_float;
    char *text;   /* or NULL */
    size_t count; /* of its numbers, of which only the first are kept */
    sr_number numbers[SR_MOST_FILLS];
} sr_attribute;

/* Starts zeroed. */
typedef struct {
    sr_attribute at[SR_ATTRIBUTES];
} sr_attributes;

void sr_attributes_free(sr_attributes *attributes);

/* Completes the decoding of `chunks`, which has the stored dtype. What is ignored is noted in their remark. */
bool sr_apply_conventions(sr_chunks *chunks, const sr_attributes *attributes, bool has_default_fill, sr_error *error);
/* The stored element, in the host's byte order, that NetCDF puts where nothing was written. */
uint64_t sr_netcdf_fill(const sr_attributes *attributes, sr_dtype dtype);

#endif
