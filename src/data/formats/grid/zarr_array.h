/* The metadata of one Zarr array, in version 2 or 3. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_ARRAY_H
#define SR_DATA_FORMATS_GRID_ZARR_ARRAY_H

#include "data/formats/grid/variables.h"
#include "data/formats/grid/zarr_folder.h"
#include "data/formats/grid/zarr_node.h"

/* Adds an array, or notes the attributes of a group. */
bool sr_zarr_add(sr_variables *variables, const sr_zarr_node *node, sr_error *error);

#endif
