/* The attributes of HDF5's objects. All of it is for use inside sr_hdf5_call. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_ATTRIBUTES_H
#define SR_DATA_FORMATS_GRID_HDF5_ATTRIBUTES_H

#include "data/formats/grid/attributes.h"
#include "data/formats/grid/hdf5_file.h"

/* It stays unset if the object has none of that name. */
bool sr_hdf5_read_attribute(sr_hdf5_file *file, hid_t object, const char *name, sr_attribute *attribute,
                            sr_error *error);
/* Those of this holder that are still unset. */
bool sr_hdf5_read_attributes(sr_hdf5_file *file, hid_t object, sr_attribute_holder holder, sr_attributes *attributes,
                             sr_error *error);
/* The address of the first dimension scale on each of `rank` axes; where there is none, it is left as it is. */
bool sr_hdf5_read_scales(sr_hdf5_file *file, hid_t dataset, int rank, uint64_t *addresses, sr_error *error);

#endif
