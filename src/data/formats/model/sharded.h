/* A model as Hugging Face saves it: a folder, and in it one file of weights, or an index and its shards. */
#ifndef SR_DATA_FORMATS_MODEL_SHARDED_H
#define SR_DATA_FORMATS_MODEL_SHARDED_H

#include "data/formats/format.h"

bool sr_is_model_folder(const char *path);
/* Of a folder or an index. Adds the arrays of each shard, in the order of the shards' names. */
/* A file of the model that the user has `named`. The store keeps it. */
sr_source *sr_open_shard(sr_store *store, const char *path, const sr_source *named, sr_error *error);
bool sr_sharded_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

#endif
