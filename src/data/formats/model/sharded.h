/* A model as Hugging Face saves it: a folder, and in it one file of weights, or an index and its shards. */
#ifndef SR_DATA_FORMATS_MODEL_SHARDED_H
#define SR_DATA_FORMATS_MODEL_SHARDED_H

#include "data/formats/format.h"

bool sr_is_model_folder(const char *path);
/* Of a folder or an index. Adds the arrays of each shard, in the order of the shards' names. */
bool sr_sharded_list(sr_store *store, sr_source *source, const sr_list_request *request, sr_error *error);

/* Whether a path that an input gives is absolute, or has a .. part. */
bool sr_leaves_folder(const char *path);
/* A file of the model that the user has `named`. The store keeps it. */
sr_source *sr_open_shard(sr_store *store, const char *path, const sr_source *named, sr_error *error);
/* Whether the file is named as one of a series, such as model-00001-of-00004.safetensors. */
bool sr_is_named_as_shard(const char *path);

#endif
