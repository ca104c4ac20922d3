/* The values in Zarr's metadata: an array's fill value, and its attributes. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_VALUES_H
#define SR_DATA_FORMATS_GRID_ZARR_VALUES_H

#include "data/formats/grid/attributes.h"
#include "data/formats/grid/zarr_chunks.h"
#include "data/formats/grid/zarr_node.h"

/* Its own, and its group's. */
bool sr_zarr_read_attributes(const sr_zarr_node *node, sr_attributes *attributes, sr_error *error);
/* Sets the fill of the chunks, and the attribute _FillValue where the fill value stands for that. */
bool sr_zarr_read_fill(const sr_zarr_node *node, sr_zarr_array *zarr, sr_attribute *attribute, sr_error *error);

static inline bool sr_zarr_invalid(const char *key, sr_error *error) {
    return SR_FAIL(error, "the metadata's %s is missing or invalid; fetch or write it again", key);
}

#endif
