/* The storage of HDF5 datasets. The library finds chunks, and decodes only those that nothing else here can. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_CHUNKS_H
#define SR_DATA_FORMATS_GRID_HDF5_CHUNKS_H

#include "data/formats/grid/hdf5_dataset.h"
#include "data/formats/grid/hdf5_types.h"
#include "data/formats/grid/variables.h"

/* Inside sr_hdf5_call: whether a dataset with these creation properties lies in its own file. Asking the library for
 * the shape of one that does not may open the others. */
bool sr_hdf5_is_inside(hid_t creation);
/* Inside sr_hdf5_call: makes `array` the chunked array of one field, which has a dtype or is a string. */
sr_chunks *sr_hdf5_chunk(sr_variables *variables, sr_array *array, const sr_hdf5_dataset *dataset,
                         const sr_hdf5_field *field, sr_error *error);

#endif
