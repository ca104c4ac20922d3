/* A folder of torch.distributed.checkpoint: a pickle, .metadata, says which box of which tensor lies where in the files
 * of the ranks. */
#ifndef SR_DATA_FORMATS_MODEL_DISTRIBUTED_H
#define SR_DATA_FORMATS_MODEL_DISTRIBUTED_H

#include "data/formats/format.h"

bool sr_is_distributed(const char *path);
/* Adds an array for each tensor, in the order of the metadata. */
bool sr_distributed_list(sr_store *store, sr_source *folder, const sr_list_request *request, sr_error *error);

#endif
