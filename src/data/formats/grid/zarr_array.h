/* The metadata of one Zarr array, in version 2 or 3. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_ARRAY_H
#define SR_DATA_FORMATS_GRID_ZARR_ARRAY_H

#include "data/formats/grid/variables.h"
#include "data/formats/grid/zarr_folder.h"

typedef struct sr_zarr_node {
    int version;
    bool is_array;
    const cJSON *metadata, *attributes; /* the latter may be NULL */
    const struct sr_zarr_node *group;   /* that it lies in, or NULL */
    const char *path;                   /* empty for the root */
} sr_zarr_node;

/* Adds an array, or notes the attributes of a group. */
bool sr_zarr_add(sr_variables *variables, const sr_zarr_node *node, sr_error *error);

#endif
