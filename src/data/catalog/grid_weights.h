/* --weights area and --weights duration: the sizes of an array's own cells. */
#ifndef SR_DATA_CATALOG_GRID_WEIGHTS_H
#define SR_DATA_CATALOG_GRID_WEIGHTS_H

#include "data/array/store.h"

/* The areas that were worked out last, which the arrays of one file share. Starts zeroed. */
typedef struct {
    const sr_array *latitudes, *longitudes;
    sr_array *areas;
} sr_known_areas;

/* These give weights that lie along x by the names of their axes, or NULL. */
sr_array *sr_cell_areas(sr_store *store, const sr_array *x, sr_known_areas *known, sr_error *error);
/* `unit` gets the attoseconds that a weight of 1 stands for, or 0 if the time's units cannot be read. */
sr_array *sr_step_durations(sr_store *store, const sr_array *x, sr_i128 *unit, sr_error *error);

#endif
