/* Weights that a checkpoint stores as several tensors: codes, with scales, zero points or tables beside them. */
#ifndef SR_DATA_FORMATS_MODEL_PACKED_WEIGHTS_H
#define SR_DATA_FORMATS_MODEL_PACKED_WEIGHTS_H

#include "data/array/store.h"

/* Among the store's arrays from `first` to *end - 1, puts each such weight in the place of its tensors, which then lie
 * past *end; or else marks them all as numbers that cannot be read. `file` is theirs, or NULL if they are those of a
 * whole model. */
bool sr_unpack_weights(sr_store *store, size_t first, size_t *end, const char *file, sr_error *error);
/* The store's arrays from `first` on are those of several inputs. Fails if one that is chosen holds codes whose other
 * tensors are in another input. */
bool sr_refuse_parted_weights(sr_store *store, size_t first, const sr_arrays *chosen, sr_error *error);

#endif
