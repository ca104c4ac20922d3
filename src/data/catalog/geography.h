/* Latitudes and longitudes, and the cells that lie around them. */
#ifndef SR_DATA_CATALOG_GEOGRAPHY_H
#define SR_DATA_CATALOG_GEOGRAPHY_H

#include "data/array/store.h"
#include "data/catalog/degrees.h"

typedef enum { SR_NO_ANGLE, SR_LATITUDE, SR_LONGITUDE } sr_angle;

/* By its units or its standard name, or, if it has no units but degrees, by the name that it goes by. */
sr_angle sr_angle_of(const sr_array *coordinate, const char *name);
/* The first axis whose coordinate is such an angle, or -1. */
int sr_axis_of_angle(const sr_array *array, sr_angle angle);

/* Two edges for each cell along such an axis, which the caller frees. They are its bounds, or else lie midway between
 * neighbours. Those of a longitude are as far apart as the cell is wide, so they may be a turn from those stored. */
sr_fixed *sr_cell_edges(const sr_array *array, int axis, sr_error *error);
/* Gives the array's longitudes and latitudes bounds, where they have none and their edges can be found. */
bool sr_give_bounds(sr_store *store, sr_array *array, sr_error *error);

#endif
