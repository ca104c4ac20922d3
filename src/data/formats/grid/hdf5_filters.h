/* The filters of an HDF5 dataset. Three of them, the packers, are undone only by the library: szip, n-bit and
 * scale-offset. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_FILTERS_H
#define SR_DATA_FORMATS_GRID_HDF5_FILTERS_H

#include "data/array/chunks.h"
#include "data/formats/grid/hdf5_dataset.h"

typedef struct {
    uint64_t items;             /* of a chunk */
    bool spares_edges;          /* chunks there may have skipped the filters, which only the library knows of */
    int packers, packer, place; /* how many there are; the number of the last, and its place among the filters */
    bool is_idle;               /* scale-offset was told to keep all bits, and so does nothing */
    unsigned bits;              /* that n-bit keeps of an item, or 0 if it is no plain number */
} sr_hdf5_filters;

/* Inside sr_hdf5_call: adds them to `chunks`. `filters` has its items already. */
bool sr_hdf5_read_filters(const sr_hdf5_dataset *dataset, sr_chunks *chunks, sr_hdf5_filters *filters, sr_error *error);
/* The library reads past the end of a chunk that is smaller than its items need. This decodes one as far as it can, to
 * see its size first. */
bool sr_hdf5_check_chunk(const sr_hdf5_filters *filters, sr_raw_chunk *raw, sr_error *error);

#endif
