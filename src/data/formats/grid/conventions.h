/* The table of conventions by which programs store missing values, packed ones, and what only looks like numbers. */
#ifndef SR_DATA_FORMATS_GRID_CONVENTIONS_H
#define SR_DATA_FORMATS_GRID_CONVENTIONS_H

#include "data/array/chunks.h"
#include "data/formats/grid/attributes.h"

/* What holds for a whole file. */
typedef struct {
    bool has_default_fills; /* as NetCDF has */
    bool has_matlab_objects;
} sr_file_traits;

/* Makes a chunked array of stored numbers readable, or marks it as something else. It may rewrite the attributes. */
bool sr_apply_conventions(sr_array *array, sr_attributes *attributes, sr_file_traits file, sr_error *error);

#endif
