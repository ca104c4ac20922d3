/* The storage of HDF5 datasets. The library finds chunks, and decodes only those that nothing else here can. */
#ifndef SR_FORMATS_GRID_HDF5_CHUNKS_H
#define SR_FORMATS_GRID_HDF5_CHUNKS_H

#include "formats/grid/hdf5_types.h"
#include "formats/grid/variables.h"

/* It is open only while it is used, and until another is. */
typedef struct {
    sr_source *source;
    hid_t id;
    size_t users, owners;
} sr_hdf5_file;

sr_hdf5_file *sr_hdf5_file_new(sr_source *source, sr_error *error);
bool sr_hdf5_file_use(sr_hdf5_file *file, sr_error *error);
void sr_hdf5_file_end_use(sr_hdf5_file *file);
/* The last owner to let go frees it. Each of its arrays is one. */
void sr_hdf5_file_release(sr_hdf5_file *file);

/* An open dataset. */
typedef struct {
    sr_hdf5_file *file;
    const char *path;
    hid_t id, type, creation;
    sr_shape extent;
    bool lies_flat;
} sr_hdf5_dataset;

/* Inside sr_hdf5_call: whether a dataset with these creation properties lies in its own file. Asking the library for
 * the shape of one that does not may open the others. */
bool sr_hdf5_is_inside(hid_t creation);
/* Inside sr_hdf5_call: makes `array` the chunked array of one field. */
sr_chunks *sr_hdf5_chunk(sr_variables *variables, sr_array *array, const sr_hdf5_dataset *dataset,
                         const sr_hdf5_field *field, sr_error *error);

#endif
