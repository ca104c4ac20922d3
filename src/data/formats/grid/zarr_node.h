/* An array or a group of a Zarr store, with its metadata. */
#ifndef SR_DATA_FORMATS_GRID_ZARR_NODE_H
#define SR_DATA_FORMATS_GRID_ZARR_NODE_H

#include <cjson/cJSON.h>
#include <stdbool.h>

typedef struct sr_zarr_node {
    int version;
    bool is_array;
    const cJSON *metadata, *attributes; /* the latter may be NULL */
    const struct sr_zarr_node *group;   /* that it lies in, or NULL */
    const char *path;                   /* empty for the root */
} sr_zarr_node;

#endif
