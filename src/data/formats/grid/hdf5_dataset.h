/* An open dataset. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_DATASET_H
#define SR_DATA_FORMATS_GRID_HDF5_DATASET_H

#include "data/array/chunk_records.h"
#include "data/formats/grid/hdf5_file.h"

typedef struct {
    sr_hdf5_file *file;
    const char *path;
    hid_t id, type, creation;
    sr_shape extent;
    bool lies_flat;
    uint64_t item_size;  /* in the file, or 0 if that cannot be told */
    sr_records *records; /* if it is a compound of several members */
} sr_hdf5_dataset;

#endif
