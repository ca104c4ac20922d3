/* What an HDF5 file holds: its objects, the links to them, and the dimensions of its datasets. All of it is for use
 * inside sr_hdf5_call. */
#ifndef SR_DATA_FORMATS_GRID_HDF5_SURVEY_H
#define SR_DATA_FORMATS_GRID_HDF5_SURVEY_H

#include "data/array/store.h"
#include "data/formats/grid/hdf5_file.h"

/* A link, and if it is the first to a group or a dataset, that object. */
typedef struct {
    char *path, *name; /* as the file has it, and as it is listed */
    char *target;      /* of a soft link or a later hard link; else NULL */
    uint64_t address;
    bool is_external, is_too_new, is_group, is_scale, is_bare;
    int rank;
    uint32_t unlimited;         /* a bit for each axis */
    uint64_t *lengths, *scales; /* of a dataset, for each axis; the latter are addresses, or SR_UNKNOWN */
    uint64_t *dimension_ids;    /* NetCDF's, for a scale of several axes */
    uint64_t dimension_id;      /* or SR_UNKNOWN */
    uint64_t dimension_length;  /* of an unlimited scale of NetCDF */
} sr_hdf5_entry;

/* Starts zeroed but for the first three. */
typedef struct {
    sr_hdf5_file *file;
    sr_store *store;
    const char *place; /* the object at hand, for messages */
    bool is_netcdf;
    SR_VECTOR(sr_hdf5_entry) entries;  /* by name */
    SR_VECTOR(sr_hdf5_entry *) scales; /* by address */
    sr_links links;                    /* the entries' targets, as those of file 0 */
} sr_hdf5_survey;

bool sr_hdf5_survey_file(sr_hdf5_survey *survey, sr_error *error);
/* These give NULL if there is none. */
const sr_hdf5_entry *sr_hdf5_entry_named(const sr_hdf5_survey *survey, const char *name);
sr_hdf5_entry *sr_hdf5_scale_of(const sr_hdf5_survey *survey, const sr_hdf5_entry *dataset, int axis);
/* Also outside sr_hdf5_call. */
void sr_hdf5_survey_free(sr_hdf5_survey *survey);

#endif
