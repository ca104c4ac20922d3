/* Weights that a checkpoint stores as several tensors: codes, with scales, zero points or tables beside them. */
#ifndef SR_FORMATS_MODEL_PACKED_WEIGHTS_H
#define SR_FORMATS_MODEL_PACKED_WEIGHTS_H

#include "formats/contents.h"

/* Puts each such weight in the place of its tensors, which then lie past the contents' end; or else marks them all as
 * numbers that cannot be read. */
bool sr_unpack_weights(sr_contents *contents, sr_store *store, sr_error *error);
/* The store's arrays from `first` on are those of several inputs. Fails if one that is chosen holds codes whose other
 * tensors are in another input. */
bool sr_refuse_parted_weights(sr_store *store, size_t first, const sr_arrays *chosen, sr_error *error);

#endif
