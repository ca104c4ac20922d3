/* A model as Hugging Face saves it: a folder, and in it one file of weights, or an index and its shards. */
#ifndef SR_FORMATS_MODEL_SHARDED_H
#define SR_FORMATS_MODEL_SHARDED_H

#include "formats/format.h"

bool sr_is_model_folder(const char *path);
/* Of a folder or an index. Adds the arrays of each shard, in the order of the shards' names. */
bool sr_sharded_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
