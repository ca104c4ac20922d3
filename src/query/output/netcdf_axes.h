/* A table's axes in a NetCDF output, with all that describes them. */
#ifndef SR_QUERY_OUTPUT_NETCDF_AXES_H
#define SR_QUERY_OUTPUT_NETCDF_AXES_H

#include "query/output/netcdf_coordinates.h"
#include "query/output/sink.h"

/* Gives `result` its dimensions, and the attributes that name other variables. `keys` has the table's keys as its
 * blocks did. */
bool sr_netcdf_add_axes(sr_netcdf_coordinates *coordinates, const sr_table *table, const void *keys,
                        sr_netcdf_variable *result, sr_error *error);

#endif
