/* libhdf5 does not check all that it reads, so a damaged file can make it fault. A program can tell that from a fault
 * of its own. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_WORK_H
#define SR_DATA_FORMATS_GRID_HDF5_WORK_H

/* The file or array for which this thread is in the library, or NULL. A signal handler may call it. */
const char *sr_hdf5_at_work(void);

#endif
