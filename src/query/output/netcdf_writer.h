/* Writes a CDF-5 file. Its header comes first and needs every length, so the values wait in a spool. */
#ifndef SR_QUERY_OUTPUT_NETCDF_WRITER_H
#define SR_QUERY_OUTPUT_NETCDF_WRITER_H

#include "base/string_table.h"
#include "core/exact/number.h"
#include "core/types/shape.h"
#include "data/io/spool.h"
#include "query/output/file.h"

typedef struct {
    const char *name;
    sr_dtype dtype; /* one that NetCDF has, or SR_NO_DTYPE for text */
    int rank;
    uint32_t dimensions[SR_MOST_AXES + 1];
    bool has_fill;
    uint64_t fill;                              /* its bits */
    const char *units, *calendar, *coordinates; /* or NULL */
} sr_netcdf_variable;

/* Starts zeroed, but for the file. */
typedef struct {
    sr_file *file;
    sr_string_table dimension_names, variable_names;
    sr_words lengths;
    sr_bytes variables; /* their part of the header, with places that count from the end of it */
    SR_VECTOR(struct sr_netcdf_place) places;
    sr_spool values;
} sr_netcdf_writer;

/* A new string: the name, with _ for each character that NetCDF forbids. */
char *sr_netcdf_name(const char *name, sr_error *error);
/* The number of the dimension, which is new if the name is. Otherwise the length must be the same. */
bool sr_netcdf_dimension(sr_netcdf_writer *writer, const char *name, uint64_t length, uint32_t *number,
                         sr_error *error);
/* It takes all the values, which are big-endian, and leaves their spool empty. */
bool sr_netcdf_add(sr_netcdf_writer *writer, const sr_netcdf_variable *variable, sr_spool *values, sr_error *error);
bool sr_netcdf_finish(sr_netcdf_writer *writer, sr_error *error);
void sr_netcdf_free(sr_netcdf_writer *writer);

#endif
