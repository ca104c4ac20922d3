/* An HDF5 file, whose bytes libhdf5 reads through a driver of ours. The library trusts sizes that no checksum covers,
 * and overruns its buffers or spins if they are damaged, so the driver checks them first. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_FILE_H
#define SR_DATA_FORMATS_GRID_HDF5_FILE_H

#include "data/formats/grid/hdf5_checks.h"
#include "data/formats/grid/hdf5_library.h"

#define SR_HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

/* It is open only while it is used, and until another is. */
typedef struct {
    sr_hdf5_bytes bytes;
    hid_t id;
    size_t users, owners;
    /* The rest is for use inside sr_hdf5_call. */
    const sr_hdf5_grid *grid; /* of the dataset whose chunks are being looked for, or NULL */
    sr_file_stretch located;
    sr_hdf5_heap heap; /* the last that a pointer led to */
} sr_hdf5_file;

sr_hdf5_file *sr_hdf5_file_new(sr_source *source, sr_error *error);
bool sr_hdf5_file_use(sr_hdf5_file *file, sr_error *error);
void sr_hdf5_file_end_use(sr_hdf5_file *file);
/* The last owner to let go frees it. Each of its arrays is one. */
void sr_hdf5_file_release(sr_hdf5_file *file);
/* Closes one of its objects, outside sr_hdf5_call. */
void sr_hdf5_close_outside(const sr_hdf5_file *file, hid_t *object);

/* All that follows is for use inside sr_hdf5_call. */

/* Where the index says that the chunk at `start` is. False if it was never written, or the index is damaged. */
bool sr_hdf5_locate(sr_hdf5_file *file, hid_t dataset, const uint64_t *start, sr_file_stretch *chunk,
                    uint32_t *skipped);

/* An item of variable length is stored as a pointer: its length, the address of a heap, and a number there. */
static inline size_t sr_hdf5_pointer_size(const sr_hdf5_file *file) {
    return 8 + (size_t)file->bytes.address_size;
}

/* Its *count elements of `size` bytes, which are good until the next call; NULL after an error. */
const void *sr_hdf5_follow(sr_hdf5_file *file, const void *pointer, size_t size, size_t *count, sr_error *error);

#endif
