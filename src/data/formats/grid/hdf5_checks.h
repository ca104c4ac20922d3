/* Checks of the parts of an HDF5 file that have no checksum. Each takes the part's place from the start of the file. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_CHECKS_H
#define SR_DATA_FORMATS_GRID_HDF5_CHECKS_H

#include "core/types/shape.h"
#include "data/array/chunks.h"

typedef struct {
    sr_source *source;
    uint64_t base;                 /* addresses count from here */
    int address_size, length_size; /* of such fields */
} sr_hdf5_bytes;

typedef struct {
    int rank;
    const uint64_t *extent, *chunk; /* lengths */
} sr_hdf5_grid;

/* A global heap. Starts zeroed. */
typedef struct {
    uint64_t at; /* or 0 */
    sr_bytes bytes;
    SR_VECTOR(sr_file_stretch) objects; /* in `bytes`, by their numbers; `at` is 0 for a number that none has */
} sr_hdf5_heap;

/* Reads a stretch that must lie in the file. Any number of threads may call it. */
bool sr_hdf5_read(const sr_hdf5_bytes *file, sr_file_stretch stretch, void *to, sr_error *error);
/* The same, in place of what `bytes` holds. */
bool sr_hdf5_load(const sr_hdf5_bytes *file, sr_file_stretch stretch, sr_bytes *bytes, sr_error *error);

bool sr_hdf5_load_heap(const sr_hdf5_bytes *file, uint64_t at, sr_hdf5_heap *heap, sr_error *error);
void sr_hdf5_heap_free(sr_hdf5_heap *heap);
/* The heap of a group's names. */
bool sr_hdf5_check_local_heap(const sr_hdf5_bytes *file, uint64_t at, sr_error *error);
/* Whether they lie in the file, and no two overlap. It sorts them. */
bool sr_hdf5_lie_apart(const sr_hdf5_bytes *file, sr_file_stretch *parts, size_t count);
/* It is always false. */
bool sr_hdf5_fail_index(sr_error *error);
/* A node of the B-tree of a dataset's chunks, whose bytes are given. */
bool sr_hdf5_check_node(const sr_hdf5_bytes *file, const sr_hdf5_grid *grid, sr_file_stretch node, const uint8_t *bytes,
                        sr_error *error);

#endif
