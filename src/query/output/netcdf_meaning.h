/* What CF's attributes say of a result: its quantity, its units, and how it was made. */
#ifndef SR_QUERY_OUTPUT_NETCDF_MEANING_H
#define SR_QUERY_OUTPUT_NETCDF_MEANING_H

#include "query/output/netcdf_writer.h"
#include "query/output/sink.h"

/* For one column of the table. `methods` holds a text of the variable, and is the caller's to free. */
bool sr_netcdf_add_meaning(sr_netcdf_variable *variable, const sr_table *table, int column, sr_bytes *methods,
                           sr_error *error);

#endif
