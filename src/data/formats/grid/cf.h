/* What the attributes of the CF conventions make of stored elements. */
#ifndef SR_DATA_FORMATS_GRID_CF_H
#define SR_DATA_FORMATS_GRID_CF_H

#include "data/array/chunks.h"
#include "data/formats/grid/attributes.h"

/* Completes the decoding of `chunks`, which has the stored dtype. What is ignored is noted in their remark. */
bool sr_apply_cf(sr_chunks *chunks, const sr_attributes *attributes, bool has_default_fill, sr_error *error);
/* The stored element, in the host's byte order, that NetCDF puts where nothing was written. */
uint64_t sr_netcdf_fill(const sr_attributes *attributes, sr_dtype dtype);

#endif
