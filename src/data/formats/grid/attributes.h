/* The attributes that say how a gridded array is to be read. */
#ifndef SR_DATA_FORMATS_GRID_ATTRIBUTES_H
#define SR_DATA_FORMATS_GRID_ATTRIBUTES_H

#include "base/memory.h"
#include "data/array/stored_element.h"

typedef enum {
    SR_FILL_VALUE,
    SR_MISSING_VALUE,
    SR_VALID_RANGE,
    SR_VALID_MIN,
    SR_VALID_MAX,
    SR_SCALE_FACTOR,
    SR_ADD_OFFSET, /* up to here, they are the numbers of the CF conventions */
    SR_UNSIGNED,
    SR_UNITS,
    SR_CALENDAR,
    SR_R_NA,
    SR_R_MODE,
    SR_ANNDATA_ENCODING,
    SR_ODIM_GAIN,
    SR_ODIM_OFFSET,
    SR_ODIM_NODATA,
    SR_ODIM_UNDETECT,
    SR_MATLAB_CLASS,
    SR_MATLAB_EMPTY, /* if set, its numbers are the dataset's, which are the lengths of the axes */
    SR_MATLAB_SPARSE,
    SR_MATLAB_OBJECT,
    SR_FIRST_NOTE, /* from here on, they are only handed on to the output */
    SR_MAPPING_NAME = SR_FIRST_NOTE + 5,
    SR_MAPPING_WKT,
    SR_BOUNDS = SR_MAPPING_WKT + 34, /* from here on, they name other arrays */
    SR_CLIMATOLOGY,
    SR_COORDINATES,
    SR_GRID_MAPPING,
    SR_CELL_MEASURES,
    SR_ATTRIBUTES
} sr_attribute_key;

/* What has the attribute: any array, a dataset of HDF5, its group, or the nearest of ODIM's groups called `what`. */
typedef enum { SR_OF_ARRAY, SR_OF_DATASET, SR_OF_GROUP, SR_OF_WHAT } sr_attribute_holder;

extern const struct sr_attribute_row {
    const char *name;
    sr_attribute_holder holder;
} sr_attribute_table[SR_ATTRIBUTES];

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

/* For a reader that looks attributes up in the table's order: whether it need look for this one of that holder. The
 * parameters of a grid mapping are many, and few arrays are one. */
bool sr_attribute_is_sought(const sr_attributes *so_far, int key, sr_attribute_holder holder);
void sr_attribute_add_number(sr_attribute *attribute, sr_number number, bool is_float);
/* Reads all of [text, end). A whole number stays exact; any other becomes an f64. */
bool sr_parse_number(const char *text, const char *end, sr_number *number, bool *is_float);
void sr_attributes_free(sr_attributes *attributes);

#endif
