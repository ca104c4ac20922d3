/* The variables of a NetCDF output that describe its grids. Tables share those that are alike. */
#ifndef SR_QUERY_OUTPUT_NETCDF_COORDINATES_H
#define SR_QUERY_OUTPUT_NETCDF_COORDINATES_H

#include "data/array/companions.h"
#include "query/output/netcdf_writer.h"

/* Starts zeroed but for the writer. */
typedef struct {
    sr_netcdf_writer *writer;
    sr_store store;         /* for texts */
    sr_string_table names;  /* of the coordinates of dimensions, and of keys */
    sr_words digests;       /* of each of those, so that another table's can be held against it */
    sr_string_table copied; /* the addresses of the arrays that were read */
    SR_VECTOR(const char *) copied_as;
    sr_string_table waiting_digests;
    SR_VECTOR(struct sr_waiting_variable) waiting;
} sr_netcdf_coordinates;

/* The units and the calendar, as CF spells them. */
void sr_netcdf_add_units(sr_netcdf_variable *variable, const sr_array *array);
/* Those, and the array's notes. */
void sr_netcdf_describe(sr_netcdf_variable *variable, const sr_array *array);

/* The first table that has a coordinate writes it, and any other must have the same. It frees the values. */
bool sr_netcdf_add_coordinate(sr_netcdf_coordinates *self, const sr_netcdf_variable *variable, sr_spool *values,
                              sr_error *error);
/* For a variable that is no coordinate of a dimension. It waits for the end, and then gives way to a result of its
 * name. One that differs from an earlier namesake gets a number. Gives its name, or NULL. It frees the values. */
const char *sr_netcdf_add_later(sr_netcdf_coordinates *self, const sr_netcdf_variable *variable, sr_spool *values,
                                sr_error *error);
/* The dimension of a cell's corners, under another name if that one has another length. */
bool sr_netcdf_corners(sr_netcdf_coordinates *self, const char *name, uint64_t length, uint32_t *number,
                       sr_error *error);

/* `dimensions` has one for each axis of the array that is kept. */
bool sr_netcdf_copy_coordinate(sr_netcdf_coordinates *self, const sr_array *array, int axis, const uint32_t *dimensions,
                               sr_error *error);
/* With its bounds. Gives its name, or NULL. */
const char *sr_netcdf_copy_companion(sr_netcdf_coordinates *self, const sr_array *array, const sr_companion *companion,
                                     const uint32_t *dimensions, sr_error *error);

/* After the last result. */
bool sr_netcdf_add_waiting(sr_netcdf_coordinates *self, sr_error *error);
void sr_netcdf_coordinates_free(sr_netcdf_coordinates *self);

#endif
