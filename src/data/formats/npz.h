/* NumPy's .npz format: a zip archive of .npy files. */
#ifndef SR_DATA_FORMATS_NPZ_H
#define SR_DATA_FORMATS_NPZ_H

#include "data/formats/format.h"

bool sr_is_npz_member(const char *name);
/* Adds the arrays of every member. The directory is at the end, so a stream is spooled. */
bool sr_npz_list(sr_store *store, sr_source *archive, const sr_list_request *request, sr_error *error);

#endif
