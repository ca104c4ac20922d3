/* Classic NetCDF: CDF-1, CDF-2 with its 64-bit offsets, and CDF-5. */
#ifndef SR_DATA_FORMATS_GRID_NETCDF_H
#define SR_DATA_FORMATS_GRID_NETCDF_H

#include "data/formats/format.h"

bool sr_is_netcdf(const uint8_t *head, size_t size);
/* It hands a NetCDF-4 file on to hdf5.h. */
bool sr_netcdf_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
